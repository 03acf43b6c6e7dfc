// Events in plain words.

const plural = (n, noun) => `${n.toLocaleString('en')} ${noun}${n === 1 ? '' : 's'}`;
const clip = (text, length) => text.length > length ? text.slice(0, length - 1) + '…' : text;
// A first word with digits or hyphens is a name, and keeps its case.
const capital = text => text.replace(/^[a-z](?=[a-z]*([ ,:]|$))/, letter => letter.toUpperCase());

// span gives seconds as "40ms", "5.02s", "2m14s" or "1h5m".
function span(seconds, digits = seconds < 60 ? 2 : 0) {
  if (seconds < 0) return '−' + span(-seconds, digits);
  if (seconds > 0 && seconds < 1) return `${+(seconds * 1000).toFixed(seconds < 0.01 ? 2 : 0)}ms`;
  const rounded = +seconds.toFixed(digits), hours = Math.floor(rounded / 3600), minutes = Math.floor(rounded / 60) % 60;
  const rest = +(rounded % 60).toFixed(digits);
  return (hours ? `${hours}h` : '') + (minutes ? `${minutes}m` : '') + (rest || !rounded ? `${rest}s` : '');
}

const moment = at => at < 0 ? 'set-up' : span(at);
const when = at => at < 0 ? 'during set-up' : `at ${span(at)}`;
const actorOf = change => change.actor && change.actor !== 'kubernetes' ? `the ${change.actor}` : 'the cluster';

// describeChange says what a commit did, as "cordoned Node cp-2".
function describeChange(run, change) {
  const key = run.keys[change.key], before = run.object(change.old), after = run.object(change.new);
  if (key.kind === 'Event' && key.chatter && after) return `reported ${after.type} ${after.reason}: ${after.note ?? after.message ?? ''}`;
  if (!before) return `created ${key.text}${after?.spec?.nodeName ? ` on ${after.spec.nodeName}` : ''}`;
  if (change.subresource === 'eviction' && key.kind === 'Pod' && (!after || after.metadata?.deletionTimestamp)) return `evicted ${key.text}`;
  if (!after) return `removed ${key.text}`;
  if (after.metadata?.deletionTimestamp && !before.metadata?.deletionTimestamp) return `deleted ${key.text}, which began terminating`;
  if (key.kind === 'Node' && !before.spec?.unschedulable !== !after.spec?.unschedulable) {
    return `${after.spec?.unschedulable ? 'cordoned' : 'uncordoned'} ${key.text}`;
  }
  if (!before.data && !after.data && stateSummary(key, after) && stateSummary(key, before) !== stateSummary(key, after)) return `changed ${key.text} to ${stateSummary(key, after)}`;
  return `changed ${key.text}${edits(before, after)}`;
}

function edits(before, after) {
  const [first, ...rest] = differences(before, after).filter(d => d.path !== 'metadata.generation');
  if (!first) return '';
  return `: ${shortPath(first.path)} = ${clip(shown(first.after), 60)}${rest.length ? `, and ${rest.length} more` : ''}`;
}

// madeBy lists the commits of a step.
function madeBy(run, step) {
  const after = run.recorded.slice(step.n + 1, step.n + 50), next = after.findIndex(e => e.step);
  return after.slice(0, next < 0 ? undefined : next).filter(e => e.change?.actor === 'scenario' && e.at - step.at < 1);
}

function request(run, call) {
  const what = call.subresource === 'eviction' ? `evict ${run.name(call.key)}`
    : `${call.verb} ${run.name(call.key)}${call.subresource ? ` (${call.subresource})` : ''}`;
  return what + (call.selector ? ` where ${call.selector}` : '') + (call.dryRun ? ', as a dry run' : '');
}

function returned(r) {
  if (!r.end) return r.crash ? 'cut short: the controller died' : 'still running when the run ended';
  const {panic, error, requeueAfter, requeue} = r.end.end;
  if (panic) return `panicked: ${panic}`;
  if (error) return `failed: ${error}`;
  return requeueAfter ? `requeue after ${span(requeueAfter)}` : requeue ? 'requeue with backoff' : 'done, no requeue';
}

function tallyOf(r) {
  if (r.start.start.inferred) {
    return [plural(r.events.filter(e => e.call).length, 'call'), r.writes && plural(r.writes, 'write'), r.lost && 'a lost reply',
      r.failed && `the last failed: ${clip(r.end.end.error, 100)}`].filter(Boolean).join(', ');
  }
  return [r.stale && plural(r.stale, 'stale read'), r.writes && plural(r.writes, 'write'), r.lost && 'a lost reply', clip(returned(r), 100)]
    .filter(Boolean).join(', ');
}

function staleWords(run, s) {
  const key = run.keys[s.key];
  if (!s.seen) return `${key.text} was missing`;
  if (!s.true) return `${key.text} was there, but should not have been`;
  const seen = stateSummary(key, run.object(s.seen));
  return seen === stateSummary(key, run.object(s.true)) ? `an old ${key.text}` : `${key.text} as ${seen}`;
}

const EFFECTS = new Map([
  ['PowerOff', 'went down'], ['PowerOn', 'came back up'], ['Pause', 'was paused'], ['Resume', 'was resumed'], ['Reboot', 'was rebooted'],
  ['RestartService', 'restarted the service'], ['RestartStaticPod', 'restarted the static pod'],
]);

