// The timeline's view: which stretch and rows show, and what is at each point.

const NARROW = 600;

class Timeline {
  constructor(run, main, onPick, onMove) {
    Object.assign(this, {run, main, onPick, onMove, axis: new Axis(run), all: buildLanes(run), box: $('#lanes'), canvas: $('#lanes canvas')});
    this.left = 0;
    this.right = this.axis.length;
    this.filter('');
    this.box.addEventListener('scroll', () => this.draw());
    addEventListener('resize', () => this.layOut());
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
    followPointer(this);
  }

  // filter keeps the rows that the text names, or all if it names none.
  filter(text) {
    const named = this.all.filter(row => `${row.group} ${row.name}`.toLowerCase().includes(text));
    this.rows = named.length ? named : this.all;
    this.layOut();
  }

  layOut() {
    const narrow = this.box.clientWidth < NARROW;
    // The gutter is for the rows' names, and the heading for those of their groups.
    Object.assign(this, narrow ? {gutter: 96, heading: 15} : {gutter: 244, heading: 0});
    labelRows(this.all, narrow ? 15 : 26);
    let top = RULER;
    this.rows.forEach((row, i) => {
      row.first = row.group !== this.rows[i - 1]?.group;
      row.top = top + (row.first ? this.heading + (i ? 5 : 2) : 0);
      top = row.top + row.height;
    });
    this.box.firstChild.style.height = `${top + 2}px`;
    this.draw();
  }

  x(at) { return this.gutter + (this.axis.position(at) - this.left) / (this.right - this.left) * (this.width - this.gutter); }

  y(row) { return row.top - this.scrolled; }

  positionAt(x) { return this.left + (x - this.gutter) / (this.width - this.gutter) * (this.right - this.left); }

  rowsInView() { return this.rows.filter(row => this.y(row) + row.height > RULER && this.y(row) < this.height); }

  draw() {
    Object.assign(this, {width: this.box.clientWidth, height: this.box.clientHeight, scrolled: this.box.scrollTop});
    this.canvas.style.height = `${this.height}px`;
    new Painter(this).paint();
    const whole = this.right - this.left >= this.axis.length - 1e-9, digits = this.right - this.left < 30 ? 3 : 0;
    $('#range').textContent = whole ? `The whole run, ${span(this.run.end)}`
      : `${span(Math.max(0, this.axis.time(this.left)), digits)} to ${span(this.axis.time(this.right), digits)}, of ${span(this.run.end)}`;
  }

  show(left, right) {
    const width = Math.min(Math.max(right - left, 0.01), this.axis.length);
    this.left = Math.min(Math.max(left, 0), this.axis.length - width);
    this.right = this.left + width;
    this.draw();
    this.onMove();
  }

  showAll() { this.show(0, this.axis.length); }

  // showAround frames a violation with the time before and after it.
  showAround(e) {
    const x = this.axis.position(e.at), zero = this.axis.position(0);
    if (x < zero) return this.showAll();
    const left = Math.max(zero, x - 240), right = x + Math.max(30, (x - left) * 0.6);
    return this.show(left - (right - left) * 0.045, right);
  }

  zoom(factor, about) {
    const chosen = this.chosen && this.axis.position(this.chosen.at);
    about ??= chosen >= this.left && chosen <= this.right ? chosen : (this.left + this.right) / 2;
    this.show(about - (about - this.left) * factor, about + (this.right - about) * factor);
  }

  pan(share) {
    const by = (this.right - this.left) * share;
    this.show(this.left + by, this.right + by);
  }

  choose(e) {
    this.chosen = e;
    const x = this.axis.position(e.at), half = (this.right - this.left) / 2;
    if (x < this.left || x > this.right) this.show(x - half, x + half); else this.draw();
  }

  // hit finds what is under the pointer: {event, text}, or nothing.
  hit(x, y) {
    const nearest = (events, reach) => events.reduce((best, e) => {
      const distance = Math.abs(this.x(e.at) - x);
      return distance <= (best?.distance ?? reach) ? {event: e, distance} : best;
    }, undefined);
    if (y < RULER) {
      const flag = this.flags.find(f => f.left <= x && x <= f.right), stem = nearest([...this.run.violations, ...this.run.losses], 4);
      // Several may stand on one pixel, and the flag says which is meant.
      return x >= this.gutter && (flag && (y < 19 || !stem || Math.abs(this.x(flag.event.at) - x) <= 4) ? flag : stem);
    }
    const row = this.rowsInView().find(r => y < this.y(r) + r.height);
    if (!row) return undefined;
    if (x < this.gutter) return {text: row.name};
    const at = this.axis.time(this.positionAt(x));
    const band = row.bands[Math.max(0, Math.floor((y - this.y(row)) / row.height * row.bands.length))];
    const bar = band?.findLast(b => b.from <= at && at <= b.to), state = row.plot?.findLast(e => e.at <= at);
    return nearest(row.marks.filter(m => m.shape !== 'short').map(m => m.event), 5) ?? nearest(row.marks.map(m => m.event), 7)
      ?? (bar ? {event: bar.event, text: `${row.name}: ${bar.text}, from ${moment(bar.from)} to ${moment(bar.to)}`} : state && {event: state});
  }
}
