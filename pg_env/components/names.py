"""The names of boards. Nothing here reads or builds a board, or imports anything slow."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeGuard

from pg_env.support.folding import fold

Variant = str | os.PathLike[str] | Mapping[str, Any]

BOARDS_FOLDER = Path(__file__).with_name("boards")
VARIANTS = ("germany", "usa", "europe", "north_america", "bremen", "manhattan", "outpost")
EXPANSIONS = tuple(sorted({path.stem.split("-")[0] for path in BOARDS_FOLDER.glob("*.json")} - {*VARIANTS}))
BUILT_IN = VARIANTS + EXPANSIONS

_GENERATED = re.compile(r"\s*generated\s*:\s*([0-9]{1,20})\s*(?:-\s*([0-9]{1,20})\s*)?", re.IGNORECASE)


def variant_name(variant: Variant) -> str | None:
    """Return the built-in variant that this names, if any."""
    name = name_key(variant)
    return name if name in BUILT_IN else None


def name_key(name: object) -> str:
    """Return a name of a board or of an edition as its files spell it."""
    if not isinstance(name, str):
        return ""
    return fold(name).replace(" ", "_").replace("-", "_")


def is_one_variant(value: object) -> TypeGuard[Variant]:
    """Tell a name, a path or a board's dict from a list of them."""
    return isinstance(value, str | os.PathLike | Mapping)


def generated_seeds(variant: object) -> range | None:
    """Return the seeds that a name such as `generated:7` or `generated:0-49` stands for, if it is one."""
    seeds = _GENERATED.fullmatch(variant) if isinstance(variant, str) else None
    if seeds is None:
        return None
    first = int(seeds[1])
    last = int(seeds[2] or seeds[1])
    if last < first:
        raise ValueError(f"{variant} names no board: give the lower seed first")
    return range(first, last + 1)


def expand_variants(variants: Any, limit: int) -> list[Any]:
    """Return one entry for each board of a variant or a list of them.

    A range of seeds is spelt out, and `all` stands for the `VARIANTS`. More than `limit` boards are refused
    by counting them. An entry that is no name is passed on as it is.
    """
    given: list[Any] = []
    for variant in variants if isinstance(variants, list | tuple) else [variants]:
        given += VARIANTS if name_key(variant) == "all" else [variant]
    ranges = [generated_seeds(variant) for variant in given]
    count = sum(1 if seeds is None else seeds.stop - seeds.start for seeds in ranges)
    if count > limit:
        raise ValueError(f"variant names {count:,} boards, which is more than the limit of {limit:,}")
    expanded = []
    for variant, seeds in zip(given, ranges, strict=True):
        if seeds is None:
            expanded.append(variant)
        else:
            expanded += [f"generated:{seed}" for seed in seeds]
    return expanded
