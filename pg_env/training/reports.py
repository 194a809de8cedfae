"""What runs show: the progress of one, and the learning curves of one or several. None of it needs torch."""

import json
import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from pg_env.support.checks import errors_prefixed
from pg_env.support.extras import require
from pg_env.support.files import read_json, save_figure
from pg_env.training.settings import RECORD, RunRecord, parse_run_record

_MAX_RECORD_BYTES = 100_000_000


class ProgressBar(Progress):
    """A bar on standard error, or where that is no terminal a line for each evaluation."""

    def __init__(self, shown: bool) -> None:
        console = Console(stderr=True, force_jupyter=False, quiet=not shown)
        columns = (
            BarColumn(20),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
        )
        super().__init__(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self.add_task("", total=1)
        self._evaluations = 0

    def show(self, record: RunRecord) -> None:
        """Show how far a run has come."""
        steps = "steps of cloning" if record.cloning else "steps"
        status = f"{record.steps:,} {steps}, {record.curve[-1].win_rate:.0%} wins"
        self.update(self._task, completed=record.progress(), description=status)
        if self.disable and len(record.curve) > self._evaluations:
            self.say(f"{min(record.progress(), 1):4.0%}  {status}")
        self._evaluations = len(record.curve)

    def say(self, text: str) -> None:
        """Print a line above the bar."""
        self.console.out(text, highlight=False)


def compare_folders(folders: Sequence[Path]) -> list[dict[str, Any]]:
    """Compare the runs in these folders. One that is named twice counts once."""
    records = {}
    for folder in {folder.resolve(): folder for folder in folders}.values():
        data = read_json(folder / RECORD, _MAX_RECORD_BYTES)
        with errors_prefixed(f"{folder / RECORD}: "):
            records[str(folder)] = parse_run_record(data)
    return compare(records)


def compare(records: dict[str, RunRecord]) -> list[dict[str, Any]]:
    """Group the runs that differ only in their seeds.

    Each group has its runs, the settings in which the groups differ, its curve and its final result.
    """
    groups: dict[str, dict[str, RunRecord]] = defaultdict(dict)
    for name, record in records.items():
        groups[json.dumps(_settings(record), sort_keys=True)][name] = record
    settings = [json.loads(key) for key in groups]
    varied = [name for name in settings[0] if any(other[name] != settings[0][name] for other in settings)]
    # Where the names tell the groups apart, their digests add nothing.
    shown = [name for name in varied if name.removesuffix(" digest") not in set(varied) - {name}]
    return [
        _summary(runs, {name: own[name] for name in shown})
        for own, runs in zip(settings, groups.values(), strict=True)
    ]


def _settings(record: RunRecord) -> dict[str, Any]:
    digests = record.recipe.digests
    settings = record.recipe.settings() | {"budget": record.budget}
    for name in ("game", "init", "opponents", "evaluate_against", "evaluate_on", "clone"):
        settings[f"{name} digest"] = digests.get(name, "")[:8] + digests.get(f"{name} code", "")[:8]
    del settings["seed"]
    return settings


def _summary(runs: dict[str, RunRecord], settings: dict[str, Any]) -> dict[str, Any]:
    curves = [record.curve for record in runs.values()]
    results = [record.result for record in runs.values()]
    return {
        "runs": list(runs),
        "seeds": [record.recipe.seed for record in runs.values()],
        "settings": settings,
        # The curves are averaged point by point, as far as all of them reach.
        "curve": [_mean(points) for points in zip(*curves, strict=False)],
        "result": _mean(results) if all(results) else None,
    }


def _mean(points: Sequence[Any]) -> dict[str, Any]:
    """Return the mean of evaluations. Its 95% interval is over the games of one, or over several seeds."""
    mean = float(np.mean([point.win_rate for point in points]))
    if len(points) == 1:
        low = points[0].low
        high = points[0].high
    else:
        half = _half_width(points)
        low = max(mean - half, 0)
        high = min(mean + half, 1)
    return {
        "steps": round(np.mean([point.steps for point in points])),
        "win_rate": mean,
        "low": low,
        "high": high,
        "truncated": sum(point.truncated for point in points),
    }


def _half_width(points: Sequence[Any]) -> float:
    from scipy.special import stdtrit

    spread = np.std([point.win_rate for point in points], ddof=1)
    over_seeds = float(stdtrit(len(points) - 1, 0.975) * spread)
    # All seeds are judged on the same deals, so their spread may miss the luck of those.
    over_games = max(point.high - point.low for point in points) / 2
    return max(over_seeds, over_games) / math.sqrt(len(points))


def print_comparison(groups: list[dict[str, Any]]) -> None:
    """Print each group's runs, its own settings, and its result or its latest evaluation."""
    for group in groups:
        print(f"{', '.join(group['runs'])}\n  seeds: {', '.join(map(str, group['seeds']))}")
        for name, value in group["settings"].items():
            print(f"  {name}: {value}")
        if group["result"]:
            print(f"  result: {_in_words(group['result'])}")
        elif group["curve"]:
            print(f"  so far: {_in_words(group['curve'][-1])}")


def _in_words(point: dict[str, Any]) -> str:
    words = "{win_rate:.1%} wins ({low:.1%} to {high:.1%}) after {steps:,} steps".format(**point)
    if point["truncated"]:
        words += f", with {point['truncated']:,} games truncated"
    return words


def plot_curves(groups: list[dict[str, Any]], path: Path, title: str = "", chance: float = 0) -> None:
    """Draw each group's curve in a band of its intervals, and its final result as a dot."""
    require("plot", "matplotlib")
    from matplotlib.figure import Figure
    from matplotlib.ticker import EngFormatter, PercentFormatter

    figure = Figure(figsize=(7, 4 + 0.2 * len(groups)), layout="constrained")
    axes = figure.subplots()
    lines = [_draw_curve(axes, group) for group in groups]
    labels = [_label(group) for group in groups]
    if chance:
        lines.append(axes.axhline(chance, color="gray", linestyle=":"))
        labels.append("chance")
    axes.set(xlabel="steps", ylabel="win rate, with 95% intervals", ylim=(0, 1.02))
    axes.set_title(title, parse_math=False, wrap=True)
    axes.xaxis.set_major_formatter(EngFormatter())
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    for text in figure.legend(lines, labels, loc="outside lower center", frameon=False).get_texts():
        text.set_parse_math(False)
    save_figure(figure, path, dpi=120)


def _draw_curve(axes: Any, group: dict[str, Any]) -> Any:
    curve = {name: [point[name] for point in group["curve"]] for name in ("steps", "win_rate", "low", "high")}
    (line,) = axes.plot(curve["steps"], curve["win_rate"])
    color = line.get_color()
    axes.fill_between(curve["steps"], curve["low"], curve["high"], alpha=0.2, linewidth=0, color=color)
    if result := group["result"]:
        errors = np.abs([[result["low"]], [result["high"]]] - np.array(result["win_rate"]))
        axes.errorbar(result["steps"], result["win_rate"], errors, fmt="o", color=color)
    return line


def _label(group: dict[str, Any]) -> str:
    label = ", ".join(f"{name} {value}" for name, value in group["settings"].items()) or "held-out games"
    if len(group["runs"]) > 1:
        label += f" ({len(group['runs'])} runs)"
    return textwrap.fill(label, 90)
