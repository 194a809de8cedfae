"""`run_tournament`."""

import math
import numbers
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from pg_env.agents.resources import MAX_THREADS, core_count
from pg_env.components.loader import Variant, variant_name
from pg_env.engine.options import check_flag, check_int, check_list, check_seed
from pg_env.engine.setup import Setup, make_setup
from pg_env.extras import MissingExtraError, require
from pg_env.tournament.entrants import enter
from pg_env.tournament.folder import Folder, open_folder
from pg_env.tournament.plan import Plan
from pg_env.tournament.pools import LocalPool, Pool, in_order
from pg_env.tournament.progress import showing_progress
from pg_env.tournament.results import Results
from pg_env.tournament.tally import Tally, summarize

MAX_GAMES = 10**12
MAX_TIME_LIMIT = 10**6


def run_tournament(
    agents: Sequence[Any] | Mapping[str, Any],
    variant: Variant | Sequence[Variant] = "germany",
    players: int = 4,
    *,
    games: int = 400,
    seed: int | None = 0,
    workers: int | None = None,
    out: str | os.PathLike[str] | None = None,
    records: bool = False,
    time_limit: float | None = None,
    ray: str | None = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Play each deal with the seats rotated, and return what `pg-env tournament --json` prints.

    Args:
        agents: Whatever `make_agent` takes, or a dict of them by name. A repeated one fills several seats.
        variant: A variant's name or a board file's path, or a list of them.
        players: 2 to 6. There may be more agents than seats, or fewer.
        games: For each variant. It rounds up to whole seat rotations.
        seed: The same seed gives the same results, for any number of workers.
        workers: By default, one for each core.
        out: A folder that takes the results as they come. The same call carries on from there.
        records: Also write each game's record to `out`.
        time_limit: Seconds for each move of a user's agent, which forfeits the game if it takes longer.
        ray: The address of a Ray cluster to play on, or "local".
        progress: Show progress on standard error.
        **options: As for `Game`.
    """
    plan = _make_plan(agents, _setups(variant, players, options), games, seed, time_limit, records)
    workers = core_count() if workers is None else check_int("workers", workers, 1, MAX_THREADS)
    if records and out is None:
        raise ValueError("records need a folder to go to: give out (--out)")
    if ray is not None:
        require("ray", "ray")
        if not isinstance(ray, str) or not ray:
            raise ValueError(f"ray must be a cluster's address, auto or local, not {ray!r:.60}")
    tallies, done = [Tally(plan) for _ in plan.setups], 0

    def count(results: Results) -> None:
        nonlocal done
        tallies[plan.variant_of(done)].add(results)
        done += len(results.rows)

    with ExitStack() as stack:
        local = stack.enter_context(closing(LocalPool(plan, workers)))
        local.load()
        folder = None
        if out is not None:
            folder = stack.enter_context(open_folder(out, plan, local.digests, local.shard_deals))
            with showing_progress(0, plan.games, progress) as advance:
                for results in folder.resume():
                    count(results)
                    advance(len(results.rows))
            if progress and (done or folder.dropped):
                again = f"; {folder.dropped:,} cut off or damaged are played again" if folder.dropped else ""
                print(f"{out} has {done:,} of {plan.games:,} games{again}.", file=sys.stderr)
        pool: Pool = local
        if ray is not None and done < plan.games:
            from pg_env.tournament.ray_pool import ray_pool

            local.close()
            pool = stack.enter_context(ray_pool(ray, workers, plan, local.digests))
        with showing_progress(done, plan.games, progress) as advance:
            for results in in_order(pool, _shards(plan, done, local.shard_deals), advance):
                if folder is not None:
                    folder.append(results)
                count(results)
        local.close()
        summary = summarize(plan, tallies)
        if folder is not None:
            folder.finish(summary)
            _plot(folder, summary)
    return summary


def _setups(variant: Any, players: int, options: dict[str, Any]) -> dict[str, Setup]:
    setups = {}
    for one in [variant] if isinstance(variant, str | os.PathLike) else check_list("variant", variant):
        setup = make_setup(one, players, options)
        setups[variant_name(one) or os.fspath(one).encode(errors="replace").decode()] = setup
    if not setups:
        raise ValueError("variant must name at least one variant")
    return setups


def _make_plan(
    agents: Any, setups: dict[str, Setup], games: int, seed: int | None, time_limit: Any, records: bool
) -> Plan:
    is_number = isinstance(time_limit, numbers.Real) and not isinstance(time_limit, bool)
    if time_limit is not None and not (is_number and 0 < time_limit <= MAX_TIME_LIMIT):
        raise ValueError(
            f"time_limit must be more than 0 and at most {MAX_TIME_LIMIT} seconds, not {time_limit!r:.60}"
        )
    entrants, entries = enter(agents)
    players = next(iter(setups.values())).players
    return Plan(
        variants=tuple(setups),
        setups=tuple(setups.values()),
        entrants=tuple(entrants),
        entries=tuple(entries),
        deals=math.ceil(max(check_int("games", games, 1, MAX_GAMES), len(entries)) / players),
        seed=check_seed(seed),
        time_limit=time_limit and float(time_limit),
        records=check_flag("records", records),
    )


def _shards(plan: Plan, game: int, deals: int) -> Iterator[range]:
    while game < plan.games:
        shard = plan.shard_at(game, deals)
        yield shard
        game = shard.stop


def _plot(folder: Folder, summary: dict[str, Any]) -> None:
    try:
        require("plot", "matplotlib")
    except MissingExtraError as error:
        print(f"Plots were skipped: {error}", file=sys.stderr)
        return
    from pg_env.tournament.plots import save_plots

    save_plots(summary, folder.path / "summary.png")
