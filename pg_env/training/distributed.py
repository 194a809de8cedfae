"""The processes of a run: one, or the several that `torchrun` has started."""

import atexit
import os
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

import torch
import torch.distributed as distributed
from torch import nn
from torch.nn.parallel import DistributedDataParallel

from pg_env.training.devices import check_device

# The others wait while the first process evaluates, however long that takes. One that dies is noticed.
PATIENCE = timedelta(days=7)

Result = TypeVar("Result")


class Processes:
    """Every process plays games of its own, and all take the same steps. The first one writes the folder."""

    def __init__(self, device: torch.device, group: Any = None) -> None:
        self.device = device
        self._group = group
        self.rank: int = 0 if group is None else group.rank()
        self.count: int = 1 if group is None else group.size()

    def gather(self, value: Any) -> list[Any]:
        """Return the value of every process, once all have got here."""
        values = [value] * self.count
        if self.count > 1:
            distributed.all_gather_object(values, value, self._group)
        return values

    def on_first(self, work: Callable[[], Result]) -> Result:
        """Let the first process do the work, and give its result or its error to all."""
        try:
            result = work() if self.rank == 0 else None
        except (ValueError, OSError) as error:
            self.gather((None, str(error)))
            raise
        result, fault = self.gather((result, None))[0]
        if fault is not None:
            raise ValueError(fault)
        return result  # type: ignore[return-value]

    def share(self, network: nn.Module, may_skip_parameters: bool) -> nn.Module:
        """Give every process the first one's weights, and return a module whose gradients are averaged."""
        if self.count == 1:
            return network
        group = _group("nccl", distributed.group.WORLD) if self._suits_nccl() else self._group
        return DistributedDataParallel(
            network, process_group=group, find_unused_parameters=may_skip_parameters
        )

    def share_buffers(self, network: nn.Module) -> None:
        """Give every process the first one's buffers, which its last minibatch has changed."""
        if self.count > 1:
            for buffer in network.buffers():
                distributed.broadcast(buffer, 0, self._group)

    def _suits_nccl(self) -> bool:
        """Tell whether every process has a GPU of its own, and a build of torch with NCCL."""
        is_able = self.device.type == "cuda" and distributed.is_nccl_available()
        places = self.gather((platform.node(), str(self.device)))
        return all(self.gather(is_able)) and len(set(places)) == self.count


@contextmanager
def join_processes(device: object) -> Iterator[Processes]:
    """Join the other processes, if `torchrun` has started any or the program has joined them itself."""
    joined = distributed.is_available() and distributed.is_initialized()
    count = distributed.get_world_size() if joined else int(os.environ.get("WORLD_SIZE", 1))
    checked = check_device(device)
    group = None
    if count > 1:
        if checked.type == "cuda" and checked.index is None:
            checked = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % torch.cuda.device_count())
        if not joined:
            distributed.init_process_group("gloo", timeout=PATIENCE)
            atexit.register(_leave)
        group = _group("gloo", distributed.group.WORLD)
    with torch.cuda.device(checked) if checked.type == "cuda" else nullcontext():
        yield Processes(checked, group)


def _leave() -> None:
    if distributed.is_initialized():
        distributed.destroy_process_group()


@cache
def _group(backend: str, world: object) -> Any:
    """Return a group that lasts, since freeing one right after a collective can hang the process."""
    return distributed.new_group(backend=backend, timeout=PATIENCE)
