"""The trainable twin of a saved policy, and its optimizer."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from pg_env.agents.policy_inputs import PolicyInputs
from pg_env.engine.jit import Array

_ILLEGAL = -1e4  # finite, so that 0 * log(0) stays 0 in the entropy


def fastest_dtype() -> torch.dtype:
    """bfloat16 where the processor multiplies it natively; emulating it is slower than float32."""
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if native else torch.float32


class Network(nn.Module):
    """One stack of layers for the policy and the value, which is the last output."""

    def __init__(self, inputs: PolicyInputs, hidden: Sequence[int]) -> None:
        super().__init__()
        self.inputs, self.dtype = inputs, fastest_dtype()
        self.layers = nn.ModuleList(nn.Linear(a, b) for a, b in pairwise([inputs.network_size, *hidden]))
        self.head = nn.Linear(hidden[-1], inputs.output_size + 1)
        for layer in (*self.layers, self.head):
            assert isinstance(layer, nn.Linear)
            nn.init.orthogonal_(layer.weight, 0.01 if layer is self.head else 2**0.5)
            nn.init.zeros_(layer.bias)
        # Slicing a tensor costs a whole tensor of zeros in the backward pass, and splitting does not.
        counts = [group.weights.stop - group.weights.start - 1 for group in inputs.groups]
        self._sizes = [inputs.groups[0].weights.start, *(size for count in counts for size in (count, 1)), 1]
        placements = []
        for group, count in zip(inputs.groups, counts, strict=True):
            placement = torch.zeros((group.features.stop - group.features.start) // count, self._sizes[0])
            placement[group.objects, np.r_[group.actions]] = 1
            placements.append(placement)
        self._placement = torch.cat(placements)

    def forward(self, inputs: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of every action, and the value."""
        hidden = inputs[:, : self.inputs.network_size].to(self.dtype)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.dtype == torch.bfloat16):
            for layer in self.layers:
                hidden = layer(hidden).relu_()
            outputs = self.head(hidden)
        logits, *weights, values = outputs.float().split(self._sizes, dim=1)
        scores = []
        for group, weight, bias in zip(self.inputs.groups, weights[::2], weights[1::2], strict=True):
            features = inputs[:, group.features].unflatten(1, (weight.shape[1], -1))
            scores.append((weight[:, :, None] * features).sum(dim=1) + bias)
        logits = torch.addmm(logits + (masks - 1) * -_ILLEGAL, torch.cat(scores, dim=1), self._placement)
        return logits.log_softmax(dim=1), values[:, 0]

    def arrays(self) -> list[tuple[Array, Array]]:
        """The layers of the policy, without the value."""
        *layers, (weight, bias) = [
            tuple(parameter.detach().numpy().T.copy() for parameter in layer.parameters())
            for layer in (*self.layers, self.head)
        ]
        return [*((a, b) for a, b in layers), (weight[:, :-1].copy(), bias[:-1])]

    def optimizer(self, learning_rate: float) -> torch.optim.Optimizer:
        matrices = [parameter for parameter in self.layers.parameters() if parameter.ndim == 2]
        others = [parameter for parameter in self.parameters() if all(parameter is not m for m in matrices)]
        return Muon(matrices, others, learning_rate, self.dtype)


class Muon(torch.optim.Adam):
    """Orthogonalized momentum (Jordan et al., 2024) for the hidden matrices, and Adam for the rest.

    torch.optim.Muon takes only matrices and always computes in bfloat16, and SB3 drives one optimizer.
    """

    def __init__(
        self, matrices: list[nn.Parameter], others: Iterable[nn.Parameter], lr: float, dtype: torch.dtype
    ) -> None:
        groups: list[dict[str, Any]] = [{"params": others}, {"params": matrices}]
        super().__init__(groups, lr, eps=1e-6, fused=True)
        self._dtype = dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        for matrix in group["params"]:
            state = self.state[matrix]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
            momentum = state["momentum"].lerp_(matrix.grad, 0.1)
            update = _orthogonalize(matrix.grad.lerp(momentum, 0.9).to(self._dtype))
            matrix.add_(update, alpha=-0.2 * max(matrix.shape) ** 0.5 * group["lr"])  # as large as Adam's
            matrix.grad = None  # so that Adam skips it
        super().step()


def _orthogonalize(matrix: Tensor) -> Tensor:
    """Newton-Schulz steps that bring every singular value near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T.contiguous()).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
