"""Seating agents at the games of a batch, and playing their moves."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.base import Agent, Bot, bot_structs
from pg_env.agents.bots.kernels import BOT, CALLER, IN_PYTHON, ON_CHOICES, advance_rows
from pg_env.engine.moves import NO_MOVE
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array, joined

__all__ = ["CALLER", "Seating"]

_NO_MOVE = np.array([NO_MOVE])  # repeating it is three times as quick as `np.full`


class Seating:
    """A batch of games, with agents in chosen seats.

    Attributes:
        lineups: For each row and seat, CALLER or 1 + an index into `agents`. All are CALLER at first.

    With `settle`, the caller reads the choices, and is not asked about routine decisions.
    """

    def __init__(
        self, batch: RawBatch, agents: Sequence[Agent], threads: int = 1, settle: bool = False
    ) -> None:
        for agent in agents:
            for setup in batch.setups:
                agent.check(setup)
        self.agents, self._threads = list(agents), threads
        bots = [bot_structs(ON_CHOICES if settle else IN_PYTHON), *(agent.bot() for agent in agents)]
        self._bots = joined(bots, BOT).reshape(len(bots), -1)
        self._in_python = [(i, agent) for i, agent in enumerate(agents, 1) if not isinstance(agent, Bot)]
        self.seat(batch)

    def seat(self, batch: RawBatch) -> None:
        """Move to another batch of the same setups, with every seat the caller's."""
        self.batch, self.lineups = batch, np.full((len(batch), batch.players), CALLER)
        self._movers = np.empty(len(batch), np.int64)

    def deal(self, rows: Array, run_seeds: Array, indexes: Array) -> None:
        """Replace each row by the game of its run and index, and advance it."""
        self.advance(rows, self.batch.lay_out(rows, run_seeds, indexes))

    def advance(self, rows: Array, moves: Array | None = None) -> None:
        """Play a choice in each game, then the agents' moves until the game ends or the caller is to move."""
        moves = _NO_MOVE.repeat(len(rows)) if moves is None else moves
        while len(rows):
            self.batch.run(advance_rows, rows, moves, self._threads, self._bots, self.lineups, self._movers)
            if not self._in_python:
                return
            rows = rows[self._movers[rows] != CALLER]
            movers, moves = self._movers[rows], np.empty(len(rows), np.int64)
            for mover, agent in self._in_python:
                if len(theirs := (movers == mover).nonzero()[0]):
                    moves[theirs] = agent.moves(self.batch, rows[theirs])
