"""Reading many fields of a state in one call, since NumPy takes a microsecond for each."""

import math
from collections import namedtuple
from collections.abc import Callable, Collection
from operator import itemgetter
from struct import Struct
from typing import Any

import numpy as np


def reader(dtype: np.dtype[Any], names: Collection[str]) -> Callable[[bytes | bytearray], Any]:
    """Make a function that reads these fields from a state's bytes, into a named tuple.

    A row of single bytes is read as `bytes`, and a table of them as a tuple of such rows. Any
    other array is read as one flat tuple.
    """
    assert dtype.fields is not None
    offsets = {name: dtype.fields[name][1] for name in names}
    in_order = sorted(offsets, key=offsets.__getitem__)
    codes = "="
    end = 0  # of the last field, in bytes
    count = 0  # of the values so far
    places: list[int | slice] = []
    for name in in_order:
        kind = dtype[name].base
        shape = dtype[name].shape
        code: str = "q" if kind.itemsize == 8 else kind.char
        if shape and kind.itemsize == 1:
            code = f"{shape[-1]}s"
            shape = shape[:-1]
        values = math.prod(shape)
        codes += f"{offsets[name] - end}x{code * values}"
        places.append(slice(count, count + values) if shape else count)
        end = offsets[name] + dtype[name].itemsize
        count += values
    fields = namedtuple("fields", in_order)  # type: ignore[misc]
    unpack = Struct(codes).unpack_from
    pick = itemgetter(*places)
    return lambda state: tuple.__new__(fields, pick(unpack(state)))
