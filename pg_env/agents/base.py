"""What every kind of agent can do: choose one move, or one in each game of a batch."""

import json
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.bots.kernels import BOT, GREEDY, HEURISTIC, IN_PYTHON, ON_CHOICES, agent_draws, bot_moves
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.moves import NO_MOVE, first_move, kind_of
from pg_env.engine.setup import Setup
from pg_env.engine.state import BUY, HIRE
from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array


class AgentError(ValueError):
    """A user's agent chose something that is not a legal move."""


class Agent:
    """An Agent, made by `make_agent`, chooses moves. A built-in one always answers a game alike."""

    name: str
    spec = ""  # What `make_agent` made it from, if that was text. Its name may be a label.
    reads_history = False
    settles_routine = False  # It reads the choices, and so leaves the routine decisions to their rules.
    plays_whole_choices = False  # Its `moves` may be several purchases.
    _rest: Mapping[tuple[Setup, bytes], int] = {}  # By position, its last choice's next move, or NO_MOVE.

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

    def bot(self) -> Array:
        """Return for each family the struct by which the kernels play the agent, or leave it to Python."""
        return bot_structs(ON_CHOICES if self.settles_routine else IN_PYTHON)

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        """Return the agent's move or choice in each of these games, none of which is over."""
        raise NotImplementedError

    def move(self, game: RawGame) -> int:
        """Return the next move in one game. Amid a choice of several, it goes on as it would in a batch."""
        if self.settles_routine:
            listed = encoder_of(game.setup, "choices").listed(game.states, game.all_rows)[0]
            if listed[1] == NO_MOVE:
                return first_move(int(listed[0]))
        if not (self.plays_whole_choices and game.states[0].decision in (BUY, HIRE)):
            return first_move(int(self.moves(game, game.all_rows)[0]))
        known = self._rest.get((game.setup, bytes(game.buffer)))
        if known not in (None, NO_MOVE):
            return known
        moves, later, rest = self._rest_of_choice(game, known is None), game.clone(), {}
        for played, following in pairwise([*moves, NO_MOVE]):
            later.play_move(played)
            rest[game.setup, bytes(later.buffer)] = following
        self._rest = rest
        return moves[0]

    def _rest_of_choice(self, game: RawGame, looks_back: bool) -> list[int]:
        """Find the choice that the mover's last purchases belong to, or else make a new one."""
        earlier, bought = _start_of_purchases(game) if looks_back and game.has_history else (game, [])
        while bought:
            moves = earlier.moves_of(int(self.moves(earlier, earlier.all_rows)[0]))
            if moves[: len(bought)] != bought[: len(moves)]:
                break
            if len(moves) > len(bought):
                return moves[len(bought) :]
            for _ in moves:
                earlier.play_move(bought.pop(0))
        return game.moves_of(int(self.moves(game, game.all_rows)[0]))


def _start_of_purchases(game: RawGame) -> tuple[RawGame, list[int]]:
    """Return the position before the purchases that the mover has just made, and those purchases."""
    moves = game.moves()
    first = len(moves)
    while first and kind_of(moves[first - 1]) == game.states[0].decision:
        first -= 1
    for number, (earlier, _) in enumerate(game.replay() if first < len(moves) else ()):
        if number >= first and earlier.seat == game.seat:
            return earlier, moves[number:]
    return game, []


class Bot(Agent):
    """An agent that runs inside the kernels."""

    def __init__(self, name: str, kind: int, weights: dict[str, Any] | None = None) -> None:
        self.name = name
        self._structs = bot_structs(kind) if weights is None else _weighted(kind, [weights, weights])

    def bot(self) -> Array:
        return self._structs

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        bot_moves(batch.states, batch.rules, batch.setup_ids, self._structs, rows, moves)
        return moves


@cache
def bot_structs(kind: int) -> Array:
    return _weighted(
        kind, [heuristic_weights(family) if kind == HEURISTIC else {} for family in (False, True)]
    )


def _weighted(kind: int, families: list[dict[str, Any]]) -> Array:
    bots = np.zeros(len(families), BOT)
    bots["kind"] = kind
    for family, weights in enumerate(families):
        for name, value in weights.items():
            bots["weights"][name][family] = value
    return bots


def stagger(batch: RawBatch, decisions: Array, run_seeds: Array) -> None:
    """Let `greedy` take so many decisions in each game. One that ends is dealt anew, from its seed."""
    greedy = Bot("greedy", GREEDY)
    for decision in range(decisions.max()):
        rows = np.flatnonzero((decisions > decision) & (batch.states["ending"] == 0))
        batch.play(rows, greedy.moves(batch, rows))
    ended = np.flatnonzero(batch.states["ending"])
    batch.deal(ended, run_seeds[ended], ended)


def weights_path(is_outpost: bool) -> Path:
    return Path(__file__).parent / "bots" / "heuristic" / ("outpost.json" if is_outpost else "classic.json")


def heuristic_weights(is_outpost: bool) -> dict[str, Any]:
    return json.loads(weights_path(is_outpost).read_text(encoding="utf-8"))


def draws(states: Array, rows: Array) -> Array:
    """Return 31 random bits from the stream of each game's mover, for agents in Python."""
    out = np.empty(len(rows), np.int64)
    agent_draws(states, rows, out)
    return out
