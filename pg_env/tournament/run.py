"""`run_tournament`."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

from pg_env._version import __version__
from pg_env.components.loader import Variant
from pg_env.support.cache import one_compiling_notice
from pg_env.support.checks import check_int
from pg_env.support.extras import require
from pg_env.support.resources import MAX_THREADS, core_count
from pg_env.tournament.exports import save_matrix
from pg_env.tournament.exports import save_pictures as _plot
from pg_env.tournament.folder import open_folder
from pg_env.tournament.plan import Plan, make_plan
from pg_env.tournament.pools import LocalPool, Pool, in_order
from pg_env.tournament.progress import showing_progress
from pg_env.tournament.sources import Sources
from pg_env.tournament.tally import Tallies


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
    retries: int = 0,
    fresh_deals: bool = False,
    cross_play: bool = False,
    ray: str | None = None,
    progress: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """Play each deal with the seats rotated, and return what `pg-env tournament --json` prints.

    Args:
        agents: Whatever `make_agent` takes, or a dict of them by name. A repeated one fills several seats.
        variant: A variant's name, a board file's path or a board as a dict, or a list of them.
        players: 2 to 6. There may be more agents than seats, or fewer.
        games: For each variant, and in cross-play for each cell. It rounds up to whole seat rotations.
        seed: The same seed gives the same results, for any number of workers.
        workers: By default, one for each core.
        out: A folder that takes the results as they come. The same call carries on from there.
        records: Also write each game's record to `out`.
        time_limit: Seconds for each move of a user's agent, which forfeits the game if it takes longer.
        retries: How often, for each move, an agent whose answer is refused is told why and asked again.
        fresh_deals: Shuffle anew for every game, so that remembering an earlier one cannot reveal the deck.
        cross_play: Play each agent alone against a table of each other one, and rank the matrix.
        ray: The address of a Ray cluster to play on, or "local".
        progress: Show progress on standard error.
        **options: As for `Game`.
    """
    plan = make_plan(
        agents,
        variant,
        players,
        options,
        games=games,
        seed=seed,
        time_limit=time_limit,
        records=records,
        retries=retries,
        fresh_deals=fresh_deals,
        cross_play=cross_play,
    )
    workers = core_count() if workers is None else check_int("workers", workers, 1, MAX_THREADS)
    if records and out is None:
        raise ValueError("records need a folder to go to: give out (--out)")
    if ray is not None:
        require("ray", "ray")
        if not isinstance(ray, str) or not ray:
            raise ValueError(f"ray must be a cluster's address, auto or local, not {ray!r:.60}")
    tallies, sources = Tallies(plan), Sources(plan.entrants)
    with one_compiling_notice(), ExitStack() as stack:
        local = stack.enter_context(closing(LocalPool(plan, workers)))
        sources.add(local.load())
        folder = None
        if out is not None:
            folder = stack.enter_context(open_folder(out, plan, local.digests, sources))
            with showing_progress(0, plan.games, progress) as advance:
                for results in folder.resume(local.shard_deals):
                    tallies.add(results)
                    advance(len(results.rows))
            if progress and (tallies.games or folder.dropped):
                again = f"; {folder.dropped:,} cut off or damaged are played again" if folder.dropped else ""
                print(f"{out} has {tallies.games:,} of {plan.games:,} games{again}.", file=sys.stderr)
        pool: Pool = local
        if ray is not None and tallies.games < plan.games:
            from pg_env.tournament.ray_pool import ray_pool

            local.close()
            pool = stack.enter_context(ray_pool(ray, workers, plan, local.digests))
        with showing_progress(tallies.games, plan.games, progress) as advance:
            for results in in_order(pool, _shards(plan, tallies.games, local.shard_deals), advance):
                sources.add(results.imports)
                if folder is not None:
                    folder.append(results)
                tallies.add(results)
        local.close()
        summary = tallies.summary(folder.settings.version if folder else __version__)
        if folder is not None:
            folder.finish(summary)
            save_matrix(summary, folder.path)
            _plot(summary, folder.path)
    return summary


def _shards(plan: Plan, game: int, deals: int) -> Iterator[range]:
    while game < plan.games:
        shard = plan.shard_at(game, deals)
        yield shard
        game = shard.stop
