"""Seating agents at the games of a batch, and playing their moves."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.adapters import Adapter
from pg_env.agents.base import Agent, Bot, bot_structs
from pg_env.agents.bots.kernels import BOT, CALLER, IN_PYTHON, ON_CHOICES, advance_rows
from pg_env.agents.predictors import PolicyAgent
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
        self._asked = np.arange(len(agents) + 1)  # A policy that is listed twice is asked once.
        for i, agent in self._in_python:
            self._asked[i] = 1 + self.agents.index(agent) if isinstance(agent, PolicyAgent) else i
        self.seat(batch)

    def seat(self, batch: RawBatch) -> None:
        """Move to another batch of the same setups, with every seat the caller's."""
        self.batch, self.lineups = batch, np.full((len(batch), batch.players), CALLER)
        self._movers = np.empty(len(batch), np.int64)
        self._followers: dict[int, dict[int, Adapter]] = {}  # by row and seat, the agents that follow a game

    def deal(self, rows: Array, run_seeds: Array, indexes: Array) -> None:
        """Replace each row by the game of its run and index, and advance it."""
        self._dismiss(rows)
        self.advance(rows, self.batch.lay_out(rows, run_seeds, indexes))

    def advance(self, rows: Array, moves: Array | None = None) -> None:
        """Play a choice in each game, then the agents' moves until the game ends or the caller is to move."""
        moves = _NO_MOVE.repeat(len(rows)) if moves is None else moves
        while len(rows):
            self.batch.run(advance_rows, rows, moves, self._threads, self._bots, self.lineups, self._movers)
            if not self._in_python:
                return
            for row in rows[self.batch.states["ending"][rows] != 0].tolist() if self._followers else ():
                for seat, follower in sorted(self._followers.pop(row, {}).items()):
                    follower.on_game_end(self.batch.game(row), seat)
            rows = rows[self._movers[rows] != CALLER]
            movers, moves = self._asked[self._movers[rows]], np.empty(len(rows), np.int64)
            for mover, agent in self._in_python:
                if len(theirs := (movers == mover).nonzero()[0]):
                    moves[theirs] = self._ask(agent, rows[theirs])

    def _ask(self, agent: Agent, rows: Array) -> Array:
        if not (agent.reads_history and isinstance(agent, Adapter)):
            return agent.moves(self.batch, rows)
        moves = np.empty(len(rows), np.int64)
        for i, row in enumerate(rows.tolist()):
            followers, seat = self._followers.setdefault(row, {}), int(self.batch.states["seat"][row])
            if seat not in followers:
                followers[seat] = agent.for_one_game()
            moves[i] = followers[seat].moves(self.batch, rows[i : i + 1])[0]
        return moves

    def _dismiss(self, rows: Array) -> None:
        """Drop the agents of games that are being replaced before their end."""
        for row in rows.tolist() if self._followers else ():
            self._followers.pop(row, None)
