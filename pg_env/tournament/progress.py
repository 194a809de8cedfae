"""Showing on standard error how far a tournament has come."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from pg_env.tournament.pools import Advance

LOG_SECONDS = 15.0


@contextmanager
def showing_progress(done: int, total: int, shown: bool) -> Iterator[Advance]:
    """A bar in a terminal, and now and then a line in a log. Any thread may call what this gives."""
    console = Console(stderr=True)
    if shown and (console.is_terminal or console.is_jupyter):
        columns = (BarColumn(), MofNCompleteColumn(), "games", TimeElapsedColumn(), TimeRemainingColumn())
        with Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
            task = bar.add_task("", total=total, completed=done)
            yield lambda games: bar.advance(task, games)
        return
    lock, logged_at = threading.Lock(), time.monotonic()

    def advance(games: int) -> None:
        nonlocal done, logged_at
        with lock:
            done += games
            if shown and time.monotonic() > logged_at + LOG_SECONDS:
                logged_at = time.monotonic()
                print(f"{done:,} of {total:,} games", file=sys.stderr)

    yield advance
