"""New arrays in memory that others have let go of. A fresh page costs more than the work on it."""

import math
from collections import defaultdict, deque
from functools import partial
from typing import Any
from weakref import ref

import numpy as np

from pg_env.support.structs import Array

SMALLEST, _LARGEST = 1 << 16, 1 << 26  # in bytes
_KEPT = 6  # of each power of two

# Each piece of memory has a weak reference to the array that it was last given to.
_kept: dict[int, deque[tuple[memoryview, "ref[Array]"]]] = defaultdict(partial(deque, maxlen=_KEPT))


def release() -> None:
    """Give the memory that waits for another use back to the system."""
    _kept.clear()


def recycled(shape: tuple[int, ...], dtype: Any) -> Array:
    """Return an array with no values yet. Its memory is used again once it and all its views are gone."""
    count = math.prod(shape)
    size = count * np.dtype(dtype).itemsize
    if not SMALLEST <= size <= _LARGEST:
        return np.empty(shape, dtype)
    kept = _kept[size.bit_length()]
    memory = _unused(kept, size) or np.empty(size, np.uint8).data
    owner = np.frombuffer(memory, dtype, count)  # Every view, and every tensor made from one, holds this.
    kept.append((memory, ref(owner)))
    return owner.reshape(shape)


def _unused(kept: deque[tuple[memoryview, "ref[Array]"]], size: int) -> memoryview | None:
    """Take the latest piece that is free and large enough. A piece is looked at only once it is taken out."""
    for _ in range(len(kept)):
        try:
            memory, user = piece = kept.pop()
        except IndexError:  # Another thread has the last one.
            break
        if user() is None and memory.nbytes >= size:
            return memory
        kept.appendleft(piece)
    return None
