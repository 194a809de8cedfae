"""The optimizer."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.Adam):
    """Orthogonalized momentum (Jordan et al., 2024) for the hidden matrices, and Adam for the rest.

    torch.optim.Muon takes only matrices and always computes in bfloat16, which most processors emulate.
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
