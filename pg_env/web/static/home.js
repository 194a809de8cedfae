// The first screen: the set-up of a new game, the saved games, and the results.
const SWITCHES = ["starting_cities", "hidden_money"];

async function showHome() {
  const home = await ask("home");
  document.body.className = "home";
  window.onpageshow = (event) => event.persisted && location.reload();
  await new SetupForm(home).start();
  await Promise.all([tellOfCompiling(), listSaved()]);
}

async function tellOfCompiling() {
  const { isCompiling, isPreparing } = await ask("status");
  byId("preparing").textContent = isCompiling ? `${COMPILING} You can choose your game meanwhile.` : "";
  if (isCompiling || isPreparing) setTimeout(tellOfCompiling, 1000);
}

class SetupForm {
  constructor({ boards, opponents, colors, form, isGiven }) {
    // What the command's flags say comes first, until it is changed on the page.
    const kept = recall("form");
    this.command = JSON.stringify(form);
    const isKept = kept && (!isGiven || kept.command === this.command);
    this.first = isKept ? { ...kept.form, seed: form.seed } : form;
    this.bids = form.options.bids;
    const usual = form.seats.find(({ agent }) => agent);
    const isKnown = (seat) => seat && (!seat.agent || opponents.some(({ name }) => name === seat.agent));
    this.seats = colors.map((color, i) => {
      const seat = this.first.seats[i];
      return new SeatRow(byId("seats"), color, opponents, isKnown(seat) ? seat : usual);
    });
    this.listBoards(boards, this.first.board);
  }

  async start() {
    const { options, seats, seed } = this.first;
    byId("seed").value = seed ?? "";
    byId("max_rounds").value = options.max_rounds ?? 100;
    byId("overrides").value = options.overrides ? JSON.stringify(options.overrides) : "";
    for (const name of SWITCHES) byId(name).checked = Boolean(options[name]);
    byId("options").open = Object.keys(options).length > 0 || seed !== null;
    byId("boards").onchange = () => this.followBoard();
    byId("players").onchange = () => this.followPlayers();
    byId("upload").onchange = () => this.upload();
    byId("edit").onclick = () => this.edit();
    byId("setup").onchange = () => this.keep();
    byId("setup").onsubmit = (event) => {
      event.preventDefault();
      this.begin();
    };
    await this.followBoard(seats.length, options.promos ?? [], JSON.stringify(options.areas));
  }

  listBoards(boards, chosen) {
    const select = byId("boards");
    select.replaceChildren();
    for (const [label, own] of Map.groupBy(boards, ({ group }) => group)) {
      const group = add(select, "optgroup", { label });
      for (const { name, title } of own) add(group, "option", { value: name }, title);
    }
    if (boards.some(({ name }) => name === chosen)) select.value = chosen;
  }

  async followBoard(players = byId("players").value, ticked = this.promos(), areas = "") {
    const board = await ask("board", { board: byId("boards").value });
    this.zones = board.zones;
    complain("");
    const counts = Object.keys(board.zones).map((count) => [
      count,
      count === "2" ? "2, with the Trust" : count,
    ]);
    fillSelect(byId("players"), counts, players);
    const promos = byId("promos");
    promos.replaceChildren();
    promos.hidden = board.promos.length === 0;
    add(promos, "legend", {}, "Promo cards");
    for (const { name, title, effect } of board.promos) {
      const label = add(promos, "label", { title: effect });
      add(label, "input", { type: "checkbox", value: name }).checked = ticked.includes(name);
      label.append(` ${title}`);
    }
    byId("starting_cities").parentNode.hidden = !board.hasStartingCities;
    byId("starting_cities").checked &&= board.hasStartingCities;
    this.followPlayers(areas);
    this.keep();
  }

  followPlayers(areas = "") {
    const players = byId("players").value;
    this.seats.forEach((row, i) => {
      row.node.hidden = i >= players;
    });
    const zones = this.zones[players].map((zone) => [JSON.stringify(zone), zone.join(", ")]);
    fillSelect(byId("areas"), [["", "Drawn at random"], ...zones], areas);
  }

