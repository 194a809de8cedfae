"""Seating agents at the games of a batch, and playing their moves."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.base import Agent, Bot, bot_struct
from pg_env.agents.bots.kernels import BOT, CALLER, IN_PYTHON, advance_rows
from pg_env.games.batch import RawBatch
from pg_env.games.kernels import NO_MOVE
from pg_env.support.structs import Array

__all__ = ["CALLER", "Table"]

_NO_MOVE = np.array([NO_MOVE])  # repeating it is three times as quick as `np.full`


class Table:
    """A batch of games, with agents in chosen seats.

    Attributes:
        lineups: For each row and seat, CALLER or 1 + an index into `agents`. All are CALLER at first.
    """

    def __init__(self, batch: RawBatch, agents: Sequence[Agent], threads: int = 1) -> None:
        for agent in agents:
            for setup in batch.setups:
                agent.check(setup)
        self.agents, self._threads = list(agents), threads
        bots = [bot_struct(IN_PYTHON), *(agent.bot(batch.setup) for agent in agents)]
        self._bots = np.frombuffer(bytearray().join(bot.tobytes() for bot in bots), BOT)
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
        """Play a move in each game, then the agents' moves until the game ends or the caller is to move."""
        moves = _NO_MOVE.repeat(len(rows)) if moves is None else moves
        while len(rows):
            self.batch.run(advance_rows, rows, moves, self._threads, self._bots, self.lineups, self._movers)
            if not self._in_python:
                return
            rows = rows[self._movers[rows] != CALLER]
            movers, moves = self._movers[rows], np.empty(len(rows), np.int64)
            for mover, agent in self._in_python:
                if len(theirs := (movers == mover).nonzero()[0]):
                    moves[theirs] = ask(agent, self.batch, rows[theirs])


def ask(agent: Agent, batch: RawBatch, rows: Array) -> Array:
    """Return an agent's move in each of these games, which may be of several setups."""
    if agent.mixes or len(batch.setups) == 1:
        return agent.moves(batch, rows)
    moves = np.empty(len(rows), np.int64)
    for alike, places in batch.by_setup(rows):
        moves[places] = agent.moves(alike, rows[places])
    return moves
