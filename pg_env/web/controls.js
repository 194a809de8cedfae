let shown = 0, timer = null;

// Browsers limit how often a page may rewrite its address, so a long run of moves is followed at intervals.
function makeAddress() {
  const BURST = 60, INTERVAL = 500;
  let credit = BURST, isStale = false;
  function write() {
    isStale = credit === 0;
    if (isStale || location.hash === `#${shown}`) return;
    credit -= 1;
    history.replaceState(null, "", `#${shown}`);
  }
  setInterval(() => {
    credit = Math.min(credit + 1, BURST);
    if (isStale) write();
  }, INTERVAL);
  return write;
}

function show(wanted) {
  shown = clamp(wanted, 0, last);
  const { pieces, headline, panel } = frames[shown];
  showMap(game.layers[pieces].map((i) => game.shapes[i]).join(""), headline, decisions.get(shown)?.city);
  showPanel(panel.map((i) => game.sections[i]));
  showCharts(shown);
  showMoveList(shown);
  tellMove(shown);
  byId("slider").value = shown;
  byId("counter").textContent = `Move ${shown} of ${last}`;
  writeAddress();
}

function setPlaying(playing) {
  clearInterval(timer);
  timer = playing ? setInterval(advance, 1000 / byId("speed").value) : null;
  byId("play").textContent = playing ? "Pause" : "Play";
}

function advance() {
  show(shown + 1);
  if (shown === last) setPlaying(false);
}

function jump(move) {
  setPlaying(false);
  show(move);
}

function followAddress() {
  jump(Math.trunc(Number(location.hash.slice(1))) || 0);
}

const actions = {
  first: () => jump(0),
  back: () => jump(shown - 1),
  next: () => jump(shown + 1),
  last: () => jump(last),
  play: () => {
    if (timer === null && shown === last) show(0);
    setPlaying(timer === null);
  },
};
const keys = {
  Home: actions.first,
  ArrowLeft: actions.back,
  ArrowRight: actions.next,
  End: actions.last,
  " ": actions.play,
  ArrowUp: () => jump(roundStarts.findLast((move) => move < shown) ?? 0),
  ArrowDown: () => jump(roundStarts.find((move) => move > shown) ?? last),
};

function pressKey(event) {
  if (!Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === " " && event.target.matches("button, select, summary")) return;
  event.preventDefault();
  keys[event.key]();
}

document.title = byId("title").title = byId("title").textContent = game.title;
byId("notice").textContent = game.notice;
byId("legend").textContent = game.map.notes.join(". ");
byId("slider").max = last;
const showMap = makeMap(game.map), showPanel = makePanel(), writeAddress = makeAddress();
const showCharts = makeCharts(jump), showMoveList = makeMoveList(jump);
listSlips(jump);

for (const [id, action] of Object.entries(actions)) byId(id).onclick = action;
byId("slider").oninput = (event) => jump(Number(event.target.value));
byId("speed").onchange = () => setPlaying(timer !== null);
document.addEventListener("keydown", pressKey);
window.addEventListener("hashchange", followAddress);
followAddress();
