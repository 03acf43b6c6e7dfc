// What a mouse and fingers do on the timeline.

function followPointer(timeline) {
  const {canvas} = timeline;
  const handlers = {mouse: mouseOn(timeline), touch: fingersOn(timeline)};
  for (const type of ['down', 'move', 'up', 'cancel']) {
    canvas.addEventListener(`pointer${type}`, p => handlers[p.pointerType === 'touch' ? 'touch' : 'mouse'][type](p));
  }
  canvas.addEventListener('pointerleave', () => { $('#tip').hidden = true; });
  canvas.addEventListener('dblclick', () => timeline.showAll());
  // A plain wheel is left to scroll the page. A pinch on a touchpad arrives as a wheel with Ctrl.
  canvas.addEventListener('wheel', w => {
    if (w.ctrlKey || w.metaKey) timeline.zoom(Math.exp(w.deltaY / 200), timeline.positionAt(w.offsetX));
    else if (Math.abs(w.deltaX) > Math.abs(w.deltaY)) timeline.pan(w.deltaX / timeline.width);
    else return;
    w.preventDefault();
  }, {passive: false});
}

// A mouse zooms by dragging, picks by clicking, and shows a tip.
function mouseOn(t) {
  const tip = $('#tip');
  let pressed;
  return {
    down(p) {
      if (p.button !== 0 || p.offsetX < t.gutter) return;
      pressed = p.offsetX;
      t.canvas.setPointerCapture(p.pointerId);
    },
    move(p) {
      if (pressed && Math.abs(p.offsetX - pressed) > 4) {
        t.brush = [pressed, Math.max(p.offsetX, t.gutter)].sort((a, b) => a - b);
        t.draw();
      }
      const found = !t.brush && t.hit(p.offsetX, p.offsetY);
      tip.hidden = !found;
      if (!found) return;
      tip.textContent = clip(found.text ?? `${moment(found.event.at)}: ${words(t.run, found.event).text}`, 300);
      tip.style.left = `${Math.max(0, Math.min(p.clientX + 12, innerWidth - 480))}px`;
      tip.style.top = `${p.clientY + 16}px`;
    },
    up(p) {
      const {brush} = t, found = pressed && t.hit(p.offsetX, p.offsetY);
      pressed = t.brush = undefined;
      if (brush) t.show(...brush.map(x => t.positionAt(x))); else if (found?.event) t.onPick(found.event);
    },
    cancel() { pressed = t.brush = undefined; },
  };
}

// One finger pans or picks, and two zoom. The browser keeps movement up and down for itself.
function fingersOn(t) {
  const fingers = new Map();
  let moved;
  return {
    down(p) {
      moved = fingers.size > 0;
      fingers.set(p.pointerId, p.offsetX);
    },
    move(p) {
      const from = fingers.get(p.pointerId), to = p.offsetX;
      if (from === undefined || !moved && Math.abs(to - from) < 8) return;
      const other = [...fingers].find(([id]) => id !== p.pointerId)?.[1];
      if (other === undefined) t.pan((from - to) / (t.width - t.gutter));
      else t.zoom(Math.max(Math.abs(from - other), 20) / Math.max(Math.abs(to - other), 20), t.positionAt(other));
      fingers.set(p.pointerId, to);
      moved = true;
    },
    up(p) {
      const found = fingers.delete(p.pointerId) && !moved && t.hit(p.offsetX, p.offsetY);
      if (found?.event) t.onPick(found.event);
    },
    cancel(p) { fingers.delete(p.pointerId); },
  };
}
