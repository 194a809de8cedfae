"""A mixture of agents, of which one is drawn for each seat of each game."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.base import Agent
from pg_env.agents.interface import Interface
from pg_env.agents.memory import Memory
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.games.batch_like import BatchLike
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array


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
        self.interface = Interface(
            counts_money=any(agent.interface.counts_money for agent in self.agents),
            has_memory=any(agent.interface.has_memory for agent in self.agents),
        )

    def check(self, setup: Setup) -> None:
        for agent in self.agents:
            agent.check(setup)

    def draw(self, states: Array, rows: Array) -> Array:
        """Return the index of the agent for the mover of each game, which that seat's own seed decides."""
        seeds = states["streams"][rows, states["seat"][rows]].astype(np.int64)
        fractions = [seed_of_game(seed, 0) / 2**SEED_BITS for seed in seeds.tolist()]
        thresholds = self.weights.cumsum()
        return np.searchsorted(thresholds / thresholds[-1], fractions, side="right")

    def move(self, game: RawGame) -> int:
        (drawn,) = self.draw(game.states, game.all_rows)
        return self.agents[drawn].move(game)

    def move_in_copy(self, game: RawGame) -> int:
        """Let the drawn agent move, and count the hidden money if it does."""
        (drawn,) = self.draw(game.states, game.all_rows)
        return self.agents[drawn].move_in_copy(game)

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        return _moves_of(self.agents, self.draw(batch.states, rows), batch, rows, rows)

    def seated(self) -> Agent:
        return _SeatedMixture(self)


class _SeatedMixture(Agent):
    """It keeps the first draw for each seat, since the copies of one game each have seeds of their own."""

    def __init__(self, mixture: Mixture) -> None:
        self.name = mixture.name
        self.interface = mixture.interface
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
            self._drawn.set(games[new], seats[new], self._mixture.draw(batch.states, rows[new]))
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
