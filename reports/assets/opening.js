// The first screen: the few events that led to the outcome, and what the controller believed.

const OPENING_EVENTS = 8;

function showOpening(run, main) {
  const decision = main ? decisionBehind(run, main) : stalestDecision(run);
  const rows = decision ? beliefs(run, decision) : [];
  const lines = main ? leadUp(run, main, decision, rows).map(([e, text]) => h('li', eventLine(run, e, text))) : outline(run);
  fill($('#story'), h('h2', main ? 'What led there' : 'What happened'),
    run.trace.description && h('p.muted.about', {title: run.trace.description}, h('b', 'The scenario: '), run.trace.description),
    lines.length ? h('ol.story', lines) : h('p.muted', 'No step fired.'));

  const {details, mismatches} = main?.finding ?? {}, sweep = main?.finding.invariant === 'SameEndState';
  fill($('#belief'),
    mismatches?.length && [h('h2', 'What was found, and what was wanted'), mismatchTable(mismatches)],
    details?.length && [h('h2', sweep ? 'How the ending differs from the clean run' : 'Details', sweep && h('small', '− clean run, + this run')), detailLines(main.finding)],
    h('h2', 'What the controller believed, and what was true', !main && decision && h('small', 'when its cache was most out of date')),
    decision ? beliefView(run, decision, rows)
      : h('p.muted', main && isAboutData(main) ? 'This is about the store’s data, and no decision of the controller’s.' : run.binary ? 'What a binary reads from its cache cannot be seen.' : main ? 'No reconcile had run by then.'
        : run.recorded.some(e => e.read) ? 'Its cache was never as much as a second behind when a reconcile read it.' : 'No read of a cache was recorded.'));

  if (main?.write) {
    const {change, reconcile} = main.write;
    fill($('#culprit'), 'The write that did it: ', linkTo(main.write, `${main.write.process ?? actorOf(change)} ${describeChange(run, change)}`),
      reconcile && `, in ${run.binary ? 'burst' : 'reconcile'} #${reconcile}`, '.').hidden = false;
  }
  $('.opening').hidden = false;
}

// stalestDecision picks, in a run without a violation, the read that was most out of date.
function stalestDecision(run) {
  let best, longest = 1;
  for (const e of run.recorded) {
    if (!e.read?.stale || !run.reconciles.has(e.reconcile)) continue;
    for (const {key, seen} of e.read.stale) {
      const changes = run.history.get(key) ?? [];
      const missed = seen ? changes[firstWhere(changes, c => (c.change.old ?? 0) >= seen)] : changes.findLast(c => c.n < e.n && !c.change.old);
      const age = missed ? e.at - missed.at : 0;
      if (age >= longest) [best, longest] = [e, age];
    }
  }
  return best && {r: run.reconciles.get(best.reconcile), concerned: [], n: best.n + 1, acted: true};
}

// A step that injects a fault is shown once, as the fault.
const isScenarioAction = (run, e) => e.fault?.phase === 'began' || Boolean(e.step) && !run.faults.has(e.step.id);

// outline lists a run's main events in order. Events that do not fit are folded into lines that can be opened.
function outline(run) {
  const ranks = [
    e => e.type === 'loss', e => isScenarioAction(run, e), e => e.at >= 0 && e.replica?.phase === 'leads',
    e => e.fault?.phase === 'healed' || /^Re(boot|start)/.test(e.effect?.type),
  ];
  const refusals = refusalsOf(run).map(([first]) => first), all = new Set([...ranks.flatMap(test => run.events.filter(test)), ...refusals]);
  const listed = new Set([...all].slice(0, all.size > OPENING_EVENTS + 1 ? OPENING_EVENTS - 1 : undefined));
  const stretches = [];
  for (const e of [...all].sort((a, b) => a.n - b.n)) {
    if (listed.has(e) || !stretches.length || listed.has(stretches.at(-1)[0])) stretches.push([e]); else stretches.at(-1).push(e);
  }
  const line = e => eventLine(run, e, faultText(run, e));
  return stretches.map(events => events.length === 1 ? h('li', line(events[0]))
    : h('li.gap', folded(`${events.length} more, from ${moment(events[0].at)} to ${moment(events.at(-1).at)}`, () => some(events, 200, line))));
}

function faultText(run, e) {
  return words(run, e).text + (e.fault?.phase === 'began' && !run.faults.get(e.fault.id).bit ? ' (had no effect)' : '');
}

