"""A child process that answers in lines, and cannot block its parent or outlive it."""

import math
import os
import signal
import subprocess
import threading
import time
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import psutil

MAX_LINE = 1 << 20
GRACE = 1.0  # seconds past its time in which a process may still answer or exit, before it is killed
TICK = 0.05
_SIGNALS_FROM_OUTSIDE = (9, 15)  # SIGKILL and SIGTERM


class Crash(ChildProcessError):
    """A process ended, or closed its output, when it should have answered."""

    def __init__(self, status: int | None) -> None:
        super().__init__(
            "it closed its output" if status is None else f"its process ended with status {status}"
        )
        # A shell, or Java, reports a signal as 128 plus its number.
        self.was_killed = any(status in (-number, 128 + number) for number in _SIGNALS_FROM_OUTSIDE)


class Child:
    """Its pipes are read and written directly, which is quick. A watchdog ends any wait that is too long.

    Args:
        exit_seconds: How long it may take to exit, once its input has ended.
        **settings: Those of `subprocess.Popen`.
    """

    def __init__(self, command: Sequence[str], exit_seconds: float, **settings: Any) -> None:
        self.parent = os.getpid()
        self.process = psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # This and the next keep Ctrl-C for the parent.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            **settings,
        )
        self.input = self.process.stdin
        self.output = self.process.stdout
        self.watchdog = Watchdog(self.process, exit_seconds)
        self.watchdog.start()
        self.close = weakref.finalize(self, self.watchdog.close)

    def send(self, request: bytes, seconds: float) -> None:
        """Write to its input. If it has ended, or does not read in time, the next `receive` says so."""
        self.watchdog.allow(seconds)
        try:
            self.input.write(request)
            self.input.flush()
        except (OSError, ValueError):
            return
        self.watchdog.rest()

    def receive(self, seconds: float) -> bytes:
        """Return its next line, or raise a TimeoutError, a Crash or, if it is too long, a ValueError."""
        self.watchdog.allow(seconds)
        line = self.read_line()
        if self.watchdog.has_killed or (not line and self.watchdog.is_late):
            raise TimeoutError(f"no answer within {seconds:.3g} s")
        self.watchdog.rest()
        if not line:
            self.watchdog.join(GRACE)
            status = self.process.returncode
            raise Crash(None if status is None else int(status))
        if len(line) > MAX_LINE:
            raise ValueError(f"it wrote a line of more than {MAX_LINE:,} bytes")
        return line

    def read_line(self) -> bytes:
        """Return its next line, or nothing if there will be none."""
        return self.output.readline(MAX_LINE + 1)


class Watchdog(threading.Thread):
    """It kills a process that is overdue, and in the end all that the process has started.

    Its clock counts its own ticks, and so stands still while this program is paused.
    """

    def __init__(self, process: psutil.Popen, exit_seconds: float) -> None:
        super().__init__(name="pg_env", daemon=True)
        self.has_killed = False
        self._process = process
        self._parent = os.getpid()
        self._exit_seconds = exit_seconds
        self._descendants: set[psutil.Process] = set()
        self._clock = 0.0
        self._answer_by = math.inf
        self._input_ended_at = math.inf

    @property
    def is_late(self) -> bool:
        return self._clock > self._answer_by

    def allow(self, seconds: float) -> None:
        """Give the process so long from now."""
        self._answer_by = self._clock + TICK + seconds

    def rest(self) -> None:
        """Expect nothing more of the process for now."""
        self._answer_by = math.inf

    def end_input(self) -> None:
        """Ask the process to exit."""
        if os.getpid() != self._parent or not self.is_alive() or self._input_ended_at < math.inf:
            return
        self._look_for_descendants()
        self._input_ended_at = self._clock
        with suppress(OSError):
            self._process.stdin.close()

    def close(self) -> None:
        """End the process's input, and wait until it has exited or been killed."""
        if os.getpid() != self._parent or threading.current_thread() is self:
            return
        try:
            self.end_input()
            self.join()
        except BaseException:  # A second Ctrl-C will not wait.
            self._kill()
            raise
        with suppress(OSError):
            self._process.stdin.close()

    def run(self) -> None:
        looked_at = -math.inf
        while self._process.poll() is None:
            if self._clock > self._deadline():
                self.has_killed = True
                break
            if self._answer_by < math.inf and self._clock > looked_at + 1:
                self._look_for_descendants()  # Once it has ended, nothing leads to them.
                looked_at = self._clock
            before = time.monotonic()
            time.sleep(TICK)
            self._clock += min(time.monotonic() - before, 2 * TICK)
        self._kill()
        self._process.wait()

    def _deadline(self) -> float:
        if self._answer_by == math.inf:
            return self._input_ended_at + self._exit_seconds
        # Once its input has ended, nobody wants the answer that it is busy with.
        return min(self._answer_by, self._input_ended_at + GRACE) + GRACE

    def _look_for_descendants(self) -> None:
        self._descendants.update(_descendants(self._process))

    def _kill(self) -> None:
        self._look_for_descendants()
        with suppress(psutil.Error):
            self._process.kill()
        if os.name == "posix":
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        kill_all(self._descendants.copy())


def kill_all(processes: Iterable[psutil.Process]) -> None:
    """Kill these processes, and whatever they have started."""
    found = set(processes)
    for process in found.union(*map(_descendants, found)):
        with suppress(psutil.Error):
            process.kill()


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    with suppress(psutil.Error):
        return set(process.children(recursive=True))
    return set()
