"""A user's torch module, with its outputs checked and brought into the trainer's form."""

from collections.abc import Mapping
from functools import lru_cache
from operator import itemgetter
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pg_env.agents.base import stagger
from pg_env.agents.policies.exporting import Exportable, tensors_of
from pg_env.agents.policies.modules import Outputs, for_each_seat, masked
from pg_env.agents.policies.network import Network
from pg_env.agents.policies.users_class import UsersClass
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import Encoder, Observation, map_arrays
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.checks import errors_prefixed
from pg_env.support.structs import Array

_TRIAL_GAMES = 16
_TRIAL_STRIDE = 15  # Each trial game is played so many moves further than the one before.


class UsersModule(Exportable):
    """A user's module, made for the layout of some setups.

    Attributes:
        users_class: Its class.
        spec: The class's name, as `file.py:Class` or `module:Class`.
        inner: The user's module.
        skeleton: Its ONNX graph without the weights, once it has been traced.
    """

    def __init__(self, network: str | type | UsersClass, setups: tuple[Setup, ...]) -> None:
        super().__init__()
        self.users_class = UsersClass.of(network)
        self.spec = str(self.users_class.name)
        self.skeleton: bytes | None = None
        with errors_prefixed(f"network {self.spec}: "):
            found = self.users_class.load()
            if not (isinstance(found, type) and issubclass(found, nn.Module)):
                raise ValueError("it is not a subclass of torch.nn.Module")
            self.encoder = encoder_of(setups, getattr(found, "observation", "floats"))
        self.observation = self.encoder.name
        self._players = self.encoder.players
        # The choices show six seats in every game.
        self._seats = MAX_PLAYERS if self.encoder.plays_choices else self._players
        try:
            self.inner = found(self.encoder.layout)
        except Exception as error:
            raise ValueError(f"network {self.spec}: calling it with a layout raised {error!r}") from error
        with self.evaluating(), torch.no_grad():
            observations, masks = trial_positions(self.encoder, 3)
            trial = tensors_of(observations, masks, self.device)
            self.gives_wins = len(self._checked_outputs(*trial)) == 3

    @classmethod
    def of(
        cls, network: str | type | UsersClass, setups: tuple[Setup, ...], state: Mapping[str, Array]
    ) -> "UsersModule":
        """Return a module with a copy of a state dict."""
        with torch.random.fork_rng(devices=[]):
            module = cls(network, setups)
        try:
            module.inner.load_state_dict({name: torch.tensor(array) for name, array in state.items()})
        except RuntimeError as error:
            cause = str(error).splitlines()[-1].strip()
            raise ValueError(f"its weights do not fit {module.spec} for {setups[0]}: {cause}") from None
        return module

    def forward(self, observations: Tensor | dict[str, Tensor], masks: Tensor) -> Outputs:
        given = self._checked_outputs(observations, masks)
        logits, values, *wins = [part.float().reshape(masks.shape[0], -1) for part in given]
        values = for_each_seat(values, self._players)
        wins_by_seat = for_each_seat(wins[0], self._players) if wins else torch.zeros_like(values)
        return Outputs(masked(logits, masks), values, wins_by_seat)

    def agrees_with(self, network: Network) -> bool:
        """Tell whether a network gives its outputs, for a batch of trial positions and for one alone."""
        observations, masks = trial_positions(self.encoder, _TRIAL_GAMES)
        expected = self.judge(observations, masks)
        for rows in (slice(None), slice(-1, None)):
            outputs = network(None, map_arrays(itemgetter(rows), observations), masks[rows])
            for ours, theirs in zip(expected, outputs, strict=True):
                if ours is None or theirs is None:
                    continue
                tolerance = 1e-5 + 1e-3 * np.abs(ours[np.isfinite(ours)]).max(initial=0)
                if ours[rows].shape != theirs.shape or not np.allclose(ours[rows], theirs, 0, tolerance):
                    return False
        return True

    def _checked_outputs(self, observations: Any, masks: Tensor) -> Any:
        """Return what the user's module gives: the logits, the values, and perhaps the wins."""
        try:
            given = self.inner(observations, masks)
        except Exception as error:
            raise ValueError(f"network {self.spec}: forward(observations, masks) raised {error!r}") from error
        parts = given if isinstance(given, tuple | list) else [given]
        shapes = [tuple(getattr(part, "shape", ())) for part in parts]
        count, actions = masks.shape
        by_seat = (count, self._seats)
        allowed: list[Any] = [[(count, actions)], [by_seat, (count,), (count, 1)], [by_seat]]
        if len(shapes) not in (2, 3) or not all(map(_is_among, shapes, allowed)):
            raise ValueError(
                f"network {self.spec} must return logits of shape {(count, actions)}, values of shape "
                f"{by_seat} or {(count,)}, and optionally wins of shape {by_seat}; "
                f"it returned {' and '.join(map(str, shapes))}"
            )
        return parts


def _is_among(shape: tuple[int, ...], shapes: list[Any]) -> bool:
    """Compare the lengths first, since in a trace each comparison of two sizes restricts the graph."""
    return any(len(shape) == len(other) and shape == other for other in shapes)


@lru_cache(maxsize=8)
def trial_positions(encoder: Encoder, count: int) -> tuple[Observation, Array]:
    """Return the observations and masks of some games, from their first move to their middle."""
    batch = RawBatch.empty(encoder.setups, count)
    rows = batch.all_rows
    batch.deal(rows, rows, rows)
    stagger(batch, rows * _TRIAL_STRIDE, rows)
    return encoder.observe(batch.states, rows, None, batch.setup_ids)
