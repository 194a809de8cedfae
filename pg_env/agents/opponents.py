"""Who a learner plays against, and where everybody sits."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.seating import CALLER, Seating
from pg_env.agents.specs import make_agent
from pg_env.engine.chance import game_seed
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.checks import check_int, check_list
from pg_env.support.files import fold
from pg_env.support.jit import entry
from pg_env.support.structs import Array

SELF = "self"
_RANDOM_SEAT = -1


class OpponentPool:
    """An OpponentPool draws an agent anew for each seat of each game, in proportion to the weights."""

    def __init__(self, agents: Sequence[Any], weights: Sequence[float] | None = None) -> None:
        self.agents = [_member(agent) for agent in check_list("agents", agents)]
        given = [1.0] * len(self.agents) if weights is None else check_list("weights", weights)
        self.weights = np.array(given, np.float64)
        valid = self.weights.shape == (len(self.agents),) and (self.weights >= 0).all()
        if not (valid and 0 < self.weights.sum() < np.inf):
            raise ValueError("a pool needs one or more agents, and a weight of 0 or more for each, not all 0")


def _member(given: Any) -> Any:
    return SELF if isinstance(given, str) and fold(given) == SELF else make_agent(given)


class Opponents:
    """A learner's opponents: one agent, a dict of weights, an OpponentPool, or a list clockwise from it.

    In a mixed batch the list is for the largest game, and smaller ones take its first agents. Among any of
    them, "self" is a seat that the caller plays too.

    Attributes:
        odds: For each seat after the learner's, the chance of "self" and then of each of `agents`.
    """

    def __init__(self, given: Any, setups: Sequence[Setup]) -> None:
        others, shares = max(setup.players for setup in setups) - 1, None
        if isinstance(given, Mapping | OpponentPool):
            pool = given if isinstance(given, OpponentPool) else OpponentPool([*given], [*given.values()])
            members, shares = pool.agents, pool.weights / pool.weights.sum()
            odds = np.tile(shares, (others, 1))
        elif isinstance(given, Sequence) and not isinstance(given, str):
            if len(given) != others:
                raise ValueError(f"opponents must be one agent, or a list of {others}, not of {len(given)}")
            members, odds = [_member(member) for member in given], np.eye(others)
        else:
            members, odds = [_member(given)], np.ones((others, 1))
        names = [getattr(member, "name", SELF) for member in members]
        own = np.array([m == SELF for m in members])
        self.name = ", ".join(names if shares is None else map("{} {:.0%}".format, names, shares))
        self.agents: list[Agent] = [member for member in members if member != SELF]
        self.odds, self.has_self = np.column_stack([odds[:, own].sum(axis=1), odds[:, ~own]]), bool(own.any())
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
        batch: RawBatch,
        opponents: Any,
        seat: int | None = None,
        threads: int = 1,
        settle: bool = False,
        self_play: bool = False,
        learner: Agent | None = None,
    ) -> None:
        fewest = min(setup.players for setup in batch.setups)
        self._seat = _RANDOM_SEAT if seat is None else check_int("seat", seat, 0, fewest - 1)
        self.seats, self._threads = np.zeros(len(batch), np.int64), threads
        self._settle, self._self_play, self._learner = settle, self_play, learner
        self._invite(batch, opponents)

    def set_opponents(self, opponents: Any) -> None:
        """Let the new opponents take over the games in progress."""
        self._invite(self.batch, opponents)
        self._seat_opponents(self.batch.all_rows)

    def draw(self, rows: Array, given: Array | None = None) -> None:
        """Fill the seats of these games. In the `given` ones, a learner with no fixed seat is to move."""
        batch = self.batch
        self._dismiss(rows)
        _choose_seats(batch.states, batch.rules, batch.setup_ids, rows, self._seat, self.seats)
        if given is not None and self._seat == _RANDOM_SEAT:
            self.seats[given] = batch.states["seat"][given]
        self._seat_opponents(rows)

    def deal(self, rows: Array, run_seeds: Array, indexes: Array) -> None:
        """Replace each row by the game of its run and index, fill its seats, and advance it."""
        moves = self.batch.lay_out(rows, run_seeds, indexes)
        self.draw(rows)
        self.advance(rows, moves)

    def _seat_opponents(self, rows: Array) -> None:
        batch, own = self.batch, len(self.agents) if self._learner else CALLER
        games = (batch.states, batch.rules, batch.setup_ids, rows)
        _draw_opponents(*games, self.seats, own, self._thresholds, self.lineups)

    def _invite(self, batch: RawBatch, given: Any) -> None:
        opponents = given if isinstance(given, Opponents) else Opponents(given, batch.setups)
        if opponents.has_self and not self._self_play:
            raise ValueError(
                'opponents: "self" is for SelfPlayEnv and the trainer, where one caller has several seats'
            )
        agents = [*opponents.agents, *filter(None, [self._learner])]
        super().__init__(batch, agents, self._threads, self._settle)
        self._thresholds = opponents.odds.cumsum(axis=1)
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
    lineups: Array,
) -> None:
    for row in rows:
        players = rules[setup_ids[row]].players
        lineups[row, seats[row]] = own
        for other in range(players - 1):
            draw, agent = game_seed(states[row].seed, 1 + other) / 2**53, 0
            while agent < thresholds.shape[1] - 1 and draw >= thresholds[other, agent]:
                agent += 1
            lineups[row, (seats[row] + 1 + other) % players] = agent if agent else own
