"""The result of one game, as plain data."""

from typing import Any

from pg_env.engine.state import FORFEITED, NOBODY
from pg_env.games.batch import RawGame


def result_of(game: RawGame) -> dict[str, Any] | None:
    """Return a game's result, or None if it is not over."""
    if game.seat != NOBODY:
        return None
    outcomes, offender = game.outcomes(), game.states["ending"].item() - FORFEITED
    return {
        "powered": outcomes.powered[0].tolist(),
        "money": outcomes.money[0].tolist(),
        "cities": outcomes.cities[0].tolist(),
        "winners": outcomes.winners[0].nonzero()[0].tolist(),
        "ranks": outcomes.ranks[0].tolist(),
        "rounds": outcomes.rounds.item(),
        "truncated": outcomes.truncated.item(),
    } | ({"forfeit": offender} if offender >= 0 else {})


def tie_break(result: dict[str, Any]) -> str | None:
    """Say what settled a tie for the most cities powered: "money", "cities", "shared", or None for no tie."""
    if "forfeit" in result:
        return None
    most = max(result["powered"])
    level = [result["money"][seat] for seat, powered in enumerate(result["powered"]) if powered == most]
    if len(result["winners"]) > 1:
        return "shared"
    return None if len(level) == 1 else "money" if level.count(max(level)) == 1 else "cities"