// Each gives [tag, tone, text].
const WORDS = {
  change: (run, {change, process}) => change.actor === 'controller'
    ? [run.keys[change.key].chatter ? 'event' : 'write', run.keys[change.key].chatter ? 'plain' : 'info', `${process ?? 'The controller'} ${describeChange(run, change)}`]
    : ['cluster', 'plain', `${capital(actorOf(change))} ${describeChange(run, change)}`],
  call(run, {call}) {
    const text = request(run, call);
    if (call.lostReply) return ['◇ lost reply', 'fault.lost', `${text}: carried out, but the controller was told “${call.error}”`];
    if (isFailure(call)) return [call.injected ? '✕ injected' : '✕ refused', 'bad', `${text}: ${call.error}`];
    if (isWrite(call)) return call.committed ? ['write', 'info', text] : ['no-op', 'plain', `${text}: changed nothing`];
    return ['live read', 'plain', `${text}: ${call.count ?? 0} found`];
  },
  read: (run, {read}) => read.stale
    ? ['▲ stale read', 'warn', `${request(run, read)} from the cache: ${staleWords(run, read.stale[0])}${read.stale.length > 1 ? `, and ${read.stale.length - 1} more` : ''}`]
    : ['cache read', 'plain', `${request(run, read)}: ${read.count ?? 0} found`],
  start(run, e) {
    const r = run.reconciles.get(e.reconcile);
    if (e.start.inferred) return [r.failed ? '✕ burst' : 'burst', r.failed ? 'bad' : 'plain', `#${r.id} by ${e.process}${e.start.request && `, first about ${e.start.request}`}: ${tallyOf(r)}`];
    return [r.failed ? '✕ reconcile' : r.stale ? '▲ reconcile' : 'reconcile', r.failed ? 'bad' : r.stale ? 'warn' : 'plain',
      `#${r.id} ${e.start.controller} ${e.start.request}: ${tallyOf(r)}`];
  },
  end: (run, e) => run.binary ? ['burst', e.end.error ? 'bad' : 'plain', `Burst #${e.reconcile} ended${e.end.error ? ` on an error: ${e.end.error}` : ''}`]
    : ['returned', e.end.error || e.end.panic ? 'bad' : 'plain', `Reconcile #${e.reconcile} returned: ${returned({end: e})}`],
  log: (run, {log}) => [log.isError ? 'error log' : 'log', log.isError ? 'bad' : 'plain',
    log.message + (log.fields ?? []).map((field, i) => i % 2 ? field : ` ${field}=`).join('')],
  controller: (run, {controller: c}) => ['process', c.up ? 'plain' : 'bad', run.binary ? c.up ? 'The operator is at work' : 'No replica of the operator can act'
    : c.up ? 'The controller started' : `The controller died${c.panic ? `: ${c.panic}` : ''}`],
  replica: (run, e) => replicaWords(run, e),
  workload: (run, e) => ['program', ...replicaWords(run, {process: e.process, replica: e.workload}).slice(1)],
  operation: (run, e) => operationWords(e),
  denial: (run, {user, denial: d}) => ['✕ denied', 'bad', `RBAC did not let ${user} ${d.verb} ${d.resource}${d.name ? ` ${d.name}` : ''}${d.namespace ? ` in ${d.namespace}` : ''}`],
  effect: (run, {effect}) => ['machine', EFFECTS.has(effect.type) ? 'warn' : 'plain',
    `${effect.node} ${EFFECTS.get(effect.type) ?? `reported ${effect.type}`} ${effect.name ?? ''}`.trim()],
  fault: (run, {fault}) => fault.phase === 'began' ? ['fault', 'fault', capital(fault.detail || fault.action)]
    : fault.phase === 'bit' ? ['● took effect', 'fault', `First effect of: ${fault.detail}`] : ['healed', 'good', `Ended: ${fault.detail}`],
  step(run, e) {
    const edit = e.step.action !== 'delete' && madeBy(run, e).find(({change}) => change.old && change.new)?.change;
    return ['step', 'plain', capital(e.step.detail || e.step.action) + (edit ? edits(run.object(edit.old), run.object(edit.new)) : '')];
  },
  lane(run, {lane}) {
    const state = lane.group === 'quorum' ? `${lane.state}, with ${lane.value ?? 0} available and ${lane.required ?? 0} needed` : lane.state || 'idle';
    const text = {
      quorum: `Quorum ${lane.name} is ${state}`, config: `ConfigMap ${lane.name}: ${state === 'differs' ? 'differs from its spec' : state}`,
      clients: `Clients of ${lane.name} ${lane.earlier ? `have had ${state}` : lane.state ? 'are served' : 'have no store'}`,
      leader: lane.state ? `${state} leads ${lane.name}` : `No client knew who led ${lane.name}`,
    };
    return [lane.group === 'stage' ? 'node' : lane.group, lane.bad ? 'bad' : 'plain', text[lane.group] ?? `${lane.name}: ${state}`];
  },
  violation: (run, {finding}) => ['✕ violation', 'bad', `${finding.invariant}: ${finding.message}`],
  loss: (run, {finding}) => ['loss', 'warn', `Not the controller’s doing: ${finding.message}`],
  unknown: () => ['other', 'plain', 'An event that this version cannot show'],
};

function words(run, e) {
  if (!e.words) {
    const [tag, tone, text] = WORDS[e.type](run, e);
    e.words = {tag, tone, text};
  }
  return e.words;
}

const linkTo = (e, ...text) => h('a', {href: `#${e.id}`}, text);
const tagOf = (run, e) => h(`span.tag.${words(run, e).tone}`, words(run, e).tag);

function eventLine(run, e, text = words(run, e).text) {
  return h('a.line', {href: `#${e.id}`, title: clip(text, 500)}, h('span.time', moment(e.at)), tagOf(run, e), h('span', text));
}
