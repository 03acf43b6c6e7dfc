// The rows of the timeline. A row has bands of bars, marks at instants, or a plot.

const ROW = 19;

function buildLanes(run) {
  const drawn = group => [...run.lanes.values()].filter(states => states[0].lane.group === group);
  const stateRow = (states, toneOf) => ({
    name: states[0].lane.name, bands: [bars(run, states, ({lane}) => lane.state && [lane.state, toneOf(lane)])],
  });
  const groups = [
    ['Scenario', scenarioRows(run)],
    ['Quorum', drawn('quorum').map(states => ({name: states[0].lane.name, plot: states, height: 58}))],
    ['Clients', clientRows(run)],
    ['Controller', controllerRows(run)],
    ['Config', drawn('config').map(states => stateRow(states, lane => lane.bad ? 'bad' : lane.state === 'in sync' ? 'good' : 'warn'))],
    ['Budgets', budgetRows(run)],
    ['Members', drawn('member').map(states => stateRow(states, lane => lane.state === 'available' ? 'good' : 'bad'))],
    ['Programs', workloadRows(run)],
    ['Nodes', nodeRows(run)],
    // For an operator that does not work on nodes, its writes are the most useful rows.
    ['Writes', drawn('stage').length ? [] : writeRows(run)],
  ];
  return groups.flatMap(([group, rows]) => rows.map(row => Object.setPrototypeOf(row, {group, bands: [], marks: [], height: ROW})));
}

// bars turns events into stretches. state gives [text, tone], or nothing for a blank.
function bars(run, events, state) {
  const all = [];
  let open;
  for (const event of events) {
    const [text, tone] = state(event) || [];
    if (text === open?.text) continue;
    const from = event.at - (event.lane?.earlier ?? 0);
    if (open) open.to = from;
    open = text ? {from, to: run.end, text, tone, event} : undefined;
    if (open) all.push(open);
  }
  return all;
}

function scenarioRows(run) {
  const steps = run.recorded.filter(e => e.step && isScenarioAction(run, e)).map(event => ({event, shape: 'square', tone: 'ink', text: event.step.detail}));
  const faults = [...run.faults.values()].filter(f => f.began).map(({began, bit: effect, healed}) => ({
    name: began.fault.action,
    bands: [[{from: began.at, to: healed?.at ?? run.end, text: words(run, began).text, tone: effect ? 'fault' : 'plain', event: began}]],
    marks: effect ? [{event: effect, shape: 'dot', tone: 'fault'}] : [],
  }));
  return [...steps.length ? [{name: 'steps', marks: steps}] : [], ...faults];
}

function controllerRows(run) {
  const marks = new Map();
  for (const r of run.reconciles.values()) {
    const add = (shape, tone) => append(marks, r.start.start.controller, {event: r.start, shape, tone});
    if (r.writes) add('tall', 'info');
    if (r.lost) add('diamond', 'fault');
    else if (r.failed) add('cross', 'bad');
    else if (r.stale) add('triangle', 'warn');
    else if (!r.writes) add('short', 'muted');
  }
  const down = bars(run, run.recorded.filter(e => e.controller), e => !e.controller.up && [run.binary ? 'none can act' : 'down', 'bad']);
  if (run.binary) return [...down.length ? [{name: 'all replicas', bands: [down]}] : [], ...replicaRows(run, marks)];
  return [...down.length ? [{name: 'process', bands: [down]}] : [], ...[...marks].map(([name, list]) => ({name, marks: list}))];
}

const historiesOf = (run, kind, group) => [...run.history].filter(([key]) => run.keys[key].kind === kind && run.keys[key].group === group);

function budgetRows(run) {
  return historiesOf(run, 'PodDisruptionBudget', 'policy').map(([key, changes]) => ({
    name: `${run.keys[key].namespace}/${run.keys[key].name}`,
    bands: [bars(run, changes, ({change}) => {
      const allowed = run.object(change.new)?.status?.disruptionsAllowed;
      return change.new && (allowed ? [`allows ${allowed}`, 'good'] : ['allows none', 'warn']);
    })],
  }));
}

function nodeRows(run) {
  const effects = new Map();
  for (const e of run.recorded) if (isDisruption(e)) append(effects, e.effect.node, e);
  const rows = historiesOf(run, 'Node').map(([key, changes]) => {
    const {name} = run.keys[key], own = effects.get(name) ?? [];
    const work = bars(run, run.lanes.get(`stage ${name}`) ?? [], ({lane}) => lane.state && [lane.state, lane.bad ? 'bad' : 'info']);
    let bands;
    return {
      name, height: work.length ? 32 : ROW, marks: own.filter(e => !isPower(e)).map(event => ({event, shape: 'square', tone: 'ink'})),
      // Rebuilding each state of each node is most of the cost of a large trace, so it waits until the row is seen.
      get bands() { return bands ??= [health(run, [...changes, ...own.filter(isPower)]), ...work.length ? [work] : []]; },
    };
  });
  // Among many nodes, those that a violation names must not be out of sight.
  const named = new Set(rows.length > 8 ? run.violations.flatMap(v => v.finding.objects ?? []) : []);
  const {compare: byName} = new Intl.Collator('en', {numeric: true});
  return rows.sort((a, b) => named.has(`Node ${b.name}`) - named.has(`Node ${a.name}`) || byName(a.name, b.name));
}

const isPower = e => /^(Power|Pause$|Resume$)/.test(e.effect.type);

function health(run, events) {
  let node, down;
  return bars(run, events.sort((a, b) => a.n - b.n), e => {
    if (e.change) node = run.object(e.change.new); else down = {PowerOff: 'down', Pause: 'paused'}[e.effect.type];
    if (!node) return ['deleted', 'plain'];
    const cordon = node.spec?.unschedulable ? ', cordoned' : '';
    if (down || condition(node, 'Ready') !== 'True') return [(down ?? 'not Ready') + cordon, 'bad'];
    return cordon ? ['cordoned', 'warn'] : ['Ready', 'good'];
  });
}

function writeRows(run) {
  const marks = new Map();
  for (const event of run.recorded) {
    const key = event.change?.actor === 'controller' && run.keys[event.change.key];
    if (key && !key.chatter) append(marks, key.kind, {event, shape: 'tall', tone: 'info'});
  }
  return [...marks].map(([name, list]) => ({name, marks: list}));
}
