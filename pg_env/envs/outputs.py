"""Output arrays that are always fresh to the caller, without asking the system for new pages each step."""

import sys

import numpy as np

from pg_env.engine.jit import Array

_KEPT = 3


class Outputs:
    """Hands out an array's memory again only once nothing else refers to it.

    Every view of an array, and every tensor made from one, holds a reference to the array that
    owns the memory. So an owner with no more references than one just made is free.
    """

    def __init__(self, shape: tuple[int, ...], dtype: type, overwrite: bool = False) -> None:
        self._shape, self._dtype, self._overwrite = shape, dtype, overwrite
        self._owners: list[Array] = []

    def __reduce__(self) -> tuple[object, ...]:
        return Outputs, (self._shape, self._dtype, self._overwrite)

    def take(self) -> Array:
        unused = _references([np.empty(0)], 0)
        for i in range(len(self._owners)):
            if self._overwrite or _references(self._owners, i) == unused:
                return self._owners[i][...]
        self._owners = [*self._owners[1 - _KEPT :], np.empty(self._shape, self._dtype)]
        return self._owners[-1][...]


def _references(arrays: list[Array], i: int) -> int:
    return sys.getrefcount(arrays[i])
