"""What the trainer needs of a network."""

from typing import Any

import torch
from torch import Tensor, nn

from pg_env.agents.policies.module import Outputs
from pg_env.training.readers import Reader


class Learner(nn.Module):
    """A network in training."""

    dtype = torch.float32  # Its inputs are stored, and its arithmetic is done, in this type.

    def forward(self, inputs: dict[str, Tensor], allowed: Tensor) -> Outputs:
        raise NotImplementedError

    def reader(self, threads: int) -> Reader:
        raise NotImplementedError

    def hidden_matrices(self) -> list[nn.Parameter]:
        """Return the weights that Muon trains. Adam trains the others."""
        return []

    def start_from(self, policy: Any) -> None:
        """Take the weights of a policy of this network."""
        raise NotImplementedError

    def policy(self, trained_on: str, about: dict[str, Any]) -> Any:
        """Return a policy with a copy of the present weights."""
        raise NotImplementedError


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Return bfloat16 where the processor multiplies it natively; emulating it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if native else torch.float32
