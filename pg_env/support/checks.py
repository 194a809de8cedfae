"""The checks on what callers pass in. Each returns the value, or raises a ValueError that names it."""

import numbers
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeGuard

import numpy as np

from pg_env.support.folding import fold


def check_int(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if low <= number and (high is None or number <= high):
            return number
    choices = f"of {low} or more" if high is None else f"from {low} to {high}"
    raise ValueError(f"{name} must be a whole number {choices}, not {value!r:.60}")


def is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r:.60}")
    return bool(value)


def check_choice(name: str, value: object, choices: Sequence[str]) -> str:
    if not isinstance(value, str) or fold(value) not in choices:
        raise ValueError(f"unknown {name} {value!r:.60}: choose from {', '.join(choices)}")
    return fold(value)


def check_seed(seed: object) -> int:
    """Return a run's seed as the kernels take it. None draws a fresh one."""
    if seed is None:
        return secrets.randbits(63)
    rest = check_int("seed", seed, 0)
    folded = 0
    while rest:
        rest, low = divmod(rest, 1 << 63)
        folded = (folded * 0x9E3779B97F4A7C15 + low) % (1 << 63)
    return folded


def check_list(name: str, value: object, longest: int | None = None) -> list[Any]:
    if isinstance(value, str | bytes | dict) or not isinstance(value, Iterable):
        raise ValueError(f"{name} must be a list, not {value!r:.60}")
    items = list(islice(value, None if longest is None else longest + 1))
    if longest is not None and len(items) > longest:
        raise ValueError(f"{name} has more than the limit of {longest} entries")
    return items


@contextmanager
def errors_prefixed(prefix: str) -> Iterator[None]:
    """Say where a ValueError arose. An error of the user's own code stays its cause."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{prefix}{error}") from error.__cause__
