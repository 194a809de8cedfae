"""Keeping games whole when threads share them, or when a change to them is cut short."""

import threading
from typing import Any

IN_USE = (
    "another call is playing here, from another thread or from an agent at these games: "
    "give each thread games of its own, or step one batch with threads=N"
)


class Guard:
    """A look at some games holds `reading`, and a change to them holds `changing` and then `reading`.

    Kernels let go of the interpreter's lock and check nothing, so a move that was found legal must not
    meet a game that another thread has changed since. A second change is refused, and a look waits.
    Both are plain locks, since Ctrl-C can cut short an `__exit__` that is written in Python.
    """

    __slots__ = ("_changing", "reading")

    def __init__(self) -> None:
        self.reading = threading.RLock()
        self._changing = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, ()

    @property
    def changing(self) -> Any:
        if self._changing.locked():
            raise RuntimeError(IN_USE)
        return self._changing
