"""Threads for batches of games.

Ctrl-C can leave the locks of `concurrent.futures` held for good, so these stand on those written in C.
"""

import atexit
import os
import threading
import weakref
from collections.abc import Callable
from functools import lru_cache, partial
from queue import SimpleQueue
from time import perf_counter
from typing import Any

import numpy as np

from pg_env.support.intrinsics import atomic_load, fetch_add
from pg_env.support.jit import kernel
from pg_env.support.structs import Array

MAX_THREADS = 1024
_SMALLEST_SHARE = 12  # A slice has at least this part of a thread's items.

_NEXT, _STOP, _CALL, _POLLS, _WORKING, _DONE = range(6)  # These index a row of `shares`, the last four row 0.
_APART = 16  # So many int64 keep two threads' rows out of one line of the cache.
_CLAIMED = 16  # items at a time
_SHORT_PAUSE, _MOST_POLLS = 0.001, 150_000  # The polls last a little longer than these seconds.


def core_count() -> int:
    """Return the cores that this process may use, by its affinity and by any container's quota."""
    from joblib import cpu_count

    return cpu_count()


class Job:
    """A call for a helper to make. Of `run` and `cancel`, only the first to come counts."""

    def __init__(self, work: Callable[..., Any], *arguments: Any) -> None:
        self._work = partial(work, *arguments)
        self._unfinished = threading.Lock()
        self._fate: dict[str, bool] = {}  # Its `setdefault` is atomic.
        self._result = None
        self.process = os.getpid()
        self._error: BaseException | None = None
        self._unfinished.acquire()

    @property
    def is_finished(self) -> bool:
        return not self._unfinished.locked()

    def run(self) -> None:
        if self._fate.setdefault("runs", True):
            try:
                self._result = self._work()
            except BaseException as error:
                self._error = error
            self._unfinished.release()

    def cancel(self) -> bool:
        """Return whether it had not begun, and so never will."""
        return not self._fate.setdefault("runs", False)

    def wait(self) -> None:
        with self._unfinished:
            pass

    def result(self) -> Any:
        """Wait for it, and return or raise what the call did."""
        self.wait()
        if self._error:
            raise self._error
        return self._result


class Helper:
    """A thread that runs jobs in turn, and sleeps without any. A copy, or a fork, gets a new one."""

    _process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Helper, ()

    def give(self, job: Job) -> None:
        if self._process != job.process:
            self._thread = thread = _Serving()
            weakref.finalize(self, thread.jobs.put, None)
            thread.start()
            self._process = job.process
        self._thread.jobs.put(job)


class _Serving(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="pg_env", daemon=True)
        self.jobs = SimpleQueue[Job | None]()

    def run(self) -> None:
        while job := self.jobs.get():
            job.run()
            del job  # Its arrays may be used again.


@atexit.register
def _finish_jobs() -> None:
    for thread in threading.enumerate():
        if isinstance(thread, _Serving):
            thread.jobs.put(None)
            thread.join()


class _Team(threading.local):
    """The helpers of one calling thread. `calls` counts up to fetch those that wait inside a kernel."""

    def __init__(self) -> None:
        self.helpers = list[Helper]()
        self.cores = 0
        self.ended = 0.0
        self.calls, self.lone_calls = np.zeros((2, _APART), np.int64)

    def run(self, work: Callable[[], bool], jobs: list[Job], stop: Callable[[], object]) -> None:
        """Do the work beside the jobs. It returns whether they are known to have done theirs."""
        self.helpers += [Helper() for _ in jobs[len(self.helpers) :]]
        try:
            for helper, job in zip(self.helpers, jobs, strict=False):
                helper.give(job)
            begun = [] if work() else self._wait(jobs)
        except BaseException:  # After an error or Ctrl-C, no helper may play on.
            stop()
            self._wait(jobs)
            raise
        for job in begun:
            job.result()

    def _wait(self, jobs: list[Job]) -> list[Job]:
        self.calls[0] += 1
        begun = [job for job in jobs if not job.cancel()]
        for job in begun:
            job.wait()
        return begun


_team = _Team()


def run_in_slices(work: Callable[[slice], object], count: int, threads: int, most: int) -> None:
    """Call `work` on slices of `most` items at most. Kernels hear Ctrl-C only between calls."""
    if threads == 1 and count <= most:
        work(slice(0, count))
        return
    waiting = _slices(count, threads, most)[::-1]

    def take_slices() -> bool:
        try:
            while part := _taken(waiting):
                work(part)
        finally:
            waiting.clear()  # After an error, the other threads stop too.
        return False

    _team.calls[0] += 1
    _team.run(take_slices, [Job(take_slices) for _ in range(min(threads, len(waiting)) - 1)], waiting.clear)


@lru_cache(maxsize=64)
def _slices(count: int, threads: int, most: int) -> list[slice]:
    """The slices shrink, so that the threads end together however late one wakes."""
    slices = []
    start = 0
    least = -(-count // (_SMALLEST_SHARE * threads))
    while start < count:
        size = min(max((count - start) // (threads + 1), least) if threads > 1 else count, most)
        slices.append(slice(start, start := min(start + size, count)))
    return slices


def _taken(items: list[Any]) -> Any:
    try:
        return items.pop()
    except IndexError:
        return None


def run_in_shares(work: Callable[[Array, Array, int], object], count: int, threads: int) -> None:
    """Share a call of a kernel that is so short that going to sleep in between would cost the gain.

    The kernel takes `shares, calls, thread` last. It calls `enter`, `claim` until that is empty, and `leave`.
    """
    if threads == 1:
        work(_shares(count, 1, 0).copy(), _team.lone_calls, 0)
        return
    if not _team.cores:
        _team.cores = core_count()
    paused = perf_counter() - _team.ended > _SHORT_PAUSE
    eager = threads <= _team.cores and not paused  # A caller that pauses may want the cores meanwhile.
    shares = _shares(count, threads, _MOST_POLLS * eager).copy()
    calls = _team.calls
    shares[0, _CALL] = calls[0] + 1
    jobs = [Job(work, shares, calls, thread) for thread in range(1, threads)]

    def take_share() -> bool:
        work(shares, calls, 0)
        return shares[0, _DONE]

    _team.run(take_share, jobs, lambda: shares[:, _STOP].fill(0))
    _team.ended = perf_counter()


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
    working = shares[0, _WORKING:]
    call = shares[0, _CALL]
    if thread:
        fetch_add(working, -1)
    for _ in range(shares[0, _POLLS]):
        if thread and atomic_load(calls) > call:
            return
        if not thread and atomic_load(working) == 0:
            shares[0, _DONE] = 1
            return
