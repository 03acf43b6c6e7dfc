// The index's search. The address holds it, as in "#q=etcd&show=caught", so that Back returns to it.

function offerSearch() {
  const sections = [...document.querySelectorAll('.runs')];
  const textOf = element => [element, ...element.querySelectorAll('td')].map(part => part.textContent).join(' ').toLowerCase();
  const entries = sections.flatMap(section => [...section.querySelectorAll(':scope > article, :scope > .card > table > tbody > tr:has(> td)')]
    .map(element => ({section, element, text: textOf(element)})));

  function filter() {
    const terms = $('#filter').value.toLowerCase().split(/\s+/).filter(Boolean), show = $('#show').value;
    for (const {section, element, text} of entries) element.hidden = show && section.id !== show || !terms.every(term => text.includes(term));
    const found = entries.filter(({element}) => !element.hidden);
    for (const section of sections) section.hidden = !found.some(entry => entry.section === section);
    $('#matches').textContent = found.length === entries.length ? '' : found.length ? `${found.length} of ${entries.length} entries` : 'Nothing matches.';
  }
  function changed() {
    filter();
    setAddress(new URLSearchParams([['q', $('#filter').value], ['show', $('#show').value]].filter(([, value]) => value)));
  }
  function restore() {
    const fields = new URLSearchParams(location.hash.slice(1));
    $('#filter').value = fields.get('q') ?? '';
    $('#show').value = sections.find(section => section.id === fields.get('show'))?.id ?? '';
    filter();
    // The browser could not scroll to a section that was hidden.
    sections.find(section => `#${section.id}` === location.hash)?.scrollIntoView();
  }
  onFilter($('#filter'), changed);
  $('#show').addEventListener('change', changed);
  addEventListener('hashchange', restore);
  $('#search').hidden = false;
  restore();
}

if ($('#search')) offerSearch();
