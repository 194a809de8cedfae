// The first screen: the set-up of a new game, the saved games, and the results.
const BOARD_NAMES = { usa: "USA", usa_2004: "USA 2004", baden_wurttemberg: "Baden-Württemberg", quebec: "Québec", spain_portugal: "Spain & Portugal" };

async function showHome() {
  const home = await ask("home");
  byId("games").hidden = true;
  listGames(home);
  listResults(home.results);
  await makeSetup(home);
  byId("home").hidden = false;
}

async function makeSetup({ boards, agents, form }) {
  const seats = [...Array(6).keys()].map(addSeat), given = form.options;
  let zones;

  function addSeat(seat) {
    const row = add(byId("seats"), "div", { class: "field" });
    add(row, "span", {}, `Seat ${seat}`);
    const who = add(row, "select", { "aria-label": `Who plays seat ${seat}` });
    const name = add(row, "input", { type: "text", "aria-label": `The name of seat ${seat}`, placeholder: "Name", maxlength: 40 });
    fillSelect(who, [["", "A person"], ...agents.map((agent) => [agent, agent])], form.seats[Math.min(seat, form.seats.length - 1)] ?? "");
    name.value = localStorage.getItem(`name ${seat}`) ?? "";
    name.onchange = () => localStorage.setItem(`name ${seat}`, name.value);
    (who.onchange = () => (name.hidden = who.value !== ""))();
    return { row, read: () => (who.value ? { agent: who.value } : { person: name.value }) };
  }

  function listBoards(names, chosen) {
    fillSelect(byId("board"), names.map((name) => [name, /[./]/.test(name) ? name : BOARD_NAMES[name] ?? titled(name)]), chosen);
  }

  async function followBoard(players = byId("players").value, promos = ticked()) {
    const board = await ask("board", { board: byId("board").value });
    zones = board.zones;
    complain("");
    fillSelect(byId("players"), Object.keys(zones).map((count) => [count, count === "2" ? "2, with the Trust" : count]), players);
    byId("promos").replaceChildren();
    byId("promos").hidden = board.promos.length === 0;
    add(byId("promos"), "legend", {}, "Promo cards");
    for (const value of board.promos) {
      const label = add(byId("promos"), "label");
      add(label, "input", { type: "checkbox", value }).checked = promos.includes(value);
      label.append(` ${titled(value)}`);
    }
    byId("starting_cities").parentNode.hidden = !board.startingCities;
    byId("starting_cities").checked &&= board.startingCities;
    followPlayers();
  }

  function followPlayers() {
    const players = byId("players").value;
    seats.forEach(({ row }, seat) => (row.hidden = seat >= players));
    fillSelect(byId("areas"), [["", "Drawn at random"], ...zones[players].map((zone) => [JSON.stringify(zone), zone.join(", ")])]);
  }

  const ticked = () => [...byId("promos").querySelectorAll(":checked")].map((box) => box.value);

  function read() {
    const options = { promos: ticked(), max_rounds: byId("max_rounds").valueAsNumber };
    for (const name of ["starting_cities", "hidden_money"]) options[name] = byId(name).checked;
    for (const name of ["areas", "overrides"]) {
      try {
        if (byId(name).value.trim()) options[name] = JSON.parse(byId(name).value);
      } catch {
        throw new Refusal('the overrides must be JSON, such as {"money": 80}');
      }
    }
    const chosen = seats.slice(0, byId("players").value).map((seat) => seat.read());
    return { board: byId("board").value, seats: chosen, options: { ...(given.bids && { bids: given.bids }), ...options }, seed: byId("seed").value || null };
  }

  listBoards(boards, form.board);
  byId("seed").value = form.seed ?? "";
  byId("max_rounds").value = given.max_rounds ?? 100;
  byId("overrides").value = given.overrides ? JSON.stringify(given.overrides) : "";
  for (const name of ["starting_cities", "hidden_money"]) byId(name).checked = Boolean(given[name]);
  byId("options").open = Object.keys(given).length > 0;
  await followBoard(form.seats.length, given.promos ?? []);
  if (given.areas) byId("areas").value = JSON.stringify(given.areas);

  byId("board").onchange = () => followBoard();
  byId("players").onchange = followPlayers;
  byId("upload").onchange = async ({ target }) => {
    const [file] = target.files;
    target.value = "";
    const { board } = await ask("upload", file).catch((error) => {
      throw new Refusal(`the file ${file.name}: ${error.message}`);
    });
    listBoards((await ask("home")).boards, board);
    await followBoard();
  };
  byId("setup").onsubmit = async (event) => {
    event.preventDefault();
    byId("start").disabled = true;
    try {
      open(await waitingFor("Setting up", ask("new", read())));
    } catch (error) {
      byId("start").disabled = false;
      throw error;
    }
  };
  byId("edit").onclick = () => byId("setup").reportValidity() && open({ edit: JSON.stringify(read()) });
  window.onpageshow = (event) => event.persisted && location.reload();
}

function listGames({ games, folder }) {
  const list = add(byId("saved"), "ul");
  for (const { game, problem, names, round, winners, saved } of games) {
    const item = add(list, "li");
    if (problem) {
      add(item, "span", { class: "slip" }, problem);
      continue;
    }
    const state = winners ? `won by ${winners.map((seat) => names[seat] || `seat ${seat}`).join(" and ")}` : `round ${round}, to be continued`;
    add(item, "span", { class: "aside" }, new Date(saved).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }));
    add(item, "a", { href: `/?${new URLSearchParams({ game })}` }, game);
    item.append(`: ${state}`);
    add(item, "div", { class: "note" }, names.join(", "));
  }
  add(byId("saved"), "p", { class: "note" }, `Every move is saved in ${folder}.`);
}

function listResults(results) {
  if (results.length) {
    const table = add(byId("results"), "table"), head = add(table, "tr");
    for (const words of ["Person", "Agent", "Unaided", "Aided"]) add(head, "th", { scope: "col" }, words);
    for (const result of results) {
      const row = add(table, "tr"), figures = ["unaided", "aided"].map((kind) => {
        return result[kind] ? `won ${+result[`${kind}Won`]} of ${result[kind]}, ahead in ${+result[`${kind}Ahead`]}` : "none";
      });
      for (const words of [result.person, result.agent, ...figures]) add(row, "td", {}, words);
    }
  }
  const note = "A game is aided if anybody had a hint or an undo. Ahead means ranked above every seat of that agent.";
  add(byId("results"), "p", { class: "note" }, results.length ? note : "Finish a game against an agent, and it counts here.");
}
