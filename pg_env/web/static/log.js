// The log of a game, with a row for each turn. An auction's row opens to show its bids.
// Returns the element of each row, the bids included.
function drawLog(rows, players) {
  const nodes = new Map();

  function addRow(parent, row, tag = "div") {
    const node = add(parent, tag, { class: `row ${row.style}` });
    if (Number.isInteger(row.seat)) {
      addPlayer(node, players[row.seat]);
      node.append(" ");
    }
    node.append(row.words);
    nodes.set(row, node);
  }

  const log = byId("log");
  log.replaceChildren();
  for (const row of rows) {
    if (!row.bids) {
      addRow(log, row);
      continue;
    }
    const auction = add(log, "details");
    addRow(auction, row, "summary");
    for (const bid of row.bids) addRow(auction, bid);
  }
  return nodes;
}

// Scroll a list, and nothing round it, until a row is in view.
function scrollToRow(list, node) {
  const top = node.getBoundingClientRect().top - list.getBoundingClientRect().top;
  if (top < 0 || top + node.offsetHeight > list.clientHeight) {
    list.scrollTop += top - list.clientHeight / 3;
  }
}
