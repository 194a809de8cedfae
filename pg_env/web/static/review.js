// A recorded game, turn by turn. It shows the position before a turn, with what was played in it.
class Review {
  constructor(record) {
    const { frames, turns } = record;
    this.record = record;
    this.last = frames.length - 1;
    this.stops = [...turns.map(({ move }) => move), this.last];
    this.roundStarts = [...frames.keys()].filter((i) => frames[i].round !== frames[i - 1]?.round);
    this.shown = 0;
    this.filter = null; // the seat whose mistakes alone are listed
    this.mistakes = [];
    this.mistakeRows = new Map();
    this.analysed = new Map(); // the best lines at each move, where they were asked for
  }

  start() {
    const tabs = { board: "Map", panel: "Markets", lists: "Turns", chart: "Chart" };
    this.table = new Table(this.record, "review", tabs);
    this.logRows = drawLog(this.record.log, this.record.players);
    for (const [row, node] of this.logRows) onClick(node, () => this.go(row.move));
    this.chart = new Chart(this);
    this.controls = new Controls(this);
    this.controls.followAddress();
    if (this.record.analysis) this.showAnalysis(this.record.analysis);
  }

  showAnalysis(analysis) {
    this.record.analysis = analysis;
    this.mistakes = analysis.mistakes;
    for (const { move, grade } of this.mistakes) {
      const node = this.logRowAt(move);
      const auction = node.closest("details");
      addGrade(node, grade);
      if (auction) auction.open = true;
    }
    byId("list-tabs").replaceChildren();
    const lists = { mistakes: `Mistakes (${this.mistakes.length})`, log: "All turns" };
    const showList = addSwitch(byId("list-tabs"), lists, (list) => {
      for (const id of Object.keys(lists)) byId(id).hidden = id !== list;
      this.markRows();
    });
    showList("mistakes");
    byId("tabs").querySelector("[data-value=lists]").textContent = "Mistakes";
    if (this.shown === 0) this.table.showTab("lists");
    this.chart.listSeries();
    this.setFilter(null);
    this.chosen = null;
    this.refresh();
  }

  setFilter(seat) {
    this.filter = seat;
    this.mistakeRows = drawMistakes(this);
    this.chart.draw();
    this.markRows();
  }

  listedMistakes() {
    return this.mistakes.filter(({ seat }) => [null, seat].includes(this.filter));
  }

  go(move) {
    this.controls.setPlaying(false);
    this.show(move);
  }

  goOn(moves) {
    this.go(moves.find((move) => move > this.shown) ?? this.last);
  }

  goBack(moves) {
    this.go(moves.findLast((move) => move < this.shown) ?? 0);
  }

  goToTurn(move) {
    this.go(this.stops.findLast((stop) => stop <= move) ?? 0);
  }

  // After the last mistake comes the first again.
  goToMistake(direction) {
    const moves = this.listedMistakes().map(({ move }) => move);
    if (moves.length === 0) return;
    if (direction > 0) this.go(moves.find((move) => move > this.shown) ?? moves[0]);
    else this.go(moves.findLast((move) => move < this.shown) ?? moves.at(-1));
  }

  show(move) {
    this.shown = clamp(move, 0, this.last);
    this.tried = null;
    this.chosen = null;
    this.refresh();
    const [city] = this.lines.flatMap(({ cities }) => cities);
    if (city !== undefined) this.table.map.lookAt(city);
  }

  refresh() {
    const turn = this.record.turns.findLast(({ move }) => move <= this.shown);
    this.turn = this.shown < this.last ? turn : undefined;
    this.mistake = this.mistakes.find(({ move }) => move === this.shown);
    this.lines = this.analysed.get(this.shown) ?? this.knownLines();
    if (!this.lines.includes(this.chosen)) {
      this.chosen = this.lines.find(({ tag }) => tag === "Better") ?? this.lines[0];
    }
    this.chart.show();
    this.controls.show();
    this.markRows();
    this.drawPosition();
  }

  knownLines() {
    if (!this.turn) return [];
    this.turn.played.tag = "Played";
    if (!this.mistake) return [this.turn.played];
    this.mistake.better.tag = "Better";
    return [this.turn.played, this.mistake.better];
  }

  // The row of the log that tells what is played after so many moves.
  logRowAt(move) {
    const rows = [...this.logRows.keys()].filter((row) => row.isDecision && row.move <= move);
    const latest = Math.max(...rows.map((row) => row.move));
    return this.logRows.get(rows.find((row) => row.move === latest));
  }

  markRows() {
    for (const node of byId("lists").querySelectorAll("[aria-current]")) {
      node.removeAttribute("aria-current");
    }
    const inLog = this.turn ? this.logRowAt(this.shown) : byId("log").lastElementChild;
    if (inLog) {
      inLog.setAttribute("aria-current", "step");
      scrollToRow(byId("log"), inLog.closest("details:not([open])") ?? inLog);
    }
    const inMistakes = this.mistakeRows.get(this.mistake);
    if (inMistakes) {
      inMistakes.setAttribute("aria-current", "step");
      scrollToRow(inMistakes.parentNode, inMistakes);
    }
  }

  // Most of a position stays from move to move, so a stored frame names its parts by number.
  unpack({ pieces, parts }) {
    const { layers, shapes, sections } = this.record;
    const named = Object.entries(parts).map(([id, numbers]) => [id, numbers.map((i) => sections[i])]);
    return { pieces: layers[pieces].map((i) => shapes[i]).join(""), parts: Object.fromEntries(named) };
  }

  drawPosition() {
    this.table.show(this.unpack(this.tried?.after ?? this.record.frames[this.shown]));
    this.table.clear();
    if (!this.tried && this.turn) {
      this.table.showLine(this.turn.played, "played");
      if (this.chosen.tag !== "Played") this.table.showLine(this.chosen, "best");
    }
    byId("turn").className = "";
    redraw(byId("turn"), (box) => (this.turn ? this.drawTurn(box) : this.drawEnd(box)));
  }

  drawEnd(box) {
    add(box, "div", { class: "body" }).innerHTML = this.record.ending;
  }

  drawTurn(box) {
    const heading = add(box, "h2");
    addPlayer(heading, this.record.players[this.turn.seat]);
    heading.append(` to ${this.turn.task} `);
    const money = this.record.series.money[this.turn.seat][this.shown];
    if (money !== null) add(heading, "span", { class: "note" }, `with ${money}`);
    if (this.mistake) {
      const { grade, loss, error } = this.mistake;
      const words = `${sentence(grade)}, ${pointsLost(loss)}`;
      add(heading, "span", { class: `tag ${grade}`, title: `± ${(100 * error).toFixed(1)}` }, words);
    }
    const body = add(box, "div", { class: "body" });
    if (this.turn.note) add(body, "p", { class: "warning" }, this.turn.note);
    addLines(body, this.lines, this.chosen, (line) => this.chooseLine(line));
    this.drawButtons(add(box, "div", { class: "buttons" }));
  }

  chooseLine(line) {
    this.chosen = line;
    this.tried = null;
    this.drawPosition();
    if (line.cities.length) this.table.map.lookAt(line.cities[0]);
  }

  // A file carries the position after each better line.
  drawButtons(row) {
    if (!this.chosen.after) return;
    const toggle = () => {
      this.tried = this.tried ? null : this.chosen;
      this.drawPosition();
    };
    addButton(row, this.tried ? "Back to the game" : "Try this line", toggle, {
      id: "try",
      "data-key": "try",
    });
  }
}
