"""The trainer's own network, which reads the choices. `modules.ChoiceNetwork` is its trainable form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pg_env.agents.policies.network import Graph, Network, Session, Value, check_weights, read_layers
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.columns import (
    CHOICE_SIZE,
    CHOICES,
    OUTPOST_COLUMN,
    SITUATION_SIZE,
    SIZE,
    WINS_COLUMN,
)
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.recent import RECENT_SIZE
from pg_env.engine.setup import Setup
from pg_env.support.structs import Array

SCORING = 32  # The width of the small layer that scores each choice.
HEADS = (SCORING, SCORING, MAX_PLAYERS, MAX_PLAYERS)  # The scorer's bias and weights, the values, the wins.
WIN_BONUS = 1000.0  # On the logit of a choice that wins for certain, it outweighs anything that is learned.
# Without VNNI, two products of a byte and a weight share 16 bits. With this limit they cannot saturate.
LARGEST_WEIGHT = 64
FIRST_ZERO = 96  # In int8 this byte stands for 0 in the first layer, the only one with inputs below 0.
RECENT_FLOATS = MAX_PLAYERS * RECENT_SIZE
FAMILIES = {"classic": "the classic boards", "outpost": "Outpost"}


def family_of(setup: Setup) -> str:
    return "outpost" if setup.is_outpost else "classic"


def is_residual(layer: int, weight: Any) -> bool:
    """Tell whether a hidden layer's input is added to its output."""
    return layer > 0 and weight.shape[0] == weight.shape[1]


