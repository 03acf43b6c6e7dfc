// What the controller had seen of an object, and when it looked.

const answerOf = e => isRead(e) && (e.read ?? e.call);
const isCutShort = answer => answer.count > (answer.items?.length ?? 0);

function isListOf(run, answer, key) {
  const list = run.keys[answer.key], {group, kind, namespace} = run.keys[key];
  return answer.verb === 'list' && list.group === group && list.kind === kind && (!list.namespace || list.namespace === namespace);
}

// A whole list also tells that an object does not exist.
const showsAbsent = (run, e, key) => isListOf(run, answerOf(e), key) && !answerOf(e).selector && !run.changeBefore(key, e.n)?.change.new;

// looksAt reports whether an event is a reconcile's read of one of the objects. A truncated list counts, since it may have held them.
function looksAt(run, e, keys) {
  const answer = run.reconciles.has(e.reconcile) && answerOf(e);
  if (!answer) return false;
  if (answer.verb === 'get') return keys.includes(answer.key);
  return answer.items?.some(ref => keys.includes(run.keyOf(ref))) || answer.stale?.some(s => keys.includes(s.key))
    || keys.some(key => isCutShort(answer) && isListOf(run, answer, key) || showsAbsent(run, e, key));
}

// sightings gives what a reconcile last knew of each object before event index n. A stale
// read is not overridden by a later read, since the reconcile may have used the stale copy.
function sightings(run, r, n, concerned) {
  const seen = new Map();
  const note = (key, ref, event) => {
    if (seen.get(key)?.stale) seen.get(key).later = event; else seen.set(key, {ref: ref ?? 0, event});
  };
  for (const e of r.events) {
    if (e.n >= n) break;
    for (const own of e.call && !e.call.error ? e.changes : []) {
      const {key, old = 0, new: ref = 0} = own.change;
      // The reply to a write is the new object. After an eviction or a deletion, it knows only what it did itself.
      const replied = key === e.call.key && e.call.subresource !== 'eviction' && !e.call.verb.startsWith('delete');
      if (replied || (seen.get(key)?.ref ?? old) === old) seen.set(key, {ref, event: own});
    }
    const answer = answerOf(e);
    if (!answer) continue;
    if (answer.verb === 'get') note(answer.key, answer.items?.[0], e);
    for (const key of concerned) if (showsAbsent(run, e, key)) note(key, 0, e);
    for (const ref of answer.verb === 'get' ? [] : answer.items ?? []) note(run.keyOf(ref), ref, e);
    for (const s of answer.stale ?? []) seen.set(s.key, {ref: s.seen ?? 0, event: e, stale: true});
  }
  return seen;
}

// lastSighting is what any reconcile last knew of an object before event index n.
function lastSighting(run, key, n) {
  const last = run.recorded.findLast(e => e.n < n && (e.change?.key === key && run.reconciles.has(e.reconcile) || looksAt(run, e, [key])));
  return last && sightings(run, run.reconciles.get(last.reconcile), n, [key]).get(key);
}

// isCordonTaint reports whether a change only concerns the taint that follows a cordon. That taint tells the controller nothing new.
function isCordonTaint(run, {change}) {
  if (run.keys[change.key].kind !== 'Node' || !change.old || !change.new) return false;
  const [before, after] = [change.old, change.new].map(ref => run.object(ref));
  const others = node => JSON.stringify((node.spec?.taints ?? []).filter(taint => taint.key !== 'node.kubernetes.io/unschedulable'));
  return others(before) === others(after) && differences(before, after).every(d => d.path.startsWith('spec.taints'));
}
