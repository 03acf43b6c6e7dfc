// The address holds the chosen event and the view, as in "#e812&t=10,25&show=Logs&q=cp-2".

class Address {
  // What the page opens with is left out.
  constructor(list, timeline) {
    Object.assign(this, {list, timeline, home: [timeline.left, timeline.right], view: $('#show').value});
  }

  write(how) {
    const {left, right, axis} = this.timeline, show = $('#show').value, q = $('#filter').value;
    clearTimeout(this.pending);
    setAddress([
      this.list.chosen?.id,
      (left !== this.home[0] || right !== this.home[1]) && `t=${[left, right].map(x => +axis.time(x).toFixed(6))}`,
      show !== this.view && new URLSearchParams({show}), q && new URLSearchParams({q}),
    ].filter(Boolean).join('&'), how);
  }

  // A drag moves the view more often than a browser lets the address change.
  writeSoon() {
    clearTimeout(this.pending);
    this.pending = setTimeout(() => this.write(), 80);
  }

  // read ignores invalid parts, as in a link that was cut short.
  read() {
    const fields = new URLSearchParams(location.hash.slice(1)), {axis} = this.timeline;
    const times = (fields.get('t') ?? '').split(',').map(parseFloat);
    const zoomed = times.length === 2 && times.every(Number.isFinite) && times[0] < times[1];
    return {
      event: this.list.run.find([...fields.keys()][0]), q: fields.get('q') ?? '',
      show: [...$('#show').options].find(option => option.value === fields.get('show'))?.value ?? this.view,
      stretch: zoomed ? times.map(at => axis.position(at)) : undefined,
    };
  }

  // hold keeps the address as it was given.
  hold() { clearTimeout(this.pending); }
}
