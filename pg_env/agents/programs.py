"""Bots in any language: programs that speak lines of JSON, as docs/bots.md describes."""

import json
import os
import shlex
import shutil
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import Empty, Full, Queue
from typing import IO, Any

from pg_env.agents.importing import is_users_path
from pg_env.engine.setup import Setup
from pg_env.games.game import Game
from pg_env.games.outcomes import Cause
from pg_env.support.checks import errors_prefixed
from pg_env.support.processes import MAX_LINE, TICK, Child, Crash, Watchdog

PROTOCOL = 1
GREETING_SECONDS = 20.0
MOVE_SECONDS = 60.0  # where no time limit is given
EXIT_SECONDS = 5.0
ERRORS_KEPT = 300
_LINES_KEPT = 16


class ProgramError(ValueError):
    """A program broke the protocol.

    Attributes:
        cause: That of the forfeit, in a tournament.
        was_killed: Whether it ended by a signal that may have come from the system or an operator.
    """

    cause: Cause = "error"
    was_killed = False


class Program:
    """A chooser that asks a program, which it starts when it is first needed.

    Once the chooser is dropped, or Python exits, the program gets the end of its input and time to exit.

    Attributes:
        words: The program and its arguments.
        files: Those of them that are the user's files.
        seconds: What the next answer may take, if there is a time limit.
        environment: Its environment variables, if they are not those of this process.
    """

    def __init__(self, command: str) -> None:
        with errors_prefixed(f"exec:{command}: "):
            self.words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        found = shutil.which(self.words[0]) if self.words else None
        if found is None:
            raise ValueError(f"exec:{command}: there is no such program, or it may not be run")
        files = [Path(word).absolute() for word in self.words if os.path.isfile(word)]
        self.files = list(filter(is_users_path, files))
        self.seconds: float | None = None
        self.environment: dict[str, str] | None = None
        self._command = command
        self._executable = os.path.abspath(found)  # By itself, Windows would find no .bat or .cmd.
        self._folder = os.getcwd()
        self._child: _Running | None = None
        self._leaving: _Running | None = None  # after a fault
        self._setup: Setup | None = None
        self._has_greeted = False
        self._failure: ProgramError | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_child": None, "_leaving": None}

    @property
    def is_running(self) -> bool:
        """Say whether this process has started the program, and it has made no fault since."""
        return self._child is not None and self._child.parent == os.getpid()

    def start(self) -> "_Running":
        """Start and greet the program. One that fails its very first greeting is not waited for again."""
        if self._child is not None and self.is_running:
            return self._child
        if self._failure and not self._has_greeted and not self._failure.was_killed:
            raise self._failure.with_traceback(None)
        self.close()
        self._setup = None
        with self._stopping_on_faults():
            self._child = child = _Running(
                [self._executable, *self.words[1:]], self._folder, self.environment
            )
            self._send(child, type="hello", protocol=PROTOCOL)
            answer = _parse(child.receive(GREETING_SECONDS))
            if answer.get("protocol") != PROTOCOL:
                raise ValueError(f'it greeted with {json.dumps(answer):.60}, not {{"protocol": {PROTOCOL}}}')
        self._has_greeted = True
        return child

    def choose(self, game: Game) -> Any:
        """Return the program's move."""
        return self.retry(game, None)

    def retry(self, game: Game, reason: str | None) -> Any:
        """Return the program's move, after telling it why its last one was refused."""
        child = self.start()
        with self._stopping_on_faults():
            if child.has_spoken():
                raise ValueError("it wrote a line that nobody had asked for")
            if game.raw.setup != self._setup:
                self._setup = game.raw.setup
                options = self._setup.changed_options()
                self._send(child, type="board", board=game.board(), players=game.players, options=options)
            position = {"seat": game.to_move, "snapshot": game.snapshot(), "legal_moves": game.legal_moves()}
            self._send(child, type="move", **position, seconds=self.seconds, refused=reason)
            answer = _parse(child.receive(self._patience))
            if not isinstance(answer.get("move"), str):
                raise ValueError(f'it answered {json.dumps(answer):.60}, which has no text as its "move"')
            return answer["move"]

    def on_game_end(self, game: Game, seat: int) -> None:
        """Tell the program the result."""
        if self._child is not None and self.is_running:
            self._send(self._child, type="end", seat=seat, snapshot=game.snapshot(), result=game.result())

    def close(self) -> None:
        """End the program's input, and wait for it to exit. It is started again if it is needed."""
        for child in (self._child, self._leaving):
            if child is not None:
                child.close()
        self._child = None
        self._leaving = None

    def errors(self) -> str:
        """Return the end of the running program's error output, as the end of a sentence about it."""
        return _as_clause(self._child)

    @property
    def _patience(self) -> float:
        return MOVE_SECONDS if self.seconds is None else self.seconds

    def _send(self, child: Child, **message: Any) -> None:
        child.send(json.dumps(message).encode() + b"\n", self._patience)

    @contextmanager
    def _stopping_on_faults(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # After Ctrl-C too, its answer would be taken for the next one.
            self._leaving = self._child
            self._child = None
            if self._leaving is not None:
                self._leaving.watchdog.allow(0)  # It has only a moment, and nobody waits for it now.
                self._leaving.watchdog.end_input()
            if not isinstance(error, OSError | ValueError):
                raise
            self._failure = ProgramError(f"exec:{self._command:.100}: {error}{_as_clause(self._leaving)}")
            if isinstance(error, TimeoutError):
                self._failure.cause = "time limit"
            elif isinstance(error, Crash):
                self._failure.cause = "crash"
                self._failure.was_killed = error.was_killed
            raise self._failure from error


class _Running(Child):
    """A program may write at any time, so threads read all its output as it comes."""

    def __init__(self, words: Sequence[str], folder: str, environment: dict[str, str] | None) -> None:
        super().__init__(words, EXIT_SECONDS, cwd=folder, env=environment, stderr=subprocess.PIPE)
        self._lines: Queue[bytes] = Queue(_LINES_KEPT)
        self._errors = bytearray()
        _started(_read_lines, self.output, self._lines, self.watchdog)
        self._error_reader = _started(_keep_end, self.process.stderr, self._errors)

    def has_spoken(self) -> bool:
        """Tell whether a line is waiting."""
        return any(list(self._lines.queue))

    def read_line(self) -> bytes:
        while True:
            is_over = self.watchdog.is_late or not self.watchdog.is_alive()
            with suppress(Empty):
                return self._lines.get(timeout=TICK)
            if is_over:
                return b""

    def errors(self) -> str:
        """Return the end of its error output."""
        self._error_reader.join(0.01 if self.watchdog.is_alive() else 0.2)
        return self._errors[-ERRORS_KEPT:].decode(errors="replace").strip()


def _parse(line: bytes) -> dict[str, Any]:
    try:
        answer = json.loads(line)
    except (ValueError, RecursionError):
        answer = None
    if not isinstance(answer, dict):
        raise ValueError(f"it wrote {line[:60].decode(errors='replace').strip()!r}, which is no JSON object")
    return answer


def _as_clause(child: _Running | None) -> str:
    errors = child.errors() if child else ""
    return f"; its error output ends: {errors}" if errors else ""


def _started(target: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread


def _read_lines(stream: IO[bytes], lines: Queue[bytes], watchdog: Watchdog) -> None:
    """Queue each line, and then an empty one. Those that are left when the program has gone are dropped."""
    with stream:
        while True:
            line = stream.readline(MAX_LINE + 1)
            while not _is_put(lines, line):
                if not watchdog.is_alive():
                    return
            if not line:
                return


def _is_put(lines: Queue[bytes], line: bytes) -> bool:
    try:
        lines.put(line, timeout=TICK)
    except Full:
        return False
    return True


def _keep_end(stream: Any, end: bytearray) -> None:
    with stream:
        while chunk := stream.read1():
            end[:] = (end + chunk)[-ERRORS_KEPT:]
