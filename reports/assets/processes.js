// Who led, and what RBAC refused, for an operator that runs from binaries.

// refusalsOf groups the denials that one RBAC rule would fix.
function refusalsOf(run) {
  const groups = new Map();
  for (const e of run.recorded) if (e.denial) append(groups, JSON.stringify([e.user, e.denial.verb, e.denial.resource, e.denial.namespace]), e);
  return [...groups.values()];
}

function termView(run, began, events) {
  const ends = e => e.process === began.process ? e.replica.phase === 'stopping' || e.replica.phase === 'exited'
    : e.replica.phase === 'leads' && e.replica.detail === began.replica.detail;
  const end = events.find(e => e.n > began.n && ends(e));
  return h('li', h('b', began.process), ' ', linkTo(began, `took ${began.replica.detail} ${when(began.at)}`),
    end ? ['. Then, ', linkTo(end, when(end.at)), `, ${words(run, end).text.replace(`${began.process} `, 'it ')}.`] : ', and no other replica took it after that.');
}

function showProcesses(run) {
  if (!run.binary) return;
  const events = run.recorded.filter(e => e.replica), terms = events.filter(e => e.replica.phase === 'leads'), refusals = refusalsOf(run);
  const replicas = new Set(events.map(e => e.process)).size;
  fill($('#leaders'), h('h2', 'Who led', h('small', `of ${plural(replicas, 'replica')}`)),
    h('ul', terms.length ? some(terms, 8, began => termView(run, began, events)) : h('li.muted', 'None took a Lease.'))).hidden = false;
  const refusal = all => h('li', linkTo(all[0], words(run, all[0]).text), all.length > 1 ? ` ${when(all[0].at)}, and ${all.length - 1} more like it` : ` ${when(all[0].at)}`);
  fill($('#refusals'), h('h2', 'What RBAC refused'), h('ul', refusals.length ? some(refusals, 8, refusal) : h('li.muted', 'Nothing.'))).hidden = false;
}
