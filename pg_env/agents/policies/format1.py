"""A policy of format 1, such as `ppo`: it reads the floats of one board and one number of players."""

import os
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from pg_env.agents.policies.base import check_floats
from pg_env.agents.policies.files import Home, write_arrays
from pg_env.agents.policies.format1_inputs import PolicyInputs
from pg_env.encoding.encoders import layout_of
from pg_env.encoding.floats.layout import Layout
from pg_env.support.files import validate
from pg_env.support.structs import Array


class _Header(Home):
    format: int
    layout_hash: str
    trained_on: str
    about: dict[str, Any]


class Policy:
    """A network that plays its best-scoring legal action. Made by `load_policy`.

    Attributes:
        layout_hash: The hash of the layout whose observations it reads.
        trained_on: The game it was trained on, in words.
        about: The settings, seed and versions of the run that made it.
    """

    def __init__(self, layout: Layout, layers: Sequence[tuple[Array, Array]], about: dict[str, Any]) -> None:
        self.layout_hash, self.trained_on, self.about = layout.hash, str(layout.encoder.setup), about
        self.home = layout.encoder.setup
        self._layout, self._inputs, self.layers = layout, PolicyInputs(layout), list(layers)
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
        """Return each action's score, or minus infinity if it is illegal, in one position or a batch."""
        observations, masks = check_floats(self._layout, observations, masks)
        if not masks.size:
            return np.empty(masks.shape, np.float32)
        inputs = self._inputs(observations.reshape(-1, self._layout.observation_size))
        hidden = inputs[:, : self._inputs.network_size]
        for weight, bias in self.layers[:-1]:
            hidden = np.maximum(hidden @ weight + bias, 0)
        logits = self._inputs.logits(inputs, hidden @ self.layers[-1][0] + self.layers[-1][1])
        return np.where(masks, logits.reshape(masks.shape), -np.inf)

    def act(self, observations: Any, masks: Any) -> Array:
        """Return the action that scores best."""
        return self.logits(observations, masks).argmax(axis=-1)

    def evaluate(self, positions: Any) -> tuple[Array, Array]:
        """Refuse, because this format has no value."""
        raise ValueError(
            f"this policy for {self.trained_on} is of format 1, which has no chances of winning: use `logits`"
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the policy as an `.npz` file, which `load_policy` reads."""
        header = _Header(
            format=1,
            layout_hash=self.layout_hash,
            trained_on=self.trained_on,
            about=self.about,
            **dict(Home.of(self.home)),
        )
        arrays: dict[str, Array] = {}
        for i, (weight, bias) in enumerate(self.layers):
            arrays |= {f"weight_{i}": weight, f"bias_{i}": bias}
        write_arrays(path, header, arrays)


def read_format1(data: dict[str, Any], arrays: Mapping[str, Array]) -> Policy:
    header = validate(_Header, data)
    layers = [
        (np.asarray(arrays[f"weight_{i}"], np.float32), np.asarray(arrays[f"bias_{i}"], np.float32))
        for i in range(len(arrays) // 2)
    ]
    layout = layout_of(header.setup())
    if layout.hash != header.layout_hash:
        raise ValueError(
            f"was trained on {header.trained_on} with layout {header.layout_hash}, "
            f"which in this pg_env has layout {layout.hash}"
        )
    return Policy(layout, layers, header.about)
