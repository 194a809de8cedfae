"""A mixture of agents, of which one is drawn for each seat of each game."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.base import Agent, draws
from pg_env.agents.memory import Memory
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.games.batch_like import BatchLike
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array

_FIRST_DRAW = 16  # A game's seed also draws the learner's seat and its opponents, with lower numbers.


class Mixture(Agent):
    """One of its agents plays each seat of each game, from the first move to the last.

    Attributes:
        agents: The agents that it draws from.
        weights: For each of them, a number in proportion to its chance.
    """

    def __init__(self, agents: Sequence[Agent], weights: Array) -> None:
        self.agents = list(agents)
        self.weights = weights
        shares = zip(self.agents, weights / weights.sum(), strict=True)
        self.name = ", ".join(f"{agent.name} {share:.0%}" for agent, share in shares)
        self.reads_history = any(agent.reads_history for agent in self.agents)

    def check(self, setup: Setup) -> None:
        for agent in self.agents:
            agent.check(setup)

    def draw(self, seeds: Array, seats: Array) -> Array:
        """Return the index of the agent that each seed gives to its seat."""
        pairs = zip(seeds.tolist(), seats.tolist(), strict=True)
        fractions = [seed_of_game(seed, _FIRST_DRAW + seat) / 2**SEED_BITS for seed, seat in pairs]
        thresholds = self.weights.cumsum()
        return np.searchsorted(thresholds / thresholds[-1], fractions, side="right")

    def move(self, game: RawGame) -> int:
        (drawn,) = self.draw(game.states["seed"], game.states["seat"])
        return self.agents[drawn].move(game)

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        drawn = self.draw(batch.states["seed"][rows], batch.states["seat"][rows])
        return _moves_of(self.agents, drawn, batch, rows, rows)

    def seated(self) -> Agent:
        return _SeatedMixture(self)


class _SeatedMixture(Agent):
    """It draws from a seat's own random numbers, so that forks of one game differ, and keeps that draw."""

    def __init__(self, mixture: Mixture) -> None:
        self.name = mixture.name
        self.reads_history = mixture.reads_history
        self._mixture = mixture
        self._agents = [agent.seated() for agent in mixture.agents]
        self._drawn = Memory()

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        return self.moves_in(batch, rows, rows)

    def moves_in(self, batch: BatchLike, rows: Array, games: Array) -> Array:
        seats = batch.states["seat"][rows]
        new = self._drawn.lacks(games, seats)
        if len(new):
            seeds = draws(batch.states, rows[new])
            self._drawn.set(games[new], seats[new], self._mixture.draw(seeds, seats[new]))
        return _moves_of(self._agents, self._drawn.get(games, seats), batch, rows, games)

    def finish(self, batch: BatchLike, rows: Array) -> None:
        for agent in self._agents:
            agent.finish(batch, rows)

    def forget(self, games: Array) -> None:
        self._drawn.forget(games)
        for agent in self._agents:
            agent.forget(games)


def _moves_of(agents: Sequence[Agent], drawn: Array, batch: BatchLike, rows: Array, games: Array) -> Array:
    moves = np.empty(len(rows), np.int64)
    for index in np.unique(drawn):
        theirs = drawn == index
        moves[theirs] = agents[index].moves_in(batch, rows[theirs], games[theirs])
    return moves
