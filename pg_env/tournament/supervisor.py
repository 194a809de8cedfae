"""Keeping one worker process going, whatever the agents inside it do."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from pg_env.tournament.plan import Plan
from pg_env.tournament.results import Forfeit, Results
from pg_env.tournament.sources import Source
from pg_env.tournament.watchdog import BATCH, BEACON, IDLE, LOADING, too_slow
from pg_env.tournament.worker import read_all

GRACE = 1.0  # seconds past a time limit for the worker's own alarm to work, which spares a restart
MAX_RESTARTS = 3  # in one shard, for deaths that are no agent's doing
_FROM_OUTSIDE = (-9, -15)  # SIGKILL and SIGTERM
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class _WorkerDiedError(Exception):
    def __init__(self, beacon: Any, status: int, overdue: bool) -> None:
        self.turn = (int(beacon["game"]), int(beacon["seat"]), int(beacon["decision"]))
        self.status, self.overdue = status, overdue
        super().__init__(f"signal {-status}" if status < 0 else f"exit status {status}")


class Supervisor:
    """`digests`, if given, are what the worker must find the agents to be.

    Attributes:
        imports: The users' files that its workers have imported, in order.
    """

    def __init__(self, plan: Plan, digests: list[str] | None = None) -> None:
        self._plan, self._digests = plan, digests
        self._process: subprocess.Popen[bytes] | None = None
        self._cancelled = False
        self.imports: list[Source] = []

    def describe(self) -> tuple[list[str], int]:
        """Load the agents. Returns their digests, and the deals in a shard."""
        try:
            return self._start()
        except _WorkerDiedError as death:
            raise self._failure(death) from None

    def play(self, shard: range, advance: Callable[[int], object] = int) -> Results:
        """Play a shard, in as many workers as it takes. `advance` hears of games as they end."""
        parts: list[Results] = []
        known: list[Forfeit] = []
        singly, restarts, killed_at, reached = False, 0, set(), shard.start
        while True:
            # An attempt that ends through no agent's fault is played again from its start.
            kept = len(parts)
            position = shard.start + sum(len(part.rows) for part in parts)
            try:
                if self._process is None:
                    self._start()
                self._send((range(position, shard.stop), known, singly))
                while position < shard.stop:
                    parts.append(self._receive())
                    position += len(parts[-1].rows)
                    advance(max(position - reached, 0))
                    reached = max(position, reached)
                return replace(Results.join(parts), imports=self.imports.copy())
            except _WorkerDiedError as death:
                game = death.turn[0]
                # A kill may be the system's or an operator's, until it recurs.
                innocent = death.status in _FROM_OUTSIDE and not death.overdue and game not in killed_at
                killed_at.add(game)
                if game in (IDLE, LOADING) or innocent:
                    restarts += game in (IDLE, LOADING)
                    if restarts > MAX_RESTARTS:
                        raise self._failure(death) from None
                    del parts[kept:]
                elif game == BATCH:
                    singly = True
                else:
                    crash = ("crash", f"its process ended with {death}")
                    known.append(
                        Forfeit(*death.turn, *(too_slow(self._plan.time_limit) if death.overdue else crash))
                    )
                    singly = True

    def cancel(self) -> None:
        """From another thread: make `play` give up."""
        self._cancelled = True

    def close(self) -> None:
        """Kill the worker, if there is one."""
        process, self._process = self._process, None
        if process is None:
            return
        if hasattr(os, "killpg"):  # with whatever the agents have started
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.wait()
        with suppress(OSError):
            assert process.stdin is not None
            process.stdin.close()
        self._scratch.cleanup()

    def _start(self) -> tuple[list[str], int]:
        self._scratch = tempfile.TemporaryDirectory(prefix="pg_env-", ignore_cleanup_errors=True)
        self._beacon = Path(self._scratch.name, "beacon")
        self._beacon.write_bytes(np.array([(IDLE, 0, 0, np.inf)], BEACON).tobytes())
        search_path = os.pathsep.join(map(os.path.abspath, [*sys.path, str(Path(__file__).parents[2])]))
        # Not multiprocessing, which would run the caller's script again, or fork its threads.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pg_env.tournament.worker", self._scratch.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_THREAD | dict(os.environ) | {"PYTHONPATH": search_path, "PYTHONHASHSEED": "0"},
            start_new_session=True,
        )
        self._replies: SimpleQueue[Any] = SimpleQueue()
        self._reader = threading.Thread(
            target=read_all, args=(self._process.stdout, self._replies), daemon=True
        )
        self._reader.start()
        self._send(self._plan)
        digests, shard_deals = self._receive()
        for name, found, wanted in zip(self._plan.names, digests, self._digests or digests, strict=True):
            if found != wanted:
                self.close()
                raise ValueError(f"agent {name}: its code in a worker is not what the tournament began with")
        self._digests = digests
        return digests, shard_deals

    def _send(self, request: Any) -> None:
        assert self._process is not None and self._process.stdin is not None
        with suppress(OSError):  # `_receive` finds out why
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def _receive(self) -> Any:
        process = self._process
        assert process is not None
        while not self._cancelled:
            with suppress(Empty):
                reply = self._replies.get(timeout=0.05)
                if isinstance(reply, ValueError):
                    self.close()
                    raise reply
                if not isinstance(reply, Source):
                    return reply
                if reply not in self.imports:
                    self.imports.append(reply)
                continue
            ended = process.poll() is not None
            if ended:
                self._reader.join(0.5)
            beacon = np.fromfile(self._beacon, BEACON)[0]
            if (ended or time.monotonic() > beacon["deadline"] + GRACE) and self._replies.empty():
                self.close()
                raise _WorkerDiedError(beacon, process.returncode, overdue=not ended)
        raise InterruptedError

    def _failure(self, death: _WorkerDiedError) -> Exception:
        if death.turn[0] != LOADING:
            return ChildProcessError(f"a worker process ended with {death}, outside any agent's move")
        fate = "took too long" if death.overdue else f"ended the process with {death}"
        return ValueError(f"agent {self._plan.names[death.turn[1]]}: loading it {fate}")
