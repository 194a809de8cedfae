"""A summary as tables for a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pg_env.tournament.summary import Summary


def ranked(summary: Summary) -> list[dict[str, Any]]:
    """Return the agents' figures, with the highest win rate first."""
    return sorted(summary["agents"], key=lambda a: (-(a["win_rate"] or 0), a["mean_rank"] or 0))


def cross_play_cells(summary: Summary) -> list[list[tuple[float | None, list[float] | None]]]:
    """Return the win rate and the interval of each cell, with rows and columns in the ranking's order."""
    matrix = summary["cross_play"]
    order = [matrix["agents"].index(agent["name"]) for agent in matrix["ranking"]]
    return [[(matrix["win_rates"][i][j], matrix["intervals"][i][j]) for j in order] for i in order]


def escaped(text: str) -> str:
    """Return the text with its control characters spelt out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def headline(summary: Summary) -> str:
    """Return one line that says what was played."""
    variants = ", ".join(escaped(part["variant"]) for part in summary["variants"])
    planned = f" of the planned {summary['planned_games']:,}" if "planned_games" in summary else ""
    fresh = ", fresh deals" if summary.get("fresh_deals") else ""
    if "unpaired_seed" in summary:
        fresh = f" and {summary['unpaired_seed']} for users' code{fresh}"
    return (
        f"{summary['games']:,}{planned} games of {variants}, {summary['players']} players, "
        f"seed {summary['seed']}{fresh}"
    )


def print_report(summary: Summary) -> None:
    """Print the summary on standard output."""
    console, agents = _console(), ranked(summary)
    console.print(f"{headline(summary)}. Chance is {1 / summary['players']:.1%}.")
    header = ["agent", "win rate", "95% interval", "rating", "mean rank", "powered", "seats"]
    tables = [_table(header + ["retries"] * ("retries" in summary), map(_standing, agents))]
    if len(summary["variants"]) > 1:
        names = [agent["name"] for agent in agents]
        rates = [{a["name"]: a["win_rate"] for a in part["agents"]} for part in summary["variants"]]
        rows = ([name, *(_percent(rate[name]) for rate in rates)] for name in names)
        tables.append(_table(["win rate", *(part["variant"] for part in summary["variants"])], rows))
    if "cross_play" in summary:
        tables += _cross_play(summary)
    elif summary["head_to_head"]:
        tables.append(_head_to_head(summary, [agent["name"] for agent in agents]))
    places = [str(place + 1) for place in range(summary["players"])]
    by_place = [
        [label, *(_percent(entry["win_rate"]) for entry in summary[key])]
        for label, key in (("seat", "seats"), ("first player order", "first_order"))
    ]
    tables.append(_table(["win rate by", *places], by_place))
    for table in tables:
        console.line()
        console.print(table)
    console.print(f"\nTruncated, and ranked as they stood: {summary['truncated']:,} games.")
    for forfeit in summary["forfeits"]:
        line = (
            "{agent} forfeited {count:,} time(s) by {cause}, first in game {first_game}: {first_detail}"
        ).format_map(forfeit)
        console.print(escaped(line))


def _standing(agent: dict[str, Any]) -> list[str]:
    played, rated = agent["seats"] > 0, agent["rating"] is not None
    return [
        agent["name"],
        _percent(agent["win_rate"]),
        " to ".join(map(_percent, agent["interval"])) if played else "-",
        f"{agent['rating']:.1f} ± {agent['rating_sigma']:.1f}" if rated else "-",
        f"{agent['mean_rank']:.2f}" if played else "-",
        f"{agent['mean_powered']:.1f}" if played else "-",
        *(f"{agent[key]:,}" for key in ("seats", "retries") if key in agent),
    ]


def _cross_play(summary: Summary) -> list[Table]:
    ranking = summary["cross_play"]["ranking"]
    matrix = []
    for number, (agent, cells) in enumerate(zip(ranking, cross_play_cells(summary), strict=True), 1):
        matrix.append(
            [f"{number}. {agent['name']}", *(_percent(rate if ends else None) for rate, ends in cells)]
        )
        matrix.append(
            ["", *(f"{100 * ends[0]:.1f}-{100 * ends[1]:.1f}" if ends else "" for _, ends in cells)]
        )
    ranks = (
        [agent["name"], str(agent["rank"]), _percent(agent["weight"]), f"{agent['nash_average']:+.1%}"]
        for agent in ranking
    )
    header = ["wins alone, with 95% interval, against", *(f"{n + 1}." for n in range(len(ranking)))]
    return [
        _table(header, matrix),
        _table(["Nash averaging", "rank", "weight in its rank", "Nash average"], ranks),
    ]


def _head_to_head(summary: Summary, names: list[str]) -> Table:
    ahead = {(pair["agent"], pair["opponent"]): pair["ahead"] for pair in summary["head_to_head"]}
    rows = (
        [f"{number}. {name}", *(_percent(ahead.get((name, other))) for other in names)]
        for number, name in enumerate(names, 1)
    )
    return _table(["finishes ahead of", *(f"{number + 1}." for number in range(len(names)))], rows)


def print_scorecard(card: dict[str, Any]) -> None:
    """Print a scorecard on standard output."""

    def named(match: dict[str, Any]) -> str:
        options = ", every option" * bool(match["options"])
        return f"{match['opponent']} on {match['board']}, {match['players']} players{options}"

    console, kind = _console(), "The standard scorecard" if card["standard"] else "A non-standard scorecard"
    console.print(f"{kind} of {escaped(card['agent'])}, suite {card['suite']}.\n")
    rows = (
        [named(match), *map(_percent, (match["chance"], match["win_rate"], *match["interval"]))]
        + [f"{match[key]:,}" for key in ("games", "truncated", "forfeits")]
        for match in card["matches"]
    )
    header = ["against", "chance", "win rate", "95% from", "to", "games", "truncated", "forfeits"]
    console.print(_table(header, rows))
    for match in card["cannot_play"]:
        console.print(f"Not played against {named(match)}: {escaped(match['cause'])}")


def _console() -> Console:
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 10_000  # a log keeps each row on one line
    return console


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for column, title in enumerate(header):
        table.add_column(Text(escaped(title)), justify="right" if column else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(escaped(cell)) for cell in row))
    return table


def _percent(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.1%}"
