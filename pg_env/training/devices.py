"""Torch on the run's device: its arithmetic, its threads and its random numbers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


def check_device(name: object) -> torch.device:
    """Return a device that holds tensors, or raise a ValueError."""
    try:
        device = torch.device(name)  # type: ignore[call-overload]
        torch.zeros(1, device=device).item()
    except Exception as error:  # Torch has a different error for each kind of missing device.
        raise ValueError(f"device {name!r:.60} cannot be used: {str(error).splitlines()[0]:.200}") from None
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Tell whether a device multiplies bfloat16 natively. Emulating it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()


def training_seed(seed: int, steps: int, rank: int = 0) -> int:
    """Return the seed of one process after so many steps. It is 2**62 or more, unlike an evaluation's."""
    return int(np.random.default_rng([seed, steps, rank]).integers(1 << 62, 1 << 63))


def seed_torch(seed: int, device: torch.device) -> None:
    """Seed the generators of the CPU and of one device. `torch.manual_seed` would seed every GPU's."""
    torch.default_generator.manual_seed(seed)
    if device.type != "cpu":
        torch.get_device_module(device).manual_seed(seed)


@contextmanager
def own_torch(threads: int, seed: int, device: torch.device) -> Iterator[None]:
    """Set torch's threads and random numbers, and put the program's own back afterwards."""
    threads_before = torch.get_num_threads()
    accelerators = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(accelerators, device_type=device.type), _repeatable(device):
        torch.set_num_threads(threads)
        seed_torch(seed, device)
        try:
            yield
        finally:
            torch.set_num_threads(threads_before)


@contextmanager
def _repeatable(device: torch.device) -> Iterator[None]:
    """Have a GPU add up gradients in a fixed order, which it does not do for `index_select` by default."""
    if device.type == "cpu" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # Without it, cuBLAS is not repeatable.
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
