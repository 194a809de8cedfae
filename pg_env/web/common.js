const byId = (id) => document.getElementById(id);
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
  const { color, ink, fullName } = game.seats[seat];
  add(parent, "span", { class: "chip", style: `background:${color};color:${ink}`, title: fullName || `Seat ${seat}` }, seat);
}
