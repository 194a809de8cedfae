"""`run_tournament`: from the caller's arguments to a plan, and from its shards to a summary."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from pg_env._version import __version__
from pg_env.components.names import Variant
from pg_env.support.checks import check_flag, check_int
from pg_env.support.extras import require
from pg_env.support.notice import one_compiling_notice
from pg_env.support.signals import sigterm_as_interrupt
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS, core_count
from pg_env.tournament.entrants import Entrant, enter
from pg_env.tournament.folder import Folder, open_folder
from pg_env.tournament.plans import Plan, Request, make_plan, setups_by_name, shards_of
from pg_env.tournament.progress import showing_progress
from pg_env.tournament.referee import NO_CHOOSER, Advance, Referee
from pg_env.tournament.results import Results
from pg_env.tournament.settings import settings_to_go_on
from pg_env.tournament.summary import Summary, Tally

SHARDS_AHEAD = 8  # for each worker: enough to play on past a slow shard, and few enough for flat memory


def run_tournament(
    agents: Sequence[Any] | Mapping[str, Any],
    variant: Variant | Sequence[Variant] = "germany",
    players: int = 4,
    *,
    games: int = 400,
    seed: int | Literal["auto"] | None = "auto",
    workers: int | None = None,
    out: str | os.PathLike[str] | None = None,
    records: bool = False,
    time_limit: float | None = None,
    time_bank: float | None = None,
    retries: int = 0,
    fresh_deals: bool | None = None,
    cross_play: bool = False,
    ray: str | None = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Play each table with its seats rotated, and return what `pg-env tournament --json` prints.

    Args:
        agents: Whatever `make_agent` takes, or a dict of them by name. A repeated one fills several seats.
        variant: A variant's name, a board file's path or a board as a dict, or a list of them.
            "generated:0-9" stands for the boards of those seeds.
        players: 2 to 6. There may be more agents than seats, or fewer.
        games: For each variant, and in cross-play for each cell. It rounds up to whole seat rotations.
        seed: The same seed gives the same results, for any number of workers. By default it is that of
            `out`, or drawn if an entrant is a user's code, or else 0. None is that of `out`, or else drawn.
        workers: By default, one for each core, of this machine or of the cluster.
        out: A folder that takes the results as they come. The same call carries on from there.
        records: Also write each game's record to `out`.
        time_limit: Seconds for each move of a user's agent, which forfeits the game if it takes longer.
            Built-in agents are not timed, so a clock is refused if no other plays.
        time_bank: Seconds for all of its moves in one game.
        retries: How often, for each move, an agent whose answer is refused is told why and asked again.
            It needs an entrant with `choose`, or an `exec:` bot.
        fresh_deals: Whether every game has cards of its own. With False, the rotations of a table share
            theirs. By default it is as in `out`, or else True.
        cross_play: Play each agent alone against a table of each other one, and rank the matrix. With
            `out`, a later call with more agents plays only the missing games.
        ray: The address of a Ray cluster to play on, or "local".
        progress: Show progress on standard error.
        **options: As for `Game`.
    """
    request = Request(games, seed, records, time_limit, time_bank, retries, fresh_deals, cross_play)
    venue = Venue(workers, ray, progress)
    folder = check_out(out)
    if request.records and folder is None:
        raise ValueError("records need a folder to go to: give out (--out)")
    stored = settings_to_go_on(folder) if folder else None
    with sigterm_as_interrupt(), one_compiling_notice():
        listed = enter(agents, request.cross_play)
        # A stored tournament keeps its settings, and a league in a folder may yet gain a user's code.
        has_all_entrants = stored is None and not (folder and request.cross_play)
        if has_all_entrants:
            _check_users_code(listed, request)
        setups = setups_by_name(variant, players, options)
        plan = make_plan(listed, setups, request, stored)
        plan = plan._replace(needs_chooser=has_all_entrants and request.retries > 0)
        summary = play_into(folder, plan, venue) if folder else play(plan, venue)
    return summary


@dataclass
class Venue:
    """The arguments of `run_tournament` that have no say in its results, checked."""

    workers: int | None
    ray: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        self.progress = check_flag("progress", self.progress)
        if self.workers is not None:
            self.workers = check_int("workers", self.workers, 1, MAX_THREADS)
        if self.ray is not None:
            require("ray", "ray")
            if not isinstance(self.ray, str) or not self.ray:
                raise ValueError(f"ray must be a cluster's address, auto or local, not {self.ray!r:.60}")


