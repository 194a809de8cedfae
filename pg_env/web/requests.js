// What the screens of `pg-env play --browser` share.
let game;  // the server's latest account of the game

const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const titled = (name) => name.split("_").map(sentence).join(" ");
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
const open = (query) => location.assign(`/?${new URLSearchParams(query)}`);
const complain = (words) => (byId("problem").textContent = words && sentence(words));

class Refusal extends Error {}

async function ask(name, body = {}) {
  const isFile = body instanceof Blob, headers = isFile ? {} : { "Content-Type": "application/json" };
  const response = await fetch(`/api/${name}`, { method: "POST", headers, body: isFile ? body : JSON.stringify(body) })
    .catch(() => {
      const words = "the server does not answer. Every move is saved: start pg-env play --browser again";
      throw Object.assign(new Refusal(words), { isOffline: true });
    });
  const answer = await response.json().catch(() => ({ problem: `the server answered ${response.statusText}` }));
  if (!response.ok) throw Object.assign(new Refusal(answer.problem), { isStale: response.status === 409 });
  return answer;
}

// Say what the page waits for, once that takes long enough to notice.
async function waitingFor(words, promise) {
  const started = Date.now(), line = byId("waiting");
  const timer = setInterval(() => {
    const seconds = Math.round((Date.now() - started) / 1000);
    const why = seconds > 4 ? " The first use of an agent compiles it, which takes a minute or two." : "";
    line.textContent = `${typeof words === "function" ? words() : words} (${seconds} s).${why}`;
  }, 1000);
  try {
    return await promise;
  } finally {
    clearInterval(timer);
    line.textContent = "";
  }
}

// The second click of a double click would land on whatever the first had put under the pointer.
function addButton(parent, words, action, attributes = {}) {
  const button = add(parent, "button", { type: "button", ...attributes }, words);
  button.onclick = (event) => (event.detail < 2 || "data-repeats" in attributes) && action();
  return button;
}

function fillSelect(select, options, chosen = select.value) {
  select.replaceChildren();
  for (const [value, words] of options) add(select, "option", { value }, words);
  if (options.some(([value]) => String(value) === String(chosen))) select.value = chosen;
  return select;
}

// Redraw a part of the page, and leave the keyboard's focus where it was.
function redraw(parent, draw) {
  const had = parent.contains(document.activeElement), key = document.activeElement.dataset?.key;
  parent.replaceChildren();
  draw(parent);
  const same = [...parent.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  if (had) (same ?? parent).focus({ preventScroll: true });
}

// Show the map and the panel of `game`, and return what brings them up to date.
function makeTable() {
  for (const part of document.querySelectorAll("#turn, main, #panel, aside")) part.hidden = false;
  document.title = byId("title").title = byId("title").textContent = game.title;
  byId("notice").textContent = game.notice;
  const showMap = makeMap(game.map), showPanel = makePanel();
  add(byId("map"), "g", { id: "targets" });
  return () => {
    byId("legend").textContent = game.map.notes.join(". ");
    showMap(game.pieces, game.headline);
    showPanel(game.panel);
  };
}

// Lay a button over a part of the map.
function addTarget(parent, [x, y, width, height], label, action, attributes = {}) {
  const target = add(parent, "g", { role: "button", tabindex: 0, "aria-label": label, "data-key": label, ...attributes });
  add(target, "title", {}, label);
  add(target, "rect", { x: x - width / 2 - 2, y: y - height / 2 - 2, width: width + 4, height: height + 4, rx: 7 });
  makePressable(target, action);
  return target;
}

function makePressable(node, action, repeats = false) {
  node.onclick = action && ((event) => (event.detail < 2 || repeats) && action());
  node.ondblclick = (event) => event.stopPropagation();
  node.onkeydown = action && ((event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  });
}

window.addEventListener("unhandledrejection", (event) => {
  complain(`${event.reason.message}.`);
  if (event.reason instanceof Refusal) event.preventDefault();
});
// A key that is held down presses a button once.
document.addEventListener("keydown", (event) => {
  if (!event.repeat || (event.key !== "Enter" && event.key !== " ") || event.target.matches("[type=text]")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
