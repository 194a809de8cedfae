"""Threads and memory for batches of games."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import psutil

MAX_THREADS = 1024
_SMALLEST_SHARE = 12  # A slice has at least this part of a thread's items.

Result = TypeVar("Result")


def core_count() -> int:
    """Return the cores that this process may use."""
    process = psutil.Process()  # On macOS it has no affinity.
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else os.cpu_count() or 1


def run_in_slices(work: Callable[[slice], object], count: int, threads: int, most: int) -> None:
    """Call `work` on slices of `most` items at most. Kernels hear Ctrl-C only between calls."""
    if threads == 1 and count <= most:
        work(slice(0, count))
        return
    waiting = deque(_slices(count, threads, most))

    def take_slices() -> None:
        try:
            while (part := _next(waiting)) is not None:
                work(part)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too

    helpers = [in_background(take_slices) for _ in range(min(threads, len(waiting)) - 1)]
    try:
        take_slices()
    finally:
        errors = [helper.exception() for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error


@lru_cache(maxsize=64)
def _slices(count: int, threads: int, most: int) -> list[slice]:
    """The slices shrink, so that the threads end together however late one wakes."""
    slices, start, least = [], 0, -(-count // (_SMALLEST_SHARE * threads))
    while start < count:
        size = min(max((count - start) // (threads + 1), least) if threads > 1 else count, most)
        slices.append(slice(start, start := min(start + size, count)))
    return slices


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """Start the work on another thread. An idle thread sleeps."""
    return _pool(os.getpid()).submit(work)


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
