// Events in plain words. PHRASES is the table of the Go package words, which also documents its rules and facts.

const plural = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;
const clip = (text, length) => text.length > length ? text.slice(0, length - 1) + '…' : text;

// span is the Go function words.Span, with a choice of digits for the timeline.
function span(seconds, digits = seconds < 60 ? 2 : 0) {
  const year = 365 * 24 * 3600;
  if (seconds < 0) return '−' + span(-seconds, digits);
  if (seconds >= year) return `${(seconds / year).toFixed(1)} years`;
  if (seconds < 1) digits = seconds < 0.01 ? 5 : 3;
  const rounded = Math.round(Math.round(seconds * 1e6) / 10 ** (6 - digits)) / 10 ** digits;
  if (rounded > 0 && rounded < 1) return `${+(rounded * 1000).toFixed(2)}ms`;
  const hours = Math.floor(rounded / 3600), minutes = Math.floor(rounded / 60) % 60;
  const rest = +(rounded % 60).toFixed(digits);
  return (hours ? `${hours}h` : '') + (minutes ? `${minutes}m` : '') + (rest || !rounded ? `${rest}s` : '');
}

const moment = at => at < 0 ? 'set-up' : span(at);
const when = at => at < 0 ? 'during set-up' : `at ${span(at)}`;
const actorOf = change => change.actor && change.actor !== 'kubernetes' ? `the ${change.actor}` : 'the cluster';

// say words a phrase, and gives {tag, tone, text}.
function say(phrase, facts) {
  const valueOf = name => {
    const value = name[0] === '@' ? say(name.slice(1), facts).text : name.split('.').reduce((fields, field) => fields?.[field], facts);
    return value === undefined || value === null || value === false ? '' : typeof value === 'object' ? '{…}' : String(value);
  };
  const holds = condition => {
    const [name, wanted] = condition.replace(/^!/, '').split('='), value = valueOf(name);
    return (wanted ? value === wanted : value !== '') !== condition.startsWith('!');
  };
  const expand = (template = '') => template.replace(/\[(.*?)]|{(.*?)}/g, (_, choices, name) => name ? valueOf(name)
    : expand(choices.split('|').find(choice => (choice.match(/{.*?}/g) ?? []).every(expand))));
  const rule = PHRASES[phrase].find(({when}) => !when || when.split(' ').every(holds));
  return {tag: expand(rule?.tag), tone: rule?.tone ?? 'plain', text: expand(rule?.text)};
}

const requestFacts = (run, request) => ({request, object: run.name(request.key)});

// FACTS gives what is said of each type of event, besides its own fields.
const FACTS = {
  change(run, {change}) {
    const key = run.keys[change.key], before = run.object(change.old), after = run.object(change.new);
    const [oldState, newState] = [before, after].map(object => say('state', stateFacts(key, object)).text);
    return {
      object: key.text, kind: key.groupKind, isEvent: key.kind === 'Event', controllerName: 'the controller',
      before, after, edits: edits(before, after), ...oldState !== newState && {oldState, newState},
    };
  },
  call: (run, {call}) => ({...requestFacts(run, call), failed: isFailure(call), isWrite: isWrite(call)}),
  read: (run, {read}) => ({...requestFacts(run, read), stale: run.name(read.stale?.[0].key), moreStale: read.stale?.length > 1 && read.stale.length - 1}),
  end: (run, {end}) => ({duration: span(end.requeueAfter ?? 0)}),
  log: (run, {log}) => ({fields: log.fields?.map((field, i) => i % 2 ? field : ` ${field}=`).join('')}),
  operation: (run, {operation}) => ({duration: span(operation.took), hasValue: operation.value !== undefined}),
  fault: (run, {fault}) => ({tookEffect: run.faults.get(fault.id).bit}),
  step(run, e) {
    const edit = run.recorded[run.steps[e.n].edit]?.change;
    return edit && {edits: edits(run.object(edit.old), run.object(edit.new))};
  },
};

// sayOf words an event, or another phrase about it.
const sayOf = (run, e, phrase = e.type) => say(phrase, {...e, bursts: run.binary, ...FACTS[e.type]?.(run, e)});

// describeChange says what a commit did, as "cordoned Node cp-2".
const describeChange = (run, change) => sayOf(run, {type: 'change', change}, 'commit').text;

const isDisruption = e => Boolean(e.effect && say('disruption', e).text);

function edits(before, after) {
  const [first, ...rest] = before && after ? differences(before, after) : [];
  return first && `${shortPath(first.path)} = ${clip(shown(first.after), 60)}${rest.length ? `, and ${rest.length} more` : ''}`;
}

const returned = (run, r) => r.end ? sayOf(run, r.end).text : r.crash ? 'cut short: the controller died' : 'still running when the run ended';

function tallyOf(run, r) {
  if (r.start.start.inferred) {
    return [plural(r.events.filter(e => e.call).length, 'call'), r.writes && plural(r.writes, 'write'), r.lost && 'a lost reply',
      r.failed && `the last failed: ${clip(r.end.end.error, 100)}`].filter(Boolean).join(', ');
  }
  return [r.stale && plural(r.stale, 'stale read'), r.writes && plural(r.writes, 'write'), r.lost && 'a lost reply', clip(returned(run, r), 100)]
    .filter(Boolean).join(', ');
}

// The signs are for readers who cannot see a tag's colour.
const SIGNS = {bad: '✕ ', 'fault.lost': '◇ '};

function words(run, e) {
  if (e.words) return e.words;
  let {tag, tone, text} = sayOf(run, e);
  // The start of a reconcile stands for all of it.
  const r = e.start && run.reconciles.get(e.reconcile);
  if (r) [tone, text] = [r.failed ? 'bad' : r.stale ? 'warn' : tone, `${text}: ${tallyOf(run, r)}`];
  const sign = SIGNS[tone] ?? (e.read?.stale || r?.stale ? '▲ ' : '');
  return e.words = {tag: sign + tag, tone, text: e.start || e.end ? `#${e.reconcile} ${text}` : text};
}

const linkTo = (e, ...text) => h('a', {href: `#${e.id}`}, text);
const tagOf = (run, e) => h(`span.tag.${words(run, e).tone}`, words(run, e).tag);

function eventLine(run, e, text = words(run, e).text) {
  return h('a.line', {href: `#${e.id}`, title: clip(text, 500)}, h('span.time', moment(e.at)), tagOf(run, e), h('span', text));
}
