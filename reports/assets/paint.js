// Draws the part of the timeline that is in view, on a canvas.

const RULER = 38;

class Painter {
  constructor(timeline) {
    const {canvas, width, height} = timeline, scale = devicePixelRatio;
    canvas.width = width * scale;
    canvas.height = height * scale;
    this.t = timeline;
    this.gutter = timeline.gutter;
    this.pen = canvas.getContext('2d');
    this.pen.scale(scale, scale);
    this.pen.textBaseline = 'middle';
    this.style = getComputedStyle(canvas);
    this.colours = {plain: this.style.getPropertyValue('--muted'), 'plain-fill': this.style.getPropertyValue('--soft')};
  }

  colour(name) { return this.colours[name] ??= this.style.getPropertyValue(`--${name}`); }

  box(x, y, width, height, colour) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(x, y, width, height);
  }

  // write draws as much of the text as fits, and returns its width.
  write(text, x, y, room, colour, weight = 400) {
    const {pen} = this;
    if (room < 22) return 0;
    pen.font = `${weight} 11px ${this.style.fontFamily}`;
    const full = pen.measureText(text).width;
    if (full > room) text = clip(text, Math.floor(text.length * room / full));
    pen.fillStyle = this.colour(colour);
    pen.fillText(text, x, y, room);
    return Math.min(full, room);
  }

  stroke(points, colour, width = 1, dash = []) {
    const {pen} = this;
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x, y);
    pen.strokeStyle = this.colour(colour);
    pen.lineWidth = width;
    pen.setLineDash(dash);
    pen.stroke();
  }

  paint() {
    const {t} = this, rows = t.rowsInView();
    const ticks = t.axis.ticks(t.left, t.right, (t.right - t.left) * 70 / (t.width - this.gutter));
    for (const at of ticks) this.box(Math.round(t.x(at)), RULER, 1, t.height, 'soft');
    for (const row of rows) this.states(row, t.y(row));
    this.cursors();
    for (const row of rows) this.marks(row, t.y(row));
    this.box(0, 0, t.width, RULER, 'card');
    this.ruler(ticks);
    this.flags();
    this.box(0, 0, this.gutter, t.height, 'card');
    rows.forEach(row => this.label(row, t.y(row), row.first || row === rows[0]));
    this.box(0, 0, this.gutter, RULER, 'card');
    this.box(0, RULER - 1, t.width, 1, 'line');
  }

  // On a narrow screen, a group's name stands above its rows.
  label(row, y, withGroup) {
    const {heading, width} = this.t, x = heading ? 6 : 82, room = this.gutter - x - 6;
    if (row.first) this.box(0, y - heading - 3, width, 1, 'line');
    if (heading ? row.first : withGroup) this.write(row.group, heading ? x : 12, heading ? y - 7 : Math.max(y, RULER) + 9, 66, 'ink', 650);
    // Wide letters are squeezed, since a cut would lose the end.
    this.pen.font = `400 11px ${this.style.fontFamily}`;
    this.pen.fillStyle = this.colour('ink');
    this.pen.fillText(row.label, x, y + 9, room);
    if (row.plot) this.write(heading ? 'available' : 'members available', x, y + 24, room, 'muted');
    if (row.bands.length > 1) this.write('rollout stage', x + 10, y + 23, room - 10, 'muted');
  }

  states(row, y) {
    const band = (row.height - 2) / (row.bands.length || 1);
    row.bands.forEach((list, i) => list.forEach(bar => this.bar(bar, y + i * band, band - 1, i === row.bands.length - 1 ? row.marks : [])));
    if (row.plot) this.plot(row.plot, y, row.height);
  }

  // Marks that fall on one pixel are drawn once, and the more important shapes last.
  marks(row, y) {
    for (const ticks of [true, false]) {
      const drawn = new Map();
      row.marks.forEach((mark, i) => {
        if (ticks !== (mark.shape === 'short' || mark.shape === 'tall')) return;
        const x = Math.round(this.t.x(mark.event.at));
        if (x < this.gutter - 5 || x > this.t.width + 5 || drawn.get(mark.shape) === x) return;
        drawn.set(mark.shape, x);
        this.mark(mark, x, y + row.height - (row.bands.length > 1 ? 10 : 11));
        const next = row.marks[i + 1];
        if (mark.text) this.write(mark.text, x + 8, y + 9, (next ? this.t.x(next.event.at) : this.t.width) - x - 16, 'muted');
      });
    }
  }

  bar({from, to, text, tone}, y, height, marks) {
    const left = Math.max(this.t.x(from), this.gutter - 3), right = Math.min(this.t.x(to), this.t.width);
    if (right < this.gutter || left > this.t.width) return;
    this.box(left, y, Math.max(right - left, 1), height, `${tone}-fill`);
    this.box(left, y, tone === 'good' ? 1 : 2, height, tone);
    let start = Math.max(left, from < 0 && to > 0 ? this.t.x(0) : 0) + 7;
    // Text goes after a mark that would cover it, if it has more room there.
    for (const x of marks.map(mark => this.t.x(mark.event.at))) {
      if (x > start - 12 && x < start + text.length * 6 && right - x > x - start) start = x + 9;
    }
    this.write(text, start, y + height / 2 + 0.5, right - start - 3, tone, tone === 'good' ? 400 : 600);
  }

  mark({shape, tone}, x, y) {
    const {pen} = this;
    pen.fillStyle = this.colour(tone);
    if (shape === 'short') pen.fillRect(x, y + 1, 1, 7);
    else if (shape === 'tall') pen.fillRect(x - 1, y - 8, 2, 16);
    else if (shape === 'square') pen.fillRect(x - 3, y - 3, 7, 7);
    else if (shape === 'diamond') this.stroke([[x, y - 6], [x + 6, y], [x, y + 6], [x - 6, y], [x, y - 6]], tone, 2);
    else if (shape === 'cross') this.stroke([[x - 4, y - 4], [x + 4, y + 4], [x, y], [x + 4, y - 4], [x - 4, y + 4]], tone, 2);
    else {
      pen.beginPath();
      if (shape === 'dot') pen.arc(x, y, 4, 0, 2 * Math.PI);
      else for (const [dx, dy] of [[0, -4], [5, 5], [-5, 5]]) pen.lineTo(x + dx, y + dy);
      pen.fill();
    }
  }

  // plot draws available members as steps, against the line of those needed.
  plot(states, top, height) {
    const {t} = this, most = states.reduce((m, {lane}) => Math.max(m, lane.value ?? 0, lane.required ?? 0), 1);
    const y = value => top + height - 4 - (value ?? 0) / most * (height - 10);
    const x = at => Math.min(Math.max(t.x(at), this.gutter - 3), t.width + 3);
    const line = [], needed = [];
    states.forEach(({at, lane}, i) => {
      const to = states[i + 1]?.at ?? t.run.end, left = x(at), right = x(to);
      const tone = lane.bad ? 'bad' : lane.state === 'at its limit' ? 'warn' : 'good';
      const from = lane.bad ? y(lane.required) : y(lane.value);
      this.box(left, from, right - left, y(0) - from, `${tone}-fill`);
      const start = Math.max(left, at < 0 && to > 0 ? x(0) : 0) + 7;
      this.write(`${lane.value ?? 0}: ${lane.state}`, start, lane.value ? y(0) - 7 : y(0) - 9, right - start - 3, tone, 600);
      line.push([left, y(lane.value)], [right, y(lane.value)]);
      needed.push([left, y(lane.required)], [right, y(lane.required)]);
    });
    this.stroke(line, 'ink', 2);
    this.stroke(needed, 'bad', 1, [5, 4]);
    const {required = 0} = states.at(-1).lane;
    this.write(`${required} needed`, t.width - 66, y(required) + 8, 62, 'bad', 600);
  }

  ruler(ticks) {
    const {t} = this;
    const squeezed = t.axis.pieces.filter(p => p.label).map(p => ({...p, left: Math.max(t.x(p.from), this.gutter), right: Math.min(t.x(p.to), t.width)}))
      .filter(p => p.right > p.left);
    let free = this.gutter;
    for (const at of ticks) {
      const x = t.x(at);
      this.box(Math.round(x), RULER - 16, 1, 16, 'line');
      if (x >= free - 1 && x < t.width - 30 && !squeezed.some(p => p.left > x && p.left < x + 36)) free = x + 10 + this.write(span(at, 3), x + 4, RULER - 10, 70, 'muted');
    }
    for (const {left, right, label} of squeezed) {
      this.box(left, RULER - 19, right - left, 18, 'soft');
      for (const x of [left, right]) this.stroke([[x, RULER - 19], [x, t.height]], 'muted', 1, [2, 3]);
      this.write(label, left + 4, RULER - 10, right - left - 6, 'ink');
    }
  }

  cursors() {
    const {t} = this;
    for (const v of t.run.violations) this.box(Math.round(t.x(v.at)) - 1, RULER, v === t.main ? 2 : 1, t.height, 'bad');
    for (const l of t.run.losses) this.box(Math.round(t.x(l.at)), RULER, 1, t.height, 'warn');
    if (t.chosen && t.chosen.type !== 'violation') this.stroke([[t.x(t.chosen.at), RULER], [t.x(t.chosen.at), t.height]], 'link', 2, [4, 3]);
  }

  // The timeline keeps where each flag was drawn, so that a click finds the one under it.
  flags() {
    const {t} = this;
    t.flags = [];
    for (const event of [t.main, ...t.run.violations, ...t.run.losses].filter(Boolean)) {
      const x = t.x(event.at), [text, tone] = event.type === 'loss' ? ['! loss', 'warn'] : [`✕ ${event.finding.invariant}`, 'bad'];
      if (x < this.gutter || x > t.width) continue;
      this.box(Math.round(x) - 1, 18, 2, RULER - 18, tone);
      const width = this.write(text, -999, 0, 220, 'card', 650) + 12, left = Math.min(x - 1, t.width - width);
      if (t.flags.some(flag => left < flag.right && left + width > flag.left)) continue;
      t.flags.push({left, right: left + width, event});
      this.box(left, 2, width, 16, tone);
      this.write(text, left + 6, 10.5, 220, 'card', 650);
    }
    if (!t.brush) return;
    this.pen.globalAlpha = 0.2;
    this.box(t.brush[0], 0, t.brush[1] - t.brush[0], t.height, 'link');
    this.pen.globalAlpha = 1;
  }
}
