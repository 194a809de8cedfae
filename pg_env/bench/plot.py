"""A benchmark run as a picture. Needs the `plot` extra."""

from pathlib import Path
from typing import Any

from pg_env.bench.results import Benchmark, Measurement, figure
from pg_env.support.extras import require
from pg_env.support.files import save_figure

FORMATS = ("png", "svg", "pdf")


def check_plot_path(path: Path) -> None:
    require("plot", "matplotlib")
    if path.suffix.lower().lstrip(".") not in FORMATS:
        raise ValueError(f"{path}: a plot's name must end in one of {', '.join(FORMATS)}")


def plot_run(run: Benchmark, path: Path) -> None:
    from matplotlib.figure import Figure

    rates = [result for result in run.results if result.unit.endswith("/s")]
    bars = [result for result in rates if result.size is None]
    scalings = [
        (label, curves)
        for suffix, label in (("_by_batch", "games in the batch"), ("_by_threads", "threads"))
        if (curves := [result for result in rates if result.name.endswith(suffix)])
    ]
    heights = [0.3 * len(bars) + 0.8] + [2.6] * len(scalings)
    picture = Figure(figsize=(8, sum(heights)), layout="constrained")
    panels = picture.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    _draw_bars(panels[0], bars)
    for panel, (label, curves) in zip(panels[1:], scalings, strict=True):
        _draw_curves(panel, label, curves)
    picture.suptitle(f"pg_env on {run.machine.get('processor', 'this machine')}", parse_math=False)
    save_figure(picture, path, dpi=110)


def _draw_bars(panel: Any, results: list[Measurement]) -> None:
    medians = [result.median for result in results]
    spread = [[r.median - min(r.samples) for r in results], [max(r.samples) - r.median for r in results]]
    bars = panel.barh(range(len(results)), medians, xerr=spread, color="#0072B2", log=bool(results))
    panel.bar_label(
        bars, [f"{figure(result.median)} {result.unit}" for result in results], padding=4, fontsize=8
    )
    panel.set_yticks(range(len(results)), [f"{r.name} ({r.game})" for r in results], parse_math=False)
    panel.invert_yaxis()
    panel.margins(x=0.25, y=0.02)
    panel.set_xlabel("per second (median and range)")


def _draw_curves(panel: Any, label: str, results: list[Measurement]) -> None:
    for name, game in dict.fromkeys((result.name, result.game) for result in results):
        points = [result for result in results if (result.name, result.game) == (name, game)]
        legend = f"{name.split('_by_')[0]} ({game})".replace("$", r"\$")
        panel.loglog([p.size for p in points], [p.median for p in points], "o-", label=legend)
    sizes = sorted({result.size or 0 for result in results})
    panel.set_xticks(sizes, map(str, sizes))
    panel.set_xticks([], minor=True)
    panel.set(xlabel=label, ylabel="per second")
    panel.legend(fontsize=8)
