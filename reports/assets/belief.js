// What the controller believed, beside what was true, at the moment it decided.

// A belief has the fields of the Go type leadup.Belief, and Go makes those of a violation. staleBelief makes one for any other stale read.
function staleBelief(run, e, {key, seen = 0}, truth) {
  const changes = (run.history.get(key) ?? []).filter(c => c.n < e.n);
  const unseen = changes.slice(changes.findLastIndex(c => (c.change.new ?? 0) === seen) + 1);
  const missed = seen && truth && unseen.findLast(c => !c.change.old)
    || isNotable(run, key, seen, truth) && unseen.findLast(c => isNotable(run, key, c.change.old, c.change.new)) || unseen[0];
  return {key, seen, truth, read: e.n, missed: missed?.n, stale: true, differs: seen !== truth};
}

// isNotable says whether two states differ in their summary, their data or their UID.
function isNotable(run, key, ...refs) {
  const gist = object => ({state: say('state', stateFacts(run.keys[key], object)).text, data: object?.data, uid: object?.metadata?.uid});
  return differences(...refs.map(ref => gist(run.object(ref)))).length > 0;
}

function versusTable(run, rows, inFull, titles = ['The controller believed', 'What was true']) {
  return h('table.versus', h('tr', h('th', 'Object'), titles.map(title => h('th', title))), rows.map(row => versusRow(run, row, inFull)));
}

function versusRow(run, row, inFull) {
  const read = run.recorded[row.read], missed = run.recorded[row.missed], key = run.keys[row.key];
  const seen = run.object(row.seen), truth = run.object(row.truth);
  const replaced = row.differs && Boolean(seen?.metadata?.uid && truth?.metadata?.uid) && seen.metadata.uid !== truth.metadata.uid;
  const notable = replaced || row.differs && stateSummary(key, seen) !== stateSummary(key, truth);
  const all = row.differs && seen && truth ? differences(seen, truth) : [];
  // An object that a list lacks may still exist, and only fail to match it.
  const absent = side => read?.read?.verb === 'list' && (side === 'before' || inFull) && 'not in the list';
  const state = (object, side) => [
    h(notable ? 'strong' : 'span', !object && absent(side) || stateSummary(key, object) || (!all.length ? 'exists' : inFull ? `version ${object.metadata?.resourceVersion}` : '')),
    replaced && h('div', side === 'before' ? 'the earlier one' : 'a new one of that name', object.spec?.nodeName && `, on ${object.spec.nodeName}`),
    all.slice(0, notable || inFull ? 0 : 2).map(d => h('code', `${shortPath(d.path)}: ${clip(shown(d[side]), 70)}`)),
  ];
  const believed = !read ? h('span.muted', row.unknown ? 'It may have been in a long list that it read.' : run.binary ? 'Unknown: it may have read its cache.' : 'Nothing: this reconcile did not read it.')
    : [state(seen, 'before'), h('small', source(read, row.stale, run.recorded[row.later]))];
  const since = missed && h('small', linkTo(missed, `since ${moment(missed.at)}`), `, by ${actorOf(missed.change)}`);
  return [
    h(row.differs ? 'tr.differs' : 'tr', h('td', key.text), h('td.believed', believed), h('td.true', state(truth, 'after'), since)),
    inFull && all.length && h('tr.fields', h('td', h('small', '− seen, + true')), h('td', {colspan: 2}, diffView(seen, truth, 3))),
  ];
}

function source(event, stale, later) {
  const label = stale ? '▲ stale read' : event.change ? 'its own write' : event.call ? 'live read' : 'cache read';
  const link = linkTo(event, label);
  if (stale) link.className = 'stale';
  return [link, ` ${when(event.at)}`, later?.call && ['; also ', linkTo(later, 'read live')]];
}

// beliefView is the table with a sentence that says how to read it.
function beliefView(run, decision) {
  const rows = decision.beliefs, titles = !decision.undone ? undefined : ['The controller last saw', 'True at the violation'];
  return [
    h('p', h('span.context', contextOf(run, decision)), h('br'), h('b.verdict', verdictOn(run, decision, rows))),
    rows.length && versusTable(run, rows.slice(0, 4), false, titles),
    rows.length > 4 && folded(plural(rows.length - 4, 'more object'), () => [
      versusTable(run, rows.slice(4, 200), false, titles), rows.length > 200 && h('p.muted', `${plural(rows.length - 200, 'other')} are left out.`)]),
  ];
}

function contextOf(run, {r, undone, write, concerned, looked, next}) {
  const reconcile = linkTo(r.start, `${nounOf(r)} #${r.id}`);
  if (!undone) return ['In ', reconcile, ` ${when((write ?? r.start).at)}${write ? ', just before the write' : ''}:`];
  const last = looked ? 'Its last look was ' : concerned.length ? 'No reconcile had read the objects concerned. The last was ' : 'The last to begin was ';
  const then = next ? [looked ? 'It next looked ' : concerned.length ? 'It first looked ' : 'The next began ', linkTo(next, when(next.at)), '.']
    : concerned.length ? `It ${looked ? 'never looked again' : 'never read them'} before the run ended.` : 'There was no other before the run ended.';
  return [last, reconcile, ` ${when(r.start.at)}, which ${r.end ? `returned “${clip(returned(run, r), 120)}”` : `was ${returned(run, r)}`}. `, then];
}

function verdictOn(run, {r, end}, rows) {
  const wrong = rows.filter(row => row.differs);
  const stale = wrong.filter(row => row.stale).length, own = wrong.filter(row => row.own).length, moved = wrong.length - stale - own;
  const reads = r.events.filter(e => e.n < end && isRead(e)), staleRead = reads.find(e => e.read?.stale);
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
