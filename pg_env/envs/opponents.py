"""Who a single learner plays against, and where everybody sits."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.agents.seating import CALLER, Table
from pg_env.agents.specs import make_agent
from pg_env.engine.chance import game_seed
from pg_env.games.batch import RawBatch
from pg_env.support.checks import check_int, check_list
from pg_env.support.jit import entry
from pg_env.support.structs import Array

_RANDOM_SEAT = -1


class OpponentPool:
    """An OpponentPool draws an agent anew for each seat of each game, in proportion to the weights."""

    def __init__(self, agents: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        self.agents = [make_agent(agent) for agent in check_list("agents", agents)]
        given = [1.0] * len(self.agents) if weights is None else check_list("weights", weights)
        self.weights = np.array(given, np.float64)
        valid = self.weights.shape == (len(self.agents),) and (self.weights >= 0).all()
        if not (valid and 0 < self.weights.sum() < np.inf):
            raise ValueError("a pool needs one or more agents, and a weight of 0 or more for each, not all 0")


class Seating:
    """A learner and its opponents at each game of a batch.

    `opponents` is one agent, an OpponentPool, or a list of agents clockwise from the learner. In a mixed
    batch the list is for the largest game, and smaller ones take its first agents.

    Attributes:
        seats: The learner's seat in each game.
        table: Plays the opponents.
    """

    def __init__(self, batch: RawBatch, opponents: Any, seat: int | None, threads: int = 1) -> None:
        fewest = min(setup.players for setup in batch.setups)
        self._seat = _RANDOM_SEAT if seat is None else check_int("seat", seat, 0, fewest - 1)
        self.seats, self._threads = np.zeros(len(batch), np.int64), threads
        self._invite(batch, opponents)

    def set_opponents(self, opponents: Any) -> None:
        """Let the new opponents take over the games in progress."""
        self._invite(self.table.batch, opponents)
        self.seat_opponents(self.table.batch.all_rows)

    def choose_seats(self, rows: Array, given: Array) -> None:
        """Unless the learner's seat is fixed, draw it from each game's seed, or take a given game's mover."""
        batch = self.table.batch
        _choose_seats(batch.states, batch.rules, batch.setup_ids, rows, self._seat, self.seats)
        if len(given) and self._seat == _RANDOM_SEAT:
            self.seats[given] = batch.states["seat"][given]

    def seat_opponents(self, rows: Array) -> None:
        """Draw the agent of each other seat from the game's seed."""
        batch, lineups = self.table.batch, self.table.lineups
        _seat_opponents(
            batch.states, batch.rules, batch.setup_ids, rows, self.seats, self._thresholds, lineups
        )

    def _invite(self, batch: RawBatch, opponents: Any) -> None:
        others = batch.players - 1
        if isinstance(opponents, Sequence) and not isinstance(opponents, str | os.PathLike):
            if len(opponents) != others:
                raise ValueError(
                    f"opponents must be one agent, or a list of {others}, not of {len(opponents)}"
                )
            agents, odds = [make_agent(agent) for agent in opponents], np.eye(others)
        else:
            pool = opponents if isinstance(opponents, OpponentPool) else OpponentPool([opponents])
            agents, odds = pool.agents, np.tile(pool.weights, (others, 1))
        self.table = Table(batch, agents, self._threads)
        self._thresholds = odds.cumsum(axis=1) / odds.sum(axis=1, keepdims=True)
        if any(agent.reads_history for agent in agents):
            batch.keep_moves()


@entry
def _choose_seats(
    states: Array, rules: Array, setup_ids: Array, rows: Array, seat: int, seats: Array
) -> None:
    for row in rows:
        players = rules[setup_ids[row]].players
        seats[row] = game_seed(states[row].seed, 0) % players if seat == _RANDOM_SEAT else seat


@entry
def _seat_opponents(
    states: Array,
    rules: Array,
    setup_ids: Array,
    rows: Array,
    seats: Array,
    thresholds: Array,
    lineups: Array,
) -> None:
    for row in rows:
        players = rules[setup_ids[row]].players
        lineups[row, seats[row]] = CALLER
        for other in range(players - 1):
            draw, agent = game_seed(states[row].seed, 1 + other) / 2**53, 0
            while agent < thresholds.shape[1] - 1 and draw >= thresholds[other, agent]:
                agent += 1
            lineups[row, (seats[row] + 1 + other) % players] = 1 + agent
