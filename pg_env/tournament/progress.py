"""Showing how far a tournament has come."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

LOG_SECONDS = 15.0


@contextmanager
def showing_progress(done: int, total: int, is_shown: bool) -> Iterator[Callable[[int], object]]:
    """Show a bar in a terminal, and now and then a line in a log. Any thread may count games with this."""
    if not is_shown:
        yield lambda games: None
        return
    console = Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        yield _Log(done, total).advance
        return
    columns = (BarColumn(), MofNCompleteColumn(), "games", TimeElapsedColumn(), TimeRemainingColumn())
    with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda games: bar.advance(task, games)


class _Log:
    def __init__(self, done: int, total: int) -> None:
        self._done = done
        self._total = total
        self._lock = threading.Lock()
        self._logged_at = time.monotonic()

    def advance(self, games: int) -> None:
        with self._lock:
            self._done += games
            if time.monotonic() > self._logged_at + LOG_SECONDS:
                self._logged_at = time.monotonic()
                print(f"{self._done:,} of {self._total:,} games", file=sys.stderr)
