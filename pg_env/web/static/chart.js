// The chart of a recorded game. It is drawn in pixels, so that its text keeps its size.
const CHART_MARGIN = { left: 38, right: 8, top: 8, bottom: 18 };
const TIE_GAP = 2;

class Chart {
  // `review` has the record, and goes to the move that is clicked.
  constructor(review) {
    this.review = review;
    this.record = review.record;
    this.last = this.record.frames.length - 1;
    const heading = add(byId("chart"), "div", { class: "heading" });
    this.switch = add(heading, "nav");
    this.readout = add(heading, "span", { class: "values" });
    this.svg = add(add(byId("chart"), "div", { class: "plot" }), "svg", { role: "img" });
    this.svg.onclick = (event) => {
      const across = event.clientX - this.svg.getBoundingClientRect().left - CHART_MARGIN.left;
      review.goToTurn((across / (this.right - CHART_MARGIN.left)) * this.last);
    };
    new ResizeObserver(() => this.draw()).observe(this.svg.parentNode);
    this.listSeries();
  }

  listSeries() {
    const { analysis, series } = this.record;
    const titles = { money: "Money", cities: "Cities", capacity: "Capacity" };
    const choices = analysis ? { chances: "Chance of winning", ...titles } : titles;
    this.switch.replaceChildren();
    const choose = addSwitch(this.switch, choices, (name) => {
      this.isChances = name === "chances";
      this.series = this.isChances ? analysis.chances : series[name];
      this.unit = this.isChances ? "%" : "";
      this.svg.setAttribute("aria-label", `${choices[name]}, by turn`);
      this.draw();
    });
    choose(Object.keys(choices)[0]);
  }

  x(move) {
    return CHART_MARGIN.left + ((this.right - CHART_MARGIN.left) * move) / Math.max(this.last, 1);
  }

  y(value) {
    return this.bottom - ((this.bottom - CHART_MARGIN.top) * value) / this.ceiling;
  }

  // Players with the same value run side by side, so that none hides another.
  heightOf(seat, move) {
    const value = this.series[seat][move];
    const tied = [...this.series.keys()].filter((other) => this.series[other][move] === value);
    return this.y(value) + (tied.indexOf(seat) - (tied.length - 1) / 2) * TIE_GAP;
  }

  draw() {
    const { width, height } = this.svg.getBoundingClientRect();
    const most = Math.max(1, ...this.series.map((line) => line.reduce((a, b) => Math.max(a, b))));
    const unit = most > 30 ? 20 : 4;
    this.ceiling = Math.ceil(most / unit) * unit;
    this.right = width - CHART_MARGIN.right;
    this.bottom = height - CHART_MARGIN.bottom;
    this.svg.replaceChildren();
    this.drawAxes();
    this.cursor = add(this.svg, "path", { class: "cursor" });
    this.drawLines();
    if (this.isChances) this.drawMistakes();
    this.show();
  }

  drawAxes() {
    const { left, top } = CHART_MARGIN;
    for (let value = 0; value <= this.ceiling; value += this.ceiling / 4) {
      add(this.svg, "path", { class: "grid", d: `M${left} ${this.y(value)}H${this.right}` });
      add(this.svg, "text", { x: left - 4, y: this.y(value) + 4, "text-anchor": "end" }, value + this.unit);
    }
    let labelled = -Infinity;
    for (const move of this.review.roundStarts) {
      const x = this.x(move);
      add(this.svg, "path", { class: "grid", d: `M${x} ${top}V${this.bottom + 14}` });
      if (x - labelled < 28 || x > this.right - 22) continue;
      labelled = x;
      add(this.svg, "text", { x: x + 3, y: this.bottom + 14 }, `R${this.record.frames[move].round}`);
    }
    this.record.steps.forEach(([move, step], i) => {
      const x = this.x(move);
      const place = { x: x - 3, y: top + 12 + 13 * i, "text-anchor": "end" };
      add(this.svg, "path", { class: "step-mark", d: `M${x} ${top}V${this.bottom}` });
      add(this.svg, "text", place, `Step ${step}`);
    });
  }

  drawLines() {
    this.record.players.forEach(({ color }, seat) => {
      const points = this.review.stops.map((move) => `${this.x(move)},${this.heightOf(seat, move)}`);
      const isFaint = ![null, seat].includes(this.review.filter);
      const line = add(this.svg, "g", { opacity: isFaint ? 0.25 : 1 });
      add(line, "polyline", { points: points.join(" "), class: "shade" });
      add(line, "polyline", { points: points.join(" "), class: "line", stroke: color });
    });
  }

  drawMistakes() {
    for (const { move, seat, grade, loss } of this.review.listedMistakes()) {
      const { name, color } = this.record.players[seat];
      const place = { cx: this.x(move), cy: this.heightOf(seat, move), r: GRADES[grade].radius };
      const dot = add(this.svg, "circle", { ...place, fill: color });
      add(dot, "title", {}, `${name}: ${grade}, ${pointsLost(loss)}`);
      dot.onclick = (event) => {
        event.stopPropagation();
        this.review.go(move);
      };
    }
  }

  show() {
    const { shown } = this.review;
    this.cursor.setAttribute("d", `M${this.x(shown)} ${CHART_MARGIN.top}V${this.bottom}`);
    this.readout.replaceChildren();
    this.record.players.forEach((player, seat) => {
      const value = this.series[seat][shown];
      addHouse(this.readout, player);
      add(this.readout, "output", {}, value === null ? "?" : Math.round(value) + this.unit);
    });
  }
}
