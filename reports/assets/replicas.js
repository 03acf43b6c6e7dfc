// An operator that runs from binaries: its replicas, and the bursts of calls that stand for its reconciles.

const nounOf = r => r.start.start.inferred ? 'burst' : 'reconcile';

// replicaRows gives each process a row with its states, under the marks of its bursts.
function replicaRows(run, marks) {
  const events = run.recorded.filter(e => e.replica);
  const imageOf = e => events.findLast(o => o.n <= e.n && o.process === e.process && o.replica.phase === 'started')?.replica.detail;
  const electing = new Set(events.filter(e => e.replica.phase === 'leads').map(imageOf));
  return [...new Set(events.map(e => e.process))].map(name => {
    const gone = [...run.history].filter(([key]) => run.keys[key].kind === 'Pod' && run.keys[key].name === name)
      .flatMap(([, changes]) => changes.filter(e => !e.change.new));
    const own = events.filter(e => e.process === name || e.replica.phase === 'leads');
    const trouble = run.recorded.filter(e => e.process === name && (e.denial || e.replica?.phase === 'panicked'));
    let role, lease, paused, cut;
    const state = e => {
      const {phase, detail} = e.replica ?? {};
      if (e.change) role = undefined;
      else if (e.process !== name) { if (lease === detail) [role, lease] = [['no longer leading', 'warn'], undefined]; }
      else if (phase === 'started') [role, lease, paused, cut] = [electing.has(detail) ? ['standby', 'plain'] : ['running', 'good'], undefined, 0, 0];
      else if (phase === 'leads') [role, lease] = [['leading', 'good'], detail];
      else if (phase === 'stopping') [role, lease] = [['stopping', 'warn'], undefined];
      else if (phase === 'exited') [role, lease, paused, cut] = [role && ['down', 'bad'], undefined, 0, 0];
      paused += e.process === name && {paused: 1, resumed: -1}[phase] || 0;
      cut += e.process === name && {isolated: 1, reconnected: -1}[phase] || 0;
      return role && (paused ? ['paused', 'fault'] : cut ? ['cut off', 'fault'] : role);
    };
    return {
      name, bands: [bars(run, [...own, ...gone].sort((a, b) => a.n - b.n), state)],
      marks: [...marks.get(name) ?? [], ...trouble.map(event => ({event, shape: 'cross', tone: 'bad'}))],
    };
  });
}

// adoptLogs gives a burst the lines that its process logged just before the first call.
function adoptLogs(run, r) {
  for (let n = r.start.n - 1; run.recorded[n]?.at > r.start.at - 0.05; n--) {
    const e = run.recorded[n];
    if (e.replica?.phase === 'started' && e.process === r.start.process) break;
    if (!e.log || e.reconcile || e.process !== r.start.process) continue;
    e.reconcile = r.id;
    r.events.unshift(e);
  }
}

function burstView(run, r, chosen) {
  const events = r.events.filter(e => e.call || e.log || e.change && !e.by), user = r.events.find(e => e.user)?.user;
  return [
    h('h3', linkTo(r.start, `Burst #${r.id}`), ` of calls by ${r.start.process}`, h('small', `${when(r.start.at)} · ${tallyOf(run, r)}`)),
    violationsOf(run, r),
    h('p.muted', `${user ? `As ${user}. ` : ''}A burst may hold several reconciles or part of one. What a binary reads from its cache cannot be seen.`),
    h('h4', 'Calls and log lines'), some(events, Math.max(40, events.indexOf(chosen) + 5), e =>
      [e.at - (events[events.indexOf(e) - 1] ?? r.start).at >= 1 && h('p.muted', `Then, ${when(e.at)}:`), entry(run, e, e === chosen)]),
  ];
}
