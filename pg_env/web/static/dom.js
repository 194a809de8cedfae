// Small helpers for building the page.
const byId = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const sentence = (words) => words.charAt(0).toUpperCase() + words.slice(1);
const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Users' words enter the page only as text nodes, or in markup that pg_env has escaped.
function add(parent, tag, attributes = {}, words = "") {
  const space = tag === "svg" ? byId("map").namespaceURI : parent.namespaceURI;
  const node = document.createElementNS(space, tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.textContent = words;
  return parent.appendChild(node);
}

// The second click of a double click would land on whatever the first had put under the pointer.
function onClick(node, action) {
  node.onclick = (event) => {
    if (event.detail < 2 || "repeats" in node.dataset) action();
  };
}

function addButton(parent, words, action, attributes = {}) {
  const button = add(parent, "button", { type: "button", ...attributes }, words);
  onClick(button, action);
  return button;
}

// Let something that is no button be pressed as one.
function makePressable(node, action) {
  onClick(node, action);
  node.ondblclick = (event) => event.stopPropagation();
  node.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    action();
  };
}

// A player's house, in that player's colour.
function addHouse(parent, player) {
  const style = `--color:${player.color};--ink-on:${player.ink}`;
  return add(parent, "span", { class: "house", style, title: player.name }, player.sign);
}

function addPlayer(parent, player) {
  addHouse(parent, player);
  add(parent, "b", { class: "name" }, player.name);
}

// Redraw a part of the page, and leave the keyboard's focus where it was.
function redraw(parent, draw) {
  const hadFocus = parent.contains(document.activeElement);
  const key = document.activeElement.dataset?.key;
  parent.replaceChildren();
  draw(parent);
  if (!hadFocus) return;
  const same = [...parent.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
  (same ?? parent).focus({ preventScroll: true });
}

// Buttons of which one is pressed. `choices` has the words for each value. Returns what presses one.
function addSwitch(parent, choices, follow) {
  const buttons = Object.entries(choices).map(([value, words]) => {
    return addButton(parent, words, () => choose(value), { "data-value": value });
  });
  function choose(value) {
    for (const button of buttons) {
      button.setAttribute("aria-pressed", button.dataset.value === value);
    }
    follow(value);
  }
  return choose;
}

// Open the page's one dialog, and return its empty body.
function openDialog(title) {
  const dialog = byId("dialog");
  dialog.replaceChildren();
  addButton(add(dialog, "h2", {}, title), "Close", () => dialog.close());
  const body = add(dialog, "div");
  dialog.showModal();
  return body;
}

// A key that is held down presses a button once.
document.addEventListener(
  "keydown",
  (event) => {
    const presses = event.key === "Enter" || event.key === " ";
    if (!event.repeat || !presses || event.target.matches("[type=text]")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  true,
);
