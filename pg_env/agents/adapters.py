"""Users' agents: objects with `choose(game)`, and policies with `act(observations, masks)`."""

import copy
import inspect
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Self

import numpy as np

from pg_env.agents.base import Agent, AgentError, draws
from pg_env.encoding.encoder import BaseLayout, Encoder
from pg_env.encoding.encoders import ENCODERS, encoder_of
from pg_env.engine.loose_moves import meant_move
from pg_env.engine.moves import NO_MOVE
from pg_env.engine.notation import VERBS, parse_move
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame
from pg_env.support.checks import check_choice, errors_prefixed
from pg_env.support.structs import Array


class Adapter(Agent):
    """An agent that stands on a user's object.

    Attributes:
        inner: That object.
        from_class: Whether the user gave its class, so that more of them may be made.
    """

    inner: Any
    from_class = False

    def for_one_game(self) -> Self:
        """Return the agent that plays one seat of one game, which is a new one if its class was given."""
        if not self.from_class:
            return self
        fresh = copy.copy(self)
        fresh.inner = type(self.inner)()
        return fresh

    def on_game_end(self, game: RawGame, seat: int) -> None:
        if callable(hook := getattr(self.inner, "on_game_end", None)):
            hook(game_of(game.movers_copy(seat)), seat)


class Chooser(Adapter):
    """The user's object is handed a copy with the secrets made up, so it can neither peek nor meddle."""

    reads_history = True

    def __init__(self, name: str, chooser: Any) -> None:
        self.name, self.inner = name, chooser

    def move(self, game: RawGame) -> int:
        text = self.inner.choose(game_of(game.movers_copy(int(draws(game.states, game.all_rows)[0]))))
        try:  # the exact notation is much quicker to read
            return parse_move(game.setup, game.states, text)
        except ValueError as error:
            refusal = error if isinstance(text, str) and text.partition(" ")[0] in VERBS else None
        try:
            return parse_move(game.setup, game.states, meant_move(game.setup, game.states, text))
        except ValueError as error:
            raise AgentError(f"agent {self.name}: {refusal or error}") from None

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        return np.array([self.move(batch.game(row)) for row in rows], np.int64)


class Actor(Adapter):
    """A user's policy, which is handed the observations and masks of many games at once.

    The policy may have these attributes. `observation` names what it reads, "floats" by default. A
    `layout` of a mixed batch has it shown those games padded as they were there. A `layout_hash` has it
    refused for other layouts, with its `trained_on`. If `act` has a parameter `layout`, it gets that too.
    One that has `on_game_end` follows single games, and so is asked about one at a time.
    """

    def __init__(self, name: str, policy: Any) -> None:
        self.name, self.inner = name, policy
        self.reads_history = callable(getattr(policy, "on_game_end", None))
        self._takes_layout = _has_parameter(policy.act, "layout")
        layout, named = getattr(policy, "layout", None), getattr(policy, "observation", None)
        own = layout.encoder if isinstance(layout, BaseLayout) else None
        with errors_prefixed(f"policy {name}: "):
            given = named if isinstance(named, str) else own.name if own else "floats"
            self._observation = check_choice("observation", given, tuple(ENCODERS))
        self._own = own if own and own.name == self._observation else None
        self.settles_routine = self.plays_whole_choices = ENCODERS[self._observation].settles_routine

    def check(self, setup: Setup) -> None:
        wanted, own = getattr(self.inner, "layout_hash", None), self._own
        encoder = own if own and _places(own, (setup,)) is not None else encoder_of(setup, self._observation)
        if wanted not in (None, found := encoder.layout.hash):
            raise ValueError(
                f"policy {self.name} was trained on {getattr(self.inner, 'trained_on', 'another game')} "
                f"(layout {wanted}), and cannot play {setup} (layout {found})"
            )

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        if not self.settles_routine:
            return self._ask(batch, rows)
        listed = encoder_of(batch.setups, self._observation).listed(batch.states, rows, batch.setup_ids)
        if len(asked := np.flatnonzero(listed[:, 1] != NO_MOVE)):
            listed[asked, 0] = self._ask(batch, rows[asked])
        return listed[:, 0].copy()

    def _ask(self, batch: RawBatch, rows: Array) -> Array:
        moves = np.empty(len(rows), np.int64)
        for encoder, (states, games, boards), places in encoded(batch, rows, self._observation, self._own):
            observations, masks = encoder.observe(states, games, None, boards)
            chosen = self.inner.act(
                observations, masks, **{"layout": encoder.layout} if self._takes_layout else {}
            )
            try:
                moves[places] = encoder.resolve(states, games, chosen, True, boards)[0]
            except ValueError as error:
                raise AgentError(f"agent {self.name}: {error}") from None
        return moves


def encoded(
    batch: RawBatch, rows: Array, observation: str, own: Encoder | None
) -> Iterator[tuple[Encoder, tuple[Array, Array, Array], Array | slice]]:
    """Yield each encoder that a policy needs here, with its (states, games, boards) and their places."""
    if observation == "choices":
        yield encoder_of(batch.setups, observation), (batch.states, rows, batch.setup_ids), slice(None)
    elif own and (places := _places(own, batch.setups)) is not None:
        yield own, (batch.states, rows, places[batch.setup_ids]), slice(None)
    elif len(batch.setups) == 1:
        yield encoder_of(batch.setup, observation), (batch.states, rows, batch.setup_ids), slice(None)
    else:
        for alike, theirs in batch.by_setup(rows):
            encoder, games, _ = next(encoded(alike, alike.all_rows, observation, own))
            yield encoder, games, theirs


@lru_cache(maxsize=1024)
def _places(encoder: Encoder, setups: tuple[Setup, ...]) -> Array | None:
    """Return the index of each setup among the encoder's, or None if it lacks one."""
    if setups == encoder.setups:  # which may name one game twice
        return np.arange(len(setups))
    known = {setup.digest: place for place, setup in enumerate(encoder.setups)}
    if any(setup.digest not in known for setup in setups):
        return None
    return np.array([known[setup.digest] for setup in setups])


def _has_parameter(function: Any, name: str) -> bool:
    try:
        return name in inspect.signature(function).parameters
    except ValueError:  # compiled code may have no signature
        return False
