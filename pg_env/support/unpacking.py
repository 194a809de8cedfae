"""Reading many fields of a state in one call, since NumPy takes a microsecond for each."""

from collections.abc import Callable
from operator import itemgetter
from struct import Struct
from typing import Any, NamedTuple, TypeVar

import numpy as np

Fields = TypeVar("Fields", bound=NamedTuple)


def reader(fields: type[Fields], dtype: np.dtype[Any]) -> Callable[[bytes], Fields]:
    """Make a function that fills a named tuple from the fields of the same names in a state's bytes.

    A row of single bytes is read as `bytes`, and a table of them as a tuple of such rows. Any
    other array is read as one flat tuple.
    """
    assert dtype.fields is not None
    offsets = {name: dtype.fields[name][1] for name in fields._fields}
    codes, end, count = "=", 0, 0
    places: dict[str, int | slice] = {}
    for name in sorted(offsets, key=offsets.__getitem__):
        kind, shape = dtype[name].base, dtype[name].shape
        code: str = "q" if kind.itemsize == 8 else kind.char
        if shape and kind.itemsize == 1:
            code, shape = f"{shape[-1]}s", shape[:-1]
        values = int(np.prod(shape))
        codes += f"{offsets[name] - end}x{code * values}"
        places[name] = slice(count, count + values) if shape else count
        end, count = offsets[name] + dtype[name].itemsize, count + values
    unpack, pick = Struct(codes).unpack_from, itemgetter(*(places[name] for name in fields._fields))
    return lambda state: tuple.__new__(fields, pick(unpack(state)))
