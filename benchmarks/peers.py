"""pg_env beside other game environments, in one run.

pip install open_spiel pygame
pip install pgx envpool  # These two are optional.
git worktree add ../release 32b3200  # This is optional too.
python benchmarks/peers.py --release ../release --out run.json
"""

import argparse
import os
import random
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

import numpy as np
import pyspiel
from open_spiel.python.observation import make_observation
from pettingzoo.classic import connect_four_v3
from rich.console import Console

import pg_env
from pg_env.bench.harness import Timing, run_bench, timing
from pg_env.bench.kernels import pick_at_random
from pg_env.bench.results import Benchmark, run_table
from pg_env.bench.workloads import BATCH, Work, aec_loop, self_play, timed

GERMANY = ["simulate", "self_play", "self_play_no_copy", "floats", "entities", "entities_mixed", "choices"]
GERMANY += ["rules_alone", "copy_limit", "copy_limit_entities", "vector_env", "single_env", "aec", "threads"]
LARGE_BATCH = 16_384


def hanabi() -> Work:
    """Each step lists the legal actions, fills a NumPy observation and applies an action."""
    game, choose = pyspiel.load_game("hanabi(players=4)"), random.Random(0).choice
    observation = make_observation(game)

    def work() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                observation.set_from(state, state.current_player())
                steps += 1
            state.apply_action(choose(state.legal_actions()))
        return steps

    return timed(work)


def random_actions(masks: np.ndarray) -> np.ndarray:
    actions = np.empty(len(masks), np.int64)
    pick_at_random(np.array(masks, np.int8), random.getrandbits(32), actions)
    return actions.astype(np.int32)


def pgx_game(name: str) -> Work:
    """Time the compiled step of a batch, with Pgx's own resets. Actions are chosen off the clock."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    jax.config.update("jax_platforms", "cpu")
    env, keys = pgx.make(name), jax.random.split(jax.random.PRNGKey(0), BATCH)
    step, state = jax.jit(jax.vmap(auto_reset(env.step, env.init))), jax.jit(jax.vmap(env.init))(keys)

    def work() -> tuple[int, float]:
        nonlocal state
        actions = jax.block_until_ready(jax.device_put(random_actions(state.legal_action_mask)))
        start = perf_counter()
        state = jax.block_until_ready(step(state, actions, keys))
        return BATCH, perf_counter() - start

    work()
    return work


def envpool_game(name: str) -> Work:
    """Time the step of a batch on one thread. Actions are chosen off the clock."""
    import envpool

    env = envpool.make_gymnasium(name, num_envs=BATCH, num_threads=1, seed=0)
    info = env.reset()[1]

    def work() -> tuple[int, float]:
        nonlocal info
        actions = random_actions(info["legal_action_mask"])
        start = perf_counter()
        info = env.step(actions)[4]
        return BATCH, perf_counter() - start

    return work


@contextmanager
def on_one_core() -> Iterator[None]:
    """Keep the threads that start in here on one core for good, where the system can."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def batch_peers() -> Iterator[Timing]:
    for library, game, prepare in (
        ("pgx", "tic_tac_toe", pgx_game),
        ("pgx", "connect_four", pgx_game),
        ("envpool", "Backgammon-v1", envpool_game),
    ):
        if find_spec(library) is None:
            print(f"{library} is not installed, so its {game} is left out")
            continue
        with on_one_core():
            work = prepare(game)
        yield timing(library, game, 2, "steps/s", on_one_core()(work))


def champion_timings(checkout: Path, label: str) -> Iterator[Timing]:
    """Time the champion of a checkout, in a process that imports it from there and has one core."""
    command, paths = [sys.executable, Path(__file__).with_name("champion.py")], {"PYTHONPATH": str(checkout)}
    with on_one_core():  # NumPy's products would otherwise take every core.
        worker = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=os.environ | paths
        )

    def work(request: str) -> tuple[int, float]:
        print(request, file=worker.stdin, flush=True)
        done, seconds = worker.stdout.readline().split()
        return int(done), float(seconds)

    yield timing(f"{label}_games", "germany", 4, "games/s", partial(work, "games"))
    yield timing(f"{label}_search", "germany", 4, "decisions/s", partial(work, "search"))


def ratios(run: Benchmark) -> Iterator[tuple[str, float]]:
    """Compare pg_env on Germany with each peer, and with itself under other conditions."""

    def rate(name: str, variant: str = "germany", size: int | None = None) -> float:
        return run.find(name, variant, 4, size).median

    for name in ("simulate", "choices", "entities", "floats", "self_play", "vector_env"):
        yield f"{name} / OpenSpiel", rate(name) / rate("open_spiel", "hanabi")
    yield "aec / PettingZoo", rate("aec") / run.find("pettingzoo", "connect_four", 2).median
    entities = rate("entities")
    for peer in run.results:
        if peer.name in ("pgx", "envpool"):
            yield f"entities / {peer.name} {peer.variant}", entities / peer.median
    yield "entities, six boards / one", rate("entities_mixed", "six boards") / entities
    yield "entities, 16,384 games / 1,024", rate("entities_by_batch", size=LARGE_BATCH) / entities
    for name in ("simulate", "self_play", "entities", "choices"):
        yield (
            f"{name}, two threads / one",
            rate(f"{name}_by_threads", size=2) / rate(f"{name}_by_threads", size=1),
        )
    if run.find("release_games", "germany", 4):
        for name in ("games", "search"):
            yield f"champion's {name} / the release's", rate(f"champion_{name}") / rate(f"release_{name}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=0.1)
    parser.add_argument("--repeats", type=int, default=15)
    parser.add_argument("--germany-only", action="store_true")
    parser.add_argument("--release", type=Path, help="a checkout whose champion to compare with")
    parser.add_argument("--out", type=Path, help="save the run, for pg-env bench --compare")
    arguments = parser.parse_args()

    variants = [] if arguments.germany_only else [v for v in pg_env.VARIANTS if v != "germany"]
    large = self_play("germany", 4, LARGE_BATCH, alone=True, observation="entities")
    others = [
        timing("open_spiel", "hanabi", 4, "steps/s", hanabi()),
        timing("pettingzoo", "connect_four", 2, "steps/s", aec_loop(connect_four_v3.raw_env())),
        *batch_peers(),
        *champion_timings(Path(pg_env.__file__).parents[1], "champion"),
        *(champion_timings(arguments.release.resolve(), "release") if arguments.release else ()),
        timing("entities_by_batch", "germany", 4, "steps/s", large, LARGE_BATCH),
    ]
    plan = {("germany", 4): GERMANY} | {(name, 4): ["simulate", "self_play", "entities"] for name in variants}
    run = run_bench(plan, arguments.seconds, arguments.repeats, others)
    run.machine |= {
        name: version(name) for name in ("open_spiel", "pgx", "jax", "envpool") if find_spec(name)
    }
    Console().print(run_table(run))
    for name, ratio in ratios(run):
        print(f"{name:45} {ratio:7.2f}")
    if arguments.out:
        arguments.out.write_text(run.model_dump_json(indent=2))


if __name__ == "__main__":
    main()
