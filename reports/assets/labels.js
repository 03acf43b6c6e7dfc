// Shortens the names of rows so that they can still be told apart.

// shortNames fits names into so many characters. The end of a name is usually more distinctive than its beginning.
function shortNames(names, room) {
  const end = name => name.length > room ? '…' + name.slice(1 - room) : name;
  const ends = head => name => name.length > room ? name.slice(0, head) + '…' + name.slice(head + 1 - room) : name;
  // A cloud's nodes end in a domain that they share.
  const host = name => name.length > room && name.includes('.') ? end(name.replace(/\..*/s, '…')) : end(name);
  const ways = [host, end, ...Array.from({length: room - 1}, (_, i) => ends(i + 1))];
  let best = [];
  for (const way of ways) {
    const short = names.map(way);
    if (new Set(short).size > new Set(best).size) best = short;
    if (new Set(best).size === new Set(names).size) break;
  }
  return best;
}

function labelRows(rows, room) {
  const groups = new Map();
  for (const row of rows) append(groups, row.group, row);
  for (const group of groups.values()) shortNames(group.map(row => row.name), room).forEach((label, i) => { group[i].label = label; });
}