class FrozenChoiceNetwork(Network):
    """Layers read the situation, and choose the bias and weights of a small one that scores each choice.

    If the first layer has the inputs for it, the block "recent" follows the situation.

    Attributes:
        weights: The arrays for the classic boards, for Outpost, or for both, by the name of the family.
    """

    action_count = CHOICES
    gives_chances = True
    is_repeatable = True

    def __init__(self, weights: Mapping[str, Mapping[str, Array]], win_bonus: float = WIN_BONUS) -> None:
        self.weights = {
            family: {name: np.asarray(array, np.float32) for name, array in weights[family].items()}
            for family in FAMILIES
            if weights.get(family)
        }
        if not self.weights:
            raise ValueError("is not a saved policy: it has no network")
        first_layer = next(iter(self.weights.values()))["weight_0"]
        reads_recent = first_layer.shape[:1] == (SITUATION_SIZE + RECENT_FLOATS,)
        self.observation = "choices+recent" if reads_recent else "choices"
        self._recent = RECENT_FLOATS if reads_recent else 0
        self.forms = {self.observation: ((SIZE + self._recent,), np.float32)}
        self.win_bonus = win_bonus
        self._sessions: dict[tuple[str, ...], Session] = {}
        for family in self.weights:
            self._check_shapes(family)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenChoiceNetwork, (self.weights, self.win_bonus)

    def layers(self, family: str) -> list[tuple[Array, Array]]:
        """Return the weights and the bias of each layer that reads the situation."""
        return read_layers(self.weights[family], SITUATION_SIZE + self._recent, sum(HEADS))

    def check(self, setup: Setup) -> None:
        self._check_family(family_of(setup), str(setup))

    def __call__(
        self, encoder: Encoder | None, observations: Array, masks: Array
    ) -> tuple[Array, Array | None]:
        families = _families_in(encoder, observations)
        if families not in self._sessions:
            for family in families:
                self._check_family(family, FAMILIES[family])
            # The runtime fuses an int8 layer only while the product of its two scales is a node.
            self._sessions[families] = Session(self.graph(*families), ("ConstantFolding",))
        return self._sessions[families](observations, masks)

    def graph(self, *families: str) -> bytes:
        """Return the graph for these families, or for all of its own. A row passes through only its own."""
        families = families or tuple(self.weights)
        g = Graph()
        observations = g.input("observations", SIZE + self._recent)
        masks = g.input("masks", CHOICES, np.bool_)
        if len(families) == 1:
            logits, wins = self._scores(g, observations, families[0])
        else:
            is_outpost = g.Gather(observations, OUTPOST_COLUMN, axis=1) > 0
            rows = [g.Transpose(g.NonZero(flags)) for flags in (g.Not(is_outpost), is_outpost)]
            parts = [self._scores(g, g.GatherND(observations, rows[i]), f) for i, f in enumerate(FAMILIES)]
            by_family = [g.Concat(*outputs, axis=0) for outputs in zip(*parts, strict=True)]
            logits, wins = (g.ScatterND(output, g.Concat(*rows, axis=0), output) for output in by_family)
        if self.win_bonus:
            flags = g.Slice(observations, [SITUATION_SIZE + WINS_COLUMN], [SIZE], [1], [CHOICE_SIZE])
            logits += flags * self.win_bonus
        return g.model(logits=g.Where(masks, logits, -np.inf), wins=wins)

    def contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        fields = {"kind": "choices", "win_bonus": self.win_bonus, "whole_choices": True}
        return fields, {
            f"{family}.{name}": array
            for family, arrays in self.weights.items()
            for name, array in arrays.items()
        }

    def _check_family(self, family: str, game: str) -> None:
        if family not in self.weights:
            raise ValueError(f"plays {' and '.join(FAMILIES[own] for own in self.weights)}, but not {game}")

    def _check_shapes(self, family: str) -> None:
        arrays = self.weights[family]
        check_weights(arrays)
        for i, (weight, _) in enumerate(self.layers(family)):
            given = [arrays[name] for name in (f"scales_{i}", f"steps_{i}") if name in arrays]
            if given and tuple(np.count_nonzero(scales > 0) for scales in given) != weight.shape:
                raise ValueError(f"its layer {i} lacks a scale above 0 for each input and each output")
        if arrays["options"].shape != (CHOICE_SIZE, SCORING):
            raise ValueError(f"its layers do not lead from a choice's {CHOICE_SIZE} inputs to a score")

    def _scores(self, g: Graph, observations: Value, family: str) -> tuple[Value, Value]:
        arrays = self.weights[family]
        *layers, last = self.layers(family)
        hidden = observations.columns(0, SITUATION_SIZE)
        if self._recent:
            hidden = g.Concat(hidden, observations.columns(SIZE, SIZE + self._recent), axis=1)
        for i, (weight, bias) in enumerate(layers):
            if f"scales_{i}" in arrays:
                output = g.Relu(_in_int8(g, hidden, arrays, i))
            else:
                output = g.Relu(g.Gemm(hidden, weight, bias))
            hidden = hidden + output if is_residual(i, weight) else output
        heads = g.Gemm(hidden, *last)
        choices = g.Reshape(observations.columns(SITUATION_SIZE, SIZE), [-1, CHOICE_SIZE])
        biases = g.Reshape(g.Tile(heads.columns(0, SCORING), [1, CHOICES]), [-1, SCORING])
        scorer = g.Relu(g.Gemm(choices, arrays["options"], biases))
        scorer = g.Reshape(scorer, [-1, CHOICES, SCORING])
        logits = g.Flatten(scorer @ g.Unsqueeze(heads.columns(SCORING, 2 * SCORING), [2]))
        return logits, heads.columns(sum(HEADS) - MAX_PLAYERS, sum(HEADS))


def _families_in(encoder: Encoder | None, observations: Array) -> tuple[str, ...]:
    """Return the families of these games. A batch of one family gets a graph that need not sort its rows."""
    if encoder is not None and len(encoder.setups) == 1:
        return (family_of(encoder.setup),)
    outposts = np.count_nonzero(observations[:, OUTPOST_COLUMN])
    if outposts == 0:
        return ("classic",)
    return ("outpost",) if outposts == len(observations) else ("classic", "outpost")


def _in_int8(g: Graph, inputs: Value, arrays: Mapping[str, Array], layer: int) -> Value:
    """Apply a layer with its fixed scales: one for each input, and one for the weights of each output."""
    weight = arrays[f"weight_{layer}"]
    bias = arrays[f"bias_{layer}"]
    scales = arrays[f"scales_{layer}"]
    steps = arrays[f"steps_{layer}"]
    whole = np.rint(weight * scales[:, None] / steps).clip(-LARGEST_WEIGHT, LARGEST_WEIGHT).astype(np.int8)
    zero = np.uint8(0 if layer else FIRST_ZERO)
    sums = g.MatMulInteger(g.QuantizeLinear(inputs * (1 / scales), 1.0, zero), whole, zero)
    return g.Cast(sums, to=1) * g.Mul(1.0, steps) + bias
