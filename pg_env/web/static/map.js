// The map. It fills its pane, pans when dragged, and zooms by the wheel, a pinch or its buttons.
const ZOOM_STEP = 1.5;
const LARGEST_SCALE = 3;
const SMALLEST_READABLE_SCALE = 0.55;
const CLOSE_SCALE = 0.8;
const SHORTEST_DRAG = 6;

class GameMap {
  constructor(sheet) {
    this.sheet = sheet;
    this.svg = byId("map");
    this.svg.setAttribute("font-family", sheet.font);
    add(this.svg, "g").innerHTML = sheet.ground;
    this.pieces = add(this.svg, "g");
    this.marks = add(this.svg, "g", { id: "marks" });
    this.targets = add(this.svg, "g", { id: "targets" });
    this.fit();
    this.listen();
  }

  showPieces(markup) {
    if (markup === this.markup) return;
    this.markup = markup;
    this.pieces.innerHTML = markup;
  }

  // Draw a frame round a city, so much larger than it.
  addFrame(parent, city, margin, attributes = {}) {
    const [x, y, width, height] = this.sheet.cities[city];
    return add(parent, "rect", {
      x: x - width / 2 - margin,
      y: y - height / 2 - margin,
      width: width + 2 * margin,
      height: height + 2 * margin,
      rx: 6 + margin,
      ...attributes,
    });
  }

  // Write a few words on a label above a city, or below it.
  addLabel(parent, city, words, isBelow = false) {
    const [x, y, , height] = this.sheet.cities[city];
    const middle = isBelow ? y + height / 2 + 9 : y - height / 2 - 9;
    const width = 9 * words.length + 10;
    add(parent, "rect", { class: "label", x: x - width / 2, y: middle - 9, width, height: 18, rx: 4 });
    add(parent, "text", { x, y: middle + 5 }, words);
  }

  // Lay a button over a city.
  addTarget(city, label, action, attributes = {}) {
    const key = this.sheet.names[city];
    const basics = { role: "button", tabindex: 0, "aria-label": label, "data-key": key };
    const target = add(this.targets, "g", { ...basics, ...attributes });
    add(target, "title", {}, label);
    this.addFrame(target, city, 6, { class: "reach" });
    this.addFrame(target, city, 2, { class: "frame" });
    makePressable(target, action);
    return target;
  }

  get scale() {
    const pane = this.svg.getBoundingClientRect();
    const [, , width, height] = this.sheet.box;
    return this.zoom * Math.min(pane.width / width, pane.height / height);
  }

  fit() {
    this.zoom = 1;
    this.x = 0;
    this.y = 0;
    this.draw();
  }

  // Keep the sheet in view, and show the part round (x, y).
  draw() {
    const pane = this.svg.getBoundingClientRect();
    if (!pane.width || !pane.height) return;
    const [left, top, width, height] = this.sheet.box;
    const across = pane.width / this.scale;
    const down = pane.height / this.scale;
    const slackX = Math.abs(width - across) / 2;
    const slackY = Math.abs(height - down) / 2;
    this.x = clamp(this.x, -slackX - this.overhang, slackX + this.overhang);
    this.y = clamp(this.y, -slackY - this.overhang, slackY + this.overhang);
    const corner = [left + (width - across) / 2 + this.x, top + (height - down) / 2 + this.y];
    this.svg.setAttribute("viewBox", [...corner, across, down].join(" "));
  }

  // The sheet may be dragged so far past its edge.
  get overhang() {
    return this.sheet.box[2] / 4;
  }

  panBy(pixelsAcross, pixelsDown) {
    this.x -= pixelsAcross / this.scale;
    this.y -= pixelsDown / this.scale;
    this.draw();
  }

  // The point of the map under `pointer` stays where it is.
  zoomBy(factor, pointer) {
    const pane = this.svg.getBoundingClientRect();
    const before = this.scale;
    this.zoom = clamp(this.zoom * factor, 1, Math.max((this.zoom * LARGEST_SCALE) / before, 1));
    if (pointer) {
      const change = 1 / before - 1 / this.scale;
      this.x += (pointer.clientX - pane.left - pane.width / 2) * change;
      this.y += (pointer.clientY - pane.top - pane.height / 2) * change;
    }
    this.draw();
  }

  // Bring a city into view. Where the map is too small to read or to tap, come closer first,
  // unless the whole of it was asked for.
  lookAt(city) {
    const pane = this.svg.getBoundingClientRect();
    if (!pane.width) return;
    if (this.scale < SMALLEST_READABLE_SCALE && !this.wantsWhole) this.zoomBy(CLOSE_SCALE / this.scale);
    if (this.zoom === 1) return;
    const [left, top, width, height] = this.sheet.box;
    const [x, y] = this.sheet.cities[city];
    const slackX = Math.max(width - pane.width / this.scale, 0) / 2;
    const slackY = Math.max(height - pane.height / this.scale, 0) / 2;
    this.x = clamp(x - left - width / 2, -slackX, slackX);
    this.y = clamp(y - top - height / 2, -slackY, slackY);
    this.draw();
  }

  listen() {
    byId("closer").onclick = () => this.zoomBy(ZOOM_STEP);
    byId("farther").onclick = () => this.zoomBy(1 / ZOOM_STEP);
    byId("fit").onclick = () => {
      this.wantsWhole = true;
      this.fit();
    };
    this.svg.ondblclick = (event) => this.zoomBy(ZOOM_STEP, event);
    this.svg.onwheel = (event) => {
      event.preventDefault();
      this.zoomBy(Math.exp(-clamp(event.deltaY, -40, 40) / 200), event);
    };
    new ResizeObserver(() => this.draw()).observe(byId("view"));
    this.followPointers();
  }

  // One pointer pans, and two pinch. A drag that ends on a city does not pick it.
  followPointers() {
    const pointers = new Map();
    const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    let isDrag = false;

    this.svg.onpointerdown = (event) => {
      if (event.button !== 0) return;
      isDrag = pointers.size > 0;
      pointers.set(event.pointerId, event);
    };
    window.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before || (!isDrag && apart(before, event) < SHORTEST_DRAG)) return;
      isDrag = true;
      pointers.set(event.pointerId, event);
      const other = [...pointers.values()].find((each) => each !== event);
      if (other) this.zoomBy(apart(event, other) / Math.max(apart(before, other), 1), other);
      else this.panBy(event.clientX - before.clientX, event.clientY - before.clientY);
    });
    for (const kind of ["pointerup", "pointercancel"]) {
      window.addEventListener(kind, (event) => pointers.delete(event.pointerId));
    }
    this.svg.addEventListener(
      "click",
      (event) => {
        if (isDrag && event.detail > 0) event.stopPropagation();
      },
      true,
    );
  }
}
