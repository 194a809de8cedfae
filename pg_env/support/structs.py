"""Structs: rows of NumPy structured arrays, each declared once as an annotated class.

mypy checks every use of a field against the class, and `dtype_of` makes the dtype from it:

    class Company(Struct):
        money: Int32
        fuel: Annotated[Int16s, MAX_FUELS]
"""

from typing import Annotated, Any, get_origin, get_type_hints

import numpy as np

Array = np.ndarray[Any, Any]

_CACHE_LINE = 64

Flag = Annotated[bool, np.bool_]
Int16 = Annotated[int, np.int16]
Int32 = Annotated[int, np.int32]
Int64 = Annotated[int, np.int64]
UInt16 = Annotated[int, np.uint16]
Float64 = Annotated[float, np.float64]

# An array field adds its shape to one of these.
Int8s = Annotated[Array, np.int8]
Int16s = Annotated[Array, np.int16]
Int32s = Annotated[Array, np.int32]
Int64s = Annotated[Array, np.int64]
UInt8s = Annotated[Array, np.uint8]
UInt16s = Annotated[Array, np.uint16]
UInt64s = Annotated[Array, np.uint64]
Float32s = Annotated[Array, np.float32]
Float64s = Annotated[Array, np.float64]


class Struct:
    """The declaration of a row. It is never instantiated: kernels are handed a row of an array."""


def dtype_of(struct: type[Struct]) -> np.dtype[Any]:
    """Return the dtype that a class declares, with the fields of its bases. A field may be a Struct too."""
    fields = [(name, _field(hint)) for name, hint in get_type_hints(struct, include_extras=True).items()]
    # Most decisions touch only the small fields, which then share a few cache lines with no padding.
    fields.sort(
        key=lambda field: (max(field[1].itemsize, _CACHE_LINE), -field[1].alignment, field[1].itemsize)
    )
    return np.dtype((np.record, np.dtype(fields, align=True)))


def _field(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        return dtype_of(hint)
    scalar, *shape = hint.__metadata__
    return np.dtype((scalar, tuple(shape)))
