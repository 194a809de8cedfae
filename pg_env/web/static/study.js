// A review with the server at hand. It judges the game, lists the best moves, and lets a line be played on.
class Study extends Review {
  static async open(name) {
    const study = new Study(await waitingFor("Opening the game", ask("replay", { game: name })));
    study.name = name;
    study.start();
    await study.judge();
  }

  // The game can be stepped through meanwhile.
  async judge() {
    const line = add(byId("list-tabs"), "p", { id: "judging", role: "status" }, "Looking for mistakes…");
    const timer = setInterval(async () => {
      const { progress, isCompiling } = await ask("status", { game: this.name });
      const words = progress ? `${progress[0]} of ${progress[1]} turns.` : "starting.";
      line.textContent = `Looking for mistakes: ${isCompiling ? COMPILING : words}`;
    }, 1000);
    try {
      this.showAnalysis(await ask("review", { game: this.name }));
    } catch (error) {
      line.textContent = `The game cannot be judged: ${error.message}.`;
    } finally {
      clearInterval(timer);
    }
  }

  // A line that is being tried is the moves after the shown position. Nothing of it is saved.
  request(what, more = {}) {
    return ask(what, { game: this.name, move: this.shown, line: this.tried?.flat() ?? [], ...more });
  }

  drawPosition() {
    if (this.tried) return;
    if (this.box) this.box.isOpen = false;
    document.body.classList.remove("trying");
    super.drawPosition();
  }

  drawButtons(row) {
    if (!this.analysed.has(this.shown)) {
      addButton(row, "Best moves here", () => whileBusy(this.analyse()), { id: "analyse", class: "main" });
    }
    const turns = this.chosen.tag === "Played" ? [] : [this.chosen.moves];
    const words = turns.length ? "Try this line" : "Try a move";
    addButton(row, words, () => inOrder(() => this.tryTurns(turns)), { id: "try", "data-key": "try" });
    addButton(row, "Play on from here", () => this.askForSeats(), { id: "branch" });
  }

  async analyse() {
    const { shown } = this;
    const { lines } = await waitingFor("Analysing this position", this.request("analyse"));
    this.analysed.set(shown, lines);
    if (shown === this.shown) this.refresh();
  }

  async tryTurns(turns) {
    const { shown } = this;
    const view = await this.request("try_line", { line: turns.flat() });
    if (shown !== this.shown) return;
    this.controls.setPlaying(false);
    this.tried = turns;
    if (this.box) this.box.isOpen = false;
    document.body.classList.add("trying");
    this.table.show(view.frame);
    this.table.clear();
    this.table.showNewPieces(view.newPieces);
    if (view.turn) {
      this.box = new TurnBox(this, view);
    } else {
      byId("turn").className = "over";
      redraw(byId("turn"), (box) => {
        add(box, "div", { class: "body" }).innerHTML = view.ending;
      });
    }
    redraw(byId("trial"), (bar) => this.drawTrial(bar, view));
  }

  drawTrial(bar, view) {
    const { box, tried } = this;
    const advise = async () => {
      const { lines } = await waitingFor(
        "Analysing this position",
        this.request("analyse", { is_tried: true }),
      );
      box.advise("The chance of winning after each", lines);
    };
    add(bar, "b", {}, "Trying a line. You move for everybody, and nothing is saved.");
    const row = add(bar, "div", { class: "buttons" });
    if (view.turn)
      addButton(row, "Best moves", () => box.act(advise), { id: "advise", "data-key": "advise" });
    if (tried.length) {
      const takeBack = () => inOrder(() => this.tried === tried && this.tryTurns(tried.slice(0, -1)));
      addButton(row, "Take back", takeBack, { id: "take-back", "data-key": "take back" });
    }
    addButton(row, "Back to the game", () => this.go(this.shown), { id: "leave" });
  }

  pick(moves) {
    return this.request("try_picks", { moves });
  }

  async play(moves) {
    const { played } = await this.request("try_turn", { moves });
    if (this.tried) await this.tryTurns([...this.tried, played]);
  }

  recover(error) {
    throw error;
  }

  async askForSeats() {
    const { opponents, colors, form } = await ask("home");
    const known = opponents.map(({ name }) => name);
    const usual = form.seats.find(({ agent }) => agent);
    const seats = this.record.seats.map((seat) =>
      "person" in seat || known.includes(seat.agent) ? seat : usual,
    );
    if (!seats.some((seat) => "person" in seat)) seats[this.turn.seat] = { person: "" };
    const body = openDialog("Play on from here");
    add(body, "p", {}, "Choose who plays. The new game has the same deck, so it counts as aided.");
    const rows = seats.map((seat, i) => new SeatRow(body, colors[i], opponents, seat));
    const problem = add(body, "p", { class: "warning", role: "alert" });
    const begin = async () => {
      try {
        openScreen(await this.request("branch", { seats: rows.map((row) => row.read()) }));
      } catch (error) {
        problem.textContent = `${sentence(error.message)}.`;
      }
    };
    addButton(add(body, "div", { class: "buttons" }), "Play on", begin, { id: "begin", class: "main" });
  }
}