  promos() {
    return [...byId("promos").querySelectorAll(":checked")].map((box) => box.value);
  }

  // Only the options that differ from a plain game are given.
  read() {
    const options = {};
    const rounds = byId("max_rounds").valueAsNumber;
    if (this.bids) options.bids = this.bids;
    if (rounds !== 100) options.max_rounds = rounds;
    if (this.promos().length) options.promos = this.promos();
    if (byId("areas").value) options.areas = JSON.parse(byId("areas").value);
    for (const name of SWITCHES) {
      if (byId(name).checked) options[name] = true;
    }
    try {
      if (byId("overrides").value.trim()) options.overrides = JSON.parse(byId("overrides").value);
    } catch {
      throw new Refusal('the overrides must be JSON, such as {"money": 80}');
    }
    const seats = this.seats.slice(0, byId("players").value).map((row) => row.read());
    return { board: byId("boards").value, seats, options, seed: byId("seed").value || null };
  }

  async keep() {
    remember("form", { command: this.command, form: this.read() });
  }

  async upload() {
    const [file] = byId("upload").files;
    byId("upload").value = "";
    const address = `upload?${new URLSearchParams({ name: file.name })}`;
    const { board } = await ask(address, file).catch((error) => {
      throw new Refusal(`the file ${file.name}: ${error.message}`);
    });
    this.listBoards((await ask("home")).boards, board);
    await this.followBoard();
  }

  async begin() {
    byId("start").disabled = true;
    try {
      await this.keep();
      openScreen(await waitingFor("Setting up", ask("new", this.read())));
    } catch (error) {
      byId("start").disabled = false;
      throw error;
    }
  }

  async edit() {
    if (!byId("setup").reportValidity()) return;
    await this.keep();
    openScreen({ edit: JSON.stringify(this.read()) });
  }
}

async function listSaved() {
  const { games, results, folder } = await ask("saved");
  byId("saved").className = "";
  redraw(byId("saved"), (box) => {
    const list = add(box, "ul");
    for (const game of games) addSavedGame(add(list, "li"), game);
    add(box, "p", { class: "note" }, `Every move is saved in ${folder}.`);
  });
  redraw(byId("results"), (box) => addResults(box, results));
}

function addSavedGame(item, { game, problem, title, state, marks, players, isOver, saved }) {
  if (problem) {
    add(item, "span", { class: "warning" }, problem);
    return;
  }
  const about = add(item, "div");
  add(about, "a", { href: `/?${new URLSearchParams({ game })}` }, title);
  about.append(`: ${state} `);
  for (const mark of marks) add(about, "span", { class: "tag" }, mark);
  const names = add(about, "div");
  for (const player of players) {
    addHouse(names, player);
    names.append(`${player.name} `);
  }
  const when = new Date(saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  add(about, "div", { class: "note" }, `${when}, ${game}.json`);
  const remove = async () => {
    if (!confirm(`Delete ${game}.json for good?`)) return;
    await ask("delete", { game });
    await listSaved();
  };
  const row = add(item, "div", { class: "buttons" });
  if (isOver) addButton(row, "Review", () => openScreen({ review: game }));
  addButton(row, "Play again", () => playAgain(game));
  addButton(row, "Delete", remove);
}

function addResults(box, results) {
  if (results.length === 0) {
    add(box, "p", { class: "note" }, "Finish a game against an agent, and it counts here.");
    return;
  }
  const table = add(box, "table");
  const head = add(table, "tr");
  for (const words of ["Person", "Agent", "Kind of game", "Played", "First", "Ahead"]) {
    add(head, "th", { scope: "col" }, words);
  }
  for (const { person, agent, marks, played, first, ahead } of results) {
    const row = add(table, "tr", { class: marks.length ? "apart" : "" });
    for (const words of [person, agent, marks.join(", ") || "normal", played, first, ahead]) {
      add(row, "td", {}, words);
    }
  }
  const note =
    "A game is aided if anybody had a hint or an undo. Ahead means above every seat of that agent.";
  add(box, "p", { class: "note" }, note);
}
