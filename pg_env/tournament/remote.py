"""The referee's end of the entrants' processes."""

import os
import pickle
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from pg_env.agents.programs import EXIT_SECONDS
from pg_env.engine.setup import Setup
from pg_env.games.raw_game import RawGame
from pg_env.support.memory import memory_limit
from pg_env.support.processes import Child, Crash
from pg_env.tournament.clock import PATIENCE
from pg_env.tournament.entrants import Entrant
from pg_env.tournament.messages import PackedGame, Reply, Turn

PROCESS_BYTES = 256 << 20  # what one is reckoned to take
LEAST_PROCESSES = 32
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Remote:
    """An entrant's process, which is started again whenever it has ended. worker.py is its program."""

    def __init__(self, entrant: Entrant, setups: list[Setup], is_timed: bool) -> None:
        self.entrant = entrant
        self._setups = setups
        self._is_timed = is_timed
        self._child: Child | None = None
        self._lock = threading.Lock()
        self._is_dismissed = False
        self._game_sent = -1
        self._moves_sent = 0

    @property
    def is_running(self) -> bool:
        return self._child is not None

    def start(self) -> Reply:
        """Start the process, and load the entrant in it."""
        self.entrant.check_sources()
        search_path = os.pathsep.join(map(os.path.abspath, [*sys.path, str(Path(__file__).parents[2])]))
        users = dict(os.environ)
        sharing_cores = dict.fromkeys(_THREAD_VARIABLES, users.get("OMP_NUM_THREADS", "1")) | users
        at_start = {"PYTHONHASHSEED": "0"} | sharing_cores | {"PYTHONPATH": search_path}
        # Not multiprocessing, which would run the caller's script again, or fork its threads.
        command = [sys.executable, "-P", "-m", "pg_env.tournament.worker"]
        with self._lock:
            if self._is_dismissed:
                raise InterruptedError
            self._child = Child(command, 2 * EXIT_SECONDS, env=at_start)
        seconds = PATIENCE if self._is_timed else None
        reply = self.call(seconds, "load", self.entrant, self._setups, sharing_cores, users)
        if "cause" in reply:
            self.stop()
        return reply

    def call(self, seconds: float | None, method: str, *arguments: Any) -> Reply:
        """Return the reply to a request. One that has a `cause` and a `detail` is a fault."""
        if self._child is None:
            loaded = self.start()
            if "cause" in loaded:
                return loaded
        child = self._child
        if child is None or self._is_dismissed:
            raise InterruptedError
        limit = PATIENCE if seconds is None else seconds
        try:
            child.send(pickle.dumps((seconds, method, arguments), pickle.HIGHEST_PROTOCOL), PATIENCE)
            reply = from_json(child.receive(limit))
            while "wait" in reply:
                reply = from_json(child.receive(reply["wait"]))
        except TimeoutError:
            self.stop()
            return _late(limit)
        except (Crash, ValueError) as error:
            self.stop()
            return {"cause": "crash", "detail": str(error), "was_killed": getattr(error, "was_killed", False)}
        for path, digest in reply.get("sources", ()):
            self.entrant.note_source(path, digest)
        if reply.get("seconds", 0) > limit and reply.get("cause") != "time limit":
            return _late(limit)
        return reply

    def call_with_game(
        self, seconds: float | None, method: str, turn: Turn, variant: int, copy: RawGame, *arguments: Any
    ) -> Reply:
        """Make a call about a copy of a game, and send only those of its moves that the process lacks."""
        _, number, _, _ = turn
        if self._child is None or self._game_sent != number:
            self._game_sent = number
            self._moves_sent = 0
        new_moves = copy.moves_since(self._moves_sent)
        packed: PackedGame = (variant, copy.buffer, self._moves_sent, new_moves, copy.guesses, copy.forfeits)
        self._moves_sent += len(new_moves)
        return self.call(seconds, method, turn, packed, *arguments)

    def stop(self) -> None:
        """End the process's input, and wait for it to exit."""
        child = self._child
        self._child = None
        if child is not None:
            child.close()
            child.output.close()

    def dismiss(self) -> None:
        """End the process's input for good, without waiting. Any call in progress is interrupted."""
        with self._lock:
            self._is_dismissed = True
            child = self._child
        if child is not None:
            child.watchdog.end_input()


def _late(seconds: float) -> Reply:
    return {"cause": "time limit", "detail": f"no answer within {seconds:.3g} s"}


class Remotes:
    """The processes of a tournament, which its threads borrow. There are no more than the memory holds."""

    def __init__(self, setups: list[Setup], is_timed: bool) -> None:
        self._setups = setups
        self._is_timed = is_timed
        self._capacity = max(memory_limit() // PROCESS_BYTES, LEAST_PROCESSES)
        self._changed = threading.Condition()
        self._lent: list[Remote] = []
        self._idle: list[Remote] = []
        self._is_closed = False

    @contextmanager
    def lend(self, entrants: Sequence[Entrant]) -> Iterator[list[Remote]]:
        """Give a process for each of these entrants, once there is room for them all."""
        with self._changed:
            while self._lent and len(self._lent) + len(entrants) > self._capacity and not self._is_closed:
                self._changed.wait()
            if self._is_closed:
                raise InterruptedError
            remotes = [self._take(entrant) for entrant in entrants]
            self._lent += remotes
            # The entrants take turns, so those that have just played are the last to be needed again.
            room = max(self._capacity - len(self._lent), 0)
            surplus = self._idle[room:]
            del self._idle[room:]
        try:
            _close_all(surplus)
            yield remotes
        finally:
            with self._changed:
                for remote in remotes:
                    self._lent.remove(remote)
                self._idle += remotes
                self._changed.notify_all()

    def close(self) -> None:
        """End every process, also in the middle of a game."""
        with self._changed:
            self._is_closed = True
            remotes = self._lent + self._idle
            self._changed.notify_all()
        _close_all(remotes)

    def _take(self, entrant: Entrant) -> Remote:
        for remote in reversed(self._idle):
            if remote.entrant is entrant:
                self._idle.remove(remote)
                return remote
        return Remote(entrant, self._setups, self._is_timed)


def _close_all(remotes: Sequence[Remote]) -> None:
    for remote in remotes:
        remote.dismiss()
    for remote in remotes:
        remote.stop()
