"""Treating SIGTERM, with which schedulers and `docker stop` end a job, as Ctrl-C."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def sigterm_as_interrupt() -> Iterator[None]:
    """Let SIGTERM raise KeyboardInterrupt in the block, and then end the program with status 143.

    Whatever saves its work on Ctrl-C then does so on SIGTERM too. A program's own handler is left alone.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    terminated = False

    def interrupt(*_: object) -> None:
        nonlocal terminated
        if not terminated:  # A scheduler may send it twice, and the second must not cut the saving short.
            terminated = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    try:
        yield
    except KeyboardInterrupt:
        if not terminated:
            raise
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if terminated:
        raise SystemExit(128 + signal.SIGTERM)


@contextmanager
def keeping_sigterm() -> Iterator[None]:
    """Put the handler of SIGTERM back after a block in which a library sets its own."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
