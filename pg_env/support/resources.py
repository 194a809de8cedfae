"""Threads and memory for batches of games."""

import os
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
import psutil

from pg_env.support.intrinsics import fetch_add
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

MAX_THREADS = 1024
_SMALLEST_SHARE = 12  # A slice has at least this part of a thread's items.

_NEXT, _STOP, _CALL, _POLLS, _WORKING, _DONE = range(6)  # Of a team's `shares`; the last four in row 0.
_APART = 16  # So many int64 keep two threads' rows out of one line of the cache.
_CLAIMED = 16
_SHORT_PAUSE, _MOST_POLLS = 0.001, 400_000  # The polls take a little longer than these seconds.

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
        _join(helpers)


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


class Team(threading.local):
    """Threads that share short calls of one kernel, where going to sleep in between would cost the gain.

    The kernel takes `shares, calls, thread` last. It calls `enter`, `claim` until that is empty, and `leave`.
    Each calling thread has helpers of its own.
    """

    def __init__(self) -> None:
        self._process, self._helpers, self._ended = os.getpid(), list[ThreadPoolExecutor](), 0.0
        self._cores, (self._calls, self._lone_calls) = core_count(), np.zeros((2, _APART), np.int64)

    def run(self, work: Callable[[Array, Array, int], object], count: int, threads: int) -> None:
        """Have the kernel work through so many items."""
        if threads == 1:
            work(_shares(count, 1, 0).copy(), self._lone_calls, 0)
            return
        if self._process != os.getpid():
            Team.__init__(self)
        while len(self._helpers) < threads - 1:
            self._helpers.append(ThreadPoolExecutor(1, "pg_env"))
        # After a long pause the caller has other work, which may want the cores.
        eager = threads <= self._cores and perf_counter() - self._ended < _SHORT_PAUSE
        shares, helping = _shares(count, threads, _MOST_POLLS * eager).copy(), []
        shares[0, _CALL] = self._calls[0] + 1
        try:
            for thread in range(1, threads):
                helping.append(self._helpers[thread - 1].submit(work, shares, self._calls, thread))
            work(shares, self._calls, 0)
        finally:
            if not shares[0, _DONE]:
                shares[:, _STOP] = 0  # after an error or Ctrl-C, the helpers stop too
                self._calls[0] += 1
                _join(helping)
        self._ended = perf_counter()


@lru_cache(maxsize=256)
def _shares(count: int, threads: int, polls: int) -> Array:
    shares = np.zeros((threads, _APART), np.int64)
    shares[:, [_NEXT, _STOP]] = (np.arange(threads)[:, None] + [0, 1]) * count // threads
    shares[0, _POLLS] = polls
    return shares


@kernel
def enter(shares: Array, calls: Array, thread: int) -> None:
    """Only now that the caller has let go of the interpreter's lock are its helpers sent for their work."""
    fetch_add(shares[0, _WORKING:] if thread else calls, 1)


@kernel
def claim(shares: Array, thread: int) -> tuple[int, int]:
    """Take a thread's next few items, or none once all are taken.

    It takes others' only when its own run out, so from call to call most items stay in one core's cache.
    """
    size = _CLAIMED if len(shares) > 1 else shares[0, _STOP]
    for other in range(thread, thread + len(shares)):
        share = shares[other % len(shares)]
        first, stop = fetch_add(share[_NEXT:], size), share[_STOP]
        if first < stop:
            return first, min(first + size, stop)
    return 0, 0


@kernel
def leave(shares: Array, calls: Array, thread: int) -> None:
    """Wait a little: the caller for its helpers to finish, and they for its next call."""
    working, call = shares[0, _WORKING:], shares[0, _CALL]
    fetch_add(working, -1 if thread else 0)
    for _ in range(shares[0, _POLLS]):
        if thread and fetch_add(calls, 0) > call:
            return
        if not thread and fetch_add(working, 0) == 0:
            shares[0, _DONE] = 1
            return


def _join(helpers: Sequence[Future[Any]]) -> None:
    """Wait for those that have begun, and raise the first of their errors."""
    for error in filter(None, [helper.exception() for helper in helpers if not helper.cancel()]):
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
