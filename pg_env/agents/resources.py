"""Threads and memory for batches of games."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

MAX_THREADS = 1024


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_in_slices(work: Callable[[slice], object], count: int, threads: int, most: int) -> None:
    """Call `work` on slices of at most `most` items. Kernels hear Ctrl-C only between calls."""
    if threads == 1 and count <= most:
        work(slice(0, count))
        return
    size = max(min(most, -(-count // threads)), 1)
    waiting = deque(range(0, count, size))

    def take_slices() -> None:
        try:
            while (start := _next(waiting)) is not None:
                work(slice(start, min(start + size, count)))
        finally:
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too

    helpers = [_pool(os.getpid()).submit(take_slices) for _ in range(min(threads, len(waiting)) - 1)]
    try:
        take_slices()
    finally:
        errors = [helper.exception() for helper in helpers]
    for error in filter(None, errors):
        raise error


def _next(waiting: deque[int]) -> int | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="pg_env")


def check_memory(what: str, needed: int) -> None:
    limit = _memory_limit()
    if needed > limit:
        raise ValueError(
            f"{what} would take {needed / 1e9:,.1f} GB, and this machine has {limit / 1e9:,.1f} GB"
        )


@cache
def _memory_limit() -> int:
    limits = [1 << 42]
    with suppress(AttributeError, OSError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)
