"""Threads and memory for batches of games."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

from pg_env.support.intrinsics import fetch_add
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

MAX_THREADS = 1024
_SMALLEST_SHARE = 12  # A slice has at least this part of a thread's items.
_CLAIMED = 16
_APART = 16  # So many int64 keep two threads' counters out of one line of the cache.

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

    def take_slices(thread: int) -> None:
        try:
            while (part := _next(waiting)) is not None:
                work(part)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the other threads stop too

    run_on_threads(take_slices, min(threads, len(waiting)))


def run_on_threads(work: Callable[[int], Result], threads: int) -> list[Result]:
    """Call `work(0)` here, and `work(1)` and so on elsewhere if they begin before that returns."""
    helpers = [in_background(partial(work, thread)) for thread in range(1, threads)]
    try:
        own = work(0)
    finally:
        begun = [helper for helper in helpers if not helper.cancel()]
        for helper in begun:
            helper.exception()
    return [own, *(helper.result() for helper in begun)]


@lru_cache(maxsize=256)
def _shares(count: int, threads: int) -> Array:
    shares = np.zeros((threads, _APART), np.int64)
    shares[:, :2] = (np.arange(threads)[:, None] + [0, 1]) * count // threads
    return shares


def shares_of(count: int, threads: int) -> Array:
    """Return for each thread the first and the end of its own part of so many items, for `claim`."""
    return _shares(count, threads).copy()


@kernel
def claim(shares: Array, thread: int) -> tuple[int, int]:
    """Take a thread's next few items, or none once all are taken.

    It takes others' only when its own run out, so from call to call most items stay in one core's cache.
    """
    for other in range(thread, thread + len(shares)):
        share = shares[other % len(shares)]
        first, stop = fetch_add(share, _CLAIMED), share[1]
        if first < stop:
            return first, min(first + _CLAIMED, stop)
    return 0, 0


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
