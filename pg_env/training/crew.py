"""The processes of a run: one, or the several that `torchrun` has started."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.distributed as distributed
from torch import nn


class Crew:
    """Every process plays games of its own, and all take the same steps. The first one writes the folder."""

    def __init__(self, device: torch.device) -> None:
        joined = distributed.is_available() and distributed.is_initialized()
        self.rank, self.size = (distributed.get_rank(), distributed.get_world_size()) if joined else (0, 1)
        self.leads, self.device = self.rank == 0, device

    def from_leader(self, value: Any) -> Any:
        if self.size == 1:
            return value
        values = [value]
        distributed.broadcast_object_list(values, src=0)
        return values[0]

    def total(self, count: int) -> int:
        if self.size == 1:
            return count
        distributed.all_reduce(total := torch.tensor(count, device=self.device))
        return int(total)

    def average_gradients(self, parameters: Iterable[nn.Parameter]) -> None:
        if self.size == 1:
            return
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        distributed.all_reduce(flat := torch.cat([gradient.flatten() for gradient in gradients]))
        for gradient, total in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
            torch.div(total.view_as(gradient), self.size, out=gradient)


@contextmanager
def join_crew(device: torch.device) -> Iterator[Crew]:
    """Join the other processes, if `torchrun` has started any and the program has not joined them itself."""
    joins = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not distributed.is_initialized()
    if joins:
        if device.type == "cuda":
            device = torch.device(
                "cuda", int(os.environ["LOCAL_RANK"]) if device.index is None else device.index
            )
            torch.cuda.set_device(device)
        distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield Crew(device)
    finally:
        if joins:
            distributed.destroy_process_group()


def check_device(name: object) -> torch.device:
    try:
        device = torch.device(name)  # type: ignore[call-overload]
        torch.zeros(1, device=device).item()
    except Exception as error:  # Torch has a different error for each kind of missing device.
        raise ValueError(f"device {name!r:.60} cannot be used: {str(error).splitlines()[0]:.200}") from None
    return device
