// Unpacks the trace and ties the parts together. The address holds the chosen event.

async function unpack() {
  await new Promise(parsed => addEventListener('DOMContentLoaded', parsed));
  if (!$('#end')) return null;
  const text = atob($('#trace').textContent), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const file = new Blob([bytes], {type: 'application/gzip'});
  Object.assign($('#save'), {href: URL.createObjectURL(file), hidden: false});
  return new Response(file.stream().pipeThrough(new DecompressionStream('gzip'))).json();
}

function explore(run, main) {
  $('#explorer').hidden = false;
  const list = new EventList(run), timeline = new Timeline(run, main, step);

  function choose(e) {
    list.choose(e);
    timeline.choose(e);
    showDetail(run, e);
  }
  // Steps replace the address, so that Back undoes a followed link and not each key press.
  function step(e) {
    if (!e) return;
    choose(e);
    try { history.replaceState(null, '', `#${e.id}`); } catch { /* refused in sandboxes, and when keys repeat fast */ }
  }
  function follow() {
    const e = run.find(location.hash.slice(1));
    if (!e) return;
    choose(e);
    $('.panes').scrollIntoView({block: 'nearest'});
  }
  function toViolation() {
    if (!main) return;
    const next = run.violations[(run.violations.indexOf(list.chosen) + 1) % run.violations.length];
    const e = list.chosen?.type === 'violation' && timeline.framed === list.chosen ? next : main;
    timeline.showAround(timeline.framed = e);
    step(e);
  }
  function filter() {
    const text = $('#filter').value.trim().toLowerCase();
    list.filter(text);
    timeline.filter(text);
  }
  const stale = run.recorded.filter(e => e.read?.stale);
  const actions = new Map([
    ['j', () => step(list.neighbour(1))], ['k', () => step(list.neighbour(-1))],
    ['s', () => step(stale.find(e => e.n > list.chosen?.n) ?? stale[0])], ['v', toViolation],
    ['+', () => timeline.zoom(0.5)], ['=', () => timeline.zoom(0.5)], ['-', () => timeline.zoom(2)], ['0', () => timeline.showAll()],
    ['ArrowLeft', () => timeline.pan(-0.2)], ['ArrowRight', () => timeline.pan(0.2)], ['/', () => $('#filter').focus()],
  ]);
  addEventListener('keydown', key => {
    const typing = key.target.matches?.('input, select');
    if (typing && key.key === 'Escape') key.target.blur();
    if (typing || key.ctrlKey || key.metaKey || key.altKey || !actions.has(key.key)) return;
    key.preventDefault();
    actions.get(key.key)();
  });
  for (const [id, key] of [['#jump', 'v'], ['#zoom-in', '+'], ['#zoom-out', '-'], ['#zoom-all', '0']]) $(id).addEventListener('click', actions.get(key));
  $('#jump').hidden = !main;
  $('#show').addEventListener('change', () => { filter(); $('#show').blur(); });
  $('#filter').addEventListener('input', filter);
  addEventListener('hashchange', follow);
  // A link to what is already in the address fires no hashchange.
  addEventListener('click', click => { if (location.hash && click.target.closest?.('a')?.hash === location.hash) follow(); });

  if (main) timeline.showAround(main);
  const first = (main?.write?.reconcile ? main.write : main) ?? list.lines[0];
  if (first) choose(first);
  $('#detail').scrollTop = 0;
  follow();
}

function complain(cause) {
  fill($('#problem'), `The timeline cannot be shown: ${cause}. Download the page again, or make it from its trace with “quorate report”.`).hidden = false;
}

const unpacked = unpack();
unpacked.then(trace => {
  if (!trace) return complain('this file is truncated');
  const run = new Run(trace), main = run.violations[$('main').dataset.violation];
  showOpening(run, main);
  return explore(run, main);
}).catch(error => {
  complain(error.message);
  console.error(error);
}).finally(() => { document.body.dataset.ready = 'true'; });
