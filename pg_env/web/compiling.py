"""Compiling the rules while the first page is already open, and telling the page so."""

import threading
from collections.abc import Callable
from contextlib import suppress

from numba.core import event


class Compiling(event.Listener):
    """It knows whether Numba is compiling in any thread of this process."""

    def __init__(self) -> None:
        self._depth = 0
        self._preparing = threading.Thread()
        event.register("numba:compile", self)

    def on_start(self, event: event.Event) -> None:
        self._depth += 1

    def on_end(self, event: event.Event) -> None:
        self._depth -= 1

    def prepare(self, work: Callable[[], object]) -> None:
        """Do in the background what will compile the code that a first game needs."""

        def quietly() -> None:
            with suppress(ValueError):  # The request that meets the same fault will report it.
                work()

        self._preparing = threading.Thread(target=quietly, daemon=True)
        self._preparing.start()

    def status(self) -> dict[str, bool]:
        return {"isCompiling": self._depth > 0, "isPreparing": self._preparing.is_alive()}
