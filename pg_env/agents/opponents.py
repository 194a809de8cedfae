"""Who a learner plays against, and where everybody sits."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.interface import SINGLE_MOVES, Interface
from pg_env.agents.names import SELF, STAND_INS
from pg_env.agents.seating import CALLER, Seating
from pg_env.agents.specs import OpponentPool, StandIn, make_agent, make_opponents
from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.chance import SEED_BITS, game_seed
from pg_env.engine.setup import Setup
from pg_env.games.batch import as_batch
from pg_env.games.batch_like import BatchLike
from pg_env.support.checks import check_int
from pg_env.support.jit import entry
from pg_env.support.structs import Array

__all__ = ["SELF", "LearnerSeating", "OpponentPool", "Opponents"]

_RANDOM_SEAT = -1


class Opponents:
    """A learner's opponents: one agent, a dict of weights, an OpponentPool, or a list clockwise from it.

    In a mixed batch the list is for the largest game, and smaller ones take its first agents. Among any of
    them, "self" is a seat that the caller plays too.

    Attributes:
        odds: For each seat after the learner's, the chance of "self" and then of each of `agents`.
        one_draw_share: The share of games in which one draw fills all of these seats.
    """

    one_draw_share = 0.0

    def __init__(self, given: Any, setups: Sequence[Setup]) -> None:
        others = max(setup.players for setup in setups) - 1
        if isinstance(given, Mapping):
            given = make_agent(given)
        if isinstance(given, OpponentPool):
            members = given.agents
            odds = np.tile(given.weights / given.weights.sum(), (others, 1))
        elif isinstance(given, Sequence) and not isinstance(given, str):
            if len(given) != others:
                raise ValueError(f"opponents must be one agent, or a list of {others}, not of {len(given)}")
            members = make_opponents(given)
            odds = np.eye(others)
        else:
            members = make_opponents([given])
            odds = np.ones((others, 1))
        is_self = np.array([isinstance(member, StandIn) and member.name == SELF for member in members])
        self.name = given.name if isinstance(given, OpponentPool) else ", ".join(m.name for m in members)
        self.agents = list(compress(members, ~is_self))
        self.odds = np.column_stack([odds[:, is_self].sum(axis=1), odds[:, ~is_self]])
        self.has_self = bool(is_self.any())
        for agent in self.agents:
            for setup in setups:
                agent.check(setup)


class LearnerSeating(Seating):
    """A learner and its opponents at each game of a batch, in seats that are drawn from the game's seed.

    Args:
        seat: The learner's seat, if it is always the same.
        self_play: Whether the caller can play more seats than the learner's.
        learner: An agent that plays the learner's seats in the caller's place.

    Attributes:
        seats: The learner's seat in each game.
    """

    def __init__(
        self,
        batch: BatchLike,
        opponents: Any,
        seat: int | None = None,
        threads: int = 1,
        caller: Interface = SINGLE_MOVES,
        self_play: bool = False,
        learner: Agent | None = None,
    ) -> None:
        fewest = min(setup.players for setup in batch.setups)
        self.seats = np.zeros(len(batch), np.int64)
        self._seat = _RANDOM_SEAT if seat is None else check_int("seat", seat, 0, fewest - 1)
        self.threads = threads
        self._caller = caller
        self._self_play = self_play
        self._learner = learner
        self._invite(batch, opponents)

    def set_opponents(self, opponents: Any) -> None:
        """Let the new opponents take over the games in progress."""
        self._invite(self.batch, opponents)
        self._seat_opponents(self.batch.all_rows)

    def draw(self, rows: Array, given: Array | None = None) -> None:
        """Fill the seats of these games. In the `given` ones, a learner with no fixed seat is to move."""
        batch = self.batch
        self._forget(rows)
        _choose_seats(batch.states, batch.rules, batch.setup_ids, rows, self._seat, self.seats)
        if given is not None and self._seat == _RANDOM_SEAT:
            self.seats[given] = batch.states["seat"][given]
        self._seat_opponents(rows)

    def deal(self, rows: Array, run_seeds: Array, indexes: Array) -> None:
        """Replace each row by the game of its run and index, fill its seats, and advance it."""
        moves = as_batch(self.batch).lay_out(rows, run_seeds, indexes)
        self.draw(rows)
        self.advance(rows, moves)

    def _seat_opponents(self, rows: Array) -> None:
        batch = self.batch
        own = len(self.agents) if self._learner else CALLER
        games = (batch.states, batch.rules, batch.setup_ids, rows)
        _draw_opponents(*games, self.seats, own, self._thresholds, self._one_draw_share, self.lineups)

    def _invite(self, batch: BatchLike, given: Any) -> None:
        opponents = given if isinstance(given, Opponents) else Opponents(given, batch.setups)
        if opponents.has_self and not self._self_play:
            raise ValueError(f"opponents: {STAND_INS[SELF]}")
        agents = [*opponents.agents, self._learner] if self._learner else opponents.agents
        super().__init__(batch, agents, self.threads, self._caller)
        self._thresholds = opponents.odds.cumsum(axis=1)
        self._one_draw_share = float(opponents.one_draw_share)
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
def _draw_opponents(
    states: Array,
    rules: Array,
    setup_ids: Array,
    rows: Array,
    seats: Array,
    own: int,
    thresholds: Array,
    one_draw_share: float,
    lineups: Array,
) -> None:
    for row in rows:
        players = rules[setup_ids[row]].players
        seed = states[row].seed
        lineups[row, seats[row]] = own
        has_one_draw = game_seed(seed, MAX_PLAYERS + 1) / 2**SEED_BITS < one_draw_share
        for other in range(players - 1):
            draw = game_seed(seed, 1 if has_one_draw else 1 + other) / 2**SEED_BITS
            agent = 0
            while agent < thresholds.shape[1] - 1 and draw >= thresholds[other, agent]:
                agent += 1
            lineups[row, (seats[row] + 1 + other) % players] = agent if agent else own
