// What the controller believed, beside what was true, at the moment it decided.

// decisionBehind finds the reconcile that is held responsible for a finding, and the event index n at which
// its view is compared with the true state. If the violation is something left undone, there is no write
// to blame, so it takes the last reconcile that read the objects concerned.
function decisionBehind(run, e) {
  if (isAboutData(e)) return undefined;
  const concerned = (e.finding.objects ?? []).map(name => run.keyNamed.get(name)).filter(Boolean);
  const author = run.reconciles.get(e.finding.reconcile || e.write?.reconcile);
  if (author) {
    const write = e.write?.reconcile === author.id ? e.write : undefined;
    return {r: author, concerned, write, n: write?.first.n ?? Math.min(e.n, author.events.at(-1).n + 1), acted: true};
  }
  const aftermath = e.finding.invariant === 'SameEndState' && decisionAfterFault(run, concerned);
  if (aftermath) return aftermath;
  // A binary may have read its cache since, and such reads are not recorded.
  if (run.binary) return undefined;
  const last = run.recorded.findLast(o => o.n < e.n && looksAt(run, o, concerned));
  const r = run.reconciles.get((last ?? run.recorded.findLast(o => o.n < e.n && o.start))?.reconcile);
  const next = run.recorded.find(o => o.n > e.n && (concerned.length ? looksAt(run, o, concerned) : o.start));
  return r && {r, concerned, n: e.n, acted: false, looked: Boolean(last), next};
}

// A sweep's run equals the run without faults until its fault takes effect. The reconcile to blame is
// the first after that to write on a stale read, or else the first after the fault has healed.
function decisionAfterFault(run, concerned) {
  const firstEffect = run.recorded.find(e => e.fault?.phase === 'bit');
  const later = [...run.reconciles.values()].filter(r => r.start.n > firstEffect?.n);
  const writeOf = r => r.events.find(e => concerned.includes(e.change?.key));
  const r = later.find(o => o.stale && writeOf(o)) ?? later.find(o => o.start.n > run.faults.get(firstEffect.fault.id).healed?.n) ?? later[0];
  return r && {r, concerned, write: writeOf(r), n: writeOf(r)?.first.n ?? r.events.at(-1).n + 1, acted: true};
}

// compared makes a row of the table: one object as seen, and as it was at event index n.
function compared(run, key, sighting, n, truth = run.changeBefore(key, n)?.change.new ?? 0) {
  const row = {key, sighting, truth, differs: Boolean(sighting) && sighting.ref !== truth};
  if (!row.differs) return row;
  const changes = (run.history.get(key) ?? []).filter(e => e.n < n), own = e => e.reconcile === sighting.event.reconcile;
  const place = changes.findLastIndex(e => (e.change.new ?? 0) === sighting.ref && (sighting.ref || e.n <= sighting.event.n));
  // A cache may leave out objects or fields, so a copy that matches no stored state is not necessarily out of date.
  const since = changes.slice(place + 1).filter(e => sighting.stale || sighting.ref && place >= 0 || e.n > sighting.event.n);
  const news = sighting.stale ? since : since.filter(e => !isCordonTaint(run, e));
  if (!sighting.stale && !news.length) return {...row, differs: false};
  row.own = !sighting.stale && news.every(own);
  const summaryOf = ref => stateSummary(run.keys[key], run.object(ref));
  const [seenID, trueID] = [sighting.ref, truth].map(ref => run.object(ref)?.metadata?.uid);
  row.replaced = Boolean(seenID && trueID) && seenID !== trueID;
  row.notable = row.replaced || summaryOf(sighting.ref) !== summaryOf(truth);
  // The change that it missed is the one that made the true state what it is.
  const unseen = row.own || sighting.stale ? news : news.filter(e => !own(e));
  row.missed = row.replaced && unseen.findLast(e => !e.change.old) || row.notable && unseen.findLast(e => summaryOf(e.change.old) !== summaryOf(e.change.new)) || unseen[0];
  return row;
}

function beliefs(run, {r, n, concerned, acted}) {
  const seen = sightings(run, r, n, concerned);
  // No single reconcile is to blame for something left undone, so earlier reconciles' reads count too.
  for (const key of acted ? [] : concerned.filter(o => !seen.has(o)).slice(0, 8)) seen.set(key, lastSighting(run, key, n));
  const hosts = concerned.map(key => run.object(run.changeBefore(key, n)?.change.new)?.spec?.nodeName);
  const near = new Set([...concerned, ...hosts.map(name => run.keyNamed.get(`Node ${name}`)).filter(Boolean)]);
  // A pod can look healthy although its node is not.
  const troubled = key => {
    const node = run.object(run.changeBefore(key, n)?.change.new);
    return node?.spec?.unschedulable || node && condition(node, 'Ready') !== 'True';
  };
  const wanted = new Set([...concerned, ...[...near].filter(key => run.keys[key].kind === 'Node' && troubled(key))]);
  const rows = [...new Set([...wanted, ...seen.keys()])]
    .filter(key => !run.keys[key].chatter)
    .map(key => compared(run, key, seen.get(key), n))
    .filter(row => row.differs || wanted.has(row.key) && (row.sighting || row.truth));
  // A long list keeps only its beginning, so absence from it proves nothing.
  const cutShort = key => r.events.map(answerOf).some(answer => answer && isCutShort(answer) && isListOf(run, answer, key));
  for (const row of rows) row.unknown = !row.sighting && cutShort(row.key);
  // A node that someone else cordoned or broke explains more than the controller's own cordon.
  const harmedByOthers = key => run.keys[key].kind === 'Node' && wanted.has(key) && troubled(key) && run.changeBefore(key, n).change.actor !== 'controller';
  const weight = row => (row.notable ? 4 : 0) + (near.has(row.key) ? 2 : 0) + (row.differs || harmedByOthers(row.key) ? 1 : 0);
  return rows.sort((a, b) => weight(b) - weight(a));
}

