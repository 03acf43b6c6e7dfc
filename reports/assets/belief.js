// What the controller believed, beside what was true, at the moment it decided.

// decisionBehind finds the reconcile to explain a finding by, and the place at
// which to take the truth. What was left undone has no write: then it is the
// last reconcile that looked at the objects concerned.
function decisionBehind(run, e) {
  if (isAboutData(e)) return undefined;
  const concerned = (e.finding.objects ?? []).map(name => run.keyNamed.get(name)).filter(Boolean);
  const author = run.reconciles.get(e.finding.reconcile || e.write?.reconcile);
  if (author) {
    const write = e.write?.reconcile === author.id ? e.write : undefined;
    return {r: author, concerned, write, n: write?.n ?? Math.min(e.n, author.events.at(-1).n + 1), acted: true};
  }
  const aftermath = e.finding.invariant === 'SameEndState' && decisionAfterFault(run, concerned);
  if (aftermath) return aftermath;
  // A binary's last look may have been at its cache, which leaves no sign.
  if (run.binary) return undefined;
  const earlier = [...run.reconciles.values()].filter(r => r.start.n < e.n);
  const looked = r => concerned.some(key => sightings(run, r, e.n).has(key));
  const r = earlier.slice(-200).findLast(looked) ?? earlier.at(-1);
  return r && {r, concerned, n: e.n, acted: false};
}

// A sweep's run is the clean one until its fault bites. What matters is the
// first write made on a stale view after that, or else the first look once it has healed.
function decisionAfterFault(run, concerned) {
  const bite = run.recorded.find(e => e.fault?.phase === 'bit');
  const later = [...run.reconciles.values()].filter(r => r.start.n > bite?.n);
  const writeOf = r => r.events.find(e => concerned.includes(e.change?.key));
  const r = later.find(o => o.stale && writeOf(o)) ?? later.find(o => o.start.n > run.faults.get(bite.fault.id).healed?.n) ?? later[0];
  return r && {r, concerned, write: writeOf(r), n: writeOf(r)?.n ?? r.events.at(-1).n + 1, acted: true};
}

// sightings gives what a reconcile last knew of each object before place n. An
// object that it once read stale stays so, as that copy may be the one it used.
function sightings(run, r, n) {
  const seen = new Map();
  const note = (key, ref, event) => {
    if (seen.get(key)?.stale) seen.get(key).later = event; else seen.set(key, {ref: ref ?? 0, event});
  };
  for (const e of r.events) {
    if (e.n >= n) break;
    // The reply to a write is the new object, but for evictions and deletions.
    const own = e.call && !e.call.error && e.call.subresource !== 'eviction' && !e.call.verb.startsWith('delete') && e.changes.at(-1);
    if (own) seen.set(own.change.key, {ref: own.change.new ?? 0, event: own});
    if (!isRead(e)) continue;
    const answer = e.read ?? e.call;
    if (answer.verb === 'get') note(answer.key, answer.items?.[0], e);
    else for (const ref of answer.items ?? []) note(run.keyOf(ref), ref, e);
    for (const s of answer.stale ?? []) seen.set(s.key, {ref: s.seen ?? 0, event: e, stale: true});
  }
  return seen;
}

// compared makes a row of the table: one object as seen, and as it was at place n.
function compared(run, key, sighting, n, truth = run.changeBefore(key, n)?.change.new ?? 0) {
  const row = {key, sighting, truth, differs: Boolean(sighting) && sighting.ref !== truth};
  if (!row.differs) return row;
  const gistOf = ref => gist(run.keys[key], run.object(ref));
  const [seenID, trueID] = [sighting.ref, truth].map(ref => run.object(ref)?.metadata?.uid);
  row.replaced = Boolean(seenID && trueID) && seenID !== trueID;
  row.telling = row.replaced || gistOf(sighting.ref) !== gistOf(truth);
  // The change that it missed is the one that made the true state what it is.
  const changes = (run.history.get(key) ?? []).filter(e => e.n < n);
  const unseen = changes.slice(changes.findLastIndex(e => (e.change.new ?? 0) === sighting.ref) + 1);
  row.missed = row.replaced && unseen.findLast(e => !e.change.old) || row.telling && unseen.findLast(e => gistOf(e.change.old) !== gistOf(e.change.new)) || unseen[0];
  return row;
}

function beliefs(run, {r, n, concerned}) {
  const seen = sightings(run, r, n);
  const hosts = concerned.map(key => run.object(run.changeBefore(key, n)?.change.new)?.spec?.nodeName);
  const near = new Set([...concerned, ...hosts.map(name => run.keyNamed.get(`Node ${name}`)).filter(Boolean)]);
  // A pod can look well on a node that is not.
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
  const cutShort = key => r.events.some(e => {
    const answer = isRead(e) && (e.read ?? e.call);
    return answer && answer.count > (answer.items?.length ?? 0) && run.keys[answer.key].kind === run.keys[key].kind;
  });
  for (const row of rows) row.unknown = !row.sighting && cutShort(row.key);
  // Trouble that someone else made explains more than the controller's own cordon.
  const othersTrouble = key => run.keys[key].kind === 'Node' && wanted.has(key) && troubled(key) && run.changeBefore(key, n).change.actor !== 'controller';
  const weight = row => (row.telling ? 4 : 0) + (near.has(row.key) ? 2 : 0) + (row.differs || othersTrouble(row.key) ? 1 : 0);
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
    h(row.telling ? 'strong' : 'span', !object && absent(side) || gist(key, object) || (!all.length ? 'exists' : inFull ? `version ${object.metadata?.resourceVersion}` : '')),
    row.replaced && h('div', side === 'before' ? 'the earlier one' : 'a new one of that name', object.spec?.nodeName && `, on ${object.spec.nodeName}`),
    all.slice(0, row.telling || inFull ? 0 : 2).map(d => h('code', `${shortPath(d.path)}: ${clip(shown(d[side]), 70)}`)),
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
  const {r, acted, write} = decision;
  const stale = rows.filter(row => row.differs && row.sighting.stale).length;
  const moved = rows.filter(row => row.differs).length - stale;
  const reconcile = linkTo(r.start, `${nounOf(r)} #${r.id}`);
  const next = [...run.reconciles.values()].find(o => o.start.n > r.start.n && o.start.start.controller === r.start.start.controller
    && o.start.start.request === r.start.start.request);
  const context = acted ? ['In ', reconcile, ` ${when((write ?? r.start).at)}${write ? ', just before the write' : ''}:`]
    : ['Its last look was ', reconcile, ` ${when(r.start.at)}, which returned “${clip(returned(r), 120)}”. `,
      next ? ['It next looked ', linkTo(next.start, when(next.start.at)), '. '] : 'It never looked again. '];
  const verdict = [
    stale && h('b', `Its cache was out of date on ${plural(stale, 'object')}. `),
    moved && h('b', `${capital(plural(moved, 'object'))} changed after it looked.`),
    !stale && !moved && h('b', run.binary ? 'What a binary reads from its cache cannot be seen.' : r.events.some(isRead) ? 'All that it read was up to date.' : 'No read was recorded for it.'),
  ];
  const titles = acted ? undefined : ['The controller last saw', 'True at the violation'];
  return [
    h('p', context, h('br'), verdict),
    rows.length && versusTable(run, rows.slice(0, 4), false, titles),
    rows.length > 4 && folded(plural(rows.length - 4, 'more object'), () => versusTable(run, rows.slice(4, 200), false, titles)),
  ];
}
