"""Saved policies: `policy.npz`, which needs only NumPy, and Stable-Baselines3's `.zip`."""

import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from pg_env.agents.policy_inputs import PolicyInputs
from pg_env.components.board import Part
from pg_env.components.files import check_format, replacing, validate
from pg_env.encoding.layout import Layout, layout_of
from pg_env.engine.jit import Array
from pg_env.engine.setup import setup_from_source
from pg_env.extras import require

POLICY_FORMAT = 1
SHIPPED = Path(__file__).with_name("ppo.npz")
MAX_POLICY_BYTES = 1 << 30


class _Header(Part):
    format: int
    layout_hash: str
    trained_on: str
    board: tuple[str, int] | dict[str, Any]  # a built-in one and its revision, or a whole board
    players: int
    options: dict[str, Any]
    about: dict[str, Any]


class Policy:
    """A network that plays its best-scoring legal action. Made by `load_policy`.

    Attributes:
        layout_hash: The hash of the layout whose observations it reads.
        trained_on: The game it was trained on, in words.
        about: The settings, seed and versions of the run that made it.
    """

    def __init__(self, layout: Layout, layers: Sequence[tuple[Array, Array]], about: dict[str, Any]) -> None:
        self.layout_hash, self.trained_on, self.about = layout.hash, str(layout._setup), about
        self._layout, self._inputs, self._layers = layout, PolicyInputs(layout), list(layers)
        sizes = [self._inputs.network_size, *(bias.size for _, bias in layers[:-1]), self._inputs.output_size]
        if [(weight.shape, bias.shape) for weight, bias in layers] != [
            ((a, b), (b,)) for a, b in pairwise(sizes)
        ]:
            raise ValueError(f"its layers do not lead from {sizes[0]} inputs to {sizes[-1]} outputs")
        if not all(np.isfinite(array).all() for layer in layers for array in layer):
            raise ValueError("its weights are not all finite")

    def __repr__(self) -> str:
        return f"<Policy for {self.trained_on}>"

    def logits(self, observations: Any, masks: Any) -> Array:
        """A score for each action, and minus infinity for the illegal ones. Takes one position or a batch."""
        observations, masks = np.asarray(observations, np.float32), np.asarray(masks, np.bool_)
        size, actions = self._layout.observation_size, self._layout.action_count
        if observations.shape[-1:] != (size,) or masks.shape != (*observations.shape[:-1], actions):
            raise ValueError(
                f"a policy for {self.trained_on} takes {size} floats and a mask of {actions} for each "
                f"position, not arrays of shape {observations.shape} and {masks.shape}"
            )
        if not masks.size:
            return np.empty(masks.shape, np.float32)
        inputs = self._inputs(observations.reshape(-1, size))
        hidden = inputs[:, : self._inputs.network_size]
        for weight, bias in self._layers[:-1]:
            hidden = np.maximum(hidden @ weight + bias, 0)
        logits = self._inputs.logits(inputs, hidden @ self._layers[-1][0] + self._layers[-1][1])
        return np.where(masks, logits.reshape(masks.shape), -np.inf)

    def act(self, observations: Any, masks: Any) -> Array:
        return self.logits(observations, masks).argmax(axis=-1)

    def save(self, path: str | os.PathLike[str]) -> None:
        setup = self._layout._setup
        header = _Header(
            format=POLICY_FORMAT,
            layout_hash=self.layout_hash,
            trained_on=self.trained_on,
            board=json.loads(setup.source) if isinstance(setup.source, str) else setup.source,
            players=setup.players,
            options=setup.changed_options(),
            about=self.about,
        )
        arrays: dict[str, Any] = {"header": np.array(header.model_dump_json())}
        for i, (weight, bias) in enumerate(self._layers):
            arrays |= {f"weight_{i}": weight, f"bias_{i}": bias}
        with replacing(path) as file:
            np.savez(file, **arrays)


class SB3Policy:
    """A MaskablePPO model. Its file has no layout hash, so only the sizes of its spaces are checked."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def act(self, observations: Array, masks: Array) -> Array:
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]

    def _misfit(self, layout: Layout) -> str | None:
        shape, actions = self.model.observation_space.shape, getattr(self.model.action_space, "n", None)
        if (shape, actions) == ((layout.observation_size,), layout.action_count):
            return None
        return (
            f"was trained on observations of shape {shape} and {actions} actions, and cannot play "
            f"{layout._setup} ({layout.observation_size} floats and {layout.action_count} actions)"
        )


def load_policy(path: str | os.PathLike[str]) -> Policy | SB3Policy:
    """The shipped "ppo", a run's `policy.npz`, or a MaskablePPO `.zip`. Loading a `.zip` runs its code."""
    file = SHIPPED if path == "ppo" else Path(path)
    suffix = file.suffix.lower()
    if suffix not in (".npz", ".zip"):
        raise ValueError(f"{path}: a policy is 'ppo', a run's policy.npz, or a MaskablePPO .zip")
    if not file.is_file():
        raise ValueError(f"{path}: there is no such file")
    if not zipfile.is_zipfile(file):
        raise ValueError(f"{path}: is not a saved policy, or is cut off")
    if suffix == ".zip":
        return _load_sb3(file)
    try:
        return _load_arrays(file)
    except KeyError as error:
        raise ValueError(f"{path}: is not a saved policy: {error.args[0]}") from None
    except (ValueError, TypeError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path}: {error}") from None


def _load_arrays(file: Path) -> Policy:
    with np.load(file, allow_pickle=False) as arrays:
        if sum(member.file_size for member in arrays.zip.infolist()) > MAX_POLICY_BYTES:
            raise ValueError(f"is larger than the limit of {MAX_POLICY_BYTES:,} bytes")
        data = json.loads(str(arrays["header"]))
        check_format(data if isinstance(data, dict) else {}, POLICY_FORMAT)
        header = validate(_Header, data)
        layers = [
            (np.asarray(arrays[f"weight_{i}"], np.float32), np.asarray(arrays[f"bias_{i}"], np.float32))
            for i in range(len(arrays.files) // 2)
        ]
    source = json.dumps(header.board) if isinstance(header.board, dict) else header.board
    layout = layout_of(setup_from_source(source, header.players, header.options))
    if layout.hash != header.layout_hash:
        raise ValueError(
            f"was trained on {header.trained_on} with layout {header.layout_hash}, "
            f"which in this pg_env has layout {layout.hash}"
        )
    return Policy(layout, layers, header.about)


def _load_sb3(file: Path) -> SB3Policy:
    require("train", "sb3_contrib")
    from sb3_contrib import MaskablePPO

    try:
        # The saved seed would reset the global generators, and the saved sizes allocate a rollout buffer.
        return SB3Policy(MaskablePPO.load(file, device="cpu", custom_objects={"seed": None, "n_steps": 1}))
    except Exception as error:
        raise ValueError(f"{file}: is not a MaskablePPO model: loading it raised {error!r:.200}") from error