function versusTable(run, rows, inFull, titles = ['The controller believed', 'What was true']) {
  return h('table.versus', h('tr', h('th', 'Object'), titles.map(title => h('th', title))), rows.map(row => versusRow(run, row, inFull)));
}

function versusRow(run, row, inFull) {
  const {sighting, missed} = row, key = run.keys[row.key];
  const seen = run.object(sighting?.ref), truth = run.object(row.truth);
  const all = row.differs && seen && truth ? differences(seen, truth) : [];
  // An object that a list lacks may still exist, and only fail to match it.
  const absent = side => sighting?.event.read?.verb === 'list' && (side === 'before' || inFull) && 'not in the list';
  const state = (object, side) => [
    h(row.notable ? 'strong' : 'span', !object && absent(side) || stateSummary(key, object) || (!all.length ? 'exists' : inFull ? `version ${object.metadata?.resourceVersion}` : '')),
    row.replaced && h('div', side === 'before' ? 'the earlier one' : 'a new one of that name', object.spec?.nodeName && `, on ${object.spec.nodeName}`),
    all.slice(0, row.notable || inFull ? 0 : 2).map(d => h('code', `${shortPath(d.path)}: ${clip(shown(d[side]), 70)}`)),
  ];
  const believed = !sighting ? h('span.muted', row.unknown ? 'It may have been in a long list that it read.' : run.binary ? 'Unknown: it may have read its cache.' : 'Nothing: this reconcile did not read it.')
    : [state(seen, 'before'), h('small', source(sighting))];
  const since = missed && h('small', linkTo(missed, `since ${moment(missed.at)}`), `, by ${actorOf(missed.change)}`);
  return [
    h(row.differs ? 'tr.differs' : 'tr', h('td', key.text), h('td.believed', believed), h('td.true', state(truth, 'after'), since)),
    inFull && all.length && h('tr.fields', h('td', h('small', '− seen, + true')), h('td', {colspan: 2}, diffView(seen, truth, 3))),
  ];
}

function source({event, stale, later}) {
  const label = stale ? '▲ stale read' : event.change ? 'its own write' : event.call ? 'live read' : 'cache read';
  const link = linkTo(event, label);
  if (stale) link.className = 'stale';
  return [link, ` ${when(event.at)}`, later?.call && ['; also ', linkTo(later, 'read live')]];
}

// beliefView is the table with a sentence that says how to read it.
function beliefView(run, decision, rows = beliefs(run, decision)) {
  const titles = decision.acted ? undefined : ['The controller last saw', 'True at the violation'];
  return [
    h('p', h('span.context', contextOf(run, decision)), h('br'), h('b.verdict', verdictOn(run, decision, rows))),
    rows.length && versusTable(run, rows.slice(0, 4), false, titles),
    rows.length > 4 && folded(plural(rows.length - 4, 'more object'), () => [
      versusTable(run, rows.slice(4, 200), false, titles), rows.length > 200 && h('p.muted', `${plural(rows.length - 200, 'other')} are left out.`)]),
  ];
}

function contextOf(run, {r, acted, write, concerned, looked, next}) {
  const reconcile = linkTo(r.start, `${nounOf(r)} #${r.id}`);
  if (acted) return ['In ', reconcile, ` ${when((write ?? r.start).at)}${write ? ', just before the write' : ''}:`];
  const last = looked ? 'Its last look was ' : concerned.length ? 'No reconcile had read the objects concerned. The last was ' : 'The last to begin was ';
  const then = next ? [looked ? 'It next looked ' : concerned.length ? 'It first looked ' : 'The next began ', linkTo(next, when(next.at)), '.']
    : concerned.length ? `It ${looked ? 'never looked again' : 'never read them'} before the run ended.` : 'There was no other before the run ended.';
  return [last, reconcile, ` ${when(r.start.at)}, which ${r.end ? `returned “${clip(returned(r), 120)}”` : `was ${returned(r)}`}. `, then];
}

function verdictOn(run, {r, n}, rows) {
  const wrong = rows.filter(row => row.differs);
  const stale = wrong.filter(row => row.sighting.stale).length, own = wrong.filter(row => row.own).length, moved = wrong.length - stale - own;
  const reads = r.events.filter(e => e.n < n && isRead(e)), staleRead = reads.find(e => e.read?.stale);
  const findings = [
    stale && `Its cache was out of date on ${plural(stale, 'object')}. `,
    !stale && staleRead && ['It had made a ', linkTo(staleRead, 'stale read'), ' on the way. '],
    moved && `${plural(moved, 'object')} changed after it looked. `,
    own && `It had not been told that its own write to ${plural(own, 'object')} went through.`,
  ].filter(Boolean);
  if (findings.length) return findings;
  return run.binary ? 'What a binary reads from its cache cannot be seen.' : reads.length ? 'All that it read was up to date.' : 'No read was recorded for it.';
}

function mismatchTable(list) {
  const row = m => h('tr', h('td', m.object && h('div', m.object), h('code', m.field)), h('td.removed', m.found), h('td.added', m.wanted));
  const table = rows => h('table.versus.mismatches', h('tr', ['Field', 'Found', 'Wanted'].map(title => h('th', title))), rows.map(row));
  return list?.length && [table(list.slice(0, 3)), list.length > 3 && folded(`${list.length - 3} more`, () => table(list.slice(3)))];
}
