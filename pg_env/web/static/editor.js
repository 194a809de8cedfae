// The editor of a position. It writes a snapshot, and the server says what is impossible in it.
const PIECE = 18;
const OTHER_OWNERS = {
  trust: { name: "Trust", sign: "T", color: "#30343a", ink: "#fff" },
  blocked: { name: "Blocked", sign: "✕", color: "#59626d", ink: "#fff" },
  marked: { name: "Marked", sign: "◆", color: "#e69f00", ink: "#000" },
};

class Editor {
  // The browser keeps a position for each board, number of players and set of options, whatever the areas.
  static async open(setup) {
    const { areas: asked = null, ...options } = setup.options;
    const key = `position ${JSON.stringify([setup.board, setup.seats.length, options])}`;
    const { zones } = await ask("board", { board: setup.board });
    const ownZones = zones[setup.seats.length];
    const kept = recall(key) ?? {
      typed: {},
      pieces: null,
      seed: String(Math.floor(Math.random() * 2 ** 32)),
    };
    const isNewlyAsked = asked && JSON.stringify(asked) !== JSON.stringify(kept.asked);
    kept.areas = isNewlyAsked ? asked : (kept.areas ?? ownZones[0]);
    kept.asked = asked;
    const whole = { ...setup, seed: setup.seed ?? kept.seed, options: { ...options, areas: kept.areas } };
    const game = await waitingFor("Setting up", ask("edit", whole));
    await new Editor(whole, game, key, kept).start(ownZones);
  }

  constructor(setup, game, key, kept) {
    this.setup = setup;
    this.game = game;
    this.key = key;
    this.kept = kept;
    this.kept.pieces ??= { blocked: game.snapshot.blocked ?? [] };
    this.owners = { ...game.players };
    if (game.snapshot.trust) this.owners.trust = OTHER_OWNERS.trust;
    if (game.snapshot.blocked?.length) this.owners.blocked = OTHER_OWNERS.blocked;
    if (setup.options.starting_cities) this.owners.marked = OTHER_OWNERS.marked;
    this.kind = "houses";
    this.checks = 0;
  }

  async start(zones) {
    this.table = new Table(this.game, "editing", { board: "Map", editor: "Position", panel: "Result" });
    this.form = new PositionForm(this.game, this.kept.typed);
    const choices = zones.map((zone) => [JSON.stringify(zone), zone.join(", ")]);
    fillSelect(this.form.areas, choices, JSON.stringify(this.game.snapshot.areas));
    this.form.areas.onchange = () => {
      this.kept.areas = JSON.parse(this.form.areas.value);
      remember(this.key, this.kept);
      location.reload();
    };
    byId("editor").oninput = () => whileBusy(this.check());
    byId("editor").onsubmit = (event) => event.preventDefault();
    addButton(byId("tools"), "Clear the table", () => this.clear());
    this.drawBox(byId("turn"));
    await whileBusy(this.check());
  }

  drawBox(box) {
    const body = add(box, "div", { class: "body" });
    add(body, "p", { class: "note" }, "Press a city to put down or take up a piece of:");
    const brushes = add(body, "div", { class: "choices", id: "brushes" });
    const names = Object.entries(this.owners).map(([owner, { name }]) => [owner, name]);
    const chooseBrush = addSwitch(brushes, Object.fromEntries(names), (owner) => {
      this.brush = owner;
    });
    for (const button of brushes.children) {
      button.prepend(addHouse(button, this.owners[button.dataset.value]));
    }
    chooseBrush("0");
    if (this.form.isOutpost) {
      const kinds = { houses: "A house", site_cities: "The city's site" };
      const chooseKind = addSwitch(add(body, "div", { class: "choices", id: "kinds" }), kinds, (kind) => {
        this.kind = kind;
      });
      chooseKind("houses");
    }
    add(body, "p", { id: "verdict", role: "status" });
    add(body, "div", { id: "advice", role: "status" });
    const row = add(box, "div", { class: "buttons" });
    addButton(row, "Analyse", () => whileBusy(this.analyse()), { id: "analyse", class: "main" });
    addButton(row, "Play from here", () => this.play(), { id: "begin", class: "main" });
  }

  clear() {
    if (!confirm("Clear everything that you have entered?")) return;
    localStorage.removeItem(this.key);
    location.reload();
  }

  // Pieces outside the areas in play are kept, and come back with their areas.
  keyOf(kind, owner) {
    return ["blocked", "marked"].includes(owner) ? owner : `${kind} ${owner}`;
  }

  citiesOf(kind, owner) {
    const own = this.kept.pieces[this.keyOf(kind, owner)] ?? [];
    return this.game.cities
      .filter(({ name, isInPlay }) => isInPlay && own.includes(name))
      .map(({ name }) => name);
  }

  ownersIn(kind, name) {
    return Object.keys(this.owners).filter((owner) => this.citiesOf(kind, owner).includes(name));
  }

