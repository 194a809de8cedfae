"""The trainer's own networks as torch modules."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from pg_env.agents.policies.choice_network import (
    HEADS,
    RECENT_FLOATS,
    SCORING,
    WIN_BONUS,
    FrozenChoiceNetwork,
    is_residual,
)
from pg_env.agents.policies.float_network import FrozenFloatNetwork, features_of
from pg_env.agents.policies.network import Network
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.choices.columns import (
    CHOICE_SIZE,
    CHOICES,
    OUTPOST_COLUMN,
    SITUATION_SIZE,
    SIZE,
    WINS_COLUMN,
)
from pg_env.engine.setup import Setup
from pg_env.support.structs import Array


class Outputs(NamedTuple):
    """`values` are in the reward's units, and `wins` are logits. Both have a column for each of six seats."""

    logits: Tensor
    values: Tensor
    wins: Tensor


class Trainable(nn.Module):
    """A module whose `forward(observations, masks)` takes a public observation, and returns Outputs.

    The logits of illegal actions are minus infinity.
    """

    observation: str
    dtype = torch.float32  # Its arithmetic is done in this type.

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the weights that Muon trains. Adam trains the others."""
        return []


class ChoiceNetwork(Trainable):
    """The trainer's own network, which `FrozenChoiceNetwork` describes. It may read "choices+recent"."""

    def __init__(
        self,
        hidden: Sequence[int],
        dtype: torch.dtype = torch.float32,
        win_bonus: float = WIN_BONUS,
        observation: str = "choices",
    ) -> None:
        super().__init__()
        self.observation = observation
        self._reads_recent = observation == "choices+recent"
        self.hidden = tuple(hidden)
        self.dtype = dtype
        self.win_bonus = win_bonus
        first = SITUATION_SIZE + RECENT_FLOATS if self._reads_recent else SITUATION_SIZE
        sizes = [first, *hidden, sum(HEADS)]
        self.weights = nn.ParameterList(torch.empty(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])
        self.options = nn.Parameter(torch.empty(CHOICE_SIZE, SCORING))
        nn.init.orthogonal_(self.options, gain=2)
        *layers, last = self.weights
        for i, weight in enumerate(layers):
            nn.init.orthogonal_(weight, gain=0.5 if is_residual(i, weight) else 1.4)
        nn.init.orthogonal_(last, gain=0.01)

    @classmethod
    def of(cls, network: FrozenChoiceNetwork, family: str, **settings: Any) -> "ChoiceNetwork":
        """Return a module with a copy of one family's weights. Those of any further inputs start at zero."""
        settings.setdefault("observation", network.observation)
        with torch.random.fork_rng(devices=[]):
            module = cls([bias.size for _, bias in network.layers(family)[:-1]], **settings)
        for name, parameter in module._by_name().items():
            weights = network.weights[family][name]
            parameter.data.zero_()
            parameter.data[: len(weights)] = torch.tensor(weights)
        return module

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        *layers, last = zip(self.weights, self.biases, strict=True)
        hidden = observations[:, :SITUATION_SIZE]
        if self._reads_recent:
            hidden = torch.cat([hidden, observations[:, SIZE:]], dim=1)
        hidden = hidden.to(self.dtype)
        for i, (weight, bias) in enumerate(layers):
            output = self._linear(hidden, weight, bias).relu_()
            hidden = hidden + output if is_residual(i, weight) else output
        heads = self._linear(hidden, *last).float()
        scorer_bias, scorer_weights, values, wins = heads.split(list(HEADS), dim=1)

        # The scores of a decision share an offset, beside which bfloat16 would lose their differences.
        rows, columns = masks.nonzero(as_tuple=True)  # Most decisions have few of the twelve choices.
        choices = observations[:, SITUATION_SIZE:SIZE].unflatten(1, (CHOICES, CHOICE_SIZE))[rows, columns]
        choices = choices.float()
        scorer = torch.addmm(scorer_bias.index_select(0, rows), choices, self.options)
        scores = (scorer.relu_() * scorer_weights.index_select(0, rows)).sum(dim=1)
        scores = scores + self.win_bonus * choices[:, WINS_COLUMN]
        logits = scores.new_full(masks.shape, -torch.inf).index_put_((rows, columns), scores)
        return Outputs(logits, values, wins)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return list(self.weights)[:-1]

    def frozen(self, family: str) -> Network:
        """Return a copy of the present weights, as the network of this family."""
        return FrozenChoiceNetwork({family: arrays_of(self._by_name())}, self.win_bonus)

    def _linear(self, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return torch.addmm(bias.to(self.dtype), inputs, weight.to(self.dtype))

    def _by_name(self) -> dict[str, Tensor]:
        named: dict[str, Tensor] = {"options": self.options}
        for i, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            named[f"weight_{i}"] = weight
            named[f"bias_{i}"] = bias
        return named


class FamilyNetworks(Trainable):
    """A network for the classic boards and one for Outpost. Each row passes through its own."""

    def __init__(self, classic: ChoiceNetwork, outpost: ChoiceNetwork) -> None:
        super().__init__()
        self.observation = classic.observation
        self.classic = classic
        self.outpost = outpost

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        is_outpost = observations[:, OUTPOST_COLUMN] > 0
        classic = self.classic(observations[~is_outpost], masks[~is_outpost])
        outpost = self.outpost(observations[is_outpost], masks[is_outpost])
        places = is_outpost.int().argsort(stable=True).argsort()
        return Outputs(*(torch.cat(parts)[places] for parts in zip(classic, outpost, strict=True)))


class FloatNetwork(Trainable):
    """The network of `ppo`, whose last output is the value. No gradient reaches its inputs."""

    observation = "floats"

    def __init__(self, setup: Setup, hidden: Sequence[int]) -> None:
        super().__init__()
        self.hidden = tuple(hidden)
        self._setup = setup
        self._features = features_of(setup)
        sizes = [self._features.size, *hidden]
        self.layers = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.head = nn.Linear(hidden[-1], self._features.output_size + 1)

    @classmethod
    @torch.no_grad()
    def of(cls, network: FrozenFloatNetwork, setup: Setup) -> "FloatNetwork":
        """Return a module with a copy of the weights. A policy has no value, so that starts at zero."""
        with torch.random.fork_rng(devices=[]):
            module = cls(setup, [bias.size for _, bias in network.layers[:-1]])
        for layer, arrays in zip((*module.layers, module.head), network.layers, strict=True):
            for parameter, array in zip(layer.parameters(), arrays, strict=True):
                parameter.zero_()
                parameter[: len(array.T)] = torch.tensor(array.T)
        return module

    def forward(self, observations: Tensor, masks: Tensor) -> Outputs:
        general, tables = self._features(observations.float().numpy(force=True))
        hidden = torch.as_tensor(general, device=masks.device)
        for layer in self.layers:
            hidden = layer(hidden).relu()
        outputs = self.head(hidden)
        scores = []
        for table, start, bias in self._features.groups:
            features = torch.as_tensor(tables[table], device=masks.device)
            scores.append((outputs[:, start:bias, None] * features).sum(dim=1) + outputs[:, bias, None])
        by_action = nn.functional.pad(torch.cat(scores, dim=1), (0, 1))[:, self._features.score_of]
        values = for_each_seat(outputs[:, -1:], self._setup.players)
        logits = masked(outputs[:, : masks.shape[1]] + by_action, masks)
        return Outputs(logits, values, torch.zeros_like(values))

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.layers.parameters() if parameter.ndim == 2]

    def frozen(self) -> Network:
        """Return a copy of the present weights, without the value."""
        named: dict[str, Tensor] = {}
        for i, layer in enumerate((*self.layers, self.head)):
            outputs = slice(-1 if layer is self.head else None)
            weight, bias = layer.parameters()
            named[f"weight_{i}"] = weight[outputs].T
            named[f"bias_{i}"] = bias[outputs]
        return FrozenFloatNetwork(self._setup, arrays_of(named))


def module_of(network: Any) -> nn.Module:
    """Return a torch module with a copy of a frozen network's weights."""
    if isinstance(network, FrozenFloatNetwork):
        return FloatNetwork.of(network, network.setups[0])
    if not isinstance(network, FrozenChoiceNetwork):
        return network.module()
    modules = [ChoiceNetwork.of(network, family, win_bonus=network.win_bonus) for family in network.weights]
    return FamilyNetworks(*modules) if len(modules) > 1 else modules[0]


def masked(logits: Tensor, masks: Tensor) -> Tensor:
    """Return the logits with minus infinity for each illegal action."""
    return logits.masked_fill(~masks.bool(), -torch.inf)


def for_each_seat(values: Tensor, players: int) -> Tensor:
    """Widen values to six columns. Where only the mover has one, the others are taken to share its loss."""
    if values.shape[1] == 1:
        others = -values.detach() / (players - 1)
        return torch.cat([values, others.expand(-1, MAX_PLAYERS - 1)], dim=1)
    return nn.functional.pad(values, (0, MAX_PLAYERS - values.shape[1]))


def arrays_of(tensors: Mapping[str, Tensor]) -> dict[str, Array]:
    """Return a copy of each tensor as an array."""
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}
