"""Seating agents at the games of a batch, and playing their moves."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.base import Agent, Bot, structs_for
from pg_env.agents.bots.kernels import BOT, CALLER, advance_rows
from pg_env.agents.interface import SINGLE_MOVES, Interface
from pg_env.agents.predictors import PolicyAgent
from pg_env.engine.moves import NO_MOVE
from pg_env.games.batch import as_batch
from pg_env.games.batch_like import BatchLike
from pg_env.support.structs import Array, joined

__all__ = ["CALLER", "Seating"]

_NO_MOVE = np.array([NO_MOVE])  # repeating it is three times as quick as `np.full`


class Seating:
    """A batch of games, with agents in chosen seats.

    Args:
        caller: What the caller reads and plays, which decides whether it is asked about routine decisions.

    Attributes:
        lineups: For each row and seat, CALLER or 1 + an index into `agents`. All are CALLER at first.
    """

    def __init__(
        self,
        batch: BatchLike,
        agents: Sequence[Agent],
        threads: int = 1,
        caller: Interface = SINGLE_MOVES,
    ) -> None:
        for agent in agents:
            for setup in batch.setups:
                agent.check(setup)
        self.agents = list(agents)
        self.threads = threads
        bots = [structs_for(caller), *(agent.bot() for agent in agents)]
        self._bots = joined(bots, BOT).reshape(len(bots), -1)
        self._asked = np.arange(len(agents) + 1)  # For each number in a lineup, that of the agent to ask.
        for number, agent in enumerate(agents, 1):
            if isinstance(agent, PolicyAgent):  # A policy that is listed twice is asked once.
                self._asked[number] = 1 + self.agents.index(agent)
        self.seat(batch)

    def seat(self, batch: BatchLike) -> None:
        """Move to another batch of the same setups, with every seat the caller's."""
        self.batch = batch
        self.lineups = np.full((len(batch), batch.players), CALLER)
        self._movers = np.empty(len(batch), np.int64)
        self._in_python = {
            number: agent.seated()
            for number, agent in enumerate(self.agents, 1)
            if not isinstance(agent, Bot) and self._asked[number] == number
        }
        self._followers = [agent for agent in self._in_python.values() if agent.reads_history]

    def deal(self, rows: Array, run_seeds: Array, indexes: Array) -> None:
        """Replace each row by the game of its run and index, and advance it."""
        self._forget(rows)
        self.advance(rows, as_batch(self.batch).lay_out(rows, run_seeds, indexes))

    def advance(self, rows: Array, moves: Array | None = None) -> None:
        """Play a choice in each game, then the agents' moves until the game ends or the caller is to move."""
        if len(rows) == 0:
            return
        if moves is None:
            moves = _NO_MOVE.repeat(len(rows))
        while True:
            self.batch.run(advance_rows, rows, moves, self.threads, self._bots, self.lineups, self._movers)
            if not self._in_python:
                return
            for agent in self._followers:
                agent.finish(self.batch, rows[self.batch.states["ending"][rows] != 0])
            if len(rows) == 1:  # NumPy's calls would take longer than a quick agent does.
                mover = self._movers[rows[0]]
                if mover == CALLER:
                    return
                moves = self._in_python[self._asked[mover]].moves(self.batch, rows)
            else:
                rows = rows.compress(self._movers.take(rows) != CALLER)
                if len(rows) == 0:
                    return
                moves = self._ask(rows)

    def _ask(self, rows: Array) -> Array:
        if len(self._in_python) == 1:
            (agent,) = self._in_python.values()
            return agent.moves(self.batch, rows)
        movers = self._asked[self._movers[rows]]
        moves = np.empty(len(rows), np.int64)
        for number, agent in self._in_python.items():
            theirs = (movers == number).nonzero()[0]
            if len(theirs):
                moves[theirs] = agent.moves(self.batch, rows[theirs])
        return moves

    def _forget(self, rows: Array) -> None:
        for agent in self._in_python.values():
            agent.forget(rows)
