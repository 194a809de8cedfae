"""The standard scorecard: one agent against fixed opponents, on fixed boards and deals."""

import sys
from typing import Any, NamedTuple

from pg_env._version import __version__
from pg_env.engine.setup import RULES_REVISION
from pg_env.support.checks import check_int
from pg_env.tournament.run import MAX_GAMES, run_tournament

SUITE = 1  # A change to the matches, the seed, the rules or an opponent's play takes the next number.
GAMES = 600
_SEED = 2_000_003
_OPPONENT = "scorecard_opponent"


class Match(NamedTuple):
    """The agent has one seat, and copies of the opponent have the others."""

    opponent: str
    board: str
    players: int
    options: dict[str, Any]


_TABLES: list[tuple[str, int, dict[str, Any]]] = [
    ("germany", 4, {}),
    ("germany", 2, {}),
    ("germany", 6, {}),
    ("germany", 4, {"promos": "all", "starting_cities": True, "hidden_money": True}),
    ("usa", 3, {}),
    ("europe", 5, {}),
    ("manhattan", 4, {}),
    ("france", 4, {}),
    ("outpost", 4, {}),
]
MATCHES = [
    Match("greedy", *_TABLES[0]),
    *(Match(opponent, *table) for opponent in ("heuristic", "champion-1") for table in _TABLES),
]


def evaluate(
    agent: Any, games: int = GAMES, workers: int | None = None, progress: bool = False
) -> dict[str, Any]:
    """Play the standard suite, and return what `pg-env evaluate --json` prints.

    Args:
        agent: Any agent that a tournament takes.
        games: For each match. Another number gives a card that is not `standard`.
        workers: By default, one for each core. The results do not depend on it.
        progress: Name each match on standard error as it begins.
    """
    games, name = check_int("games", games, 1, MAX_GAMES), None
    played: list[dict[str, Any]] = []
    refused: list[dict[str, Any]] = []
    for number, match in enumerate(MATCHES):
        if progress:
            print(f"{number + 1} of {len(MATCHES)}: {match.opponent} on {match.board}", file=sys.stderr)
        seats = [agent, *[f"{_OPPONENT}={match.opponent}"] * (match.players - 1)]
        settings: dict[str, Any] = {
            "games": games,
            "seed": _SEED + number,
            "workers": workers,
        } | match.options
        try:
            summary = run_tournament(seats, match.board, match.players, fresh_deals=True, **settings)
        except ValueError as error:
            # An agent that cannot play a game names it. The same words for another game are some other fault.
            if any(each["cause"] == str(error) and each["players"] != match.players for each in refused):
                raise
            refused.append(match._asdict() | {"cause": str(error)})
            continue
        figures = next(each for each in summary["agents"] if each["name"] != _OPPONENT)
        kept = {key: figures[key] for key in ("win_rate", "interval", "truncated", "forfeits")}
        name = figures["name"]
        played.append(match._asdict() | {"games": summary["games"], "chance": 1 / match.players} | kept)
    if not played:
        raise ValueError(f"it can play none of the scorecard's games: {refused[0]['cause']}")
    return {
        "suite": SUITE,
        "standard": games == GAMES,
        "version": __version__,
        "rules_revision": RULES_REVISION,
        "agent": name,
        "matches": played,
        "cannot_play": refused,
    }