// leadUp picks the most informative events, and returns them in order.
function leadUp(run, main, decision, rows) {
  const before = run.recorded.slice(0, Math.ceil(main.n)), picked = new Map();
  const pick = (e, text) => { if (e && !picked.has(e) && picked.size < OPENING_EVENTS) picked.set(e, text ?? faultText(run, e)); };
  const {invariant, cause, objects = []} = main.finding;
  pick(main, cause ? `${invariant}: ${cause}` : undefined);
  pick(main.write ?? decision?.write);
  for (const e of clientLeadUp(run, main)) pick(e);
  if (invariant === 'Permissions') pick(before.findLast(e => e.denial));
  if (invariant === 'NoPanic') pick(before.findLast(e => e.replica?.phase === 'panicked'));
  // An old leader's write is explained by who had taken over.
  if (main.write?.process) pick(before.findLast(e => e.at >= 0 && e.replica?.phase === 'leads'));

  const wrong = rows.find(row => row.differs);
  if (wrong?.sighting.stale) {
    pick(wrong.sighting.event, `Its cache gave the controller ${wrong.sighting.ref ? staleWords(run, {key: wrong.key, seen: wrong.sighting.ref, true: wrong.truth || wrong.sighting.ref}) : `no ${run.name(wrong.key)}`}`);
  }
  pick(wrong?.missed);
  if (decision && !main.write && !decision.write) {
    pick(decision.r.end);
    pick(decision.r.events.findLast(e => e.n < main.n && e.call && isFailure(e.call)));
  }

  const actions = before.filter(e => isScenarioAction(run, e));
  const effective = actions.filter(e => e.fault && run.faults.get(e.fault.id).bit);
  for (const e of [...effective.slice(-2), actions.findLast(e => e.step), ...effective.slice(-3)]) pick(e);
  pick(before.findLast(e => e.call?.lostReply));
  const cutShort = [...run.reconciles.values()].findLast(r => r.crash?.n < main.n);
  const lastWrite = cutShort?.events.findLast(e => e.change);
  if (lastWrite) pick(lastWrite, `${words(run, lastWrite).text}. It died before its next write.`);
  // The quorum may be lost only some time after the offending write.
  if (invariant === 'QuorumSafety') pick(run.recorded.find(e => e.at >= main.at - 1e-3 && e.at < main.at + 120 && e.lane?.group === 'quorum' && e.lane.bad));
  pick(before.findLast(e => e.at >= 0 && e.lane?.group === 'config' && !e.lane.bad && objects.some(name => name.endsWith(e.lane.name))));
  for (const e of before.filter(e => /^Re(boot|start)/.test(e.effect?.type) && objects.includes(`Node ${e.effect.node}`)).slice(-2)) pick(e);
  pick(before.findLast(e => e.at >= 0 && e.change?.actor === 'controller' && run.keys[e.change.key].chatter && run.object(e.change.new)?.type === 'Warning'));
  // What happened to pods and nodes explains more than the status of what owns them.
  const lastChangeByOthers = key => run.history.get(key)?.findLast(e => e.at >= 0 && e.n < main.n && e.change.actor !== 'controller'
    && stateSummary(run.keys[key], run.object(e.change.old)) !== stateSummary(run.keys[key], run.object(e.change.new)));
  // A peer's cordon or death is often the whole reason, whether or not the controller looked.
  if (invariant === 'QuorumSafety') for (const row of rows.slice(0, 4)) if (run.keys[row.key].kind === 'Node') pick(lastChangeByOthers(row.key));
  const rank = key => ['Node', 'Pod'].indexOf(run.keys[key].kind);
  for (const key of [...decision?.concerned ?? [], ...rows.slice(0, 4).map(row => row.key)].sort((a, b) => rank(b) - rank(a))) {
    const notable = e => e.at >= 0 && e.n < (main.write ?? main).n && (e.change.old || e.change.actor !== 'scenario')
      && stateSummary(run.keys[key], run.object(e.change.old)) !== stateSummary(run.keys[key], run.object(e.change.new));
    if (picked.size < OPENING_EVENTS - 1) pick(run.history.get(key)?.findLast(notable));
  }
  for (const e of actions.slice(-3)) if (picked.size < OPENING_EVENTS - 1) pick(e);
  return [...picked].sort(([a], [b]) => a.n - b.n);
}
