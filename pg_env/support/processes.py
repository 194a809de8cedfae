"""A child process that answers in lines of JSON, and cannot block its parent or outlive it."""

import json
import os
import subprocess
import threading
import time
import weakref
from collections.abc import Iterable, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue, SimpleQueue
from typing import IO, Any

import psutil

MAX_LINE = 1 << 20
ERRORS_KEPT = 300
_POLL_SECONDS = 0.2


class Child:
    """Threads work its pipes, since only so can a read or a write time out on every system."""

    def __init__(self, command: Sequence[str], **settings: Any) -> None:
        self._process = process = psutil.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # This and the next keep Ctrl-C for the parent.
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            **settings,
        )
        self._requests: SimpleQueue[bytes] = SimpleQueue()
        self._lines: Queue[bytes] = Queue(16)
        self._errors, self._closed = bytearray(), threading.Event()
        self._descendants: set[psutil.Process] = set()
        self.parent, self._looked_at = os.getpid(), 0.0
        jobs: list[Any] = [(_write, process.stdin, self._requests)]
        jobs += [(_read, process.stdout, self._lines, self._closed)]
        jobs += [(_keep_end, process.stderr, self._errors)] if process.stderr else []
        self._threads = [threading.Thread(target=job, args=rest, daemon=True) for job, *rest in jobs]
        for thread in self._threads:
            thread.start()
        self.close = weakref.finalize(self, _close, process, self._descendants, self._requests, self._closed)

    def send(self, request: bytes) -> None:
        """Write to its input, without waiting."""
        self._requests.put(request)

    def has_spoken(self) -> bool:
        """Tell whether a line is waiting."""
        return any(list(self._lines.queue))

    def receive(self, seconds: float) -> dict[str, Any]:
        """Return its next line, or raise a TimeoutError, a ChildProcessError or a ValueError."""
        deadline, line = time.monotonic() + seconds, None
        while line is None:
            if time.monotonic() > self._looked_at + 1:  # Once it has ended, nothing leads to its children.
                self._descendants |= _descendants(self._process)
                self._looked_at = time.monotonic()
            ended = self._process.poll() is not None
            try:
                line = self._lines.get(timeout=max(min(deadline - time.monotonic(), _POLL_SECONDS), 0))
            except Empty:
                if not ended and time.monotonic() >= deadline:
                    raise TimeoutError(f"no answer within {seconds:.3g} s") from None
                line = b"" if ended else None
        if not line:
            with suppress(psutil.TimeoutExpired):
                self._process.wait(1)
            status = self._process.returncode
            raise ChildProcessError(
                "it closed its output" if status is None else f"its process ended with status {int(status)}"
            )
        if len(line) > MAX_LINE:
            raise ValueError(f"it wrote a line of more than {MAX_LINE:,} bytes")
        with suppress(ValueError, RecursionError):
            if isinstance(answer := json.loads(line), dict):
                return answer
        raise ValueError(f"it wrote {line[:60].decode(errors='replace').strip()!r}, which is no JSON object")

    def errors(self) -> str:
        """Return the end of its error output, if that was piped."""
        self._threads[-1].join(0.2 if self._closed.is_set() else 0.01)
        return self._errors[-ERRORS_KEPT:].decode(errors="replace").strip()


def kill_descendants(process: psutil.Process, known: Iterable[psutil.Process] = ()) -> None:
    """Kill whatever a process has started, those that are known to be such, and what they have started."""
    for descendant in {*known}.union(*map(_descendants, (process, *known))):
        with suppress(psutil.Error):
            descendant.kill()


def _descendants(process: psutil.Process) -> set[psutil.Process]:
    with suppress(psutil.Error):
        return set(process.children(recursive=True))
    return set()


def _close(process: Any, known: set[Any], requests: SimpleQueue[bytes], closed: threading.Event) -> None:
    known |= _descendants(process)
    with suppress(psutil.Error):
        process.kill()
    kill_descendants(process, known)
    process.wait()
    requests.put(b"")
    closed.set()


def _write(stream: IO[bytes], requests: SimpleQueue[bytes]) -> None:
    with suppress(OSError), stream:
        while request := requests.get():
            stream.write(request)
            stream.flush()


def _read(stream: IO[bytes], lines: Queue[bytes], closed: threading.Event) -> None:
    with stream:
        line = b"\n"
        while line and not closed.is_set():
            line = stream.readline(MAX_LINE + 1)
            while not closed.is_set():
                with suppress(Full):
                    lines.put(line, timeout=_POLL_SECONDS)
                    break


def _keep_end(stream: Any, end: bytearray) -> None:
    with stream:
        while chunk := stream.read1():
            end[:] = (end + chunk)[-ERRORS_KEPT:]
