"""Users' agents: objects with `choose(game)`, and policies with `act(observations, masks)`."""

from typing import Any

import numpy as np

from pg_env.agents.base import ONLY_GAME, Agent, AgentError, draws
from pg_env.agents.policy import SB3Policy
from pg_env.encoding.batches import observe_batch, resolve_batch
from pg_env.encoding.layout import layout_of
from pg_env.engine.jit import Array
from pg_env.engine.notation import parse_move
from pg_env.engine.setup import Setup
from pg_env.game import Game


class Chooser(Agent):
    """The user's object is handed a determinized copy, so it cannot read the deck or change the game."""

    def __init__(self, name: str, chooser: Any) -> None:
        self.name, self._chooser = name, chooser

    def _move(self, game: Game) -> int:
        text = self._chooser.choose(game.determinize(int(draws(game._states, ONLY_GAME)[0])))
        try:
            return parse_move(game._setup, game._states, text)
        except ValueError as error:
            raise AgentError(f"agent {self.name}: {error}") from None

    def _moves(self, setup: Setup, states: Array, games: Array) -> Array:
        return np.array([self._move(Game._from_bytes(setup, states[i].tobytes())) for i in games], np.int64)


class Actor(Agent):
    """A policy that has a `layout_hash` is refused for other layouts, with its `trained_on`."""

    def __init__(self, name: str, policy: Any) -> None:
        self.name, self._policy = name, policy

    def _check(self, setup: Setup) -> None:
        layout = layout_of(setup)
        if isinstance(self._policy, SB3Policy) and (fault := self._policy._misfit(layout)):
            raise ValueError(f"policy {self.name} {fault}")
        if getattr(self._policy, "layout_hash", None) not in (None, layout.hash):
            raise ValueError(
                f"policy {self.name} was trained on {getattr(self._policy, 'trained_on', 'another game')} "
                f"(layout {self._policy.layout_hash}), and cannot play {setup} (layout {layout.hash})"
            )

    def _moves(self, setup: Setup, states: Array, games: Array) -> Array:
        layout = layout_of(setup)
        observations, masks = observe_batch(layout, states, games)
        chosen = self._policy.act(observations, masks)
        try:
            moves, _ = resolve_batch(layout, states, games, chosen, strict=True)
        except ValueError as error:
            raise AgentError(f"agent {self.name}: {error}") from None
        return moves
