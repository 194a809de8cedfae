// The editor of a position. It writes a snapshot, and the server says what is impossible in it.
async function showEditor(text) {
  const setup = JSON.parse(text), form = byId("editor"), box = byId("turn"), readers = [];
  setup.seed ??= String(Math.floor(Math.random() * 2 ** 32));
  const { zones } = await ask("board", { board: setup.board });
  setup.options.areas ??= zones[setup.seats.length][0];
  history.replaceState(null, "", `/?${new URLSearchParams({ edit: JSON.stringify(setup) })}`);
  game = await waitingFor("Setting up", ask("edit", setup));

  const { snapshot: start, cities, links, badges } = game, seats = [...setup.seats.keys()], isOutpost = "link_costs" in start;
  const companies = start.trust ? [...seats, "trust"] : seats, storage = `position ${setup.board} ${seats.length} ${JSON.stringify({ ...setup.options, areas: null })}`;
  const inPlay = (name) => start.areas.includes(cities.find((city) => city.name === name)?.area);
  const kept = JSON.parse(localStorage.getItem(storage)) ?? { fields: {}, pieces: { blocked: start.blocked ?? [] } };
  const pieces = (key) => (kept.pieces[key] ?? []).filter(inPlay);
  let brush = "0", checks = 0;

  // A field writes its value at a path of the snapshot, and an empty one is left to the rules.
  function addField(parent, label, path, { value = "", options, parse = Number, wide, ...attributes } = {}) {
    const wrapper = add(parent, "label", wide ? { class: "wide" } : {}, label), name = path.join(".");
    const field = options ? fillSelect(add(wrapper, "select", { name }), options) : add(wrapper, "input", { name, type: "text", ...attributes });
    if (field.type === "checkbox") field.checked = kept.fields[name] ?? false;
    else field.value = kept.fields[name] ?? value;
    readers.push((snapshot) => {
      const given = (kept.fields[name] = field.type === "checkbox" ? field.checked : field.value);
      if (given === false || String(given).trim() === "" || field.closest("[hidden]")) return;
      const parent = path.slice(0, -1).reduce((outer, key) => (outer[key] ??= {}), snapshot);
      parent[path.at(-1)] = given === true || parse(given.trim());
    });
    return field;
  }

  const word = (given) => (/^\d+$/.test(given) ? Number(given) : given.toLowerCase());
  const list = { wide: true, parse: (given) => given.split(/[\s,;]+/).filter(Boolean).map(word) };
  const count = (value = "", placeholder = "") => ({ type: "number", min: 0, value, placeholder });
  const choice = (first, ...options) => ({ options: [["", first], ...options.map((each) => [each, each])], parse: word });
  const seatChoice = (first) => ({ options: [["", first], ...seats.map((seat) => [seat, `Seat ${seat}`])] });

  function addGroup(title, note, seat) {
    const group = add(form, "fieldset"), legend = add(group, "legend");
    if (Number.isInteger(seat)) addChip(legend, seat);
    legend.append(title);
    if (note) add(group, "p", { class: "note" }, note);
    return group;
  }

  function addStage() {
    const group = addGroup("The round"), phases = ["auctions", ...(isOutpost ? ["building"] : ["resources", "building", "bureaucracy"])];
    const areas = add(add(group, "label", { class: "wide" }, "Areas"), "select");
    fillSelect(areas, zones[seats.length].map((zone) => [JSON.stringify(zone), zone.join(", ")]), JSON.stringify(start.areas));
    areas.onchange = () => open({ edit: JSON.stringify({ ...setup, options: { ...setup.options, areas: JSON.parse(areas.value) } }) });
    addField(group, "Round", ["round"], count(1));
    addField(group, "Step", ["step"], choice("auto", 1, 2, 3));
    addField(group, "Phase", ["phase"], { options: phases.map((phase) => [phase, phase]), value: "auctions", parse: word, wide: true });
    addField(group, "To move", ["to_move"], { ...seatChoice("The phase's first"), wide: true });
    addField(group, "Player order, as seats", ["order"], { ...list, placeholder: "by cities and plants" });
  }

  function addMarkets() {
    const group = addGroup("The market", isOutpost && "Write 12x2 for a stack of two, and 12-3 for a discount of 3.");
    const stack = (entry) => String(entry).match(/^(\d+)(?:x(\d+))?(?:-(\d+))?$/)?.slice(1).map((part, i) => Number(part ?? [0, 1, 0][i])) ?? entry;
    const written = ([number, copies, off]) => `${number}${copies > 1 ? `x${copies}` : ""}${off ? `-${off}` : ""}`;
    const value = start.market.map((entry) => (isOutpost ? written(entry) : entry)).join(" ");
    addField(group, "Cards, current and future", ["market"], { wide: true, value, parse: (given) => list.parse(given).map(isOutpost ? stack : (card) => card) }).parentNode.style.flexBasis = "100%";
    if (!isOutpost) addField(group, "Discounted", ["discounted"], { placeholder: "or none", parse: (given) => (word(given) === "none" ? null : word(given)) });
    addField(group, "Face down", ["deck", "face_down"], count("", "a guess"));
    addField(group, "Top card's back", ["deck", "top_back"], choice("any", "plug", "socket", "step3"));
    addField(group, "Cards under the deck", ["deck", "under"], { ...list, placeholder: "a guess" });
    addField(group, "The Step 3 card is drawn", ["step3_drawn"], { type: "checkbox" });
    const auction = Object.assign(addGroup("The auctions", "Name a card only if it is being auctioned."), { id: "auctions" });
    addField(auction, "Card", ["auction", "card"], { parse: word });
    addField(auction, "High bid", ["auction", "high_bid"], count());
    addField(auction, "By", ["auction", "high_bidder"], seatChoice("Nobody"));
    addField(auction, "Seats still bidding", ["auction", "bidders"], { ...list, placeholder: "all that may buy" });
    addField(auction, "Seats that may still buy", ["may_buy"], { ...list, placeholder: "from the mover on" });
    const fuel = isOutpost || addGroup("Fuel for sale");
    start.fuels?.forEach((name, i) => addField(fuel, name, ["fuel_market", i], count(start.fuel_market[i])));
  }

  const pathOf = (company, key, ...inner) => (company === "trust" ? ["trust", key, ...inner] : [key, company, ...inner]);

  function addCompany(company) {
    const isSeat = company !== "trust", group = addGroup(isSeat ? `Seat ${company}: ${nameOf(company)}` : "The Trust", "", company);
    const field = (label, [key, ...inner], how) => addField(group, label, pathOf(company, key, ...inner), how);
    if (isSeat) field("Elektro", ["money"], count(start.money[company]));
    field(isOutpost ? "Cards" : "Plants", [isOutpost ? "cards" : "plants"], { ...list, placeholder: "such as 4 13" });
    add(group, "p");
    start.fuels?.forEach((name, i) => field(name, ["fuel", i], count(0)));
    if (isSeat && setup.options.promos?.length) field("Promo cards", ["promos"], { ...list, placeholder: "such as warehouse" });
    if (!isOutpost) return;
    for (const kind of ["house", "plant", "shelter"]) field(`Outpost ${kind}s`, ["on_outposts", kind], count(0));
    if (isSeat) field("Robots", ["robots"], count(0));
    if (isSeat) field("Moon Base", ["moon_base_on"], choice("off", "plant", "shelter"));
  }

  function addRest() {
    const costs = isOutpost && addGroup("Link costs");
    start.link_costs?.forEach((cost, i) => {
      addField(costs, links[i].join("–"), ["link_costs", i], count(cost)).parentNode.classList.toggle("unused", !links[i].every(inPlay));
    });
    const group = addGroup("Anything else");
    if (setup.options.promos?.includes("transformer")) addField(group, "The Transformer's plant", ["transformer_on"], count());
    addField(group, "Other keys of a snapshot, as JSON", ["more"], { wide: true, parse: String, placeholder: '{"ran": [13]}' });
  }

  function read() {
    const each = (make) => seats.map(make), snapshot = { areas: start.areas, money: each(() => null), ...(start.trust && { trust: {} }) };
    const empty = isOutpost ? { cards: [], on_outposts: {}, robots: 0, moon_base_on: null } : { plants: [], promos: [], fuel: start.fuels.map(() => 0) };
    for (const [key, value] of Object.entries(empty)) snapshot[key] = each(() => structuredClone(value));
    if (isOutpost) snapshot.link_costs = links.map(() => null);
    else Object.assign(snapshot, { fuel_market: [...empty.fuel], blocked: pieces("blocked"), marked: pieces("marked") });
    if (start.trust && !isOutpost) snapshot.trust.fuel = [...empty.fuel];
    for (const key of isOutpost ? ["houses", "site_cities"] : ["houses"]) {
      snapshot[key] = each((seat) => pieces(`${key} ${seat}`));
      if (start.trust) snapshot.trust[key] = pieces(`${key} trust`);
    }
    byId("auctions").hidden = form.elements.phase.value !== "auctions";
    for (const reader of readers) reader(snapshot);
    localStorage.setItem(storage, JSON.stringify(kept));
    const { more = "{}", ...rest } = snapshot;
    try {
      return { ...setup, snapshot: { ...rest, ...JSON.parse(more) } };
    } catch {
      throw new Refusal('the other keys must be JSON, such as {"ran": [13]}');
    }
  }

  // The pieces are drawn here, so that they show even while the position is impossible.
  function drawPieces(targets) {
    const SIZE = 18, looks = (owner) => game.seats[owner] ?? { color: owner === "trust" ? "#30343a" : "#59626d", ink: "#fff" };
    const sign = (owner) => ({ trust: "T", blocked: "✕", marked: "◆" })[owner] ?? owner;
    const keyOf = (owner, kind) => (["blocked", "marked"].includes(owner) ? owner : `${kind} ${owner}`);
    function drawPiece(x, y, owner, words, width = SIZE) {
      add(targets, "rect", { class: "piece", x: x - width / 2, y: y - 9, width, height: SIZE, rx: 4, style: `fill:${looks(owner).color}` });
      add(targets, "text", { x, y: y + 5, style: `fill:${looks(owner).ink};pointer-events:none` }, words);
    }
    function toggle(kind, name) {
      const key = keyOf(brush, kind);
      kept.pieces[key] = pieces(key).includes(name) ? pieces(key).filter((other) => other !== name) : [...pieces(key), name];
      check();
    }
    cities.forEach(({ name, site, spaces }, i) => {
      if (!inPlay(name)) return;
      const [x, y, width, height] = game.map.cities[i], here = (kind, owners) => owners.filter((owner) => pieces(keyOf(owner, kind)).includes(name));
      const owners = here("houses", [...companies, "blocked", "marked"]);
      addTarget(targets, [x, y, width, height], `${name}: ${owners.join(", ") || "empty"}`, () => toggle("houses", name), { "data-key": name });
      if (!owners.length) add(targets, "text", { class: "spaces", x: x - width / 2 + 7, y: y + 12 }, spaces.join(" "));
      owners.forEach((owner, n) => drawPiece(x - width / 2 + 13 + n * (SIZE + 2), y + 8, owner, sign(owner)));
      if (!site) return;
      const builders = here("site_cities", companies), at = [x + width / 2 - 17, y + 8];
      addTarget(targets, [...at, 26, SIZE], `The ${site} site of ${name}: ${builders.join(", ") || "empty"}`, () => toggle("site_cities", name), { "data-key": `site ${name}` });
      drawPiece(...at, builders[0], site[0].toUpperCase() + builders.map(sign).join(""), 28);
    });
    start.link_costs?.forEach((_, i) => {
      const field = form.elements[`link_costs.${i}`];
      if (!links[i].every(inPlay)) return;
      addTarget(targets, [...badges[i], 22, SIZE], `The cost of ${links[i].join("–")}`, () => field.select(), { tabindex: -1 });
      drawPiece(...badges[i], null, field.value, 24);
    });
  }

  async function check() {
    const number = ++checks;
    box.setAttribute("aria-busy", true);
    redraw(byId("targets"), drawPieces);
    byId("best-lines").replaceChildren();
    const answer = await Promise.resolve().then(() => ask("edit", read())).catch((error) => error);
    if (number !== checks) return;
    const isPossible = !(answer instanceof Error);
    byId("verdict").textContent = isPossible ? `✓ This position is possible. ${answer.headline}.` : `✕ ${sentence(answer.message)}.`;
    byId("verdict").className = isPossible ? "" : "slip";
    byId("panel").classList.toggle("outdated", !isPossible);
    byId("analyse").disabled = byId("begin").disabled = !isPossible;
    if (isPossible) game = answer;
    game.pieces = "";
    showTable();
    box.setAttribute("aria-busy", false);
  }

  async function analyse() {
    const number = checks, { lines, seat, decision } = await waitingFor("Analysing", ask("analyse", read()));
    if (number !== checks) return;
    byId("best-lines").replaceChildren();
    add(byId("best-lines"), "h2", {}, `The chance that seat ${seat} wins`);
    for (const line of lines) addLine(add(byId("best-lines"), "p"), line, decision);
  }

  function drawBrushes(parent) {
    const others = [start.trust && ["trust", "Trust"], start.blocked?.length && ["blocked", "Blocked"], setup.options.starting_cities && ["marked", "Marked"]];
    for (const [value, words] of [...seats.map((seat) => [String(seat), `Seat ${seat}`]), ...others.filter(Boolean)]) {
      addButton(parent, words, () => redraw(parent, () => drawBrushes(parent, (brush = value))), { "aria-pressed": brush === value, "data-key": value });
    }
  }

  const showTable = makeTable();
  document.body.className = "editing";
  form.hidden = false;
  addStage();
  addMarkets();
  companies.forEach(addCompany);
  addRest();
  add(box, "p", { class: "note" }, "Click a city to put down or take up a piece of:");
  drawBrushes(add(box, "div", { id: "choices" }));
  add(box, "p", { id: "verdict", role: "status" });
  add(box, "div", { id: "best-lines", role: "status" });
  const row = add(box, "div", { class: "buttons" });
  addButton(row, "Analyse", analyse, { id: "analyse", class: "main" });
  addButton(row, "Play from here", async () => open(await waitingFor("Setting up", ask("new", read()))), { id: "begin", class: "main" });
  addButton(byId("tools"), "Clear the table", () => {
    if (!confirm("Clear everything that you have entered?")) return;
    localStorage.removeItem(storage);
    location.reload();
  });
  form.oninput = check;
  form.onsubmit = (event) => event.preventDefault();
  await check();
}
