// A chart of one value by seat and move. It is drawn in pixels, so that its text keeps its size.
function makeChart({ id, title, series, unit = "", namesSteps, namesRounds }, jump) {
  const LEFT = 28, RIGHT = 5, TEXT = 14, TIE_GAP = 1.8;
  const figure = add(byId("charts"), "div", { class: "chart", id });
  const readout = add(add(figure, "h2", {}, title), "span", { class: "values" });
  const values = series.map((_, seat) => {
    addChip(readout, seat);
    return add(readout, "span");
  });
  const svg = add(figure, "svg", { role: "img", "aria-label": `${title}, by move` });
  const most = Math.max(1, ...series.map((line) => line.reduce((a, b) => Math.max(a, b))));
  const ceiling = Math.ceil(most / (most > 30 ? 20 : 2)) * (most > 30 ? 20 : 2);
  let right, top, bottom, cursor, shown = 0;
  const x = (move) => LEFT + (right - LEFT) * move / Math.max(last, 1);

  // Seats with the same value run side by side, so that none hides another.
  function y(seat, move) {
    const tied = [...series.keys()].filter((other) => series[other][move] === series[seat][move]);
    const aside = (tied.indexOf(seat) - (tied.length - 1) / 2) * TIE_GAP;
    return bottom - (bottom - top) * series[seat][move] / ceiling + aside;
  }

  function drawAxes() {
    for (const [value, height] of [[0, bottom], [ceiling, top]]) {
      add(svg, "path", { class: "grid", d: `M${LEFT} ${height}H${right}` });
      add(svg, "text", { x: LEFT - 3, y: height + 4, "text-anchor": "end" }, value);
    }
    let labelled = -Infinity;
    for (const move of roundStarts) {
      add(svg, "path", { class: "grid", d: `M${x(move)} ${bottom}v${namesRounds ? TEXT : 3}` });
      if (!namesRounds || x(move) - labelled < 28 || x(move) > right - 22) continue;
      labelled = x(move);
      add(svg, "text", { x: labelled + 2, y: bottom + TEXT + 1 }, `R${frames[move].round}`);
    }
    game.steps.forEach(([move, step], i) => {
      add(svg, "path", { class: "step-mark", d: `M${x(move)} ${namesSteps ? 2 : top}V${bottom}` });
      // Each name leans away from the other Step's.
      const before = i < game.steps.length - 1 || x(move) > right - 42;
      const place = { x: x(move) + (before ? -3 : 3), y: 11, "text-anchor": before ? "end" : "start" };
      if (namesSteps) add(svg, "text", place, `Step ${step}`);
    });
  }

  function drawLines() {
    const paths = series.map((line, seat) => {
      const steps = line.map((_, move) => `H${x(move).toFixed(1)}V${y(seat, move).toFixed(1)}`);
      return `M${LEFT} ${y(seat, 0)}${steps.join("")}`;
    });
    for (const d of paths) add(svg, "path", { d, class: "shade" });
    paths.forEach((d, seat) => add(svg, "path", { d, class: "line", stroke: game.seats[seat].color }));
    for (const slip of id === "chances" ? slips.values() : []) {
      const place = { cx: x(slip.move), cy: y(slip.seat, slip.move), r: 4 };
      const dot = add(svg, "circle", { ...place, fill: game.seats[slip.seat].color, stroke: "#1f2933" });
      add(dot, "title", {}, `Move ${slip.move}: ${slipWords(slip)}`);
      dot.onclick = (event) => {
        event.stopPropagation();
        jump(slip.move);
      };
    }
  }

  function draw() {
    svg.replaceChildren();
    right = svg.clientWidth - RIGHT;
    top = namesSteps ? TEXT + 2 : 6;
    bottom = svg.clientHeight - 6 - (namesRounds ? TEXT - 2 : 0);
    drawAxes();
    cursor = add(svg, "path", { class: "cursor" });
    drawLines();
    show(shown);
  }

  function show(move) {
    shown = move;
    cursor.setAttribute("d", `M${x(move)} ${top}V${bottom}`);
    values.forEach((value, seat) => (value.textContent = Math.round(series[seat][move]) + unit));
  }

  svg.onclick = (event) => {
    jump(Math.round((event.clientX - svg.getBoundingClientRect().left - LEFT) / (right - LEFT) * last));
  };
  new ResizeObserver(draw).observe(svg);
  draw();
  return show;
}

function makeCharts(jump) {
  const charts = ["Money", "Cities", "Capacity"].map((title) => {
    return { id: title.toLowerCase(), title, series: game.series[title.toLowerCase()] };
  });
  if (analysis) {
    const title = `Chance of winning, as ${analysis.policy} estimates it`;
    charts.unshift({ id: "chances", title, series: analysis.chances, unit: "%" });
  }
  charts[0].namesSteps = charts.at(-1).namesRounds = true;
  const shows = charts.map((chart) => makeChart(chart, jump));
  return (move) => shows.forEach((show) => show(move));
}
