"""Structs: rows of NumPy structured arrays, each declared once as an annotated class.

mypy checks every use of a field against the class, and `dtype_of` makes the dtype from it:

    class Company(Struct):
        money: Int32
        fuel: Annotated[Int16s, MAX_FUELS]
"""

from collections.abc import Callable, Sequence
from inspect import get_annotations
from typing import Annotated, Any, get_origin

import numpy as np
from numba import config

Array = np.ndarray[Any, Any]

CACHE_LINE = 64

Flag = Annotated[bool, np.bool_]
Int8 = Annotated[int, np.int8]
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


class Constants(Struct):
    """A struct that no kernel writes to. An argument so annotated is not read again after each write."""


class WholeLines(Struct):
    """A struct that fills whole lines of the processor's cache, and starts its large arrays on one."""


def constant_arguments(function: Callable[..., Any]) -> list[str]:
    """Return the names of a function's arguments that are annotated as `Constants`."""
    hints = function.__annotations__.items()
    return [name for name, hint in hints if isinstance(hint, type) and issubclass(hint, Constants)]


def dtype_of(struct: type[Struct]) -> np.dtype[Any]:
    """Return the dtype that a class declares. It begins with that of its base. A field may be a Struct."""
    fields: list[tuple[str, np.dtype[Any]]] = []
    for declaration in reversed(struct.__mro__[:-2]):
        own = [(name, _field(hint)) for name, hint in get_annotations(declaration).items()]
        # Most decisions touch only the small fields, which then share a few cache lines with no padding.
        inward = 1 if fields else -1
        own.sort(key=lambda field: (inward * max(field[1].itemsize, CACHE_LINE), -field[1].alignment))
        if issubclass(struct, WholeLines) and not fields:
            own.sort(key=lambda field: field[1].itemsize % CACHE_LINE != 0)
        fields += own
    dtype = np.dtype((np.record, np.dtype(fields, align=True)))
    if issubclass(struct, WholeLines):
        return _widened(dtype, -(-dtype.itemsize // CACHE_LINE) * CACHE_LINE)
    return dtype


def _widened(dtype: np.dtype[Any], itemsize: int) -> np.dtype[Any]:
    """Return a dtype with the same fields, and room after them up to this size."""
    formats, offsets = zip(*(dtype.fields or {}).values(), strict=True)
    layout = {"names": dtype.names, "formats": formats, "offsets": offsets, "itemsize": itemsize}
    return np.dtype((np.record, np.dtype(layout, align=True)))  # type: ignore[call-overload]


def aligned_zeros(count: int, dtype: np.dtype[Any]) -> Array:
    """Return blank structs, the first of which begins a line of the processor's cache."""
    memory = np.zeros(count * dtype.itemsize + CACHE_LINE, np.uint8)
    return np.frombuffer(memory, dtype, count, -memory.ctypes.data % CACHE_LINE)


def joined(parts: Sequence[Array], dtype: np.dtype[Any]) -> Array:
    """Return copies of these arrays of structs as one array of this dtype, which may be wider than theirs."""
    structs = np.zeros(sum(map(len, parts)), dtype)
    start = 0
    for part in parts:
        as_bytes(structs)[start : start + len(part), : part.itemsize] = as_bytes(part)
        start += len(part)
    return structs


def as_bytes(structs: Array) -> Array:
    """Return a view with a row of bytes for each struct, since NumPy copies a struct field by field."""
    return structs.view(np.uint8).reshape(len(structs), structs.itemsize)


def _field(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        return dtype_of(hint)
    scalar, *shape = (part for part in hint.__metadata__ if not isinstance(part, str))  # Text marks a field.
    # Compiled code works out narrow integers in 64 bits, where NumPy would overflow.
    if config.DISABLE_JIT and np.issubdtype(scalar, np.integer) and scalar is not np.uint64:
        scalar = np.int64
    return np.dtype((scalar, tuple(shape)))
