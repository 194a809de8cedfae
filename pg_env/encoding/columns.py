"""Named columns, each declared once with its meaning.

A kernel writes `row.money`, mypy checks that name, and layouts and the docs list the same columns:

    class Player(Columns, scalar=np.int16):
        money = column("Its Elektro.")
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from pg_env.support.structs import Struct


class Column(NamedTuple):
    """What a column holds, and its largest value if that is known."""

    meaning: str
    high: int | None
    parts: tuple[object, ...] = ()


def column(meaning: str, high: int | None = None) -> Any:
    """Declare a column."""
    return Column(meaning, high)


def flag(meaning: str) -> Any:
    """Declare a column that is 1 where `meaning` holds, and 0 elsewhere."""
    return Column(meaning, 1)


def each(parts: Iterable[object], meaning: str) -> Any:
    """Declare a column for each part, named with the part after it. Kernels index them as an array."""
    return Column(meaning, None, tuple(parts))


class ColumnsType(type):
    """Gathers the columns of a class, after those of its base."""

    fields: dict[str, Column] = {}  # noqa: RUF012
    declared: dict[str, Column]
    scalar: type
    dtype: np.dtype[Any]

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], scalar: Any = None) -> Any:
        made = super().__new__(cls, name, bases, body)
        made.fields = made.fields | {key: one for key, one in body.items() if isinstance(one, Column)}
        made.declared = {}
        for key, one in made.fields.items():
            names = [f"{key}_{part}" for part in one.parts] if one.parts else [key]
            made.declared |= dict.fromkeys(names, one)
        made.scalar = scalar or made.scalar
        shapes = [
            (key, made.scalar, (len(one.parts),) if one.parts else ()) for key, one in made.fields.items()
        ]
        made.dtype = np.dtype((np.record, shapes))
        return made

    def __repr__(cls) -> str:
        # The compile cache is keyed on this text.
        return f"<Columns {cls.dtype}>"


class Columns(Struct, metaclass=ColumnsType, scalar=np.float32):
    """The declaration of a table's row. It is never instantiated: `row_at` lays it over an array."""
