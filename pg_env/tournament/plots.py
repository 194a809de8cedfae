"""A summary as one picture of four plots, and its cross-play as another."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.colors import TwoSlopeNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from pg_env.support.files import save_figure
from pg_env.tournament.report import cross_play_cells, escaped, headline, ranked
from pg_env.tournament.summary import Summary

BLUE = "#0072b2"
GREY = "#777777"
LETTER_INCHES = 0.09
MAX_LABEL = 32
MAX_ANNOTATED = 10


def save_plots(summary: Summary, path: Path) -> None:
    """Draw the win rates, the ratings, the head-to-head results and the effect of the player order."""
    agents = ranked(summary)
    chance = 1 / summary["players"]
    labels = [_label(agent["name"]) for agent in agents]
    figure = _with_room_for(labels)
    figure.suptitle(headline(summary), y=1 - 0.1 / figure.get_figheight(), parse_math=False)
    (wins, ratings), (meetings, order) = figure.subplots(2, 2)
    _win_rates(wins, "Win rate, with 95% interval", labels, agents, chance)
    _ratings(ratings, labels, agents)
    _head_to_head(meetings, labels, [agent["name"] for agent in agents], summary["head_to_head"])
    places = summary["first_order"]
    _win_rates(order, "Win rate by first player order", [str(p["place"]) for p in places], places, chance)
    save_figure(figure, path, dpi=100)


def _with_room_for(labels: list[str]) -> Figure:
    """Return a figure for four plots. A layout by Matplotlib would take as long as a thousand games."""
    label = 0.3 + LETTER_INCHES * max(map(len, labels))
    below = 0.3 + label / 2  # The labels there are tilted.
    plot_width = 5.0
    plot_height = min(2.2 + 0.2 * len(labels), 28)
    width = 2 * (label + plot_width) + 0.5
    height = 2 * plot_height + below + 1.5
    figure = Figure(figsize=(width, height))
    figure.subplots_adjust(
        left=label / width,
        right=1 - 0.3 / width,
        bottom=below / height,
        top=1 - 0.8 / height,
        wspace=(label + 0.2) / plot_width,
        hspace=0.7 / plot_height,
    )
    return figure


def save_cross_play(summary: Summary, path: Path) -> None:
    """Draw the matrix in the order of its ranking. Each cell has a bar from 0% to 100%, with its interval."""
    ranking = summary["cross_play"]["ranking"]
    cells = cross_play_cells(summary)
    count = len(ranking)
    labels = [_label(agent["name"]) for agent in ranking]
    side = min(1.1 * count, 24)
    figure = Figure(figsize=(max(side + 4, 8), 0.7 * side + 3), layout="constrained")
    figure.suptitle(headline(summary), parse_math=False, wrap=True)
    axes = figure.subplots()
    rates = np.array([[cell[0] if cell[1] else None for cell in row] for row in cells], float)
    scale = TwoSlopeNorm(1 / summary["players"], 0, 1)
    image = axes.imshow(rates, cmap="RdBu", norm=scale, aspect="auto", alpha=0.6)
    rows, columns = np.nonzero(~np.isnan(rates))
    ends = np.array([cells[row][column][1] for row, column in zip(rows, columns, strict=True)]).reshape(-1, 2)
    left = columns - 0.4
    height = rows + 0.3
    axes.hlines(height, left, left + 0.8, color=GREY, linewidth=0.5)
    axes.hlines(height, left + 0.8 * ends[:, 0], left + 0.8 * ends[:, 1], color="black", linewidth=3)
    if count <= 2 * MAX_ANNOTATED:
        for row, column, (low, high) in zip(rows.tolist(), columns.tolist(), ends, strict=True):
            rate = rates[row, column]
            axes.text(column, row - 0.15, f"{rate:.1%}", ha="center", va="center", weight="bold")
            axes.text(column, row + 0.1, f"{low:.0%} to {high:.0%}", ha="center", va="center", size="small")
    axes.set_xticks(range(count), labels, rotation=30, ha="right", parse_math=False)
    axes.set_xlim(-0.5, count - 0.5)
    numbered = [f"{agent['rank']}. {label}" for agent, label in zip(ranking, labels, strict=True)]
    _name_rows(axes, "Wins of the row, alone against a table of the column, with 95% interval", numbered)
    figure.colorbar(image, format=PercentFormatter(1), ticks=[0, 1 / summary["players"], 1])
    save_figure(figure, path, dpi=100)


def _label(name: str) -> str:
    name = escaped(name)
    return name if len(name) <= MAX_LABEL else "…" + name[1 - MAX_LABEL :]


def _name_rows(axes: Any, title: str, labels: list[str]) -> None:
    axes.set_title(title, y=1)  # Finding its height is slow.
    axes.set_yticks(range(len(labels)), labels, parse_math=False)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def _win_rates(
    axes: Any, title: str, labels: list[str], entries: list[dict[str, Any]], chance: float
) -> None:
    for row, entry in enumerate(entries):
        if entry["interval"]:
            rate = entry["win_rate"]
            low, high = entry["interval"]
            axes.errorbar(rate, row, xerr=[[rate - low], [high - rate]], fmt="o", color=BLUE, capsize=4)
    axes.axvline(chance, color=GREY, linestyle=":", label="chance")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(frameon=False)
    _name_rows(axes, title, labels)


def _ratings(axes: Any, labels: list[str], agents: list[dict[str, Any]]) -> None:
    for row, agent in enumerate(agents):
        if agent["rating"] is not None:
            axes.errorbar(agent["rating"], row, xerr=agent["rating_sigma"], fmt="o", color=BLUE, capsize=4)
    _name_rows(axes, "Rating, with one sigma", labels)


def _head_to_head(axes: Any, labels: list[str], names: list[str], pairs: list[dict[str, Any]]) -> None:
    ahead = np.full((len(names), len(names)), np.nan)
    for pair in pairs:
        row = names.index(pair["agent"])
        column = names.index(pair["opponent"])
        rate = pair["ahead"]
        ahead[row, column] = rate
        if len(names) <= MAX_ANNOTATED:
            color = "white" if abs(rate - 0.5) > 0.3 else "black"
            axes.text(column, row, f"{rate:.0%}", ha="center", va="center", color=color)
    axes.imshow(ahead, cmap="RdBu", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(len(labels)), labels, rotation=30, ha="right", parse_math=False)
    _name_rows(axes, "How often the row finishes ahead of the column", labels)
