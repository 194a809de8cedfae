// The mistakes of a review: a sum for each player, which also filters, and then each mistake.
const GRADES = {
  inaccuracy: { sign: "?!", many: "inaccuracies", radius: 3.5 },
  mistake: { sign: "?", many: "mistakes", radius: 5 },
  blunder: { sign: "??", many: "blunders", radius: 6.5 },
};

const pointsLost = (loss) => `−${counted(Math.round(100 * loss), "point")}`;

function addGrade(parent, grade) {
  return add(parent, "span", { class: `tag ${grade}`, title: sentence(grade) }, GRADES[grade].sign);
}

// Returns the row of each listed mistake.
function drawMistakes(review) {
  const rows = new Map();
  redraw(byId("mistakes"), (box) => {
    addSums(add(box, "div", { class: "sums" }), review);
    const list = add(box, "div", { class: "list" });
    for (const mistake of review.listedMistakes()) {
      rows.set(mistake, addMistake(list, mistake, review));
    }
    if (rows.size === 0) add(list, "p", { class: "row" }, "No clear mistake was found.");
    const judge = review.record.analysis.policy;
    add(
      list,
      "p",
      { class: "row note" },
      `A point is 1% of chance to win, as playouts by ${judge} judge it.`,
    );
  });
  return rows;
}

function addSums(parent, review) {
  review.record.players.forEach((player, seat) => {
    const own = review.mistakes.filter((mistake) => mistake.seat === seat);
    const isChosen = review.filter === seat;
    const state = { "aria-pressed": isChosen, "data-key": `player ${seat}` };
    const button = addButton(parent, "", () => review.setFilter(isChosen ? null : seat), state);
    addPlayer(button, player);
    const lost = own.reduce((sum, { loss }) => sum + loss, 0);
    const words = [];
    for (const [grade, { sign, many }] of Object.entries(GRADES)) {
      const count = own.filter((mistake) => mistake.grade === grade).length;
      words.push(counted(count, grade, many));
      if (count) add(button, "span", { class: `tag ${grade}` }, `${count}${sign}`);
    }
    add(button, "span", { class: "lost" }, own.length ? `−${Math.round(100 * lost)}` : "none");
    button.title = `${player.name}: ${words.join(", ")}. Press to list only these.`;
  });
}

function addMistake(parent, mistake, review) {
  const { move, seat, grade, loss, played, better } = mistake;
  const row = addButton(parent, "", () => review.go(move), { class: "row", "data-key": move });
  add(row, "span", { class: "lost" }, pointsLost(loss));
  addPlayer(row, review.record.players[seat]);
  add(row, "span", { class: `tag ${grade}` }, sentence(grade));
  add(row, "span", { class: "note" }, `round ${review.record.frames[move].round}`);
  add(row, "div", {}, `${played.words}. Better: ${better.words}.`);
  return row;
}
