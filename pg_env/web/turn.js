// A person's turn. Things are picked first, at a price that shows, and only a button plays them.
const TASKS = {
  offer: "pick a card to auction", bid: "bid or pass", scrap: "pick a plant to scrap",
  drop: "pick fuel to return", buy: "buy fuel", build: "build", run: "pick the plants to run",
  trust: "pick a city for the Trust", mark: "mark a starting city", attach: "pick a plant for the Transformer",
  moon: "place the Moon Base", install: "pick a plant to install", hire: "hire workers",
};
const PASSES = {
  offer: "Buy nothing this round", bid: "Pass", drop: "Keep the rest", buy: "Buy no fuel", build: "Build nothing",
  run: "Run no plants", hire: "Hire nobody", moon: "Leave it off the board",
};
const ON_CARDS = ["offer", "scrap", "run", "attach", "install"], IN_CITIES = ["build", "plant", "shelter", "trust", "mark"];
const COUNTED = ["buy", "drop", "hire"];

const verbOf = (move) => move.split(" ")[0];
const thingOf = (move) => (ON_CARDS.includes(verbOf(move)) ? move.split(" ")[1] : move.slice(verbOf(move).length + 1) || "workers");
const isSame = (one, other) => verbOf(one) === verbOf(other) && thingOf(one) === thingOf(other);
const tally = (things) => [...Map.groupBy(things, (thing) => thing)].map(([thing, same]) => `${same.length} ${thing}`).join(" and ");
const totalOf = (picks) => picks.reduce((sum, pick) => sum + pick.cost, 0);

