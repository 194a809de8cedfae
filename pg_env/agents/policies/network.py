"""The trainer's own network, in NumPy. `training/network.py` is its trainable twin."""

from collections.abc import Mapping
from itertools import count, pairwise, takewhile

import numpy as np

from pg_env.agents.inputs.state import OPTION_SIZE, OPTIONS, SITUATION_SIZE
from pg_env.components.limits import MAX_PLAYERS
from pg_env.support.structs import Array

SCORING = 32  # The width of the small layer that scores each option.
HEADS = (SCORING, SCORING, MAX_PLAYERS, MAX_PLAYERS)  # The scorer's bias and weights, the values, the wins.


class Weights:
    """Layers read the situation, and choose the bias and weights of a small one that scores each option."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        depth = len(list(takewhile(lambda i: f"weight_{i}" in arrays, count())))
        names = ["options", *(f"{part}_{i}" for i in range(depth) for part in ("weight", "bias"))]
        self.arrays = {name: np.ascontiguousarray(arrays[name], np.float32) for name in names}
        self._layers = [(self.arrays[f"weight_{i}"], self.arrays[f"bias_{i}"]) for i in range(depth)]
        self.hidden = tuple(bias.size for _, bias in self._layers[:-1])
        sizes = [SITUATION_SIZE, *self.hidden, sum(HEADS)]
        shapes: list[tuple[int, ...]] = [(OPTION_SIZE, SCORING)]
        shapes += [shape for a, b in pairwise(sizes) for shape in ((a, b), (b,))]
        if [array.shape for array in self.arrays.values()] != shapes:
            raise ValueError(f"its layers do not lead from {sizes[0]} inputs to {sizes[-1]} outputs")
        if not all(np.isfinite(array).all() for array in self.arrays.values()):
            raise ValueError("its weights are not all finite")

    def __call__(self, inputs: Array) -> tuple[Array, Array]:
        """Return the logits of the options, and those of each player's winning."""
        hidden = inputs[:, :SITUATION_SIZE]
        for i, (weight, bias) in enumerate(self._layers[:-1]):
            output = hidden @ weight
            output += bias
            np.maximum(output, 0, out=output)
            if i and output.shape == hidden.shape:
                output += hidden
            hidden = output
        heads = hidden @ self._layers[-1][0] + self._layers[-1][1]
        options = inputs[:, SITUATION_SIZE:].reshape(-1, OPTION_SIZE) @ self.arrays["options"]
        options = options.reshape(len(inputs), OPTIONS, SCORING)
        options += heads[:, None, :SCORING]
        np.maximum(options, 0, out=options)
        logits = (options @ heads[:, SCORING : 2 * SCORING, None])[:, :, 0]
        return logits, heads[:, -MAX_PLAYERS:]
