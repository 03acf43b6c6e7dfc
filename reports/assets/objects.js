// Kubernetes objects in a few words, as differences, and in full.

const condition = (object, type) => object.status?.conditions?.find?.(c => c.type === type)?.status;

const stateFacts = (key, object) => ({object, kind: key.groupKind, hasReady: object && condition(object, 'Ready'), ready: object && condition(object, 'Ready') === 'True'});

// stateSummary describes a state that may be set beside another. It may be empty.
function stateSummary(key, object) {
  const content = key.kind === 'ConfigMap' || key.kind === 'Secret'
    ? clip(Object.entries(object?.data ?? {}).map(([name, value]) => `${name}: ${value}`).join(', '), 90) || 'empty'
    : Array.isArray(object?.status?.conditions) && object.status.conditions.slice(0, 3).map(c => c.status === 'True' ? c.type : `not ${c.type}`).join(', ');
  return say('state', {...stateFacts(key, object), inFull: true, content}).text;
}

// RANKS is the table of the Go function words.Rank.
const ranks = RANKS.map(({path, value, rank}) => ({path: new RegExp(path), value: new RegExp(value), rank}));
const rankOf = (path, value) => ranks.find(row => row.path.test(path) && row.value.test(typeof value === 'string' ? value : '')).rank;

// differences lists the fields that differ, the most informative first. The terminal's are in harness/internal/explain/fields.go.
const differences = (before, after) => compare(before ?? {}, after ?? {}, '').filter(d => d.rank >= 0).sort((a, b) => a.rank - b.rank);

function compare(before, after, path) {
  if (before === after) return [];
  const a = fieldsOf(before), b = fieldsOf(after);
  // A field that is added or removed is one difference, except for these, whose entries are listed separately.
  const holder = /^\w*$|\.(annotations|labels|conditions)$/.test(path) && (before === undefined || after === undefined);
  const names = a && b || holder ? [...new Set([...a?.keys() ?? [], ...b?.keys() ?? []])].sort() : [];
  const found = names.flatMap(name => compare(a?.get(name) ?? undefined, b?.get(name) ?? undefined, (path + name).replace(/^\./, '')));
  return found.length || isMap(before) && isMap(after) || JSON.stringify(before) === JSON.stringify(after) ? found : [{path, before, after, rank: rankOf(path, after)}];
}

// fieldsOf opens maps, lists of named things, and JSON kept in a string.
function fieldsOf(value) {
  if (typeof value === 'string' && value.startsWith('{"')) {
    try { value = JSON.parse(value); } catch { return null; }
  }
  if (isMap(value)) return new Map(Object.entries(value).map(([name, v]) => [/^\w+$/.test(name) ? `.${name}` : `[${name}]`, v]));
  if (!Array.isArray(value) || !value.every(isMap)) return null;
  return value.reduce((named, v, i) => {
    const name = [v.name, v.type, v.key].find(text => text && typeof text === 'string');
    return named.set(`[${name && !named.has(`[${name}]`) ? name : i}]`, v);
  }, new Map());
}

function shown(value) {
  if (value === undefined) return '(unset)';
  if (Array.isArray(value)) return `[${value.map(shown).join(', ')}]`;
  if (isMap(value) && value.lastTransitionTime && value.status) return [value.status, value.reason, value.message].filter(Boolean).join(' · ');
  if (isMap(value)) return `{${Object.entries(value).map(([name, v]) => `${name}: ${shown(v)}`).join(', ')}}`;
  return typeof value === 'string' && value ? value : JSON.stringify(value);
}

const shortPath = path => path.replace(/^metadata\.(annotations|labels)?/, '');

function diffView(before, after, limit = 12) {
  const line = d => h('div.field', h('span.muted', d.path), ' ',
    d.before !== undefined && [h('del.removed', '−\u00a0', shown(d.before)), ' '], d.after !== undefined && h('ins.added', '+\u00a0', shown(d.after)));
  return h('div.diff', some(differences(before, after), limit, line));
}

function yaml(value, indent = '') {
  if (typeof value === 'string' && value.includes('\n')) return '|\n' + value.trimEnd().replace(/^/gm, indent);
  if (value === null || typeof value !== 'object' || !Object.keys(value).length) return shown(value);
  const lines = Object.entries(value).map(([name, v]) => {
    const text = yaml(v, indent + '  ');
    if (Array.isArray(value)) return `${indent}- ${text.trimStart()}`;
    return `${indent}${name}:${text.startsWith('\n') ? '' : ' '}${text}`;
  });
  return '\n' + lines.join('\n');
}

const wholeObject = (label, object) => folded(label, () => h('pre', yaml(object).trimStart()));

// detailLines shows a stack, or a difference whose lines start with "- " and "+ ".
function detailLines({details: lines, invariant}) {
  const isDifference = invariant === 'SameEndState' || lines?.some(line => line.startsWith('+ '));
  // Elsewhere, a dash begins an item of a list, such as a rule to grant.
  const style = line => !isDifference ? '' : line.startsWith('- ') ? '.removed' : line.startsWith('+ ') ? '.added' : '';
  return lines?.length && h('pre', lines.map(line => h('span' + style(line), line || ' ')));
}
