// Helpers for both pages. Text only ever enters a page as text nodes.

const $ = selector => document.querySelector(selector);

// h('a.line.bad', {href}, 'text', [more]) makes an element. Empty children are skipped.
function h(name, ...children) {
  const [tag, ...classes] = name.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(' ');
  if (children[0]?.constructor === Object) {
    for (const [key, value] of Object.entries(children.shift())) element.setAttribute(key, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

// folded builds its content when first opened.
function folded(summary, build) {
  const details = h('details', h('summary', summary));
  details.addEventListener('toggle', () => details.append(h('div', build())), {once: true});
  return details;
}

// some shows the first few of a list, and the rest on request.
function some(list, limit, show) {
  const rest = list.slice(limit);
  return [list.slice(0, limit).map(show), rest.length && folded(`${rest.length} more`, () => some(rest, 500, show))];
}

for (const button of document.querySelectorAll('.copy')) {
  button.addEventListener('click', async () => {
    const code = button.previousElementSibling;
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = 'Copied';
    } catch {
      // Pages served over plain HTTP have no clipboard.
      button.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
    }
    setTimeout(() => { button.textContent = 'Copy'; }, 1500);
  });
}

// A sandbox refuses to change the address, and so do browsers when keys repeat fast.
function setAddress(fragment, how = 'replaceState') {
  try { history[how](null, '', `#${fragment}`); } catch { /* the page works without it */ }
}

// Browsers differ on what Escape does in a search box, and none sends an input event once the box has lost the focus.
function onFilter(box, apply) {
  box.addEventListener('input', apply);
  addEventListener('keydown', key => {
    if (key.key === 'Escape' && key.target === box) {
      box.value = '';
      apply();
      box.blur();
    } else if (key.key === '/' && !key.target.matches?.('input, select') && !key.ctrlKey && !key.metaKey && !key.altKey) {
      key.preventDefault();
      box.focus();
    }
  });
}
