"""Threads and memory for batches of games."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

MAX_THREADS = 1024


def core_count() -> int:
    """Return the cores that this process may use."""
    process = psutil.Process()  # On macOS it has no affinity.
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def run_in_slices(
    work: Callable[[slice], object], count: int, threads: int, most: int, head_start: int = 0
) -> None:
    """Call `work` on slices of about `most` items at most. Kernels hear Ctrl-C only between calls.

    The caller's first slice has `head_start` more items, which it does while the other threads wake.
    """
    if threads == 1 and count <= most:
        work(slice(0, count))
        return
    size = max(min(most, -(-(count - head_start) // threads)), 1)
    starts = [0, *range(size + head_start, count, size)] if count else []
    waiting = deque(map(slice, starts, [*starts[1:], count]))

    def take_slices() -> None:
        try:
            while (part := _next(waiting)) is not None:
                work(part)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too

    helpers = [_pool(os.getpid()).submit(take_slices) for _ in range(min(threads, len(waiting)) - 1)]
    try:
        take_slices()
    finally:
        errors = [helper.exception() for helper in helpers]
    for error in filter(None, errors):
        raise error


def _next(waiting: deque[slice]) -> slice | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Return one for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="pg_env")


def check_memory(what: str, needed: int) -> None:
    limit = _memory_limit()
    if needed > limit:
        raise ValueError(
            f"{what} would take {needed / 1e9:,.1f} GB, and this machine has {limit / 1e9:,.1f} GB"
        )


@cache
def _memory_limit() -> int:
    limits = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)
