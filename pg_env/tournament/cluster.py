"""Playing the same shards on a Ray cluster."""

import logging
import pickle
import sys
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing, contextmanager
from typing import Any

import ray

from pg_env._version import __version__
from pg_env.support.structs import Array
from pg_env.support.threads import core_count
from pg_env.tournament.local_ray import local_ray, on_cluster
from pg_env.tournament.plans import Plan
from pg_env.tournament.referee import Advance, Referee
from pg_env.tournament.results import Results

MAX_RETRIES = 10  # of a shard whose Ray worker or machine was lost
SIZING_SECONDS = 5.0
IDLE_SECONDS = 30.0  # after which a Ray worker stops its entrants' processes

_waiting: dict[str, tuple[Referee, threading.Timer]] = {}  # in a Ray worker, for each tournament's next shard


def _play_shard(run: str, version: str, job: bytes, shard: Array) -> Results:
    if version != __version__:
        raise ValueError(f"a Ray node has pg_env {__version__}, and this machine {version}")
    if waiting := _waiting.pop(run, None):
        referee, timer = waiting
        timer.cancel()
    else:
        referee = Referee(pickle.loads(job))
    try:
        return referee.play(shard)
    finally:
        timer = threading.Timer(IDLE_SECONDS, _stop, [run])
        timer.daemon = True
        _waiting[run] = referee, timer
        timer.start()


def _stop(run: str) -> None:
    if waiting := _waiting.pop(run, None):
        waiting[0].close()


class RayPool:
    """The cluster's workers, of which so many at most play at once if `workers` is given."""

    def __init__(self, plan: Plan, workers: int | None) -> None:
        self._run = uuid.uuid4().hex
        self._job = ray.put(pickle.dumps(plan))
        self._task = ray.remote(num_cpus=1, max_retries=MAX_RETRIES)(_play_shard)
        self._running: set[Any] = set()
        self._free_workers = threading.Semaphore(workers or sys.maxsize)
        self._size = 1
        self._sized_at = -float("inf")

    def size(self) -> int:
        """Return how many shards the cluster can play at once. It may grow."""
        if time.monotonic() > self._sized_at + SIZING_SECONDS:
            self._size = max(int(ray.cluster_resources().get("CPU", 0)), 1)
            self._sized_at = time.monotonic()
        return self._size

    def submit(self, shard: Array, advance: Advance) -> Future[Results]:
        """Have a shard played."""
        self._free_workers.acquire()
        reference = self._task.remote(self._run, __version__, self._job, shard)
        self._running.add(reference)

        def finish(done: Future[Results]) -> None:
            self._running.discard(reference)
            self._free_workers.release()
            if done.exception() is None:
                advance(len(shard))

        future = reference.future()
        future.add_done_callback(finish)
        return future

    def close(self) -> None:
        for reference in list(self._running):
            ray.cancel(reference, force=True)


@contextmanager
def ray_pool(address: str, workers: int | None, plan: Plan) -> Iterator[RayPool]:
    """Play on a cluster. A connection that the caller has already made is used, and left open."""
    try:
        with ExitStack() as stack:
            if not ray.is_initialized():
                _connect(address, workers or core_count(), stack)
            yield stack.enter_context(closing(RayPool(plan, workers)))
    except ray.exceptions.RayError as error:
        raise ChildProcessError(f"Ray at {address}: {getattr(error, 'cause', error)}") from error


def _connect(address: str, workers: int, stack: ExitStack) -> None:
    quiet: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.WARNING}
    try:
        connection = local_ray(workers, **quiet) if address == "local" else on_cluster(address, **quiet)
        stack.enter_context(connection)
    except (ValueError, OSError):
        raise
    except Exception as error:  # A node that is slow to start raises a bare Exception.
        raise ChildProcessError(f"Ray at {address}: {error}") from error
