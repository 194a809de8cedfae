"""Seating agents at games, and playing their moves."""

from collections.abc import Sequence

import numpy as np

from pg_env.agents.base import ONLY_GAME, Agent, bot_record
from pg_env.agents.bots import BOT, IN_PYTHON, NO_MOVE, advance_games, deal_games
from pg_env.agents.resources import run_in_slices
from pg_env.engine.jit import Array
from pg_env.engine.setup import Setup
from pg_env.engine.state import PASS
from pg_env.game import Game

CALLER = 0  # in a lineup, a seat that the caller plays

_NO_LOG = np.empty(0, np.int64)
_NO_MOVE = np.full(1, NO_MOVE)
_LOG_SIZE = 256
_GAMES_PER_CALL = 4096


class Roster:
    """The agents that lineups name. A lineup has, for each seat, CALLER or 1 + an index into `agents`."""

    def __init__(self, setup: Setup, agents: Sequence[Agent]) -> None:
        for agent in agents:
            agent._check(setup)
        self.setup, self.agents = setup, list(agents)
        self._bots = np.zeros(len(agents) + 1, BOT)
        for i, bot in enumerate([bot_record(IN_PYTHON), *(agent._bot(setup) for agent in agents)]):
            self._bots[i] = bot[0]
        self._in_python = [i for i in range(1, len(self._bots)) if self._bots[i]["kind"] == IN_PYTHON]

    def deal(self, states: Array, games: Array, run_seeds: Array, indexes: Array) -> Array:
        """Deal new games. Returns the moves that start them, for `advance`."""
        deal_games(states, self.setup.rules, games, run_seeds, indexes)
        return np.full(len(games), PASS)

    def advance(self, states: Array, lineups: Array, games: Array, moves: Array, threads: int = 1) -> None:
        """Play a move in each game, then the agents' moves until the game ends or the caller is to move."""
        while len(games):
            self._advance_bots(states, lineups, games, moves, threads)
            if not self._in_python:
                return
            games = games[states["ending"][games] == 0]
            movers = lineups[games, states["seat"][games]]
            games, movers = games[movers != CALLER], movers[movers != CALLER]
            moves = np.empty(len(games), np.int64)
            for mover in np.unique(movers):
                theirs = movers == mover
                moves[theirs] = self.agents[mover - 1]._moves(self.setup, states, games[theirs])

    def _advance_bots(self, states: Array, lineups: Array, games: Array, moves: Array, threads: int) -> None:
        def work(part: slice) -> None:
            advance_games(states, self.setup.rules, self._bots, lineups, games[part], moves[part], _NO_LOG)

        run_in_slices(work, len(games), threads, _GAMES_PER_CALL)

    def advance_game(self, game: Game, lineup: Array) -> None:
        """As `advance`, in one game that keeps its history. `lineup` has one row."""
        log = np.empty(_LOG_SIZE, np.int64)
        while (seat := game.to_move) is not None and (mover := lineup[0, seat]) != CALLER:
            if mover in self._in_python:
                game._play(self.agents[mover - 1]._move(game))
            else:
                count = advance_games(
                    game._states, self.setup.rules, self._bots, lineup, ONLY_GAME, _NO_MOVE, log
                )
                game._note_played(log[:count].tolist())
