"""A user's own torch module, in training and as a saved policy. Importing this file needs torch."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pg_env.agents.importing import import_class
from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.policies.base import ValuedPolicy, Verdict, by_seat, softmax
from pg_env.agents.policies.files import Home, write_policy
from pg_env.agents.policies.observed import observe
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array


class Outputs(NamedTuple):
    """`values` are in the reward's units, and `wins` are logits. Both have a column for each of six seats."""

    logits: Tensor
    values: Tensor
    wins: Tensor


def for_each_seat(values: Tensor, players: int) -> Tensor:
    """Widen values to six columns. Where only the mover has one, the others are taken to share its loss."""
    if values.shape[1] == 1:
        return torch.cat([values, (-values.detach() / (players - 1)).expand(-1, MAX_PLAYERS - 1)], dim=1)
    return nn.functional.pad(values, (0, MAX_PLAYERS - values.shape[1]))


class UsersModule(nn.Module):
    """A user's module, made for the layout of some setups, with its outputs checked.

    Attributes:
        gives_wins: Whether it has returned the logits of each seat's winning.
    """

    def __init__(self, spec: str, setups: tuple[Setup, ...]) -> None:
        super().__init__()
        self.spec, self.gives_wins = spec, False
        try:
            found, self._scope = import_class(spec)
            if not (isinstance(found, type) and issubclass(found, nn.Module)):
                raise ValueError("it is not a subclass of torch.nn.Module")
            self.encoder = encoder_of(setups, getattr(found, "observation", "floats"))
        except ValueError as error:
            raise ValueError(f"network {spec}: {error}") from error.__cause__
        try:
            with self._scope:
                self.inner = found(self.encoder.layout)
        except Exception as error:
            raise ValueError(f"network {spec}: calling it with a layout raised {error!r}") from error

    def forward(self, inputs: dict[str, Tensor], masks: Tensor) -> Outputs:
        try:
            with self._scope:
                given = self.inner(inputs.get(self.encoder.name, inputs), masks)
        except Exception as error:
            raise ValueError(f"network {self.spec}: forward(observations, masks) raised {error!r}") from error
        count, players = len(masks), self.encoder.players
        wanted = [[(*masks.shape,)], [(count, players), (count,), (count, 1)], [(count, players)]]
        shapes = [
            (*getattr(part, "shape", ()),) for part in (given if isinstance(given, tuple | list) else [given])
        ]
        if len(shapes) not in (2, 3) or any(a not in b for a, b in zip(shapes, wanted, strict=False)):
            raise ValueError(
                f"network {self.spec} must return logits of shape {wanted[0][0]}, values of shape "
                f"{wanted[1][0]} or {wanted[1][1]}, and optionally wins of shape {wanted[2][0]}; "
                f"it returned {' and '.join(map(str, shapes))}"
            )
        logits, values, *wins = (part.float().reshape(count, -1) for part in given)
        values, self.gives_wins = for_each_seat(values, players), bool(wins)
        return Outputs(logits, values, for_each_seat(wins[0], players) if wins else torch.zeros_like(values))

    def arrays(self) -> dict[str, Array]:
        return {name: tensor.numpy(force=True).copy() for name, tensor in self.inner.state_dict().items()}

    def load(self, arrays: Mapping[str, Array]) -> None:
        try:
            self.inner.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except RuntimeError as error:
            cause = str(error).splitlines()[-1].strip()
            raise ValueError(
                f"its weights do not fit {self.spec} for {self.encoder.setup}: {cause}"
            ) from None


class ModulePolicy(ValuedPolicy):
    """It plays the games that it was trained on, and others for which its class takes the same weights."""

    def __init__(
        self,
        network: str,
        setups: tuple[Setup, ...],
        arrays: dict[str, Array],
        trained_on: str,
        about: dict[str, Any],
    ) -> None:
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("its weights are not all finite")
        self.network, self.setups, self.arrays = network, setups, arrays
        self.trained_on, self.about = trained_on, about
        self._module = self._make(setups)
        self._places = {setup.digest: (self._module, board) for board, setup in enumerate(setups)}

    def __reduce__(self) -> tuple[Any, ...]:
        return ModulePolicy, (self.network, self.setups, self.arrays, self.trained_on, self.about)

    def check(self, setup: Setup) -> None:
        if setup.digest in self._places:
            return
        own: Encoder = self._module.encoder
        if own.name == "floats" and encoder_of(setup).layout.hash != own.layout.hash:
            raise ValueError(f"it was trained on the floats of {self.trained_on}, and cannot play {setup}")
        self._places[setup.digest] = self._make((setup,)), 0

    def check_chances(self) -> None:
        batch = RawBatch.empty(self.setups[:1], 1)
        batch.deal(batch.all_rows, batch.all_rows, batch.all_rows)
        self.judge(batch, batch.all_rows)
        if not self._module.gives_wins:
            raise ValueError(
                f"network {self.network} gives no chances of winning: return `wins` as a third output"
            )

    def judge(self, batch: RawBatch, rows: Array) -> Verdict:
        if batch.setups == self.setups:
            return _judge(self._module, batch, rows, batch.setup_ids)
        parts = []
        for alike, places in batch.by_setup(rows):
            module, board = self._places[alike.setup.digest]
            parts.append((places, _judge(module, alike, rows[places], np.full(len(batch), board))))
        width = max(part.plans.shape[1] for _, part in parts)
        verdict = Verdict(
            np.full((len(rows), width), NO_PLAN),
            np.zeros((len(rows), width), np.float32),
            np.zeros((len(rows), MAX_PLAYERS), np.float32),
        )
        for places, part in parts:
            for whole, array in zip(verdict, part, strict=True):
                whole[places, : array.shape[1]] = array
        return verdict

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy as an `.npz` file, which `load_policy` reads."""
        arrays, games = (
            {f"module.{name}": array for name, array in self.arrays.items()},
            map(Home.of, self.setups),
        )
        write_policy(
            path,
            arrays,
            trained_on=self.trained_on,
            about=self.about,
            network=self.network,
            games=list(games),
        )

    def _make(self, setups: tuple[Setup, ...]) -> UsersModule:
        with torch.random.fork_rng(devices=[]):
            module = UsersModule(self.network, setups)
        module.load(self.arrays)
        return module.eval()


@torch.no_grad()
def _judge(module: UsersModule, batch: RawBatch, rows: Array, boards: Array) -> Verdict:
    inputs, plans, seats = observe(module.encoder, batch, rows, boards)
    allowed = plans != NO_PLAN
    outputs = module(
        {name: torch.from_numpy(array) for name, array in inputs.items()}, torch.from_numpy(allowed)
    )
    chances = by_seat(softmax(outputs.wins.numpy(), seats != NOBODY), seats)
    return Verdict(plans, softmax(outputs.logits.numpy(), allowed), chances)


def absolute(spec: str) -> str:
    """Return `file.py:Class` with the file's whole path, so that it holds in any folder."""
    source, _, name = spec.rpartition(":")
    return f"{Path(source).resolve()}:{name}" if source.endswith(".py") else spec
