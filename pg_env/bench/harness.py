"""Choosing the measurements, and taking them."""

import platform
import statistics
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from time import perf_counter

from pg_env._version import __version__
from pg_env.bench import footprint, workloads
from pg_env.bench.measures import EXTRAS, JOBS, RATES, choices, entities
from pg_env.bench.results import BENCH_FORMAT, Benchmark, Measurement
from pg_env.bench.workloads import Work
from pg_env.components.names import VARIANTS
from pg_env.encoding.encoders import encoder_of, layout_of
from pg_env.engine.setup import make_setup
from pg_env.support.extras import require
from pg_env.support.threads import core_count

Timing = tuple[Measurement, Work]  # The samples of the work go into the measurement.

BATCH_SIZES = (1, 16, 256, 1024, 4096)
ENTITY_BATCH_SIZES = (*BATCH_SIZES, 16_384)
MEMORY_SIZES = (1000, 10_000, 100_000)
MIXED_BOARDS = [name for name in VARIANTS if name != "outpost"]


def timing(name: str, variant: str, players: int, unit: str, work: Work, size: int | None = None) -> Timing:
    return Measurement(name=name, variant=variant, players=players, size=size, unit=unit), work


def run_bench(
    plan: Mapping[tuple[str, int], Sequence[str]], seconds: float, repeats: int, others: Sequence[Timing] = ()
) -> Benchmark:
    """Take the measures that the plan has for each variant and number of players, and any others."""
    for variant, players in plan:
        make_setup(variant, players, {})
    for name, needed in EXTRAS.items():
        if any(name in measures for measures in plan.values()):
            require(*needed)
    timings = [*others, *(each for game, measures in plan.items() for each in _timings(*game, measures))]
    for players in dict.fromkeys(count for (_, count), named in plan.items() if "entities_mixed" in named):
        work = entities(MIXED_BOARDS, players)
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
    done = 0
    spent = 0.0
    deadline = perf_counter() + seconds
    while not spent or perf_counter() < deadline:
        count, took = work()
        done += count
        spent += took
    return done / spent


def _timings(variant: str, players: int, measures: Sequence[str]) -> Iterator[Timing]:
    for name, (unit, prepare) in (RATES | JOBS).items():
        if name in measures:
            yield timing(name, variant, players, unit, prepare(variant, players))
    if "batch_sizes" in measures:
        for size in BATCH_SIZES:
            work = workloads.self_play(variant, players, size)
            yield timing("self_play_by_batch", variant, players, "steps/s", work, size)
        for size in ENTITY_BATCH_SIZES:
            work = entities(variant, players, size)
            yield timing("entities_by_batch", variant, players, "steps/s", work, size)
    if "threads" in measures:
        for threads in (count for count in (1, 2, 4, 8, 16, 32) if count <= max(core_count(), 2)):
            work = workloads.whole_games(variant, players, threads=threads)
            yield timing("simulate_by_threads", variant, players, "decisions/s", work, threads)
            work = workloads.self_play(variant, players, BATCH_SIZES[-1], threads)
            yield timing("self_play_by_threads", variant, players, "steps/s", work, threads)
            work = entities(variant, players, BATCH_SIZES[-1], threads)
            yield timing("entities_by_threads", variant, players, "steps/s", work, threads)
            work = choices(variant, players, workloads.BATCH, threads)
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
    first_game = ["-c", footprint.FIRST_GAME, variant, str(players)]
    for name, command in (("help", ["-m", "pg_env", "--help"]), ("warm_start", first_game)):
        if name in measures:
            starts = [footprint.seconds_to_run(command) for _ in range(min(repeats, 3) + 1)]
            yield result(name, "s", starts[1:])
    first_move = ["-c", footprint.CHAMPIONS_FIRST_MOVE, variant, str(players)]
    for name, command in (("cold_start", first_game), ("cold_champion", first_move)):
        if name in measures:
            yield result(name, "s", [footprint.seconds_to_run(command, cold=True)])


def _machine() -> dict[str, str]:
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].split("\n")[0].strip(" \t:")
    machine = {"processor": processor, "cores": str(core_count()), "system": platform.system()}
    machine |= {"python": platform.python_version(), "pg_env": __version__}
    return machine | {name: version(name) for name in ("numba", "numpy", "gymnasium", "pettingzoo")}
