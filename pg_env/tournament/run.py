"""`run_tournament`: from the caller's arguments to a plan, and from its shards to a summary."""

import math
import os
import secrets
import sys
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from pg_env._version import __version__
from pg_env.agents.base import Bot
from pg_env.agents.search import PolicySearch
from pg_env.components.loader import Variant, is_one_variant, origin
from pg_env.engine.chance import SEED_BITS
from pg_env.engine.setup import Setup, make_setup
from pg_env.support.cache import one_compiling_notice
from pg_env.support.checks import check_flag, check_int, check_list, check_seed, is_number
from pg_env.support.extras import require
from pg_env.support.files import validate
from pg_env.support.structs import Array
from pg_env.support.threads import MAX_THREADS, core_count
from pg_env.tournament.entrants import Entrant, enter, free_name
from pg_env.tournament.folder import open_folder, read_settings
from pg_env.tournament.referee import Advance, Plan, Referee
from pg_env.tournament.results import Results
from pg_env.tournament.schedule import Schedule, count_tables
from pg_env.tournament.summary import Tally

MAX_GAMES = 10**12
MAX_SECONDS = 10**6
MAX_RETRIES = 1000
SHARDS_AHEAD = 8  # for each worker: enough to play on past a slow shard, and few enough for flat memory
LOG_SECONDS = 15.0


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
        players: 2 to 6. There may be more agents than seats, or fewer.
        games: For each variant, and in cross-play for each cell. It rounds up to whole seat rotations.
        seed: The same seed gives the same results, for any number of workers. None draws one.
            By default it is that of `out`, or drawn if an entrant is a user's code, or else 0.
        workers: By default, one for each core.
        out: A folder that takes the results as they come. The same call carries on from there.
        records: Also write each game's record to `out`.
        time_limit: Seconds for each move of a user's agent, which forfeits the game if it takes longer.
        time_bank: Seconds for all of its moves in one game.
        retries: How often, for each move, an agent whose answer is refused is told why and asked again.
        fresh_deals: Shuffle anew for every game, so that remembering an earlier one cannot reveal the deck.
            By default this is so wherever a user's code plays, or one entrant can fill a table.
        cross_play: Play each agent alone against a table of each other one, and rank the matrix. With
            `out`, a later call with more agents plays only the missing games.
        ray: The address of a Ray cluster to play on, or "local".
        progress: Show progress on standard error.
        **options: As for `Game`.
    """
    workers = core_count() if workers is None else check_int("workers", workers, 1, MAX_THREADS)
    if check_flag("records", records) and out is None:
        raise ValueError("records need a folder to go to: give out (--out)")
    if out is not None and os.path.exists(out) and not os.path.isdir(out):
        raise ValueError(f"{out} is a file: the results need a folder")
    if ray is not None:
        require("ray", "ray")
        if not isinstance(ray, str) or not ray:
            raise ValueError(f"ray must be a cluster's address, auto or local, not {ray!r:.60}")
    setups, stored = _setups(variant, players, options), None if out is None else read_settings(Path(out))
    first = next(iter(setups.values()))
    fields = {
        "variants": list(setups),
        "players": first.players,
        "options": first.changed_options(),
        "games": check_int("games", games, 1, MAX_GAMES),
        "time_limit": _check_seconds("time_limit", time_limit),
        "time_bank": _check_seconds("time_bank", time_bank),
        "records": bool(records),
        "retries": check_int("retries", retries, 0, MAX_RETRIES),
        "cross_play": check_flag("cross_play", cross_play),
    }
    with one_compiling_notice(), ExitStack() as stack:
        listed = enter(agents)
        fields |= _seats(listed, fields, stored) | _cards(listed, fields, stored, seed, fresh_deals)
        schedule = validate(Schedule, fields)
        plan = Plan(schedule, list(setups.values()), list({e.name: e for e in listed}.values()))
        threads = ThreadPoolExecutor(workers, thread_name_prefix="pg_env")
        stack.callback(threads.shutdown, cancel_futures=True)
        stack.callback((referee := Referee(plan)).close)
        if stored is None:  # An entrant that cannot play is refused before anything is written.
            referee.load(threads)
        folder = None if out is None else stack.enter_context(open_folder(Path(out), plan))
        tally = folder.tally if folder else Tally(schedule)
        if progress and folder and (tally.games or folder.damaged):
            damaged = f", and {folder.damaged:,} line(s) that are not a game" * bool(folder.damaged)
            print(f"{out} has {tally.games:,} of {schedule.games:,} games{damaged}.", file=sys.stderr)
        if progress and schedule.unpaired:
            print(f"The seed is {schedule.unpaired_seed or schedule.seed}.", file=sys.stderr)
        is_new = not (folder and folder.is_summed_up())
        if stored is not None and tally.games < schedule.games:
            referee.note(stored.agent_imports)
            for entrant in plan.entrants:  # A file that was not there when it was entered is its own output.
                if entrant.name in stored.names:
                    entrant.watched = [
                        f for f in entrant.watched if entrant.source(f) in stored.agent_imports
                    ]
            referee.load(threads)
        if folder and is_new:
            folder.begin(list(referee.sources))
        if tally.games < schedule.games:
            pool: Any = SimpleNamespace(
                size=lambda: workers, submit=lambda *job: threads.submit(referee.play, *job)
            )
            if ray is not None:
                from pg_env.tournament.cluster import ray_pool

                referee.close()
                pool = stack.enter_context(ray_pool(ray, workers, referee))
            shards = map(folder.missing, _shards(plan, workers)) if folder else _shards(plan, workers)
            with _showing_progress(tally.games, schedule.games, progress) as advance:
                for results in _in_order(pool, shards, advance):
                    referee.note(results.sources)
                    folder.append(results, list(referee.sources)) if folder else tally.add(results)
        referee.close()
        summary = tally.summary(folder.settings.version if folder else __version__)
        if folder:
            folder.finish(summary, is_new)
    return summary


def _setups(variant: Any, players: Any, options: dict[str, Any]) -> dict[str, Setup]:
    setups: dict[str, Setup] = {}
    given = set()
    for one in [variant] if is_one_variant(variant) else check_list("variant", variant):
        setup, name = make_setup(one, players, options), origin(one)
        if (name, setup) not in given:  # Two boards given as dicts may have one name.
            given.add((name, setup))
            setups[free_name(name, set(setups))] = setup
    if not setups:
        raise ValueError("variant must name at least one variant")
    return setups


def _check_seconds(name: str, value: Any) -> float | None:
    if value is not None and not (is_number(value) and 0 < value <= MAX_SECONDS):
        raise ValueError(f"{name} must be more than 0 and at most {MAX_SECONDS} seconds, not {value!r:.60}")
    return value and float(value)


def _seats(listed: list[Entrant], fields: dict[str, Any], stored: Schedule | None) -> dict[str, Any]:
    """Return the fields of a schedule that say who plays, and in how many games."""
    agents, players = [entrant.name for entrant in listed], fields["players"]
    deals, tables, joined = math.ceil(max(fields["games"], len(agents)) / players), 1, []
    if fields["cross_play"]:
        deals, tables = math.ceil(fields["games"] / players), count_tables(len(set(agents)), players) or 1
        joined = [
            name for name in dict.fromkeys([*(stored.joined if stored else ()), *agents]) if name in agents
        ]
    return {"agents": agents, "joined": joined, "games": len(fields["variants"]) * deals * tables * players}


def _cards(
    listed: list[Entrant], fields: dict[str, Any], stored: Schedule | None, seed: Any, fresh: Any
) -> dict[str, Any]:
    """Return the fields that decide the cards. What the caller leaves open is as stored, or else safe."""
    users = [entrant.name for entrant in listed if entrant.agent is None]
    seats = Counter(entrant.name for entrant in listed)
    is_mirror = not fields["cross_play"] and (len(seats) == 1 or max(seats.values()) >= fields["players"])
    if fresh is None:
        users = [name for name in users if not stored or name in stored.unpaired or name not in stored.names]
        fresh = stored.fresh_deals if stored else is_mirror or (bool(users) and not fields["cross_play"])
    elif not check_flag("fresh_deals", fresh):
        if is_mirror and not stored:
            raise ValueError("one entrant may fill a table, and would play each paired deal the same way")
        users = []
    elif stored:
        users = [name for name in users if name in stored.unpaired or name not in stored.names]
    drawn, unpaired_seed = secrets.randbits(SEED_BITS), stored and stored.unpaired_seed
    if seed is not None and not (isinstance(seed, str) and seed == "auto"):
        seed = check_seed(seed)
    elif stored:
        seed, unpaired_seed = stored.seed, drawn if users and not stored.unpaired else unpaired_seed
    else:
        seed = drawn if seed is None or any(entrant.agent is None for entrant in listed) else 0
    return {
        "seed": seed,
        "fresh_deals": bool(fresh),
        "unpaired": sorted(set(users)),
        "unpaired_seed": unpaired_seed,
    }


def _shards(plan: Plan, workers: int) -> Iterator[Array]:
    """Yield the numbers of the games that one worker plays in one piece."""
    schedule, entrants = plan.schedule, plan.entrants
    tables, users = schedule.games // schedule.players, sum(entrant.agent is None for entrant in entrants)
    if any(isinstance(entrant.agent, PolicySearch) or not entrant.plays_batches for entrant in entrants):
        size = min(tables // 256, 8)
    elif users:  # An entrant's module lasts for a shard, so the number of workers has no say in it.
        size = min(max(tables // 32, 8), 64)
    else:
        size = (
            256 if all(isinstance(e.agent, Bot) for e in entrants) else min(math.ceil(tables / workers), 128)
        )
    # A shard holds a process of each of its entrants.
    step = schedule.players * (max(size, 1) if users <= 8 else 1)
    per_variant = schedule.deals * schedule.deal_size
    for first in range(0, schedule.games, per_variant):
        for start in range(first, first + per_variant, step):
            yield schedule.numbers_of(np.arange(start, min(start + step, first + per_variant)))


def _in_order(pool: Any, shards: Iterator[Array], advance: Advance) -> Iterator[Results]:
    """Play the shards, several at once, and yield their results in order."""
    pending: deque[Future[Results]] = deque()
    for shard in filter(len, shards):
        pending.append(pool.submit(shard, advance))
        while pending and (pending[0].done() or len(pending) >= SHARDS_AHEAD * pool.size()):
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def _showing_progress(done: int, total: int, shown: bool) -> Iterator[Advance]:
    """Show a bar in a terminal, and now and then a line in a log. Any thread may call what this gives."""
    console = Console(stderr=True)
    if shown and (console.is_terminal or console.is_jupyter):
        columns = (BarColumn(), MofNCompleteColumn(), "games", TimeElapsedColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda games: bar.advance(task, games)
        return
    lock, logged_at = threading.Lock(), time.monotonic()

    def advance(games: int) -> None:
        nonlocal done, logged_at
        with lock:
            done += games
            if shown and time.monotonic() > logged_at + LOG_SECONDS:
                logged_at = time.monotonic()
                print(f"{done:,} of {total:,} games", file=sys.stderr)

    yield advance
