// Workloads that really ran, and what their clients saw.

// clientRows gives each store a row each for its outages, its writes, its reads and its leader.
function clientRows(run) {
  const operations = run.recorded.filter(e => e.operation);
  return [...new Set(operations.map(e => e.operation.quorum))].flatMap(name => {
    const marks = write => operations.filter(({operation: o}) => o.quorum === name && Boolean(o.write) === write)
      .map(event => event.operation.outcome === 'ok' ? {event, shape: 'short', tone: 'good'} : {event, shape: 'tall', tone: 'bad'});
    const band = (group, tone) => bars(run, run.lanes.get(`${group} ${name}`) ?? [], ({lane}) => lane.state && [lane.state, tone(lane)]);
    const leaders = band('leader', () => 'info');
    return [
      {name, bands: [band('clients', lane => lane.bad ? 'bad' : lane.state === 'served' ? 'good' : 'warn')]},
      {name: 'writes', marks: marks(true)}, {name: 'reads', marks: marks(false)},
      ...leaders.length ? [{name: 'leader', bands: [leaders]}] : [],
    ];
  });
}

const WORKLOAD_STATES = {started: ['running', 'good'], stopping: ['stopping', 'warn'], exited: ['down', 'bad']};

function workloadRows(run) {
  const events = new Map();
  for (const e of run.recorded) if (e.workload) append(events, e.process, e);
  return [...events.keys()].sort().map(name => ({name, bands: [bars(run, events.get(name), e => WORKLOAD_STATES[e.workload.phase])]}));
}

// These findings are about the store's data, so no reconcile is blamed.
const isAboutData = ({finding}) => ['Linearizable', 'WritesKept'].includes(finding.invariant);
