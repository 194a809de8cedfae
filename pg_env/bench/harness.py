"""Choosing the measurements, and taking them."""

import platform
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from time import perf_counter

from pg_env._version import __version__
from pg_env.bench import footprint, kernels, searching, workloads
from pg_env.bench.results import BENCH_FORMAT, Benchmark, Measurement
from pg_env.bench.workloads import Work
from pg_env.components.names import VARIANTS
from pg_env.encoding.encoders import encoder_of, layout_of
from pg_env.engine.setup import make_setup
from pg_env.games.game import Game
from pg_env.support.extras import require
from pg_env.support.threads import core_count

_floats = partial(workloads.self_play, alone=True)
_entities = partial(workloads.self_play, alone=True, observation="entities")
_choices = partial(workloads.self_play, alone=True, observation="choices")

RATES: dict[str, tuple[str, Callable[[str, int], Work]]] = {
    "simulate": ("decisions/s", workloads.whole_games),
    "simulate_greedy": ("decisions/s", partial(workloads.whole_games, agent="greedy")),
    "simulate_heuristic": ("decisions/s", partial(workloads.whole_games, agent="heuristic")),
    "simulate_keep_moves": ("decisions/s", partial(workloads.whole_games, keep_moves=True)),
    "play_out": ("decisions/s", searching.play_out),
    "play_out_heuristic": ("decisions/s", partial(searching.play_out, agent="heuristic")),
    "self_play": ("steps/s", workloads.self_play),
    "self_play_no_copy": ("steps/s", partial(workloads.self_play, copy=False)),
    "self_play_keep_moves": ("steps/s", partial(workloads.self_play, keep_moves=True)),
    "floats": ("steps/s", _floats),
    "entities": ("steps/s", _entities),
    "choices": ("steps/s", _choices),
    "rules_alone": ("steps/s", workloads.rules_alone),
    "copy_limit": ("steps/s", workloads.copy_limit),
    "copy_limit_entities": ("steps/s", partial(workloads.copy_limit, observation="entities")),
    "vector_env": ("steps/s", workloads.vector_env),
    "vector_env_keep_moves": ("steps/s", partial(workloads.vector_env, keep_moves=True)),
    "single_env": ("steps/s", workloads.single_env),
    "aec": ("steps/s", workloads.aec),
    "leaves": ("leaves/s", searching.leaves),
    "leaves_by_game": ("leaves/s", searching.leaves_by_game),
    "clone": ("calls/s", partial(searching.calls, method=Game.clone)),
    "snapshot": ("calls/s", partial(searching.calls, method=Game.snapshot)),
    "legal_moves": ("calls/s", partial(searching.hot_path, path=kernels.LEGAL_MOVES)),
    "connections": ("calls/s", partial(searching.hot_path, path=kernels.CONNECTIONS)),
    "refill": ("calls/s", partial(searching.hot_path, path=kernels.REFILL)),
}
MEASURES = (
    *RATES,
    *("entities_mixed", "batch_sizes", "threads", "memory", "training", "warm_start", "cold_start"),
)

Timing = tuple[Measurement, Work]  # The samples of the work go into the measurement.

BATCH_SIZES = (1, 16, 256, 1024, 4096)
ENTITY_BATCH_SIZES = (*BATCH_SIZES, 16_384)
MEMORY_SIZES = (1000, 10_000, 100_000)
MIXED_BOARDS = [name for name in VARIANTS if name != "outpost"]


def measures_here(cold_start: bool) -> list[str]:
    """Return every measure that this installation can take. Training needs its extra."""
    left_out = {"cold_start": not cold_start, "training": find_spec("torch") is None}
    return [name for name in MEASURES if not left_out.get(name)]


def timing(name: str, variant: str, players: int, unit: str, work: Work, size: int | None = None) -> Timing:
    return Measurement(name=name, variant=variant, players=players, size=size, unit=unit), work


