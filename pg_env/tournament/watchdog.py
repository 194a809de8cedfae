"""Running users' code against the clock, so that a fault is known to be theirs even if the process ends."""

import signal
import time
import traceback
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pg_env.agents.base import AgentError
from pg_env.agents.importing import Scope
from pg_env.support.structs import Array

Value = TypeVar("Value")
Turn = tuple[int, int, int]  # a game, a seat, and the number of decisions so far

# Whose code is running, in memory that outlives the process. `game` is IDLE between agents' calls.
BEACON = np.dtype([("game", "i8"), ("seat", "i8"), ("decision", "i8"), ("deadline", "f8")])
IDLE, BATCH, LOADING = -1, -2, -3
LOADING_LIMIT = 120.0  # seconds to import and construct an agent, where moves have a time limit
MAX_DETAIL = 300


class _TimeIsUp(BaseException):
    """Not an Exception, which agents often catch."""


class Watchdog:
    """If its alarm does not stop a call, the supervisor reads the beacon and kills the process."""

    def __init__(self, time_limit: float | None, beacon: Array | None) -> None:
        self._time_limit = time_limit
        self._beacon = np.zeros(1, BEACON) if beacon is None else beacon

    def run(self, turn: Turn, limit: float | None, scope: Scope | None, call: Callable[[], Value]) -> Value:
        """Return what a user's code returns. `limit` holds only in a tournament that has a time limit."""
        deadline = time.monotonic() + limit if limit and self._time_limit else np.inf
        alarm = deadline < np.inf and hasattr(signal, "setitimer")
        self._beacon[0] = (*turn, deadline)
        try:
            with scope or nullcontext():  # Entered here, so that the alarm cannot leave it half entered.
                try:
                    if alarm:
                        signal.signal(signal.SIGALRM, _ring)
                        signal.setitimer(signal.ITIMER_REAL, limit or 0)
                    value = call()
                finally:
                    if alarm:
                        signal.setitimer(signal.ITIMER_REAL, 0)
        finally:
            self._beacon[0] = (IDLE, 0, 0, np.inf)
        if time.monotonic() > deadline:
            raise _TimeIsUp
        return value

    def explain(self, error: BaseException) -> tuple[str, str]:
        """Return the cause of a forfeit, and its detail in one line."""
        if isinstance(error, _TimeIsUp):
            return too_slow(self._time_limit)
        if isinstance(error, AgentError):
            return "illegal move", _one_line(reason_of(error))
        return "error", describe(error)


def describe(error: BaseException) -> str:
    """Return an exception in one line, after the last line of others' code that it passed through."""
    detail, ours = traceback.format_exception_only(error)[-1], Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    for frame in [frame for frame in frames if ours not in Path(frame.filename).parents][-1:]:
        detail = f"{Path(frame.filename).name}, line {frame.lineno}: {detail}"
    return _one_line(detail)


def reason_of(error: AgentError) -> str:
    """Return why an answer was refused, without the agent's name."""
    return str(error).partition(": ")[2]


def too_slow(time_limit: float | None) -> tuple[str, str]:
    """Return the cause and the detail of a forfeit on time."""
    return "time limit", f"no move within {time_limit:g} s"


def _one_line(text: str) -> str:
    return " ".join(text.split())[:MAX_DETAIL].encode(errors="replace").decode()


def _ring(*_: Any) -> None:
    raise _TimeIsUp
