// The map, which zooms by growing inside a view that scrolls.
function makeMap(sheet) {
  const ZOOM_STEP = 1.5, LARGEST_SCALE = 3;
  const view = byId("view"), map = byId("map");
  const [left, top, width, height] = sheet.box;
  let zoom = 1, shownPieces = null;

  map.setAttribute("viewBox", sheet.box.join(" "));
  map.setAttribute("font-family", sheet.font);
  add(map, "g").innerHTML = sheet.ground;
  const pieces = add(map, "g");
  const ring = add(map, "rect", { id: "ring", rx: 9, fill: "none", stroke: "#b03a00", "stroke-width": 4 });

  // The point of the map at (x, y) in the view stays where it is.
  function setZoom(wanted, x = view.clientWidth / 2, y = view.clientHeight / 2) {
    const fit = Math.min((view.offsetWidth - 1) / width, (view.offsetHeight - 1) / height);
    const before = map.getBoundingClientRect(), frame = view.getBoundingClientRect();
    zoom = clamp(wanted, 1, Math.max(LARGEST_SCALE / fit, 1));
    map.style.width = `${width * fit * zoom}px`;
    map.style.height = `${height * fit * zoom}px`;
    const after = map.getBoundingClientRect();
    view.scrollBy(
      after.left + (frame.left + x - before.left) * after.width / before.width - frame.left - x,
      after.top + (frame.top + y - before.top) * after.height / before.height - frame.top - y,
    );
  }

  function zoomAt(event, factor) {
    const frame = view.getBoundingClientRect();
    setZoom(zoom * factor, event.clientX - frame.left, event.clientY - frame.top);
  }

  function markCity([x, y, across, down]) {
    const box = { x: x - across / 2 - 3, y: y - down / 2 - 3, width: across + 6, height: down + 6 };
    for (const [name, value] of Object.entries(box)) ring.setAttribute(name, value);
    const scale = map.clientWidth / width;
    const offX = (x - left) * scale - view.scrollLeft - view.clientWidth / 2;
    const offY = (y - top) * scale - view.scrollTop - view.clientHeight / 2;
    if (Math.abs(offX) > 0.4 * view.clientWidth || Math.abs(offY) > 0.4 * view.clientHeight) view.scrollBy(offX, offY);
  }

  byId("closer").onclick = () => setZoom(zoom * ZOOM_STEP);
  byId("farther").onclick = () => setZoom(zoom / ZOOM_STEP);
  byId("fit").onclick = () => setZoom(1);
  view.ondblclick = (event) => zoomAt(event, ZOOM_STEP);
  view.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomAt(event, Math.exp(-clamp(event.deltaY, -40, 40) / 100));
  };
  view.onmousemove = (event) => event.buttons === 1 && view.scrollBy(-event.movementX, -event.movementY);
  new ResizeObserver(() => setZoom(zoom)).observe(view, { box: "border-box" });
  setZoom(1);

  return function show(markup, label, city) {
    if (markup !== shownPieces) pieces.innerHTML = shownPieces = markup;
    map.setAttribute("aria-label", label);
    ring.style.display = city === undefined ? "none" : "";
    if (city !== undefined) markCity(sheet.cities[city]);
  };
}

function makePanel() {
  const shown = [], parts = [];
  return function show(sections) {
    sections.forEach((section, i) => {
      parts[i] ??= add(byId("panel"), "div");
      if (section !== shown[i]) parts[i].innerHTML = shown[i] = section;
    });
  };
}
