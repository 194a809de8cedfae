"""Users' agents: objects with `choose(game)`, and policies with `act(observations, masks)`."""

import inspect
from functools import lru_cache
from typing import Any

import numpy as np

from pg_env.agents.base import Agent, AgentError, draws
from pg_env.agents.sb3_policy import SB3Policy
from pg_env.encoding.encoder import ONE_BOARD, BaseLayout, Encoder
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.loose_moves import meant_move
from pg_env.engine.notation import VERBS, parse_move
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch, RawGame
from pg_env.games.game import game_of
from pg_env.support.structs import Array


class Chooser(Agent):
    """The user's object is handed a determinized copy, so it cannot read the deck or change the game."""

    mixes = reads_history = True

    def __init__(self, name: str, chooser: Any) -> None:
        self.name, self.inner = name, chooser

    def move(self, game: RawGame) -> int:
        text = self.inner.choose(game_of(game).determinize(int(draws(game.states, game.all_rows)[0])))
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


class Actor(Agent):
    """A user's policy, which is handed the observations and masks of many games at once.

    The policy may have these attributes. `observation` names what it reads, "floats" by default. A
    `layout` of a mixed batch has it shown those games padded as they were there. A `layout_hash` has it
    refused for other layouts, with its `trained_on`. If `act` has a parameter `layout`, it gets that too.
    """

    mixes = True

    def __init__(self, name: str, policy: Any) -> None:
        self.name, self.inner = name, policy
        self._takes_layout = _has_parameter(policy.act, "layout")

    def check(self, setup: Setup) -> None:
        layout, policy = self._encoder(setup).layout, self.inner
        if isinstance(policy, SB3Policy) and (fault := policy._misfit(layout)):
            raise ValueError(f"policy {self.name} {fault}")
        if getattr(policy, "layout_hash", None) not in (None, layout.hash):
            raise ValueError(
                f"policy {self.name} was trained on {getattr(policy, 'trained_on', 'another game')} "
                f"(layout {policy.layout_hash}), and cannot play {setup} (layout {layout.hash})"
            )

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        if (own := self._own_encoder()) and (places := _places(own, batch.setups)) is not None:
            return self._act(own, batch, rows, places[batch.setup_ids])
        if len(batch.setups) == 1:
            return self._act(self._encoder(batch.setup), batch, rows, ONE_BOARD)
        moves = np.empty(len(rows), np.int64)
        for alike, places in batch.by_setup(rows):
            moves[places] = self.moves(alike, rows[places])
        return moves

    def _act(self, encoder: Encoder, batch: RawBatch, rows: Array, boards: Array) -> Array:
        observations, masks = encoder.observe(batch.states, rows, None, boards)
        extra = {"layout": encoder.layout} if self._takes_layout else {}
        chosen = self.inner.act(observations, masks, **extra)
        try:
            return encoder.resolve(batch.states, rows, chosen, True, boards)[0]
        except ValueError as error:
            raise AgentError(f"agent {self.name}: {error}") from None

    def _encoder(self, setup: Setup) -> Encoder:
        """Return the encoder through which the policy sees such games."""
        if (own := self._own_encoder()) and _places(own, (setup,)) is not None:
            return own
        named = getattr(self.inner, "observation", None)
        try:
            return encoder_of(setup, named if isinstance(named, str) else own.name if own else "floats")
        except ValueError as error:
            raise ValueError(f"policy {self.name}: {error}") from None

    def _own_encoder(self) -> Encoder | None:
        """Return the encoder of the policy's `layout`, unless it says that it reads another observation."""
        layout, named = getattr(self.inner, "layout", None), getattr(self.inner, "observation", None)
        if not isinstance(layout, BaseLayout) or (isinstance(named, str) and named != layout.encoder.name):
            return None
        return layout.encoder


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