// The rules' reasons speak of the seat to move.
const toYou = (words) => words.replace(/seat \d's/g, "your").replace(/(seat \d)( already)? has/g, "you$2 have").replace(/seat \d/g, "you");

function cardWords(name, cards = game.turn?.cards) {
  const { effect, title } = cards?.[name] ?? {};
  return effect ? `${name} (${effect.replace("->", "→")})` : title ?? String(name);
}

function wordsOf(move) {
  const verb = verbOf(move), thing = thingOf(move), tokens = move.split(" ").slice(2);
  if (ON_CARDS.includes(verb)) return cardWords(thing) + (tokens.length ? ` on ${tally(tokens)}` : "");
  if (verb === "moon") return `On a ${thing} space`;
  const kind = { plant: "Plant site", shelter: "Shelter site" }[verb];
  if (thing === "outpost" && !game.map.names.includes(thing)) return `${kind ?? "House"} on your Outpost`;
  return kind ? `${kind} in ${thing}` : thing;
}

// Write one line of a hint or an analysis.
function addLine(parent, { moves, chance, error }, decision) {
  const [verb] = moves.map(verbOf), own = moves.filter((move) => move !== "pass");
  const words = !own.length ? PASSES[decision] ?? "Pass"
    : COUNTED.includes(verb) ? `${sentence(verb)} ${tally(own.map(thingOf))}` : sentence(own.map((move, i) => (i && verbOf(move) === verbOf(own[i - 1]) ? thingOf(move) : move)).join(", "));
  if (chance !== undefined) add(parent, "b", { class: "price" }, `${(100 * chance).toFixed(1)}% ± ${(100 * error).toFixed(1)}`);
  parent.append(words);
}

// `turn` is the server's answer to the picks so far, and `game.turn` that to none.
function drawTurn(box, turn, { pick, play, say, amount }) {
  const { decision, several, picks } = turn, moves = picks.map(({ move }) => move), total = totalOf(picks);
  const known = (several ? turn : game.turn).options;
  const options = [...known.filter(({ move }) => COUNTED.includes(decision) || !moves.some((other) => isSame(move, other) && (several || move === other)))];
  if (!COUNTED.includes(decision)) options.push(...picks.map((each) => ({ ...each, isPicked: true })));

  function press({ move, why, isPicked }) {
    if (why) say(`${sentence(wordsOf(move))}: ${toYou(why)}.`);
    else pick((now) => (isPicked ? now.filter((other) => other !== move) : several ? [...now, move] : [move]));
  }

  function drawCounters(list) {
    const rank = ({ move }) => [...document.querySelectorAll("[data-fuel]")].findIndex((node) => node.dataset.fuel === thingOf(move));
    const things = new Map([...game.turn.options, ...options].map(({ move }) => [move, options.find((each) => each.move === move) ?? { move, why: "no more is possible" }]));
    for (const option of [...things.values()].sort((a, b) => rank(a) - rank(b))) {
      const row = add(list, "div", { class: option.why && !moves.includes(option.move) ? "counter barred" : "counter" });
      const thing = thingOf(option.move), taken = picks.filter(({ move }) => move === option.move);
      const fewer = () => pick((now) => now.filter((_, i) => i !== now.lastIndexOf(option.move)));
      add(row, "b", {}, thing);
      addButton(row, "−", fewer, { "aria-label": `Less ${thing}`, "data-key": `less ${thing}`, "data-repeats": "", "aria-disabled": !taken.length });
      add(row, "output", {}, taken.length);
      addButton(row, "+", () => press(option), { "aria-label": `More ${thing}`, "data-key": option.move, "data-repeats": "", "aria-disabled": Boolean(option.why) });
      const prices = [taken.length && `for ${taken.map(({ cost }) => cost).join(" + ")}`, !option.why && `next costs ${option.cost}`];
      if (decision !== "drop") add(row, "span", { class: "note" }, prices.filter(Boolean).join("; "));
    }
  }

  function drawChoices(list) {
    const isCity = IN_CITIES.includes(decision), inOrder = (a, b) => a.move.localeCompare(b.move, "en", { numeric: true });
    const byPrice = (a, b) => (several && Boolean(b.isPicked) - Boolean(a.isPicked)) || (a.isPicked && b.isPicked ? 0 : a.cost - b.cost || inOrder(a, b));
    const listed = options.filter(({ why }) => !why || decision === "run").sort(isCity ? byPrice : inOrder);
    for (const option of listed) {
      const state = { "aria-pressed": Boolean(option.isPicked), "aria-disabled": Boolean(option.why), "data-key": option.move };
      const button = addButton(list, wordsOf(option.move), () => press(option), state);
      if (option.cost || ["build", "offer"].includes(decision)) add(button, "b", { class: "price" }, `${decision === "offer" && !turn.isLastBuyer ? "from " : ""}${option.cost}`);
    }
  }

  function drawBid(row) {
    const [lowest, highest] = turn.bids, set = (value) => {
      input.value = clamp(value || lowest, lowest, highest);
      input.oninput();
    };
    addButton(row, "−", () => set(input.valueAsNumber - 1), { "aria-label": "Bid less", "data-repeats": "" });
    const input = add(row, "input", { id: "amount", type: "number", min: lowest, max: highest, "aria-label": "Your bid", "data-key": "amount" });
    addButton(row, "+", () => set(input.valueAsNumber + 1), { "aria-label": "Bid more", "data-repeats": "" });
    const bid = () => {
      if (input.value && input.checkValidity()) play([...moves, `bid ${input.valueAsNumber}`]);
      else say(`A bid is a whole number from ${lowest} to ${highest}, which is all that you can pay.`);
    };
    const button = addButton(row, "", bid, { id: "confirm", class: "main" });
    input.oninput = () => (button.textContent = `${turn.auction ? "Bid" : "Offer and bid"} ${input.value}`);
    input.addEventListener("keydown", (event) => event.key === "Enter" && bid());
    set(amount);
  }

  function confirmation() {
    const things = moves.map(thingOf), what = wordsOf(moves[0]);
    return {
      offer: `${turn.isLastBuyer ? "Buy" : "Offer"} card ${things[0]} for ${total}`,
      buy: `Buy ${tally(things)} for ${total}`,
      drop: `Return ${tally(things)}`,
      hire: `Hire ${counted(moves.length, "worker")} for ${total}`,
      build: `Build ${moves.length > 1 ? `these ${moves.length}` : what === things[0] ? `in ${what}` : "this"} for ${total}`,
      run: `Power ${counted(turn.powered, "city", "cities")} and earn ${turn.income}`,
      trust: `Place it in ${what}`,
      moon: "Place the Moon Base",
      attach: `Attach it to ${things[0]}`,
    }[decision] ?? `${sentence(decision)} ${things[0]}`;
  }

  const heading = add(box, "h2");
  addChip(heading, game.toMove);
  heading.append(`${game.people.length > 1 ? nameOf(game.toMove) : "Your turn"}: ${TASKS[decision]}`);
  const left = total && decision !== "offer" ? `, ${turn.money - total} after this` : "";
  add(box, "p", { id: "purse" }, `${turn.money} Elektro${left} · ${counted(turn.cities, "city", "cities")} · capacity ${turn.capacity}`);
  if (["buy", "drop", "run", "hire"].includes(decision)) {
    const plants = decision === "run" ? [] : turn.plants.map((name) => cardWords(name));
    add(box, "p", { class: "note" }, `${plants.length ? `Plants: ${plants.join(", ")}. ` : ""}You hold ${turn.holdings.join(", ") || "no fuel"}.`);
  }
  if (turn.saving && ["offer", "bid"].includes(decision)) add(box, "p", { class: "note" }, `Your Data Library takes ${turn.saving} off what you pay.`);
  if (turn.auction) {
    const { card, high_bid, high_bidder } = turn.auction;
    const line = add(box, "p", { class: "auction open" });
    add(line, "b", {}, cardWords(card));
    line.append(high_bid === null ? ": no bid yet" : `: ${nameOf(high_bidder)} bid ${high_bid}`);
  }
  (COUNTED.includes(decision) ? drawCounters : drawChoices)(add(box, "div", { id: "choices", class: decision }));
  const row = add(box, "div", { class: "buttons" });
  if (turn.bids.length) drawBid(row);
  else if (moves.length) addButton(row, confirmation(), () => play(several && turn.mayPass ? [...moves, "pass"] : moves), { id: "confirm", class: "main" });
  if (decision === "run" && options.some(({ why, isPicked }) => !why && !isPicked)) addButton(row, "Pick all", () => pick(null), { id: "all", class: moves.length ? "" : "main" });
  if (moves.length && several) addButton(row, "Clear", () => pick(() => []), { id: "clear" });
  else if (game.turn.mayPass) addButton(row, PASSES[decision] + (decision === "run" ? ` and earn ${turn.income}` : ""), () => play(["pass"]), { id: "pass" });
  markPanel(options, press);
  markMap(options, press);
}

// The cards and the fuel of the panel can be picked where they lie.
function markPanel(options, press) {
  const verb = options.length ? verbOf(options[0].move) : "";
  const where = { offer: ".market [data-card]", buy: "[data-fuel]", hire: "[data-fuel]" }[verb] ?? ".company.active [data-card]";
  for (const node of byId("panel").querySelectorAll("[data-card], [data-fuel]")) {
    const its = options.filter(({ move }) => !IN_CITIES.includes(verb) && thingOf(move) === (node.dataset.card ?? node.dataset.fuel));
    const option = node.matches(where) ? its.find((each) => each.isPicked) ?? its[0] : undefined;
    node.dataset.state = stateOf(option);
    makePressable(node, option ? () => press(option) : null, COUNTED.includes(verb));
  }
}

const stateOf = (option) => (!option ? "" : option.isPicked ? "picked" : option.why ? "barred" : "allowed");

// Each city bears its price. Outpost's sites are picked apart from their city's houses.
function markMap(options, press) {
  const SITE = 28;
  redraw(byId("targets"), (targets) => {
    const placed = options.filter(({ move }) => IN_CITIES.includes(verbOf(move)) && game.map.names.includes(thingOf(move)));
    const isSite = ({ move }) => ["plant", "shelter"].includes(verbOf(move));
    for (const option of placed.sort((a, b) => isSite(a) - isSite(b))) {
      const [x, y, width, height] = game.map.cities[game.map.names.indexOf(thingOf(option.move))];
      const box = isSite(option) ? [x + width / 2 - SITE / 2 - 1, y + 9, SITE - 4, 18] : [x, y, width, height];
      const label = `${wordsOf(option.move)}${option.cost ? `, ${option.cost} Elektro` : ""}`;
      const state = { "data-state": stateOf(option), "data-key": option.move, "aria-pressed": Boolean(option.isPicked), "aria-disabled": Boolean(option.why) };
      const target = addTarget(targets, box, label, () => press(option), state);
      const tag = option.why ? "" : `${option.isPicked ? "✓" : ""}${option.cost || ""}`;
      if (!tag) continue;
      const across = 9 * tag.length + 10, [left, top] = isSite(option) ? [box[0], y + height / 2 + 9] : [x, y - height / 2 - 8];
      add(target, "rect", { class: "label", x: left - across / 2, y: top - 9, width: across, height: 18, rx: 4 });
      add(target, "text", { x: left, y: top + 5 }, tag);
    }
  });
}