  toggle(name) {
    const key = this.keyOf(this.kind, this.brush);
    const own = this.kept.pieces[key] ?? [];
    this.kept.pieces[key] = own.includes(name) ? own.filter((other) => other !== name) : [...own, name];
    whileBusy(this.check());
  }

  read() {
    const [snapshot, more] = this.form.read();
    snapshot.areas = this.game.snapshot.areas;
    for (const kind of this.form.isOutpost ? ["houses", "site_cities"] : ["houses"]) {
      snapshot[kind] = this.game.players.map((_, seat) => this.citiesOf(kind, seat));
      if (snapshot.trust) snapshot.trust[kind] = this.citiesOf(kind, "trust");
    }
    for (const owner of this.form.isOutpost ? [] : ["blocked", "marked"]) {
      snapshot[owner] = this.citiesOf("houses", owner);
    }
    return { ...this.setup, snapshot: { ...snapshot, ...more } };
  }

  async check() {
    this.checks += 1;
    const number = this.checks;
    this.form.follow();
    this.form.note();
    remember(this.key, this.kept);
    this.table.clear();
    this.drawPieces();
    byId("advice").replaceChildren();
    try {
      const answer = await ask("edit", this.read());
      if (number === this.checks) this.accept(answer);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (number === this.checks) this.refuse(error);
    }
  }

  accept({ frame, headline }) {
    this.table.show({ ...frame, pieces: "" });
    this.form.mark();
    this.tell(true, `✓ This position is possible. ${headline}.`);
  }

  refuse({ message, field }) {
    const words = `${sentence(message).replace(/\.$/, "")}.`;
    const marked = this.form.mark(field ?? [], words);
    this.tell(false, `✕ ${words} `);
    byId("view").classList.toggle("invalid", !marked && Boolean(field));
    if (!marked) return;
    addButton(byId("verdict"), "Show the field", () => {
      this.table.showTab("editor");
      marked.control.focus();
    });
  }

  tell(isPossible, words) {
    byId("verdict").textContent = words;
    byId("verdict").className = isPossible ? "" : "warning";
    byId("view").classList.remove("invalid");
    byId("panel").classList.toggle("outdated", !isPossible);
    byId("analyse").disabled = !isPossible;
    byId("begin").disabled = !isPossible;
  }

  // The pieces are drawn here, so that they show even while the position is impossible.
  drawPieces() {
    const { map } = this.table;
    redraw(map.targets, () => {
      this.game.cities.forEach((city, i) => city.isInPlay && this.drawCity(city, i));
      this.game.links.forEach(({ isInPlay, at }, i) => {
        if (isInPlay && this.form.isOutpost) this.drawLinkCost(this.form.links[i].control, at);
      });
    });
  }

  drawCity({ name, site, spaces }, i) {
    const { map } = this.table;
    const [x, y, width, height] = map.sheet.cities[i];
    const owners = this.ownersIn("houses", name).map((owner) => this.owners[owner]);
    const label = `${name}: ${owners.map((owner) => owner.name).join(", ") || "empty"}`;
    const target = map.addTarget(i, label, () => this.toggle(name));
    const left = x - width / 2;
    const row = y - height / 2 + 28;
    if (owners.length === 0) {
      add(target, "text", { class: "spaces", x: left + 7, y: row + 4 }, spaces.join(" "));
    }
    owners.forEach((owner, n) => drawPiece(target, [left + 13 + n * (PIECE + 2), row], owner, owner.sign));
    if (!site) return;
    const builders = this.ownersIn("site_cities", name).map((owner) => this.owners[owner]);
    const words = [site, ...builders.map(({ sign }) => sign)].join(" ");
    drawPiece(target, [x, row + PIECE + 1], builders[0] ?? { color: "#fff", ink: "#000" }, words, 62);
  }

  drawLinkCost(control, at) {
    const badge = add(this.table.map.targets, "g");
    drawPiece(badge, at, OTHER_OWNERS.blocked, control.value, 24);
    onClick(badge, () => {
      this.table.showTab("editor");
      control.select();
    });
  }

  async analyse() {
    const number = this.checks;
    const { heading, lines } = await waitingFor("Analysing", ask("analyse", this.read()));
    const choose = (line) => {
      this.table.clear();
      this.drawPieces();
      this.table.showLine(line, "best");
      redraw(byId("advice"), (box) => {
        add(box, "h3", {}, heading);
        addLines(box, lines, line, choose);
      });
    };
    if (number === this.checks) choose(lines[0]);
  }

  async play() {
    openScreen(await waitingFor("Setting up", ask("new", this.read())));
  }
}

function drawPiece(parent, [x, y], { color, ink }, words, width = PIECE) {
  const box = { x: x - width / 2, y: y - PIECE / 2, width, height: PIECE, rx: 4 };
  add(parent, "rect", { class: "piece", ...box, fill: color });
  add(parent, "text", { class: "piece", x, y: y + 4, style: `fill:${ink}` }, words);
}
