// The first screen: the few events that led to the outcome, and what the controller believed.

const OPENING_EVENTS = 8;

function showOpening(run, main) {
  const decision = main ? main.decision : stalestDecision(run);
  const lines = main ? leadUpLines(run, main) : outline(run);
  fill($('#story'), h('h2', main ? 'What led there' : 'What happened'),
    run.trace.description && h('p.muted.about', {title: run.trace.description}, h('b', 'The scenario: '), run.trace.description),
    lines.length ? h('ol.story', lines) : h('p.muted', 'No step fired.'));

  const {details, mismatches} = main?.finding ?? {}, sweep = main?.finding.invariant === 'SameEndState';
  fill($('#belief'),
    mismatches?.length && [h('h2', 'What was found, and what was wanted'), mismatchTable(mismatches)],
    details?.length && [h('h2', sweep ? 'How the ending differs from the clean run' : 'Details', sweep && h('small', '− clean run, + this run')), detailLines(main.finding)],
    h('h2', 'What the controller believed, and what was true', !main && decision && h('small', 'when its cache was most out of date')),
    decision ? beliefView(run, decision)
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
  if (!best) return undefined;
  const r = run.reconciles.get(best.reconcile), weight = b => isNotable(run, b.key, b.seen, b.truth);
  const all = r.events.filter(e => e.n <= best.n).flatMap(e => e.read?.stale?.map(s => staleBelief(run, e, s, run.changeBefore(s.key, e.n)?.change.new ?? 0)) ?? []);
  const beliefs = [...new Map(all.map(b => [b.key, b])).values()].filter(b => b.differs && !run.keys[b.key].chatter);
  return {r, end: best.n + 1, beliefs: beliefs.sort((a, b) => weight(b) - weight(a))};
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
  const line = e => eventLine(run, e);
  return stretches.map(events => events.length === 1 ? h('li', line(events[0]))
    : h('li.gap', folded(`${events.length} more, from ${moment(events[0].at)} to ${moment(events.at(-1).at)}`, () => some(events, 200, line))));
}

// leadUpLines words the events that the Go package leadup picked.
function leadUpLines(run, main) {
  const wrong = main.decision?.beliefs.find(belief => belief.differs);
  const text = e => {
    if (e === main && e.finding.cause) return say('violation', {finding: {...e.finding, message: e.finding.cause}}).text;
    if (wrong?.stale && e.n === wrong.read) {
      const key = run.keys[wrong.key], [seen, truth] = [wrong.seen, wrong.truth || wrong.seen].map(ref => stateSummary(key, run.object(ref)));
      return `its cache gave the controller ${!wrong.seen ? `no ${key.text}` : seen === truth ? `an old ${key.text}` : `${key.text} as ${seen}`}`;
    }
    const r = run.reconciles.get(e.reconcile), cutShort = r?.crash?.n < main.n && e === r.events.findLast(o => o.change);
    return words(run, e).text + (cutShort ? '. It died before its next write.' : '');
  };
  return [main, ...main.picked.map(n => run.recorded[n])].sort((a, b) => a.n - b.n).map(e => h('li', eventLine(run, e, text(e))));
}
