const allRows = game.rows.flatMap((row) => [...(row.rows ?? []), row]);
const decisions = new Map(allRows.filter((row) => row.decision).map((row) => [row.move, row]));

function addWords(parent, { seat, text }) {
  if (Number.isInteger(seat)) addChip(parent, seat);
  parent.append(text);
}

function makeMoveList(jump) {
  const log = byId("log"), nodes = new Map(), headings = new Map();
  let current;

  function addRow(parent, row, tag = "div") {
    const node = add(parent, tag, { class: `row ${row.style}` });
    if (row.decision || row.rows) add(node, "small", {}, row.from ?? row.move);
    addWords(node, row);
    for (const { move, decision } of row.rows ?? [row]) {
      if (!decision || !slips.has(move)) continue;
      const slip = slips.get(move), whose = row.rows ? `Seat ${slip.seat}, move ${move}: ` : "";
      add(node, "span", { class: "slip" }, whose + slipWords(slip));
    }
    if (row.decision) nodes.set(row.move, node);
    if (row.style === "round") headings.set(row.move, node);
    // The second click of a double click would land on whatever the first had moved under the pointer.
    node.onclick = (event) => event.detail < 2 && jump(row.move);
  }

  for (const row of game.rows) {
    const parent = row.rows ? add(log, "details") : log;
    addRow(parent, row, row.rows ? "summary" : "div");
    row.rows?.forEach((bid) => addRow(parent, bid));
  }

  return function show(move) {
    current?.removeAttribute("aria-current");
    current = headings.get(move) ?? nodes.get(move);
    current.setAttribute("aria-current", "step");
    const seen = current.closest("details:not([open])") ?? current, offset = seen.offsetTop - log.scrollTop;
    if (offset + seen.offsetHeight < 4 || offset > log.clientHeight - 4) {
      log.scrollTop = seen.offsetTop - (headings.has(move) ? 0 : log.clientHeight / 3);
    } else {
      log.scrollTop += Math.min(offset, 0) + Math.max(offset + seen.offsetHeight - log.clientHeight, 0);
    }
  };
}

function listSlips(jump) {
  const list = byId("slips");
  list.hidden = slips.size === 0;
  list.firstChild.textContent = `The mistakes, as playouts by ${analysis?.policy} judge them`;
  for (const slip of slips.values()) {
    const row = add(list, "div", { class: "row" }, `Move ${slip.move}: `);
    addWords(row, decisions.get(slip.move));
    add(row, "span", { class: "slip" }, slipWords(slip));
    row.onclick = () => jump(slip.move);
  }
}

// The line under the controls tells the move just played, and the most notable things that followed.
function tellMove(move) {
  const line = byId("now");
  line.replaceChildren();
  if (roundStarts.includes(move)) add(line, "b", {}, `Round ${frames[move].round} begins${move ? ", after: " : "."}`);
  const isNotable = (row) => row.decision || row.rows || ["step", "notable", "result"].includes(row.style);
  for (const row of allRows.filter((row) => move > 0 && row.move === move && isNotable(row))) {
    addWords(line, row);
    line.append(". ");
    if (row.decision && slips.has(move)) add(line, "span", { class: "slip" }, `${slipWords(slips.get(move))}. `);
  }
  line.title = line.textContent;
}
