"""Named columns, each declared once with its meaning.

A kernel writes `row.money`, mypy checks that name, and layouts and the docs list the same columns:

    class Player(Columns, scalar=np.int16):
        money = column("Its Elektro.")
"""

from typing import Any, NamedTuple

import numpy as np

from pg_env.support.structs import Struct


class Column(NamedTuple):
    """What a column holds, and its largest value if that is known."""

    meaning: str
    high: int | None


def column(meaning: str, high: int | None = None) -> Any:
    """Declare a column."""
    return Column(meaning, high)


def flag(meaning: str) -> Any:
    """Declare a column that is 1 where `meaning` holds, and 0 elsewhere."""
    return Column(meaning, 1)


class ColumnsType(type):
    """Gathers the columns of a class, after those of its base."""

    declared: dict[str, Column] = {}  # noqa: RUF012
    scalar: type
    dtype: np.dtype[Any]

    def __new__(cls, name: str, bases: tuple[type, ...], body: dict[str, Any], scalar: Any = None) -> Any:
        made = super().__new__(cls, name, bases, body)
        made.declared = made.declared | {key: one for key, one in body.items() if isinstance(one, Column)}
        made.scalar = scalar or made.scalar
        made.dtype = np.dtype((np.record, [(key, made.scalar) for key in made.declared]))
        return made

    def __repr__(cls) -> str:
        # The compile cache is keyed on this text.
        return f"<Columns {cls.dtype}>"


class Columns(Struct, metaclass=ColumnsType, scalar=np.float32):
    """The declaration of a table's row. It is never instantiated: `row_at` lays it over an array."""
