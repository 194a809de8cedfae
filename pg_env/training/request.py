"""The arguments of `train`, with the checks that need neither torch nor the run's folder."""

import math
from dataclasses import dataclass
from typing import Any

from pg_env.support.checks import check_int, is_number
from pg_env.training.games import GameList

DEFAULT_MINUTES = 5


@dataclass(frozen=True)
class Request:
    """What a run is asked to do. Its agents and its network are still as the caller has given them."""

    games: GameList
    evaluate_on: GameList | None
    budget: dict[str, Any]
    opponents: Any
    clone: Any
    init: Any
    network: Any
    observation: str | None
    evaluate_against: Any
    eval_games: int
    keep_policies: bool
    seed: int
    threads: int
    hyperparameters: dict[str, Any]


def check_budget(minutes: object, steps: object) -> dict[str, Any]:
    """Return a record's `budget`."""
    if steps is not None:
        if minutes is not None:
            raise ValueError("give the budget as minutes or as steps, not both")
        return {"steps": check_int("steps", steps, 1)}
    if minutes is None:
        minutes = DEFAULT_MINUTES
    if not (is_number(minutes) and 0 < minutes < math.inf):
        raise ValueError(f"minutes must be a number above 0, not {minutes!r:.60}")
    return {"minutes": float(minutes)}
