"""A benchmark run as a file, and as tables."""

import os
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field
from rich import box
from rich.table import Table
from rich.text import Text

from pg_env.support.checks import errors_prefixed
from pg_env.support.files import check_format, read_json, validate

BENCH_FORMAT = 1

# The table shows each of these measures beside another, if the run has it.
_COPIES = {"self_play": "copy_limit", "floats": "copy_limit", "entities": "copy_limit_entities"}
_BASELINES = {"leaves": "leaves_by_game", "play_out": "simulate", "play_out_heuristic": "simulate_heuristic"}
_BASELINES |= {f"{name}_keep_moves": name for name in ("simulate", "self_play", "vector_env")}


class Measurement(BaseModel):
    name: str
    variant: str
    players: int
    size: int | None = None  # It counts the games in the batch, or the threads.
    unit: str
    median: float = 0
    samples: list[float] = Field(default_factory=list, fail_fast=True)

    @property
    def key(self) -> tuple[str, str, int, int | None]:
        return self.name, self.variant, self.players, self.size

    @property
    def label(self) -> str:
        return self.name if self.size is None else f"{self.name} {self.size:,}"

    @property
    def game(self) -> str:
        return f"{self.variant}, {self.players}"


class Benchmark(BaseModel):
    format: int
    machine: dict[str, str]
    seconds: float
    repeats: int
    results: list[Measurement] = Field(fail_fast=True)

    def find(self, name: str, variant: str, players: int, size: int | None = None) -> Measurement | None:
        return next((result for result in self.results if result.key == (name, variant, players, size)), None)


def read_run(path: str | os.PathLike[str]) -> Benchmark:
    data = read_json(path, max_bytes=1 << 24)
    with errors_prefixed(f"{path} is not a saved benchmark: "):
        check_format(data, BENCH_FORMAT)
        return validate(Benchmark, data)


def figure(value: float) -> str:
    """Round to three significant digits."""
    return f"{value / 1e6:.3g} M" if value >= 1e6 else f"{float(f'{value:.3g}'):,g}" if value else "0"


def _spread(result: Measurement) -> str:
    return (
        f"{figure(min(result.samples))} to {figure(max(result.samples))}" if len(result.samples) > 1 else ""
    )


def _table(columns: list[str], rows: Iterator[list[str]], caption: str) -> Table:
    table = Table(
        *columns, box=box.SIMPLE_HEAD, caption=Text(caption), caption_justify="left", pad_edge=False
    )
    for row in rows:
        table.add_row(*map(Text, row))
    return table


def _hardware(run: Benchmark) -> str:
    return ", ".join(f"{name} {value}" for name, value in run.machine.items())


def share_of_limit(run: Benchmark, result: Measurement) -> float | None:
    """Compare a step with its real limit: the time of the rules alone, plus that of copying its output."""
    names = ("rules_alone", _COPIES.get(result.name, ""))
    parts = [part.median for name in names if (part := run.find(name, result.variant, result.players))]
    return result.median * sum(1 / rate for rate in parts) if len(parts) == len(names) else None


def _ratios(run: Benchmark, result: Measurement) -> Iterator[tuple[str, str]]:
    name = _COPIES.get(result.name) or _BASELINES.get(result.name, "")
    if other := run.find(name, result.variant, result.players):
        yield f"vs {name}", f"{figure(result.median / other.median)} times"
    if share := share_of_limit(run, result):
        yield "share of the limit", f"{share:.0%}"


def run_table(run: Benchmark) -> Table:
    def rows() -> Iterator[list[str]]:
        for result in run.results:
            exact = result.unit in ("floats", "bytes/game")
            value = f"{result.median:,.0f}" if exact else figure(result.median)
            yield [result.game, result.label, f"{value} {result.unit}", _spread(result)]
            for label, text in _ratios(run, result):
                yield [result.game, f"  {label}", text, ""]

    method = f"Medians of {run.repeats} interleaved samples of {run.seconds:g} s, after a warm-up."
    return _table(["Game", "Measure", "Median", "Range"], rows(), f"{method} {_hardware(run)}")


def comparison(before: Benchmark, after: Benchmark) -> list[dict[str, Any]]:
    """A change is `clear` when the ranges of the two runs' samples do not overlap."""
    pairs = [(old, new) for old in before.results if (new := after.find(*old.key)) and old.median]
    if not pairs:
        raise ValueError("the two runs have no measurement in common")
    return [
        {
            "game": old.game,
            "measure": old.label,
            "unit": old.unit,
            "before": old.median,
            "after": new.median,
            "ratio": new.median / old.median,
            "clear": max(old.samples, default=0) < min(new.samples, default=0)
            or max(new.samples, default=0) < min(old.samples, default=0),
        }
        for old, new in pairs
    ]


def comparison_table(before: Benchmark, after: Benchmark) -> Table:
    def rows() -> Iterator[list[str]]:
        for row in comparison(before, after):
            old, new = (figure(row[key]) for key in ("before", "after"))
            ratio = f"{row['ratio']:.2f}{'' if row['clear'] else ' ~'}"
            yield [row["game"], row["measure"], old, f"{new} {row['unit']}", ratio]

    caption = "~ marks a change within the spread of the samples."
    if before.machine != after.machine:
        caption += f" Before: {_hardware(before)}. After: {_hardware(after)}."
    return _table(["Game", "Measure", "Before", "After", "Ratio"], rows(), caption)
