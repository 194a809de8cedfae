"""Who a single learner plays against, and where everybody sits."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.agents.specs import make_agent
from pg_env.agents.table import CALLER, Roster
from pg_env.engine.chance import game_seed
from pg_env.engine.jit import Array, entry
from pg_env.engine.options import check_int, check_list
from pg_env.engine.setup import Setup

_RANDOM_SEAT = -1


class OpponentPool:
    """Opponents drawn anew for each seat of each game, in proportion to their weights."""

    def __init__(self, agents: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        self.agents = [make_agent(agent) for agent in check_list("agents", agents)]
        given = [1.0] * len(self.agents) if weights is None else check_list("weights", weights)
        self.weights = np.array(given, np.float64)
        valid = self.weights.shape == (len(self.agents),) and (self.weights >= 0).all()
        if not (valid and 0 < self.weights.sum() < np.inf):
            raise ValueError("a pool needs one or more agents, and a weight of 0 or more for each, not all 0")


class Seating:
    """`opponents` is one agent, an OpponentPool, or a list of agents clockwise from the learner."""

    def __init__(self, setup: Setup, opponents: Any, seat: int | None) -> None:
        others = setup.players - 1
        self.seat = seat
        self._seat = _RANDOM_SEAT if seat is None else check_int("seat", seat, 0, others)
        if isinstance(opponents, Sequence) and not isinstance(opponents, str | os.PathLike):
            if len(opponents) != others:
                raise ValueError(
                    f"opponents must be one agent, or a list of {others}, not of {len(opponents)}"
                )
            agents, odds = [make_agent(agent) for agent in opponents], np.eye(others)
        else:
            pool = opponents if isinstance(opponents, OpponentPool) else OpponentPool([opponents])
            agents, odds = pool.agents, np.tile(pool.weights, (others, 1))
        self.roster = Roster(setup, agents)
        self._thresholds = odds.cumsum(axis=1) / odds.sum(axis=1, keepdims=True)

    def choose_seats(self, states: Array, games: Array, seats: Array) -> None:
        """The learner's seat in each of these games, from the game's seed."""
        _choose_seats(states, games, self._seat, self.roster.setup.players, seats)

    def seat_opponents(self, states: Array, games: Array, seats: Array, lineups: Array) -> None:
        _seat_opponents(states, games, seats, self._thresholds, lineups)


@entry
def _choose_seats(states: Array, games: Array, seat: int, players: int, seats: Array) -> None:
    for game in games:
        seats[game] = game_seed(states[game].seed, 0) % players if seat == _RANDOM_SEAT else seat


@entry
def _seat_opponents(states: Array, games: Array, seats: Array, thresholds: Array, lineups: Array) -> None:
    others, agents = thresholds.shape
    for game in games:
        lineups[game, seats[game]] = CALLER
        for other in range(others):
            draw, agent = game_seed(states[game].seed, 1 + other) / 2**53, 0
            while agent < agents - 1 and draw >= thresholds[other, agent]:
                agent += 1
            lineups[game, (seats[game] + 1 + other) % (others + 1)] = 1 + agent
