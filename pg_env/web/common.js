const byId = (id) => document.getElementById(id);
const game = JSON.parse(byId("game").textContent);
const { frames, analysis } = game;
const last = frames.length - 1;
const roundStarts = [...frames.keys()].filter((i) => i === 0 || frames[i].round !== frames[i - 1].round);
const slips = new Map(analysis?.slips.map((slip) => [slip.move, slip]));
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

// Words from the record only ever enter the page as text nodes, or as markup that pg_env has escaped.
function add(parent, tag, attributes = {}, words = "") {
  const space = tag === "svg" ? byId("map").namespaceURI : parent.namespaceURI;
  const node = document.createElementNS(space, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = words;
  return parent.appendChild(node);
}

function addChip(parent, seat) {
  const { color, ink, name, fullName } = game.seats[seat];
  add(parent, "span", { class: "chip", style: `background:${color};color:${ink}`, title: fullName || name }, seat);
}

function slipWords({ played, better, loss, error }) {
  const points = `${loss} ${loss === 1 ? "point" : "points"}`;
  return `“${better}” was better than “${played}”, by ${points} of chance (± ${error})`;
}
