"""Playing the same shards on a Ray cluster."""

import logging
import pickle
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
from pg_env.tournament.local_ray import local_ray, on_cluster
from pg_env.tournament.referee import Advance, Referee
from pg_env.tournament.results import Results

MAX_RETRIES = 10  # of a shard whose Ray worker or machine was lost
IDLE_SECONDS = 30.0  # after which a Ray worker stops its entrants' processes

_waiting: dict[str, tuple[Referee, threading.Timer]] = {}  # in a Ray worker, for each tournament's next shard


def _play_shard(run: str, version: str, job: bytes, shard: Array) -> Results:
    if version != __version__:
        raise ValueError(f"a Ray node has pg_env {__version__}, and this machine {version}")
    if waiting := _waiting.pop(run, None):
        referee, timer = waiting
        timer.cancel()
    else:
        plan, sources = pickle.loads(job)
        (referee := Referee(plan)).note(sources)
    try:
        return referee.play(shard)
    finally:
        timer = threading.Timer(IDLE_SECONDS, _stop, [run])
        timer.daemon, _waiting[run] = True, (referee, timer)
        timer.start()


def _stop(run: str) -> None:
    if waiting := _waiting.pop(run, None):
        waiting[0].close()


class RayPool:
    """The cluster's workers."""

    def __init__(self, referee: Referee) -> None:
        self._run, self._job = uuid.uuid4().hex, ray.put(pickle.dumps((referee.plan, list(referee.sources))))
        self._task = ray.remote(num_cpus=1, max_retries=MAX_RETRIES)(_play_shard)
        self._running: set[Any] = set()
        self._size, self._sized_at = 1, -float("inf")

    def size(self) -> int:
        if time.monotonic() > self._sized_at + 5:  # a cluster can grow
            self._size, self._sized_at = max(int(ray.cluster_resources().get("CPU", 0)), 1), time.monotonic()
        return self._size

    def submit(self, shard: Array, advance: Advance) -> Future[Results]:
        reference = self._task.remote(self._run, __version__, self._job, shard)
        self._running.add(reference)

        def finish(done: Future[Results]) -> None:
            self._running.discard(reference)
            if done.exception() is None:
                advance(len(shard))

        future = reference.future()
        future.add_done_callback(finish)
        return future

    def close(self) -> None:
        for reference in list(self._running):
            ray.cancel(reference, force=True)


@contextmanager
def ray_pool(address: str, workers: int, referee: Referee) -> Iterator[RayPool]:
    """Play on a cluster. A connection that the caller has already made is used, and left open."""
    try:
        with ExitStack() as stack:
            if not ray.is_initialized():
                _connect(address, workers, stack)
            yield stack.enter_context(closing(RayPool(referee)))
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
