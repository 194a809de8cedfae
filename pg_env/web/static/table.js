// The table that play, review and the editor share: the map, the markets and the players.
class Table {
  // `game` has what never changes. `tabs` names the panes, of which a phone shows one at a time.
  constructor(game, screen, tabs) {
    document.body.className = screen;
    document.title = game.title;
    byId("title").textContent = game.title;
    byId("title").title = game.title;
    byId("notice").textContent = game.notice;
    this.players = game.players;
    this.showTab = addSwitch(byId("tabs"), tabs, (tab) => {
      document.body.dataset.tab = tab;
    });
    this.showTab(Object.keys(tabs)[0]);
    this.map = new GameMap(game.map);
    this.shown = new WeakMap();
    addButton(byId("tools"), "Rules", () => showRules(game.rules), { id: "rules" });
  }

  // A frame is one position: the map's pieces, and the markup of each part of the page in sections.
  show(frame) {
    this.map.showPieces(frame.pieces);
    for (const [id, sections] of Object.entries(frame.parts)) {
      const part = byId(id);
      sections.forEach((markup, i) => {
        const section = part.children[i] ?? add(part, "div");
        if (this.shown.get(section) === markup) return;
        this.shown.set(section, markup);
        section.innerHTML = markup;
      });
    }
  }

  // Take away all that `showLine`, `showNewPieces` and `offer` have put on the table.
  clear() {
    this.map.marks.replaceChildren();
    this.offer([]);
    for (const card of byId("panel").querySelectorAll("[data-line]")) {
      delete card.dataset.line;
    }
  }

  // Show the cities and cards of a line. Its `kind` is "played" or "best".
  showLine(line, kind) {
    const isBest = kind === "best";
    for (const city of line.cities) {
      const mark = add(this.map.marks, "g", { class: kind });
      this.map.addFrame(mark, city, isBest ? 7 : 2, { class: "frame" });
      this.map.addLabel(mark, city, isBest ? "try" : "played", isBest);
    }
    for (const card of this.cardsInReach()) {
      if (line.cards.includes(card.dataset.card)) card.dataset.line = kind;
    }
  }

  // Frame each city that has a new piece in its owner's colour. A second frame goes round the first.
  showNewPieces(pieces) {
    for (const [city, own] of Map.groupBy(pieces, (piece) => piece.city)) {
      own.forEach(({ seat }, i) => {
        const stroke = this.players[seat]?.color ?? "#30343a";
        this.map.addFrame(this.map.marks, city, 5 + 5 * i, { class: "new edge" });
        this.map.addFrame(this.map.marks, city, 5 + 5 * i, { class: "new", stroke });
      });
    }
  }

  cardsInReach() {
    return byId("panel").querySelectorAll(".market [data-card], .company.active [data-card]");
  }

  // Let the options of a turn be pressed where their cards, fuel and cities lie.
  offer(options, press) {
    const inReach = [...this.cardsInReach()];
    for (const node of byId("panel").querySelectorAll("[data-card], [data-stock]")) {
      const own = options.filter(({ card, stock }) => {
        if (stock) return stock === node.dataset.stock;
        return inReach.includes(node) && card === node.dataset.card;
      });
      const option = own.find(({ isPicked }) => isPicked) ?? own[0];
      node.dataset.state = stateOf(own);
      onClick(node, () => option && press(option));
    }
    redraw(this.map.targets, () => {
      const inCities = options.filter(({ city }) => city !== undefined);
      for (const [city, own] of Map.groupBy(inCities, (option) => option.city)) {
        this.offerCity(city, own, press);
      }
    });
  }

  // A city bears its lowest price. If it has several things to pick, pressing it asks which.
  offerCity(city, options, press) {
    const possible = options.filter(({ why }) => !why);
    const picked = possible.filter(({ isPicked }) => isPicked);
    const name = this.map.sheet.names[city];

    function choose() {
      if (possible.length < 2) return press(possible[0] ?? options[0]);
      const list = add(openDialog(name), "div", { class: "choices rows" });
      for (const option of possible) {
        addOption(list, option, () => {
          byId("dialog").close();
          press(option);
        });
      }
    }

    const costs = (picked.length ? picked : possible).map(({ cost }) => cost);
    const price = picked.length ? costs.reduce((a, b) => a + b) : Math.min(...costs);
    const hasPrice = possible.length > 0 && price > 0;
    const target = this.map.addTarget(city, hasPrice ? `${name}, ${price} Elektro` : name, choose, {
      "data-state": stateOf(options),
      "aria-pressed": picked.length > 0,
      "aria-disabled": possible.length === 0,
    });
    const words = (picked.length ? "✓" : "") + (hasPrice ? price : "");
    if (words) this.map.addLabel(target, city, words);
  }
}

function stateOf(options) {
  if (options.length === 0) return "";
  if (options.some(({ isPicked }) => isPicked)) return "picked";
  return options.every(({ why }) => why) ? "barred" : "allowed";
}

function addOption(parent, option, action) {
  const button = addButton(parent, "", action, {
    "data-key": option.move,
    "aria-pressed": Boolean(option.isPicked),
    "aria-disabled": Boolean(option.why),
  });
  add(button, "span", {}, option.label);
  if (option.price) add(button, "b", { class: "price" }, option.price);
  if (option.effect) add(button, "small", {}, option.effect);
}

// List the lines of a hint or an analysis. Each is a whole turn, and may have a chance of winning.
function addLines(parent, lines, chosen, choose) {
  const list = add(parent, "div", { class: "lines" });
  lines.forEach((line, i) => {
    const state = { "aria-pressed": line === chosen, "data-key": `line ${i}` };
    const button = addButton(list, "", () => choose(line), state);
    if (line.tag) add(button, "span", { class: `tag ${line.tag.toLowerCase()}` }, line.tag);
    add(button, "span", { class: "words" }, line.words);
    if (line.chance === undefined) return;
    const chance = add(button, "b", { class: "price" }, `${(100 * line.chance).toFixed(1)}%`);
    add(chance, "small", {}, ` ±${(100 * line.error).toFixed(1)}`);
  });
}

function showRules(sections) {
  const body = openDialog("The rules of this game");
  for (const [heading, words] of sections) {
    add(body, "h3", {}, heading);
    add(body, "p", {}, words.replaceAll("->", "→"));
  }
}
