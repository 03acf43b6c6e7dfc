// Unpacks the trace and ties the parts together.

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
  let address;
  const list = new EventList(run), timeline = new Timeline(run, main, step, () => address?.writeSoon());
  const first = (main?.write?.reconcile ? main.write : main) ?? list.lines[0];

  function choose(e) {
    list.choose(e);
    timeline.choose(e);
    showDetail(run, e);
  }
  // Steps replace the address, so that Back undoes a followed link and not each key press.
  function step(e, how) {
    if (!e) return;
    choose(e);
    address.write(how);
  }
  function restore() {
    const {event, stretch, show, q} = address.read();
    $('#show').value = show;
    $('#filter').value = q;
    filter();
    timeline.show(...address.home);
    if (event ?? first) choose(event ?? first);
    if (stretch) timeline.show(...stretch);
    address.hold();
    if (event) $('#explorer').scrollIntoView(); else $('#detail').scrollTop = 0;
  }
  // A link within the page keeps the view, which its bare address would undo.
  function follow(click) {
    const link = click.target.closest?.('a[href^="#"]'), e = link && run.find(link.hash.slice(1));
    if (!e || click.ctrlKey || click.metaKey || click.shiftKey) return;
    click.preventDefault();
    if (!link.closest('#explorer')) $('#explorer').scrollIntoView();
    step(e, e === list.chosen && location.hash ? 'replaceState' : 'pushState');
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
    // The lanes go first, since the list gets the height that they leave.
    timeline.filter(text);
    list.filter(text);
    address.writeSoon();
  }
  const stale = run.recorded.filter(e => e.read?.stale);
  const actions = new Map([
    ['j', () => step(list.neighbour(1))], ['k', () => step(list.neighbour(-1))],
    ['s', () => step(stale.find(e => e.n > list.chosen?.n) ?? stale[0])], ['v', toViolation],
    ['+', () => timeline.zoom(0.5)], ['=', () => timeline.zoom(0.5)], ['-', () => timeline.zoom(2)], ['0', () => timeline.showAll()],
    ['ArrowLeft', () => timeline.pan(-0.2)], ['ArrowRight', () => timeline.pan(0.2)],
  ]);
  onFilter($('#filter'), filter);
  addEventListener('keydown', key => {
    const typing = key.target.matches?.('input, select');
    const action = actions.get(key.target === list.box && {ArrowDown: 'j', ArrowUp: 'k'}[key.key] || key.key);
    if (typing && key.key === 'Escape') key.target.blur();
    if (typing || key.ctrlKey || key.metaKey || key.altKey || !action) return;
    key.preventDefault();
    action();
  });
  for (const [id, key] of [['#jump', 'v'], ['#zoom-in', '+'], ['#zoom-out', '-'], ['#zoom-all', '0']]) $(id).addEventListener('click', actions.get(key));
  $('#jump').hidden = !main;
  $('#show').addEventListener('change', () => { filter(); $('#show').blur(); });
  addEventListener('hashchange', restore);
  addEventListener('click', follow);

  if (main) timeline.showAround(main);
  address = new Address(list, timeline);
  restore();
}

function showError(cause) {
  fill($('#problem'), `The timeline cannot be shown: ${cause}. Download the page again, or make it from its trace with “quorate report”.`).hidden = false;
}

const unpacked = unpack();
unpacked.then(trace => {
  if (!trace) return showError('this file is truncated');
  const run = new Run(trace), main = run.violations[$('main').dataset.violation];
  showOpening(run, main);
  showProcesses(run);
  return explore(run, main);
}).catch(error => {
  showError(error.message);
  console.error(error);
}).finally(() => { document.body.dataset.ready = 'true'; });
