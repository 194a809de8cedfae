"""How games came out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pg_env.support.structs import Array


@dataclass(frozen=True)
class Outcomes:
    """Outcomes are the results of games, in arrays with a row for each game.

    Attributes:
        winners: Whether each seat won, alone or in a tie. A game that is not over has no winner.
        ranks: Each seat's rank from 1, which tied seats share. It is 0 in a game that is not over.
        powered: The cities that each seat powered.
        cities: The cities that each seat has.
        money: Each seat's Elektro.
        rounds: The rounds that were played.
        decisions: The decisions that had two or more legal moves.
        truncated: Whether the game was stopped at `max_rounds`.
    """

    winners: Array
    ranks: Array
    powered: Array
    cities: Array
    money: Array
    rounds: Array
    decisions: Array
    truncated: Array

    def __len__(self) -> int:
        return len(self.rounds)

    @property
    def win_shares(self) -> Array:
        """Give each seat's share of the win in each game. A win shared by k seats counts 1/k."""
        return self.winners / np.maximum(self.winners.sum(axis=1, keepdims=True), 1)

    @property
    def win_rates(self) -> Array:
        """Give each seat's mean share of the win."""
        return self.win_shares.mean(axis=0)


def tie_break(result: dict[str, Any]) -> str | None:
    """Say what settled a tie for the most cities powered: "money", "cities", "shared", or None for no tie."""
    if "forfeit" in result:
        return None
    most = max(result["powered"])
    level = [result["money"][seat] for seat, powered in enumerate(result["powered"]) if powered == most]
    if len(result["winners"]) > 1:
        return "shared"
    return None if len(level) == 1 else "money" if level.count(max(level)) == 1 else "cities"
