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
    seeds = str(summary["seed"])
    if "unpaired_seed" in summary:
        seeds += f" and {summary['unpaired_seed']} for users' code"
    deals = "fresh" if summary.get("fresh_deals") else "paired"
    return (
        f"{summary['games']:,}{planned} games of {variants}, {summary['players']} players, "
        f"seed {seeds}, {deals} deals"
    )


def print_report(summary: Summary) -> None:
    """Print the summary on standard output."""
    agents = ranked(summary)
    names = [agent["name"] for agent in agents]
    header = ["agent", "win rate", "95% interval", "rating", "mean rank", "powered", "seats"]
    if "retries" in summary:
        header.append("retries")
    tables = [_table(header, map(_standing, agents))]
    if len(summary["variants"]) > 1:
        tables.append(_by_variant(summary, names))
    if "cross_play" in summary:
        tables += _cross_play(summary)
    elif summary["head_to_head"]:
        tables.append(_head_to_head(summary, names))
    tables.append(_by_place(summary))

    console = _console()
    console.print(f"{headline(summary)}. Chance is {1 / summary['players']:.1%}.")
    for table in tables:
        console.line()
        console.print(table)
    console.print(f"\nTruncated, and ranked as they stood: {summary['truncated']:,} games.")
    for forfeit in summary["forfeits"]:
        line = "{agent} forfeited {count:,} time(s) by {cause}, first in game {first_game}: {first_detail}"
        console.print(escaped(line.format_map(forfeit)))


def _by_variant(summary: Summary, names: list[str]) -> Table:
    parts = summary["variants"]
    rates = [{agent["name"]: agent["win_rate"] for agent in part["agents"]} for part in parts]
    rows = ([name, *(_percent(rate[name]) for rate in rates)] for name in names)
    return _table(["win rate", *(part["variant"] for part in parts)], rows)


def _by_place(summary: Summary) -> Table:
    places = [str(place + 1) for place in range(summary["players"])]
    rows = [
        [label, *(_percent(entry["win_rate"]) for entry in summary[key])]
        for label, key in (("seat", "seats"), ("first player order", "first_order"))
    ]
    return _table(["win rate by", *places], rows)


def _standing(agent: dict[str, Any]) -> list[str]:
    played = agent["seats"] > 0
    rated = agent["rating"] is not None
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
    differences = card.get("differences", {})
    counts = ["games", "truncated", "forfeits"]
    if "retries" in differences:
        counts.append("retries")
    rows = []
    for match in card["matches"]:
        rates = [match["chance"], match["win_rate"], *match["interval"]]
        rows.append(
            [_match_name(match), *map(_percent, rates), *(f"{match.get(key, 0):,}" for key in counts)]
        )

    console = _console()
    kind = "The standard scorecard" if card["standard"] else "A non-standard scorecard"
    console.print(f"{kind} of {escaped(card['agent'])}, suite {card['suite']}.")
    if differences:
        console.print(f"Unlike the standard one, it has {_in_words(differences)}.")
    console.line()
    console.print(_table(["against", "chance", "win rate", "95% from", "to", *counts], rows))
    for match in card["cannot_play"]:
        console.print(f"Not played against {_match_name(match)}: {escaped(match['cause'])}")


def _match_name(match: dict[str, Any]) -> str:
    options = ", every option" if match["options"] else ""
    return f"{match['opponent']} on {match['board']}, {match['players']} players{options}"


def _in_words(differences: dict[str, Any]) -> str:
    words = []
    if "games" in differences:
        words.append(f"{differences['games']:,} game(s) for each match")
    if "retries" in differences:
        words.append(f"{differences['retries']:,} more attempt(s) at a refused move")
    if "only" in differences:
        words.append(f"only the matches of {' and '.join(differences['only'])}")
    if "unplayed" in differences:
        words.append(f"{differences['unplayed']} match(es) that pg-env evaluate has yet to play")
    return ", ".join(words)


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
