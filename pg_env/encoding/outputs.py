"""Output arrays that are always fresh to the caller, without asking the system for new pages each step."""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.support.structs import Array

Form = tuple[tuple[int, ...], type]  # It is an array's shape and the type of its elements.

_KEPT = 3


class Outputs:
    """Hands out a set of arrays, and their memory again only once nothing else refers to it.

    Every view of an array, and every tensor made from one, holds a reference to the array that
    owns the memory. So an owner with no more references than one just made is free.
    """

    def __init__(self, forms: Sequence[Form], overwrite: bool = False) -> None:
        self._forms, self._overwrite = forms, overwrite
        self._sets: list[list[Array]] = []
        self._unused = _most_references([np.empty(0)])

    def __reduce__(self) -> tuple[Any, ...]:
        return Outputs, (self._forms, self._overwrite)

    def take(self) -> tuple[Array, ...]:
        """Return an array of each form, with no values yet."""
        for owners in self._sets:
            if self._overwrite or _most_references(owners) == self._unused:
                break
        else:
            owners = [np.empty(*form) for form in self._forms]
            self._sets = [*self._sets[1 - _KEPT :], owners]
        return tuple(map(np.ndarray.view, owners))


def _most_references(arrays: list[Array]) -> int:
    return max(map(sys.getrefcount, arrays))