def check_out(out: object) -> Path | None:
    """Return the folder for the results, if one is given."""
    if out is None:
        return None
    if not isinstance(out, str | os.PathLike):
        raise ValueError(f"out must be the path of a folder, not {out!r:.60}")
    if os.path.exists(out) and not os.path.isdir(out):
        raise ValueError(f"{out} is a file: the results need a folder")
    return Path(out)


def _check_users_code(listed: list[Entrant], request: Request) -> None:
    """Refuse the arguments that only a user's code heeds, if none is entered."""
    if any(entrant.agent is None for entrant in listed):
        return
    if request.time_limit or request.time_bank:
        raise ValueError(
            "time_limit and time_bank are for users' code, and none is entered: built-in agents and saved "
            "policies are not timed, so leave them out"
        )
    if request.retries:
        raise ValueError(NO_CHOOSER)


def play(plan: Plan, venue: Venue) -> Summary:
    """Play all the games of a plan, and keep only their summary."""
    tally = Tally(plan.schedule)
    with closing(_Workers(plan, venue)) as workers:
        workers.load()
        workers.play(shards_of(plan, workers.size()), tally.add, done=0)
    return tally.summary(__version__)


def play_into(path: Path, plan: Plan, venue: Venue) -> Summary:
    """Play those games of a plan that its folder lacks, and return the summary of them all."""
    with closing(_Workers(plan, venue)) as workers:
        if not (path / "settings.json").exists():
            workers.load()  # An entrant that cannot play is refused before anything is written.
        with open_folder(path, plan) as folder:
            if venue.progress:
                _say_what_it_holds(folder)
            if not folder.has_all_games:
                workers.load()
                folder.begin(plan.sources())
                missing = map(folder.missing, shards_of(plan, workers.size()))
                workers.play(missing, folder.append, done=folder.tally.games)
            return folder.finish()


def _say_what_it_holds(folder: Folder) -> None:
    if folder.tally.games or folder.damaged:
        games = f"{folder.tally.games:,} of {folder.settings.games:,} games"
        damaged = f", and {folder.damaged:,} line(s) that are not a game" if folder.damaged else ""
        print(f"{folder.path} has {games}{damaged}.", file=sys.stderr)


class _Pool(Protocol):
    """What plays shards: this machine's threads, or a Ray cluster."""

    def size(self) -> int: ...

    def submit(self, shard: Array, advance: Advance) -> Future[Results]: ...


class _Workers:
    """This machine's threads and their referee. With Ray they only load the entrants."""

    def __init__(self, plan: Plan, venue: Venue) -> None:
        self._plan = plan
        self._venue = venue
        self._size = venue.workers or core_count()
        self._threads = ThreadPoolExecutor(self._size, thread_name_prefix="pg_env")
        self._referee = Referee(plan)

    def size(self) -> int:
        return self._size

    def submit(self, shard: Array, advance: Advance) -> Future[Results]:
        return self._threads.submit(self._referee.play, shard, advance)

    def load(self) -> None:
        self._referee.load(self._threads)

    def play(self, shards: Iterator[Array], keep: Callable[[Results], None], done: int) -> None:
        """Play the shards, and hand their results to `keep` in order. So many games were `done` before."""
        plan = self._plan
        venue = self._venue
        if venue.progress and plan.drawn_seed is not None:
            print(f"The seed is {plan.drawn_seed}.", file=sys.stderr)
        with ExitStack() as stack:
            pool: _Pool = self
            if venue.ray is not None:
                from pg_env.tournament.cluster import ray_pool

                self.close()
                pool = stack.enter_context(ray_pool(venue.ray, venue.workers, plan))
            advance = stack.enter_context(showing_progress(done, plan.schedule.games, venue.progress))
            for results in _in_order(pool, shards, advance):
                plan.note_sources(results.sources)
                keep(results)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._referee.close()
        self._threads.shutdown()


def _in_order(pool: _Pool, shards: Iterator[Array], advance: Advance) -> Iterator[Results]:
    """Play the shards, several at once, and yield their results in order."""
    pending: deque[Future[Results]] = deque()
    for shard in filter(len, shards):
        pending.append(pool.submit(shard, advance))
        while pending and (pending[0].done() or len(pending) >= SHARDS_AHEAD * pool.size()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
