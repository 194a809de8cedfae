// A game in progress. The server keeps it, and each request says which moment of it is meant.
const AGENTS_PAUSE = 450;
const RETRY_PAUSE = 2000;
const CURTAIN_PAUSE = 1000;

class Play {
  constructor(name) {
    this.name = name;
    this.seat = null; // who has said that the screen is theirs, where money is hidden
  }

  async start() {
    const view = await waitingFor("Opening the game", ask("show", { game: this.name }));
    this.table = new Table(view, "play", { board: "Map", panel: "Markets", lists: "Log" });
    const tools = byId("tools");
    addButton(tools, "Hint", () => this.hint(), { id: "hint" });
    addButton(tools, "Undo", () => this.undo(), { id: "undo" });
    addButton(tools, "Hide", () => this.showTo(null), { id: "hide", title: "Hide my money" });
    document.addEventListener("keydown", ({ key }) => {
      if (key === "Escape" && !byId("dialog").open) this.box?.pick(() => []);
    });
    window.addEventListener("focus", () => inOrder(() => this.catchUp()));
    await inOrder(() => this.follow(view));
  }

  request(what, more = {}) {
    return ask(what, { game: this.name, version: this.view.version, seat: this.seat, ...more });
  }

  pick(moves) {
    return this.request("pick", { moves });
  }

  async play(moves) {
    this.follow(await this.request("play", { moves }));
  }

  hint() {
    const { box } = this;
    box.act(async () => {
      const { heading, lines, aids } = await waitingFor("Working out a hint", this.request("hint"));
      this.showAids(aids);
      box.advise(heading, lines);
    });
  }

  // It does not wait for an agent that is thinking, whose move is then dropped.
  undo() {
    const { view } = this;
    inOrder(async () => {
      if (view.aids.undos !== this.view.aids.undos) return;
      await this.request("undo").then(
        (earlier) => this.follow(earlier),
        (error) => this.recover(error),
      );
    });
  }

  showTo(seat) {
    inOrder(async () => {
      this.seat = seat;
      this.follow(await this.request("show"));
    });
  }

  // Another tab may have played on.
  async catchUp() {
    const latest = await this.request("show").catch(() => this.view);
    if (latest.version !== this.view.version) this.follow(latest);
  }

  async recover(error) {
    if (!error.isStale && !error.isOffline) throw error;
    if (error.isOffline) complain(error.message);
    let latest;
    while (!latest) {
      latest = await this.request("show").catch((again) => {
        if (!again.isOffline) throw again;
        return pause(RETRY_PAUSE);
      });
    }
    this.follow(latest);
    if (error.isStale) this.box?.say(`${sentence(error.message)}.`);
  }

  follow(view) {
    const hadFocus = document.activeElement.matches("body, #turn, #turn *, #map *, #curtain *");
    if (this.box) this.box.isOpen = false;
    if (this.seat !== view.toMove) this.seat = null;
    this.view = view;
    this.box = null;
    complain("");
    byId("curtain").hidden = true;
    this.table.show(view.frame);
    this.table.clear();
    this.table.showNewPieces(view.newPieces);
    if (view.turn) this.box = new TurnBox(this, view);
    else if (view.toMove === null) this.drawEnd();
    else if (view.people.includes(view.toMove)) this.drawCurtain();
    else whileBusy(this.letAgentMove());
    this.showAids(view.aids);
    this.drawLog();
    byId("hint").disabled = !view.turn;
    byId("undo").disabled = !view.mayUndo;
    byId("hide").hidden = this.seat === null;
    if (hadFocus) byId("turn").focus({ preventScroll: true });
  }

  showAids({ hints, undos }) {
    byId("hint").textContent = hints ? `Hint (${hints})` : "Hint";
    byId("undo").textContent = undos ? `Undo (${undos})` : "Undo";
  }

  // Empty the turn's box, and say what the player to move is doing. Returns the box's body.
  drawWaiting(words) {
    const box = byId("turn");
    box.className = "";
    box.replaceChildren();
    const heading = add(box, "h2");
    addPlayer(heading, this.table.players[this.view.toMove]);
    heading.append(words);
    return add(box, "div", { class: "body" });
  }

  async letAgentMove() {
    const { view } = this;
    const { name } = this.table.players[view.toMove];
    this.drawWaiting(" is thinking…");
    const isHurried = matchMedia("(prefers-reduced-motion)").matches;
    const answer = waitingFor(`${name} is thinking`, this.request("advance"));
    try {
      const [next] = await Promise.all([answer, pause(isHurried ? 0 : AGENTS_PAUSE)]);
      await inOrder(() => view === this.view && this.follow(next));
    } catch (error) {
      await inOrder(() => view === this.view && this.recover(error)).catch(() => {
        const body = this.drawWaiting(" cannot move");
        add(body, "p", { class: "warning" }, `${sentence(error.message)}.`);
        addButton(body, "Try again", () => this.showTo(null));
      });
    }
  }

  // The button is far from those that end a turn, and waits a moment, so that no stray tap presses it.
  drawCurtain() {
    const { toMove } = this.view;
    const { name } = this.table.players[toMove];
    const curtain = byId("curtain");
    add(this.drawWaiting(" is next"), "p", {}, "Everybody's money is hidden.");
    curtain.replaceChildren();
    add(curtain, "h2", {}, `Pass the screen to ${name}`);
    const reveal = () => this.showTo(toMove);
    const button = addButton(curtain, `I am ${name}: show my money`, reveal, { id: "reveal", class: "main" });
    button.disabled = true;
    setTimeout(() => button.removeAttribute("disabled"), CURTAIN_PAUSE);
    curtain.hidden = false;
  }

  drawEnd() {
    const box = byId("turn");
    box.className = "over";
    box.replaceChildren();
    add(box, "div", { class: "body" }).innerHTML = this.view.ending;
    const row = add(box, "div", { class: "buttons" });
    addButton(row, "Review the game", () => openScreen({ review: this.name }), {
      id: "review",
      class: "main",
    });
    addButton(row, "Play again", () => playAgain(this.name), { id: "again" });
  }

  // What has happened since the last move of the person at the screen stands out.
  drawLog() {
    const { log, seen } = this.view;
    const nodes = drawLog(log, this.table.players);
    log.forEach((row, i) => {
      const node = nodes.get(row).closest("details") ?? nodes.get(row);
      node.classList.add(i < seen ? "old" : "recent");
    });
    byId("log").scrollTop = byId("log").scrollHeight;
  }
}

async function playAgain(name) {
  openScreen(await waitingFor("Setting up", ask("again", { game: name })));
}
