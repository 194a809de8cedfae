// The screen of one game. The server keeps the game, and each request says which moment of it is meant.
const nameOf = (seat) => game.seats[seat].name || `Seat ${seat}`;

async function showGame(name) {
  const PAUSE = 450, RETRY = 2000;
  const box = byId("turn"), pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
  let seat = null;  // who has said that the screen is theirs, where money is hidden
  let turn, inView, remark = "", amount, lines = [], queue = Promise.resolve(), pending = 0;
  const request = (what, more) => ask(what, { game: name, version: game.version, seat, ...more });

  // One request is under way at a time. What was pressed at an earlier moment of the game is dropped.
  function act(action, version = game.version) {
    box.setAttribute("aria-busy", ++pending > 0);
    queue = queue.then(() => version === game.version && action()).catch(recover).finally(() => box.setAttribute("aria-busy", --pending > 0));
  }

  async function recover(error) {
    if (!(error instanceof Refusal)) return reportError(error);
    if (!error.isStale && !error.isOffline) return complain(`${error.message}.`);
    if (error.isOffline) complain(`${error.message}.`);
    for (let latest; !latest; ) {
      latest = await request("show").catch(() => pause(RETRY));
      if (latest) follow(latest);
    }
    if (error.isStale && turn) say(`${sentence(error.message)}.`);
  }

  function follow(latest) {
    const hadFocus = document.activeElement === document.body || document.activeElement.closest("#turn, #map, #panel");
    [game, turn, remark, amount, lines] = [latest, latest.turn, "", undefined, []];
    if (seat !== game.toMove) seat = null;
    complain("");
    showTable();
    drawLog();
    draw();
    if (hadFocus) box.focus({ preventScroll: true });
    if (turn) bringIntoView(turn.decision);
    if (game.toMove === null || game.people.includes(game.toMove)) return;
    act(async () => {
      const [next] = await Promise.all([waitingFor(`${nameOf(game.toMove)} is thinking`, request("advance")), pause(matchMedia("(prefers-reduced-motion)").matches ? 0 : PAUSE)]);
      follow(next);
    });
  }

  // A phone has room for either the map or the markets.
  function bringIntoView(decision) {
    const part = IN_CITIES.includes(decision) ? document.querySelector("main") : byId("panel");
    if (part !== inView) (inView = part).scrollIntoView();
  }

  function say(words) {
    byId("remark").textContent = remark = words;
  }

  // `change` turns the picks so far into the new ones. With none, everything that is allowed is added.
  const pick = (change) => act(async () => {
    const picked = () => turn.picks.map(({ move }) => move), next = () => turn.options.findLast(({ why }) => !why);
    [remark, amount] = ["", undefined];
    try {
      if (change) turn = await request("pick", { moves: change(picked()) });
      else while (next()) turn = await request("pick", { moves: [...picked(), next().move] });
    } catch (error) {
      if (error.isStale || error.isOffline) throw error;
      remark = `${sentence(toYou(error.message.replace(/; the legal moves.*/, "")))}.`;
    }
    draw();
  });

  // A button plays only the picks that it was drawn for.
  function play(moves) {
    const drawn = turn;
    act(async () => drawn === turn && follow(await request("play", { moves })));
  }

  const hint = () => act(async () => {
    const answer = await waitingFor("Working out a hint", request("hint"));
    [game.hints, lines] = [answer.hints, answer.lines];
    await takeUp(lines[0]);
  });

  // A hint is only picked, and the person plays it or not.
  async function takeUp({ moves }) {
    const bid = moves.find((move) => verbOf(move) === "bid");
    turn = await request("pick", { moves: moves.filter((move) => move !== "pass" && move !== bid) });
    [amount, remark] = [bid && Number(thingOf(bid)), ""];
    draw();
  }

  function drawHint(parent) {
    parent.hidden = lines.length === 0;
    add(parent, "h2", {}, lines[0]?.adviser ? `Hint: what ${lines[0].adviser} would do` : "Hint: your chance of winning after each");
    lines.forEach((line, i) => addLine(addButton(parent, "", () => act(() => takeUp(line)), { "data-key": i }), line, turn.decision));
  }

  function draw() {
    const sum = (counts) => counts.reduce((a, b) => a + b), isOver = game.toMove === null;
    byId("aids").textContent = sum(game.hints) + sum(game.undos) ? `${counted(sum(game.hints), "hint")}, ${counted(sum(game.undos), "undo")}` : "No hints or undos";
    byId("hint").disabled = !turn;
    byId("undo").disabled = isOver || !game.log.some((row) => row.decision && game.people.includes(row.seat));
    box.className = turn ? "yours" : "";
    redraw(byId("advice"), drawHint);
    redraw(box, () => {
      if (turn) drawTurn(box, turn, { pick, play, say, amount });
      else {
        markPanel([]);
        markMap([]);
        (isOver ? drawEnd : drawWaiting)();
      }
      add(box, "p", { id: "remark", role: "status" }, remark);
    });
    byId("log").scrollTop = byId("log").scrollHeight;
  }

  function drawWaiting() {
    const heading = add(box, "h2"), isPerson = game.people.includes(game.toMove);
    addChip(heading, game.toMove);
    heading.append(isPerson ? `Pass the screen to ${nameOf(game.toMove)}` : `${nameOf(game.toMove)} is thinking…`);
    const reveal = () => act(async () => follow(await request("show", { seat: (seat = game.toMove) })));
    if (isPerson) addButton(add(box, "div", { class: "buttons" }), `I am ${nameOf(game.toMove)}: show my money`, reveal, { id: "reveal", class: "main" });
  }

  function drawEnd() {
    add(box, "h2", {}, game.headline);
    for (const { seat, text } of game.log.filter(({ style }) => style === "rank")) {
      const line = add(box, "p");
      addChip(line, seat);
      line.append(`${nameOf(seat)}, ${text}`);
    }
    const row = add(box, "div", { class: "buttons" });
    addButton(row, "Review the game", () => open({ review: name }), { id: "review", class: "main" });
    addButton(row, "Results", () => open({}));
  }

  // Whatever has happened since the last move of the person to move stands out.
  function drawLog() {
    const log = byId("log"), own = game.people.includes(game.toMove) ? [game.toMove] : game.people;
    const seen = game.log.findLastIndex((row) => row.decision && own.includes(row.seat));
    log.replaceChildren();
    game.log.forEach((row, i) => {
      if (i === seen + 1 && seen >= 0) add(log, "div", { class: "row phase since" }, "Since your last move");
      const node = add(log, "div", { class: `row ${row.style}${i > seen ? " new" : ""}` });
      if (Number.isInteger(row.seat)) addChip(node, row.seat);
      node.append(row.text);
    });
  }

  game = await waitingFor("Opening the game", ask("show", { game: name }));
  const showTable = makeTable();
  addButton(byId("tools"), "Hint", hint, { id: "hint" });
  addButton(byId("tools"), "Undo", () => act(async () => follow(await request("undo"))), { id: "undo" });
  addButton(byId("tools"), "Rules", () => byId("rules").showModal());
  for (const line of game.rules) add(byId("rules"), "p", {}, line.replaceAll("->", "→"));
  document.addEventListener("keydown", ({ key }) => key === "Escape" && turn && !byId("rules").open && pick(() => []));
  window.addEventListener("focus", () => act(async () => {
    const latest = await request("show");
    if (latest.version !== game.version) follow(latest);
  }));
  act(() => follow(game));
}

const query = new URLSearchParams(location.search);
if (query.has("game")) showGame(query.get("game"));
else if (query.has("review")) showReview(query.get("review"));
else if (query.has("edit")) showEditor(query.get("edit"));
else showHome();
