// The pane that shows the chosen event. One that belongs to a reconcile is shown within it.

function showDetail(run, e) {
  const r = run.reconciles.get(e.reconcile), pane = $('#detail');
  fill(pane, r ? (run.binary ? burstView : reconcileView)(run, r, e.by ?? e) : eventView(run, e));
  pane.scrollTop = Math.max(0, (pane.querySelector('.chosen')?.offsetTop ?? 0) - 110);
}

function eventView(run, e) {
  const title = h('h3', tagOf(run, e), ' ', e.finding?.invariant ?? words(run, e).text, h('small', when(e.at)));
  if (!e.finding) return [title, e.denial && e.process && h('p.muted', `From ${e.process}.`), eventDetails(run, e)];
  return [
    title, h('p', e.finding.message), mismatchTable(e.finding.mismatches), detailLines(e.finding),
    e.type === 'loss' && h('p.muted', 'The controller could not have prevented this, so it does not fail the run.'),
    e.write && [h('h4', 'The write that did it'), entry(run, e.write)],
    e.decision && [h('h4', 'Believed and true'), beliefView(run, e.decision)],
  ];
}

function reconcileView(run, r, chosen) {
  const {controller, request: key, causes = []} = r.start.start;
  const section = (title, events, none) => [h('h4', title), events.length
    ? some(events, Math.max(40, events.indexOf(chosen) + 5), e => entry(run, e, e === chosen)) : h('p.muted', none)];
  const reads = r.events.filter(e => e.read || e.call && !isWrite(e.call));
  const actions = r.events.filter(e => e.log || e.change && !e.by || e.call && isWrite(e.call)), isMessage = e => e.log || isReport(run, e);
  const took = r.end && r.end.at > r.start.at ? `, for ${span(r.end.at - r.start.at)}` : '';
  return [
    h('h3', linkTo(r.start, `Reconcile #${r.id}`), ` of ${key} by ${controller}`, h('small', `${when(r.start.at)}${took} · ${tallyOf(run, r)}`)),
    violationsOf(run, r),
    h('h4', 'Woken by'), causes.length ? some(causes, 5, cause => h('div', causeView(run, cause))) : h('p.muted', 'Not recorded.'),
    section(`Reads${r.stale ? `, ${r.stale} of them stale` : ''}`, reads, 'None.'),
    section('Writes', actions.filter(e => !isMessage(e)), 'None.'),
    section('Logs and events', actions.filter(isMessage), 'None.'),
    h('h4', 'Returned'),
    h(chosen === r.end ? 'div.entry.chosen' : 'div.entry', h(r.failed ? 'b.bad' : 'span', returned(run, r)), r.end?.end.stack && h('pre', r.end.end.stack)),
  ];
}

const violationsOf = (run, r) => run.violations.filter(v => (v.finding.reconcile || v.write?.reconcile) === r.id)
  .map(v => h('p.notice.bad', linkTo(v, `✕ This ${nounOf(r)} violated ${v.finding.invariant} ${when(v.at)}`)));

function causeView(run, {type, key, revision}) {
  if (type === 'requeue') return 'Its own request to be requeued';
  if (type === 'backoff') return 'A retry, after backoff';
  if (type !== 'watch') return 'Something that the operator queued itself';
  const change = run.commits.get(revision);
  return change?.change.key === key && change
    ? ['A watch event: ', linkTo(change, `${actorOf(change.change)} ${describeChange(run, change.change)}`), ` ${when(change.at)}`]
    : `A watch event on ${run.name(key)}`;
}

// entry is one thing that a reconcile did.
function entry(run, e, chosen) {
  const own = e.changes?.findLast(c => c.change.key === e.call.key) ?? e.changes?.at(-1);
  // The heading names the process, and the fields that changed or were stale follow below.
  const text = own && !e.call.error ? describeChange(run, own.change).replace(/^(changed [^:]*): .*/s, '$1') : sayOf(run, {...e, process: ''}, e.read && 'found').text;
  const line = [tagOf(run, e), ' ', linkTo(e, text)];
  const quiet = isRead(e) && !e.read?.stale || run.keys[(e.call ?? e.change)?.key ?? 0].chatter;
  return h(chosen ? 'div.entry.chosen' : 'div.entry', line, (chosen || !quiet) && eventDetails(run, e, !chosen));
}

function eventDetails(run, e, brief) {
  if (e.change) return changeView(run, e.change, brief);
  if (e.read || e.call) return callView(run, e, brief);
  if (e.fault) return Object.values(run.faults.get(e.fault.id)).map(phase => eventLine(run, phase));
  if ((e.controller ?? e.replica)?.stack) return h('pre', (e.controller ?? e.replica).stack);
  if (e.denial) return h('p', e.denial.message);
  if (e.effect) return [e.effect.pod && h('p', `Done by ${run.name(e.effect.pod)}.`), e.effect.data && h('pre', yaml(e.effect.data).trimStart())];
  if (e.lane) {
    const states = run.lanes.get(`${e.lane.group} ${e.lane.name}`), at = states.indexOf(e);
    return [h('h4', 'Before and after'), states.slice(Math.max(0, at - 5), at + 6).map(state => eventLine(run, state))];
  }
  if (!e.step) return null;
  return run.steps[e.n].changes?.map(n => entry(run, run.recorded[n], true));
}

function changeView(run, change, brief) {
  const before = run.object(change.old), after = run.object(change.new);
  if (before && after && brief) return diffView(before, after, 3);
  return [before && after && diffView(before, after), wholeObject(after ? 'The whole object' : 'The object as it last was', after ?? before)];
}

function callView(run, e, brief) {
  const answer = e.read ?? e.call, stale = answer.stale ?? [];
  const row = s => staleBelief(run, e, s, s.true ?? 0);
  const item = ref => {
    const key = run.keys[run.keyOf(ref)], summary = stateSummary(key, run.object(ref));
    return wholeObject(key.text + (summary ? `: ${summary}` : ''), run.object(ref));
  };
  return [
    stale.length && versusTable(run, stale.slice(0, 5).map(row), true),
    stale.length > 5 && folded(`${stale.length - 5} more stale`, () => versusTable(run, stale.slice(5).map(row), true)),
    answer.items && !brief && (stale.length ? folded('All that it was given', () => answer.items.map(item)) : some(answer.items, 8, item)),
    answer.lostReply && h('p.notice.fault', 'The server carried this call out. Only its reply was lost, so the controller cannot tell it from a failure.'),
    answer.injected && !answer.lostReply && h('p.muted', 'A fault answered this call. The server never saw it.'),
    e.changes?.map(c => [e.changes.length > 1 && h('div.muted', describeChange(run, c.change)), changeView(run, c.change, brief)]),
    answer.body && folded('What it sent', () => h('pre', answer.body)),
  ];
}
