"""The trainer's own network. `agents/policies/network.py` is its twin in NumPy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from pg_env.agents.inputs.state import OPTION_SIZE, SITUATION_SIZE
from pg_env.agents.policies.general import GeneralPolicy, family_of
from pg_env.agents.policies.module import Outputs
from pg_env.agents.policies.network import HEADS, SCORING, Weights
from pg_env.engine.setup import Setup
from pg_env.training.learner import Learner
from pg_env.training.readers import OptionReader, Reader


class Network(Learner):
    def __init__(self, setups: tuple[Setup, ...], hidden: Sequence[int], dtype: torch.dtype) -> None:
        super().__init__()
        self._setups, self.dtype = setups, dtype
        sizes = [SITUATION_SIZE, *hidden, sum(HEADS)]
        self.weights = nn.ParameterList(torch.empty(a, b) for a, b in pairwise(sizes))
        self.biases = nn.ParameterList(torch.zeros(size) for size in sizes[1:])
        self.options = nn.Parameter(torch.empty(OPTION_SIZE, SCORING))
        nn.init.orthogonal_(self.options, 2)
        for i, weight in enumerate(self.weights):
            nn.init.orthogonal_(weight, 0.01 if i == len(hidden) else 0.5 if _is_residual(i, weight) else 1.4)

    def forward(self, inputs: dict[str, Tensor], allowed: Tensor) -> Outputs:
        *layers, last = zip(self.weights, self.biases, strict=True)
        hidden = inputs["situation"]
        for i, (weight, bias) in enumerate(layers):
            output = torch.addmm(bias.to(self.dtype), hidden, weight.to(self.dtype)).relu_()
            hidden = hidden + output if _is_residual(i, weight) else output
        heads = torch.addmm(last[1].to(self.dtype), hidden, last[0].to(self.dtype))
        bias, weights, values, wins = heads.split(list(HEADS), dim=1)
        options = (inputs["options"] @ self.options.to(self.dtype)).add_(bias[:, None]).relu_()
        return Outputs((options * weights[:, None]).sum(dim=2).float(), values.float(), wins.float())

    def reader(self, threads: int) -> Reader:
        return OptionReader(self._setups, threads)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return list(self.weights)[:-1]

    def start_from(self, policy: GeneralPolicy) -> None:
        arrays = policy.networks[family_of(self._setups[0])].arrays
        with torch.no_grad():
            for name, parameter in self._by_name().items():
                parameter.copy_(torch.from_numpy(arrays[name]))

    def policy(self, trained_on: str, about: dict[str, Any]) -> GeneralPolicy:
        weights = Weights({name: value.numpy(force=True).copy() for name, value in self._by_name().items()})
        home = self._setups[0] if len(self._setups) == 1 else None
        return GeneralPolicy({family_of(self._setups[0]): weights}, trained_on, about, home)

    def _by_name(self) -> dict[str, Tensor]:
        named: dict[str, Tensor] = {"options": self.options}
        for i, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            named |= {f"weight_{i}": weight, f"bias_{i}": bias}
        return named


def _is_residual(layer: int, weight: Tensor) -> bool:
    return layer > 0 and weight.shape[0] == weight.shape[1]
