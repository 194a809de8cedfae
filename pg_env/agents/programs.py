"""Bots in any language: programs that speak lines of JSON, as docs/bots.md describes."""

import json
import os
import shlex
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pg_env.agents.importing import is_users_path
from pg_env.engine.setup import Setup
from pg_env.games.game import Game
from pg_env.support.checks import errors_prefixed
from pg_env.support.processes import Child

PROTOCOL = 1
GREETING_SECONDS = 20.0
MOVE_SECONDS = 60.0  # where no time limit is given


class ProgramError(ValueError):
    """A program broke the protocol. Its cause is a TimeoutError, a ChildProcessError or a ValueError."""


class Program:
    """A chooser that asks a program, which it starts when it is first needed.

    Attributes:
        words: The program and its arguments.
        files: Those of them that are the user's files.
        seconds: What the next answer may take, if there is a time limit.
    """

    def __init__(self, command: str) -> None:
        with errors_prefixed(f"exec:{command}: "):
            self.words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        if not self.words or not shutil.which(self.words[0]):
            raise ValueError(f"exec:{command}: there is no such program, or it may not be run")
        files = [Path(word).absolute() for word in self.words if os.path.isfile(word)]
        self.files = list(filter(is_users_path, files))
        self.seconds: float | None = None
        self._command, self._folder, self._has_greeted = command, os.getcwd(), False
        self._child: Child | None = None
        self._setup: Setup | None = None
        self._failure: ProgramError | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_child": None}

    @property
    def is_running(self) -> bool:
        """Say whether the program has been started, and has made no fault since."""
        return self._child is not None

    def start(self) -> Child:
        """Start and greet the program. One that fails its very first greeting is not waited for again."""
        if self._failure and not self._has_greeted:
            raise self._failure.with_traceback(None)
        if self._child is not None and self._child.parent != os.getpid():  # A fork starts its own.
            self._child.close.detach()
            self._child = None
        if self._child is None:
            with self._stopping_on_faults():
                self._child, self._setup = Child(self.words, cwd=self._folder, stderr=subprocess.PIPE), None
                self._send(self._child, type="hello", protocol=PROTOCOL)
                if (answer := self._child.receive(GREETING_SECONDS)).get("protocol") != PROTOCOL:
                    raise ValueError(
                        f'it greeted with {json.dumps(answer):.60}, not {{"protocol": {PROTOCOL}}}'
                    )
            self._has_greeted = True
        return self._child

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
                self._setup = setup = game.raw.setup
                options = setup.changed_options()
                self._send(child, type="board", board=game.board(), players=game.players, options=options)
            position = {"seat": game.to_move, "snapshot": game.snapshot(), "legal_moves": game.legal_moves()}
            self._send(child, type="move", **position, seconds=self.seconds, refused=reason)
            answer = child.receive(MOVE_SECONDS if self.seconds is None else self.seconds)
            if not isinstance(answer.get("move"), str):
                raise ValueError(f'it answered {json.dumps(answer):.60}, which has no text as its "move"')
            return answer["move"]

    def on_game_end(self, game: Game, seat: int) -> None:
        """Tell the program the result."""
        if self._child is not None:
            self._send(self._child, type="end", seat=seat, snapshot=game.snapshot(), result=game.result())

    def errors(self) -> str:
        """Return the end of the running program's error output, as the end of a sentence about it."""
        errors = self._child.errors() if self._child else ""
        return errors and f"; its error output ends: {errors}"

    def _send(self, child: Child, **message: Any) -> None:
        child.send(json.dumps(message).encode() + b"\n")

    @contextmanager
    def _stopping_on_faults(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:  # After Ctrl-C too, its answer would be taken for the next one.
            if self._child is not None:
                self._child.close()
            errors, self._child = self.errors(), None
            if not isinstance(error, OSError | ValueError):
                raise
            self._failure = ProgramError(f"exec:{self._command:.100}: {error}{errors}")
            raise self._failure from error
