"""Keeping games whole when threads share them, or when a change to them is cut short."""

import threading
from typing import Any

IN_USE = (
    "another call is playing here, from another thread or from an agent at these games: "
    "give each thread games of its own, or step one batch with threads=N"
)


class Guard:
    """`with guard:` surrounds a change to some games, and `with guard.reading:` a look at them.

    Kernels let go of the interpreter's lock and check nothing, so a move that was found legal must not
    meet a game that another thread has changed since. A second change is refused, and a look waits.
    """

    __slots__ = ("_changing", "reading")

    def __init__(self) -> None:
        self.reading, self._changing = threading.RLock(), False

    def __reduce__(self) -> tuple[Any, ...]:
        return Guard, ()

    def __enter__(self) -> None:
        if self._changing:
            raise RuntimeError(IN_USE)
        self.reading.acquire()
        self._changing = True

    def __exit__(self, *error: object) -> None:
        self._changing = False
        self.reading.release()
