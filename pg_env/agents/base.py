"""What every kind of agent can do: choose one move, or one in each game of a batch."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.bots import BOT, HEURISTIC, IN_PYTHON, agent_draws, bot_moves
from pg_env.engine.jit import Array
from pg_env.engine.setup import Setup
from pg_env.game import Game

ONLY_GAME = np.zeros(1, np.int64)


class AgentError(ValueError):
    """A user's agent chose something that is not a legal move."""


class Agent:
    """Made by `make_agent`. The same position of the same game always gets the same built-in's move."""

    name: str

    def choose(self, game: Game) -> str:
        """A legal move for the seat to move."""
        if game.to_move is None:
            raise ValueError("there is no move to choose: the game is over")
        self._check(game._setup)
        return game._text(self._move(game))

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def _check(self, setup: Setup) -> None:
        """Raise a ValueError if the agent cannot play such games."""

    def _bot(self, setup: Setup) -> Array:
        return bot_record(IN_PYTHON)

    def _move(self, game: Game) -> int:
        return int(self._moves(game._setup, game._states, ONLY_GAME)[0])

    def _moves(self, setup: Setup, states: Array, games: Array) -> Array:
        raise NotImplementedError


class Bot(Agent):
    """An agent that runs inside the kernels."""

    def __init__(self, name: str, kind: int, weights: dict[str, Any] | None = None) -> None:
        self.name, self._kind = name, kind
        self._tuned = None if weights is None else bot_record(kind, weights)

    def _bot(self, setup: Setup) -> Array:
        return _default_bot(self._kind, setup.labor) if self._tuned is None else self._tuned

    def _moves(self, setup: Setup, states: Array, games: Array) -> Array:
        moves = np.empty(len(games), np.int64)
        bot_moves(states, setup.rules, self._bot(setup), games, moves)
        return moves


def bot_record(kind: int, weights: dict[str, Any] | None = None) -> Array:
    bot = np.zeros(1, BOT)
    bot["kind"] = kind
    for name, value in (weights or {}).items():
        bot["weights"][name] = value
    return bot


def weights_path(labor: bool) -> Path:
    return Path(__file__).parent / "heuristic" / ("outpost.json" if labor else "classic.json")


def heuristic_weights(labor: bool) -> dict[str, Any]:
    return json.loads(weights_path(labor).read_text(encoding="utf-8"))


@cache
def _default_bot(kind: int, labor: bool) -> Array:
    return bot_record(kind, heuristic_weights(labor) if kind == HEURISTIC else None)


def draws(states: Array, games: Array) -> Array:
    out = np.empty(len(games), np.int64)
    agent_draws(states, games, out)
    return out
