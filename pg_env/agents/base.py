"""What every kind of agent can do: choose one move, or one in each game of a batch."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.bots.kernels import BOT, HEURISTIC, IN_PYTHON, agent_draws, bot_moves
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch, RawGame
from pg_env.games.game import Game
from pg_env.support.structs import Array


class AgentError(ValueError):
    """A user's agent chose something that is not a legal move."""


class Agent:
    """An Agent, made by `make_agent`, chooses moves. A built-in one always answers a position alike."""

    name: str
    mixes = False  # whether `moves` takes rows of several setups at once
    reads_history = False

    def choose(self, game: Game) -> str:
        """Return a legal move for the seat to move."""
        if game.to_move is None:
            raise ValueError("there is no move to choose: the game is over")
        self.check(game.raw.setup)
        return game.raw.text(self.move(game.raw))

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if the agent cannot play such games."""

    def bot(self, setup: Setup) -> Array:
        """Return the struct by which the kernels play the agent, or know to leave it to Python."""
        return bot_struct(IN_PYTHON)

    def move(self, game: RawGame) -> int:
        """Return the agent's move in one game."""
        return int(self.moves(game, game.all_rows)[0])

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        """Return the agent's move in each of these games, none of which is over."""
        raise NotImplementedError


class Bot(Agent):
    """An agent that runs inside the kernels."""

    mixes = True

    def __init__(self, name: str, kind: int, weights: dict[str, Any] | None = None) -> None:
        self.name, self._kind = name, kind
        self._tuned = None if weights is None else bot_struct(kind, weights)

    def bot(self, setup: Setup) -> Array:
        return _default_bot(self._kind, setup.is_outpost) if self._tuned is None else self._tuned

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        bot_moves(batch.states, batch.rules, batch.setup_ids, self.bot(batch.setup), rows, moves)
        return moves


def bot_struct(kind: int, weights: dict[str, Any] | None = None) -> Array:
    bot = np.zeros(1, BOT)
    bot["kind"] = kind
    for name, value in (weights or {}).items():
        bot["weights"][name] = value
    return bot


def weights_path(is_outpost: bool) -> Path:
    return Path(__file__).parent / "bots" / "heuristic" / ("outpost.json" if is_outpost else "classic.json")


def heuristic_weights(is_outpost: bool) -> dict[str, Any]:
    return json.loads(weights_path(is_outpost).read_text(encoding="utf-8"))


@cache
def _default_bot(kind: int, is_outpost: bool) -> Array:
    return bot_struct(kind, heuristic_weights(is_outpost) if kind == HEURISTIC else None)


def draws(states: Array, rows: Array) -> Array:
    """Return 31 random bits from the stream of each game's mover, for agents in Python."""
    out = np.empty(len(rows), np.int64)
    agent_draws(states, rows, out)
    return out
