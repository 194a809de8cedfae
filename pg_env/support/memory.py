"""Memory for large arrays: whether there is enough, and using it again, since a fresh page is slow."""

import math
from collections import defaultdict, deque
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import ref

import numpy as np
import psutil

from pg_env.support.structs import Array

_SMALLEST, _LARGEST = 1 << 16, 1 << 26  # in bytes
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
    if not _SMALLEST <= size <= _LARGEST:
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


def check_memory(what: str, needed: int) -> None:
    limit = memory_limit()
    if needed > limit:
        raise ValueError(
            f"{what} would take {needed / 1e9:,.1f} GB, and this machine has {limit / 1e9:,.1f} GB"
        )


@cache
def memory_limit() -> int:
    """Return the bytes that this machine has, or that its container may use."""
    limits = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)
