"""Playing shards on this machine's cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, LifoQueue
from typing import Protocol

from pg_env.tournament.plan import Plan
from pg_env.tournament.referee import Referee
from pg_env.tournament.results import Results
from pg_env.tournament.sources import Source
from pg_env.tournament.supervisor import Supervisor

Advance = Callable[[int], object]

SHARDS_AHEAD = 8  # for each worker: enough to play on past a slow shard, and few enough for flat memory


class Pool(Protocol):
    """Workers that play shards."""

    def size(self) -> int:
        """Return how many shards can be played at once."""

    def submit(self, shard: range, advance: Advance) -> Future[Results]:
        """Start on a shard. `advance` hears of its games as they end."""


def in_order(pool: Pool, shards: Iterable[range], advance: Advance) -> Iterator[Results]:
    """Play the shards, several at once, and yield their results in order."""
    pending: deque[Future[Results]] = deque()
    for shard in shards:
        pending.append(pool.submit(shard, advance))
        while pending and (pending[0].done() or len(pending) >= SHARDS_AHEAD * pool.size()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


class LocalPool:
    """Compiled agents play on threads. With any other, each thread supervises a worker process."""

    def __init__(self, plan: Plan, workers: int) -> None:
        self._plan, self._workers = plan, workers
        self._threads = ThreadPoolExecutor(workers, thread_name_prefix="pg_env")
        self._referee: Referee | None = None
        self._supervisors: list[Supervisor] = []
        self._idle: LifoQueue[Supervisor] = LifoQueue()
        self._closed = False

    def load(self) -> list[Source]:
        """Check the agents and compile, once, before the other workers start. Return what they imported."""
        if all(entrant.bot for entrant in self._plan.entrants):
            self._referee = Referee(self._plan)
            self.digests, self.shard_deals = self._referee.digests(), self._referee.shard_deals()
            return []
        self._supervisors.append(first := Supervisor(self._plan))
        self.digests, self.shard_deals = first.describe()
        self._idle.put(first)
        return first.imports

    def size(self) -> int:
        return self._workers

    def submit(self, shard: range, advance: Advance) -> Future[Results]:
        return self._threads.submit(self._play, shard, advance)

    def close(self) -> None:
        """Stop the workers, also in the middle of a game."""
        self._closed = True
        for supervisor in self._supervisors:
            supervisor.cancel()
        self._threads.shutdown(cancel_futures=True)
        for supervisor in self._supervisors:
            supervisor.close()

    def _play(self, shard: range, advance: Advance) -> Results:
        if self._referee is not None:
            results = Results.join(list(self._referee.play(shard)))
            advance(len(shard))
            return results
        try:
            supervisor = self._idle.get_nowait()
        except Empty:
            supervisor = Supervisor(self._plan, self.digests)
            self._supervisors.append(supervisor)
        if self._closed:
            raise InterruptedError
        results = supervisor.play(shard, advance)
        self._idle.put(supervisor)
        return results
