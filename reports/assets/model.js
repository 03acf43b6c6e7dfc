// The trace, indexed. Each event gains n, its index, and id, its link target.

const TYPES = ['change', 'call', 'read', 'start', 'end', 'log', 'controller', 'effect', 'fault', 'step', 'lane', 'replica', 'denial', 'workload', 'operation'];

// firstWhere finds where a test starts to hold in a list that is sorted by it.
function firstWhere(list, test) {
  let low = 0, high = list.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(list[middle])) high = middle; else low = middle + 1;
  }
  return low;
}

function append(map, key, value) {
  if (map.has(key)) map.get(key).push(value); else map.set(key, [value]);
}

const isWrite = call => call.verb !== 'get' && call.verb !== 'list';
// A read that finds nothing is not a failure.
const isFailure = call => Boolean(call.error) && (isWrite(call) || call.code !== 404);
const isRead = e => Boolean(e.read) || Boolean(e.call) && !isWrite(e.call) && !isFailure(e.call);

// An Event that the controller reports has a call of its own on some backends, and only a commit on others.
function isReport(run, e) {
  const key = run.keys[(e.change ?? e.call)?.key ?? 0];
  return key.kind === 'Event' && key.chatter && (!e.call || isWrite(e.call));
}

class Run {
  constructor(trace) {
    // The Go package leadup has explained each violation, and found each step's changes.
    const explained = JSON.parse($('main').dataset.findings);
    this.steps = JSON.parse($('main').dataset.steps); // event index -> {changes, edit}
    this.trace = trace;
    this.result = trace.result;
    this.keys = [{kind: '', text: ''}, ...(trace.keys ?? []).map(nameKey)];
    this.keyNamed = new Map(this.keys.map((key, ref) => [key.text, ref]));
    this.states = [null];
    this.reconciles = new Map();
    this.history = new Map(); // key -> its changes
    this.commits = new Map(); // revision -> change
    this.faults = new Map(); // step -> {began, bit, healed}
    this.lanes = new Map(); // group and name -> its states
    this.recorded = trace.events ?? [];
    this.binary = this.recorded.some(e => e.replica);
    this.index();
    this.violations = this.findings('violation', 'v', this.result.violations, explained);
    this.losses = this.findings('loss', 'l', this.result.losses);
    this.events = [...this.recorded, ...this.violations, ...this.losses].sort((a, b) => a.n - b.n);
    this.end = Math.max(this.result.simulatedSeconds, this.events.at(-1)?.at ?? 0, 1);
  }

  index() {
    const changesOfCall = new Map(), running = new Set();
    this.recorded.forEach((e, n) => {
      e.n = n;
      e.id = `e${n}`;
      e.type = TYPES.find(type => e[type]) ?? 'unknown';
      if (e.start) {
        this.reconciles.set(e.reconcile, {id: e.reconcile, start: e, events: [], stale: 0, writes: 0});
        if (e.start.inferred) adoptLogs(this, this.reconciles.get(e.reconcile)); else running.add(this.reconciles.get(e.reconcile));
      } else if (e.change) {
        append(this.history, e.change.key, e);
        this.commits.set(e.change.revision, e);
        if (e.change.call) append(changesOfCall, e.change.call, e);
      } else if (e.call) {
        e.changes = changesOfCall.get(e.call.id) ?? [];
        for (const change of e.changes) change.by = e;
      } else if (e.fault) {
        this.faults.set(e.fault.id, {...this.faults.get(e.fault.id), [e.fault.phase]: e});
      } else if (e.lane) {
        append(this.lanes, `${e.lane.group} ${e.lane.name}`, e);
      } else if (e.controller && !e.controller.up) {
        for (const r of running) r.crash = e;
        running.clear();
      }
      const r = this.reconciles.get(e.reconcile);
      if (!r) return;
      // Older traces attribute the first lines of a new process to the reconcile that died.
      if (r.crash && (e.log || isReport(this, e) && !e.change?.call)) {
        delete e.reconcile;
        return;
      }
      r.events.push(e);
      if (e.end) { r.end = e; running.delete(r); }
      if (e.read?.stale) r.stale++;
      if (e.call?.committed && !this.keys[e.call.key].chatter) r.writes++;
      if (e.call?.lostReply) r.lost = true;
      if (e.end?.error || e.end?.panic) r.failed = true;
    });
  }

  // findings places violations among the events, with what the Go package leadup chose for each. A loss is placed by its time.
  findings(type, prefix, list, explained = []) {
    return (list ?? []).map((finding, i) => {
      const at = finding.atSeconds, events = this.recorded;
      const {write, end = firstWhere(events, e => e.at > at + 1e-6), concerned = [], picked = [], beliefs = [], decision: d} = explained[i] ?? {};
      const r = this.reconciles.get(d?.reconcile), decision = r && {...d, r, concerned, beliefs, write: events[d.write], next: events[d.next]};
      return {type, finding, at, decision, picked, write: events[write] ?? this.commits.get(finding.revision), n: end - 0.5, id: prefix + i};
    });
  }

  find(id) {
    const [, prefix, n] = /^([evlr])(\d+)$/.exec(id) ?? [];
    return prefix === 'r' ? this.reconciles.get(+n)?.start : {e: this.recorded, v: this.violations, l: this.losses}[prefix]?.[+n];
  }

  name(key) { return this.keys[key ?? 0].text; }

  keyOf(ref) { return this.trace.objects[ref - 1].key; }

  // object gives a state of an object, or null. States are stored as patches on earlier ones.
  object(ref) {
    const chain = [];
    for (let at = ref ?? 0; this.states[at] === undefined; at = this.trace.objects[at - 1].base ?? 0) chain.push(at);
    for (const at of chain.reverse()) {
      const {base, body} = this.trace.objects[at - 1];
      this.states[at] = patched(this.states[base ?? 0], body);
    }
    return this.states[ref ?? 0];
  }

  // changeBefore gives the commit that was an object's true state just before event index n.
  changeBefore(key, n) {
    const changes = this.history.get(key) ?? [];
    return changes[firstWhere(changes, e => e.n >= n) - 1];
  }
}

function nameKey(key) {
  const {kind, namespace, name, group} = key;
  const text = name ? `${kind} ${namespace ? namespace + '/' : ''}${name}` : kind + (namespace ? ` in ${namespace}` : '');
  const chatter = kind === 'Event' && (!group || group === 'events.k8s.io') || kind === 'Lease' && group === 'coordination.k8s.io';
  return {...key, text, chatter, groupKind: group ? `${kind}.${group}` : kind};
}

const isMap = value => value !== null && typeof value === 'object' && !Array.isArray(value);

function patched(base, patch) {
  if (!isMap(patch)) return patch;
  const result = Object.assign(Object.create(null), isMap(base) ? base : null);
  for (const [name, value] of Object.entries(patch)) {
    if (value === null) delete result[name]; else result[name] = patched(result[name], value);
  }
  return result;
}
