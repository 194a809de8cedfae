"""The network of a policy of format 1, so that a run of that format carries on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pg_env.agents.policies.format1 import Policy
from pg_env.agents.policies.format1_inputs import PolicyInputs
from pg_env.agents.policies.module import Outputs, for_each_seat
from pg_env.agents.policies.observed import Reading
from pg_env.encoding.encoders import encoder_of
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.structs import Array
from pg_env.training.learner import Learner
from pg_env.training.readers import ObservationReader, Reader


class Format1Network(Learner):
    """Its parameters are named and ordered as in a checkpoint. The last output is the value."""

    def __init__(self, setup: Setup, hidden: Sequence[int]) -> None:
        super().__init__()
        self._encoder = encoder_of(setup)
        self._inputs = inputs = PolicyInputs(self._encoder.layout)
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise([inputs.network_size, *hidden]))
        self.head = nn.Linear(hidden[-1], inputs.output_size + 1)

    def forward(self, inputs: dict[str, Tensor], allowed: Tensor) -> Outputs:
        read = inputs["floats"]
        hidden = read[:, : self._inputs.network_size]
        for layer in self.layers:
            hidden = layer(hidden).relu()
        outputs = self.head(hidden)
        logits = outputs[:, : self._encoder.action_count].clone()
        for group in self._inputs.groups:
            weights = outputs[:, group.weights]
            features = read[:, group.features].unflatten(1, (weights.shape[1] - 1, -1))
            scores = (weights[:, :-1, None] * features).sum(dim=1) + weights[:, -1:]
            logits[:, group.actions] += scores[:, group.objects]
        values = for_each_seat(outputs[:, -1:], self._encoder.players)
        return Outputs(logits, values, torch.zeros_like(values))

    def reader(self, threads: int) -> Reader:
        return _Reader(self._encoder, self._inputs)

    def hidden_matrices(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.layers.parameters() if parameter.ndim == 2]

    @torch.no_grad()
    def start_from(self, policy: Policy) -> None:
        """Such a policy has no value, so that starts at zero."""
        for layer, arrays in zip((*self.layers, self.head), policy.layers, strict=True):
            for parameter, array in zip(layer.parameters(), arrays, strict=True):
                parameter.zero_()[: len(array.T)] = torch.from_numpy(array.T)

    def policy(self, trained_on: str, about: dict[str, Any]) -> Policy:
        *layers, (weight, bias) = [
            [np.ascontiguousarray(parameter.numpy(force=True).T).copy() for parameter in layer.parameters()]
            for layer in (*self.layers, self.head)
        ]
        head = (weight[:, :-1].copy(), bias[:-1])
        return Policy(self._encoder.layout, [*((a, b) for a, b in layers), head], about)


class _Reader(ObservationReader):
    def __init__(self, encoder: Any, inputs: PolicyInputs) -> None:
        super().__init__(encoder)
        self._inputs = inputs

    def read(self, batch: RawBatch, rows: Array) -> Reading:
        reading = super().read(batch, rows)
        return reading._replace(inputs={"floats": self._inputs(reading.inputs["floats"])})