def run_bench(
    plan: Mapping[tuple[str, int], Sequence[str]], seconds: float, repeats: int, others: Sequence[Timing] = ()
) -> Benchmark:
    """Take the measures that the plan has for each variant and number of players, and any others."""
    for variant, players in plan:
        make_setup(variant, players, {})
    if any("training" in measures for measures in plan.values()):
        require("train", "torch")
    timings = [*others, *(each for game, measures in plan.items() for each in _timings(*game, measures))]
    for players in dict.fromkeys(count for (_, count), named in plan.items() if "entities_mixed" in named):
        work = _entities(MIXED_BOARDS, players)
        timings.append(timing("entities_mixed", "six boards", players, "steps/s", work))
    # The repeats are interleaved, so that a noisy spell of the machine falls on every workload alike.
    for repeat in range(repeats + 1):
        for result, work in timings:
            rate = _sample(work, seconds)
            if repeat:  # The first pass warms up.
                result.samples.append(rate)
    results = [result for result, _ in timings]
    for (variant, players), measures in plan.items():
        results += _footprints(variant, players, measures, repeats)
        if "training" in measures:
            results += _training(variant, players, seconds, repeats)
    for result in results:
        result.median = statistics.median(result.samples)
    return Benchmark(
        format=BENCH_FORMAT, machine=_machine(), seconds=seconds, repeats=repeats, results=results
    )


def _sample(work: Work, seconds: float) -> float:
    done, spent, deadline = 0, 0.0, perf_counter() + seconds
    while not spent or perf_counter() < deadline:
        count, took = work()
        done, spent = done + count, spent + took
    return done / spent


def _timings(variant: str, players: int, measures: Sequence[str]) -> Iterator[Timing]:
    for name, (unit, prepare) in RATES.items():
        if name in measures:
            yield timing(name, variant, players, unit, prepare(variant, players))
    if "batch_sizes" in measures:
        for size in BATCH_SIZES:
            work = workloads.self_play(variant, players, size)
            yield timing("self_play_by_batch", variant, players, "steps/s", work, size)
        for size in ENTITY_BATCH_SIZES:
            work = _entities(variant, players, size)
            yield timing("entities_by_batch", variant, players, "steps/s", work, size)
    if "threads" in measures:
        for threads in (count for count in (1, 2, 4, 8, 16, 32) if count <= max(core_count(), 2)):
            work = workloads.whole_games(variant, players, threads=threads)
            yield timing("simulate_by_threads", variant, players, "decisions/s", work, threads)
            work = workloads.self_play(variant, players, BATCH_SIZES[-1], threads)
            yield timing("self_play_by_threads", variant, players, "steps/s", work, threads)
            work = _entities(variant, players, BATCH_SIZES[-1], threads)
            yield timing("entities_by_threads", variant, players, "steps/s", work, threads)
            work = _choices(variant, players, workloads.BATCH, threads)
            yield timing("choices_by_threads", variant, players, "steps/s", work, threads)


def _training(variant: str, players: int, seconds: float, repeats: int) -> Iterator[Measurement]:
    from pg_env.bench.training import training_speed

    rate, share = training_speed(variant, players, seconds * repeats)
    for name, unit, value in (("training", "steps/s", rate), ("training_network_share", "%", 100 * share)):
        yield Measurement(name=name, variant=variant, players=players, unit=unit, samples=[value])


def _footprints(variant: str, players: int, measures: Sequence[str], repeats: int) -> Iterator[Measurement]:
    def result(name: str, unit: str, samples: list[float], size: int | None = None) -> Measurement:
        return Measurement(name=name, variant=variant, players=players, size=size, unit=unit, samples=samples)

    setup = make_setup(variant, players, {})
    if {"self_play", "memory"} & set(measures):
        yield result("observation_width", "floats", [layout_of(setup).observation_size])
    if {"entities", "memory"} & set(measures):
        yield result("entities_size", "bytes/game", [encoder_of(setup, "entities").bytes_per_game])
    if "memory" in measures:
        yield result("state", "bytes/game", [setup.dtype.itemsize])
        for size in MEMORY_SIZES:
            peak = footprint.batch_bytes_per_game(variant, players, size)
            yield result("batch_memory", "bytes/game", [peak], size)
    if "warm_start" in measures:
        starts = [
            footprint.seconds_to_first_game(variant, players, False) for _ in range(min(repeats, 3) + 1)
        ]
        yield result("warm_start", "s", starts[1:])
    if "cold_start" in measures:
        yield result("cold_start", "s", [footprint.seconds_to_first_game(variant, players, True)])


def _machine() -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].split("\n")[0].strip(" \t:")
    machine = {"processor": processor, "cores": str(core_count()), "system": platform.system()}
    machine |= {"python": platform.python_version(), "pg_env": __version__}
    return machine | {name: version(name) for name in ("numba", "numpy", "gymnasium", "pettingzoo")}
