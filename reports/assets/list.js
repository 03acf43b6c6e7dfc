// The list of events. Only the lines in view are in the page.

const LINE_HEIGHT = 25;

function isKeyEvent(run, e) {
  if (e.finding || e.denial) return true;
  if (e.at < 0) return false;
  if (e.change) {
    // An eviction also changes the budget and the pod's conditions.
    const aside = e.change.subresource === 'eviction' && e.by && e !== e.by.changes.at(-1);
    return e.change.actor === 'controller' && !run.keys[e.change.key].chatter && !aside;
  }
  if (e.lane) return e.lane.bad || e.at > 0 || run.lanes.get(`${e.lane.group} ${e.lane.name}`)[0] !== e;
  if (e.call) return isFailure(e.call);
  if (e.start) {
    const r = run.reconciles.get(e.reconcile);
    return Boolean(r.failed || r.stale && r.writes);
  }
  return Boolean(e.fault || e.controller || e.replica || e.workload || isScenarioAction(run, e) || isDisruption(e));
}

const OPERATIONS = 'Clients’ reads and writes';

const VIEWS = new Map([
  ['Key events', isKeyEvent],
  ['Reconciles', (run, e) => e.start || e.finding],
  ['Stale reads', (run, e) => e.read?.stale],
  ['Changes, by anyone', (run, e) => e.change || e.finding],
  ['Errors and lost replies', (run, e) => e.call && isFailure(e.call) || e.end?.error || e.end?.panic || e.log?.isError || e.denial || e.replica?.phase === 'panicked' || e.finding],
  [OPERATIONS, (run, e) => e.operation || e.finding],
  ['Logs', (run, e) => e.log],
  ['Everything', () => true],
]);

class EventList {
  constructor(run) {
    this.run = run;
    this.box = $('#events');
    this.box.addEventListener('scroll', () => this.draw());
    this.box.addEventListener('click', () => this.box.focus({preventScroll: true}));
    addEventListener('resize', () => this.draw());
    fill($('#show'), [...VIEWS.keys()].filter(name => !run.binary || name !== 'Stale reads')
      .filter(name => name !== OPERATIONS || run.recorded.some(e => e.operation))
      .map(name => h('option', {value: name}, run.binary && name === 'Reconciles' ? 'Bursts of calls' : name)));
    this.filter('');
  }

  filter(text) {
    const inView = VIEWS.get($('#show').value), {run} = this;
    const says = e => `${words(run, e).tag} ${words(run, e).text}`.toLowerCase().includes(text);
    this.matching = run.events.filter(e => inView(run, e) && (!text || says(e)));
    this.choose(this.chosen);
  }

  // choose lists the event even if the filter would not, so that its position in the list is visible.
  choose(e) {
    this.chosen = e;
    const place = e ? firstWhere(this.matching, o => o.n >= e.n) : 0;
    this.lines = !e || this.matching.includes(e, place) ? this.matching : this.matching.toSpliced(place, 0, e);
    this.box.firstChild.style.height = `${this.lines.length * LINE_HEIGHT}px`;
    const top = place * LINE_HEIGHT, {scrollTop, clientHeight} = this.box;
    if (top < scrollTop || top + LINE_HEIGHT > scrollTop + clientHeight) this.box.scrollTop = top - clientHeight / 2;
    this.draw();
  }

  neighbour(by) { return this.lines[this.lines.indexOf(this.chosen) + by]; }

  draw() {
    const first = Math.max(0, Math.floor(this.box.scrollTop / LINE_HEIGHT) - 5);
    const lines = this.lines.slice(first, first + Math.ceil(this.box.clientHeight / LINE_HEIGHT) + 10).map((e, i) => {
      const line = eventLine(this.run, e);
      line.style.top = `${(first + i) * LINE_HEIGHT}px`;
      // The list is one stop for Tab, since its lines are made anew as it scrolls.
      line.tabIndex = -1;
      if (e === this.chosen) line.setAttribute('aria-current', 'true');
      return line;
    });
    fill(this.box.firstChild, lines.length ? lines : h('p.muted', 'No event matches.'));
  }
}
