"""What every kind of agent can do: choose one move, or one in each game of a batch."""

import json
from collections.abc import Mapping
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.bots.kernels import (
    BOT,
    GREEDY,
    HEURISTIC,
    IN_PYTHON,
    ON_CHOICES,
    ON_CHOICES_WITH_JUMPS,
    STYLES,
    agent_draws,
    bot_move_in,
    bot_moves,
)
from pg_env.agents.interface import SINGLE_MOVES, Interface
from pg_env.agents.names import Spec
from pg_env.engine.deals import read_deal
from pg_env.engine.moves import NO_MOVE, first_move, kind_of
from pg_env.engine.setup import Setup
from pg_env.engine.state import BUY, HIRE, NOBODY, decision_of
from pg_env.games.batch import RawBatch
from pg_env.games.batch_like import BatchLike
from pg_env.games.game import Game
from pg_env.games.kernels import BELIEVED
from pg_env.games.raw_game import RawGame
from pg_env.support.structs import Array


class AgentError(ValueError):
    """A user's agent chose something that is not a legal move."""


class Agent:
    """An Agent, made by `make_agent`, chooses moves. A built-in one always answers a game alike."""

    name: str
    spec = ""  # What `make_agent` made it from, if that was text. Its name may be a label.
    files: Mapping[Path, str] = {}  # The SHA-256 of each file that it was read from.
    read_spec: Spec | None = None  # The spec with those files' contents. A pickle leaves it out.
    interface = SINGLE_MOVES
    reads_history = False  # It needs the moves of its games, and is told of their ends.
    _checked: Setup | None = None  # The last setup that passed `check`.
    _rest: Mapping[tuple[Setup, bytes], int] = {}  # By position, its last choice's next move, or NO_MOVE.

    def choose(self, game: Game) -> str:
        """Return a legal move for the seat to move."""
        raw = game.raw
        if raw.seat == NOBODY:
            raise ValueError("there is no move to choose: the game is over")
        if raw.setup is not self._checked:
            self.check(raw.setup)
            self._checked = raw.setup
        return raw.text(self.move_in_copy(raw))

    def __getstate__(self) -> dict[str, Any]:
        left_out = ("_checked", "_rest", "read_spec")
        return {name: value for name, value in vars(self).items() if name not in left_out}

    def __repr__(self) -> str:
        return f"<Agent {self.name}>"

    def check(self, setup: Setup) -> None:
        """Raise a ValueError if the agent cannot play such games."""

    def bot(self) -> Array:
        """Return for each family the struct by which the kernels play the agent, or leave it to Python."""
        return structs_for(self.interface)

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        """Return the agent's move or choice in each of these games, none of which is over."""
        raise NotImplementedError

    def seated(self) -> "Agent":
        """Return the agent that plays the games of one batch, and keeps whatever it must for each of them."""
        return self

    def moves_in(self, batch: BatchLike, rows: Array, games: Array) -> Array:
        """Do as `moves` does in copies of games. A seated agent knows each game by its number in `games`."""
        return self.moves(batch, rows)

    def finish(self, batch: BatchLike, rows: Array) -> None:
        """Tell a seated agent that reads the history that these games have ended."""

    def forget(self, games: Array) -> None:
        """Tell a seated agent that these games are being replaced."""

    def move(self, game: RawGame) -> int:
        """Return the next move in one game. Amid a choice of several, it goes on as it would in a batch."""
        if self.interface.plays_choices and game.states["decision"].item() in (BUY, HIRE):
            return self._next_purchase(game)
        return first_move(self._choice(game))

    def move_in_copy(self, game: RawGame) -> int:
        """Do as `move` does in a game that may be an agent's copy, in which the rivals' money is a guess."""
        return self.move(recounted(game) if self.interface.counts_money else game)

    def _choice(self, game: RawGame) -> int:
        if self.interface.plays_choices:
            listed = self.interface.encoder(game.setup).listed(game.states, game.all_rows)[0]
            if listed[1] == NO_MOVE:
                return int(listed[0])
        return int(self.moves(game, game.all_rows)[0])

    def _next_purchase(self, game: RawGame) -> int:
        known = self._rest.get((game.setup, bytes(game.buffer)))
        if known is not None and known != NO_MOVE:
            return known
        moves = self._unfinished_choice(game) if known is None else []
        moves = moves or game.moves_of(self._choice(game))
        later = game.clone()
        rest = {}
        for played, following in pairwise([*moves, NO_MOVE]):
            later.play_move(played)
            rest[game.setup, bytes(later.buffer)] = following
        self._rest = rest
        return moves[0]

    def _unfinished_choice(self, game: RawGame) -> list[int]:
        """Return the rest of the choice that the mover's last purchases began, if they began one."""
        if not (_is_purchase(game, game.last_move()) and game.has_history):
            return []
        earlier, bought = _start_of_purchases(game)
        while bought:
            moves = earlier.moves_of(self._choice(earlier))
            if moves[: len(bought)] != bought[: len(moves)]:
                break
            if len(moves) > len(bought):
                return moves[len(bought) :]
            for _ in moves:
                earlier.play_move(bought.pop(0))
        return []


def recounted(game: RawGame) -> RawGame:
    """Return an agent's copy with the money that its public moves add up to, in the place of the guesses.

    Any other game is returned as it is: one that began at a snapshot, was played on, or holds a belief.
    """
    if len(game.guesses) != 1 or game.start is not None or not game.has_history:
        return game
    if game.guesses[0].decision != game.decisions or game.guesses[0].guessed == BELIEVED:
        return game
    s = game.states[0]
    counted = RawGame.dealt(game.setup, int(s.seed), read_deal(game.setup, s))
    for move in game.moves():
        counted.play_move(move)
    return counted


def _is_purchase(game: RawGame, move: int) -> bool:
    """Tell whether a move is of the kind that the mover is now deciding on."""
    return move != NO_MOVE and decision_of(kind_of(move)) == game.states["decision"].item()


def _start_of_purchases(game: RawGame) -> tuple[RawGame, list[int]]:
    """Return the position before the purchases that the mover has just made, and those purchases."""
    moves = game.moves()
    first = len(moves)
    while first and _is_purchase(game, moves[first - 1]):
        first -= 1
    for number, (earlier, _) in enumerate(game.replay()):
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

    def move(self, game: RawGame) -> int:
        return int(bot_move_in(game.states, game.setup.rules, self._structs))

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        bot_moves(batch.states, batch.rules, batch.setup_ids, self._structs, rows, moves)
        return moves


def structs_for(interface: Interface) -> Array:
    """Return the structs that make the kernels play what an agent in Python is not asked about."""
    if not interface.plays_choices:
        return bot_structs(IN_PYTHON)
    return bot_structs(ON_CHOICES_WITH_JUMPS if interface.jump_bids else ON_CHOICES)


@cache
def bot_structs(kind: int) -> Array:
    if kind in (HEURISTIC, STYLES):
        return _weighted(kind, [heuristic_weights(is_outpost) for is_outpost in (False, True)])
    return _weighted(kind, [{}, {}])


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
