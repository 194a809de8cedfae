"""New arrays in memory that others have let go of. A fresh page costs more than the work on it."""

import math
import weakref
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from pg_env.support.structs import Array

_SMALLEST, _LARGEST = 1 << 16, 1 << 26  # in bytes
_KEPT = 4  # of each power of two

_free: dict[int, deque[memoryview]] = defaultdict(partial(deque, maxlen=_KEPT))


def release() -> None:
    """Give the memory that waits for another use back to the system."""
    _free.clear()


def recycled(shape: tuple[int, ...], dtype: Any) -> Array:
    """Return an array with no values yet. Its memory is used again once it and all its views are gone."""
    count = math.prod(shape)
    size = count * np.dtype(dtype).itemsize
    if not _SMALLEST <= size <= _LARGEST:
        return np.empty(shape, dtype)
    free, memory = _free[size.bit_length()], memoryview(b"")
    with suppress(IndexError):
        memory = free.pop()
    if memory.nbytes < size:
        memory = np.empty(size, np.uint8).data
    owner = np.frombuffer(memory, dtype, count)  # Every view, and every tensor made from one, holds this.
    weakref.finalize(owner, free.append, memory).atexit = False
    return owner.reshape(shape)
