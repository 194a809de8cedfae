"""The program of an entrant's own process: pickled requests on standard input, and JSON lines as replies.

It is never sent the tournament's seed or a real game, only copies whose hidden parts were dealt anew.
"""

import builtins
import json
import os
import pickle
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from queue import SimpleQueue
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
import psutil
from numba.core import event

from pg_env.agents.adapters import Chooser
from pg_env.agents.base import Agent, AgentError
from pg_env.agents.importing import is_users_path, run_module, users_file
from pg_env.agents.programs import Program, ProgramError
from pg_env.agents.search import PolicySearch
from pg_env.agents.specs import adapt, make_agent
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame
from pg_env.support.processes import kill_descendants
from pg_env.tournament.entrants import Entrant

PATIENCE = 600.0  # seconds for any call where there is no time limit
LOADING_SECONDS = 120.0  # to import or construct an agent where there is one
GRACE = 1.0  # seconds past a time limit in which a late answer spares a restart
MAX_DETAIL = 700
_PROGRAM_CAUSES = {TimeoutError: "time limit", ChildProcessError: "crash"}
_import = builtins.__import__

Reply = dict[str, Any]


class _Clock(event.Listener):
    """It stops while Numba compiles or pg_env imports, and tells the referee how long to wait."""

    def __init__(self, say: Callable[[Reply], None]) -> None:
        self._say, self._stops, self._stopped_at = say, 0, 0.0
        self.start(None)

    def start(self, seconds: float | None) -> None:
        self.seconds, self._started_at = seconds, time.monotonic()

    def used(self) -> float:
        return time.monotonic() - self._started_at

    def on_start(self, compiling: Any = None) -> None:
        self._stops += 1
        if self._stops == 1:
            self._stopped_at = time.monotonic()
        if self._stops <= 2:  # Compiling may be part of loading.
            self._say({"wait": PATIENCE if compiling or self.seconds is None else LOADING_SECONDS})

    def on_end(self, _: Any = None) -> None:
        self._stops -= 1
        if self._stops == 0:
            self._started_at += time.monotonic() - max(self._stopped_at, self._started_at)
            self._say({"wait": PATIENCE if self.seconds is None else self.seconds - self.used() + GRACE})

    @contextmanager
    def stopped(self) -> Iterator[None]:
        self.on_start()
        try:
            yield
        finally:
            self.on_end()

    def importing(self, name: str, globals: Any = None, *arguments: Any, **keywords: Any) -> ModuleType:
        """Import as Python does. That pg_env imports ONNX and others late is no agent's fault."""
        is_ours = name not in sys.modules and str((globals or {}).get("__name__")).startswith("pg_env.")
        with self.stopped() if is_ours else nullcontext():
            return _import(name, globals, *arguments, **keywords)


class _Player:
    """An entrant's instances, one for each `turn`: a shard, a game, a seat and a seed."""

    def __init__(self, clock: _Clock) -> None:
        self._clock = clock
        self._instances: dict[int, tuple[object, Agent]] = {}
        self._module: tuple[int, ModuleType] | None = None
        self._shared: Agent | None = None
        self._modules_seen: set[str] = set()
        self._new_files: list[Path] = []

    def load(self, entrant: Entrant, text: str, setups: list[Setup]) -> Reply:
        self._entrant, self._text = entrant, text
        sys.path[:] = [*(place for place in sys.path if not is_users_path(place)), *entrant.search_path]
        with self._clock.stopped():
            agent = self._instance((-1, -1, 0, 0))
            for setup in setups:
                agent.check(setup)
        batches = not isinstance(agent, Chooser | PolicySearch) and not _method(agent, "on_game_end")
        return {"batches": batches, "settles_routine": agent.settles_routine}

    def moves(self, turn: tuple[int, ...], batch: RawBatch) -> Reply:
        return {"moves": self._instance(turn).moves(batch, batch.all_rows).tolist()}

    def move(self, turn: tuple[int, ...], game: RawGame, refused: str | None) -> Reply:
        agent = self._instance(turn)
        if program := _program(agent):
            program.seconds = self._clock.seconds
            if not program.is_running:
                self._new_files += self._entrant.watched
                with self._clock.stopped():
                    program.start()
        asked = agent
        if refused is not None and (retry := _method(agent, "retry")):
            asked = Chooser(agent.name, SimpleNamespace(choose=lambda copy: retry(copy, refused)))
        try:
            return {"moves": asked.moves(game, game.all_rows).tolist()}
        except AgentError as error:
            reason = str(error).removeprefix(f"agent {agent.name}: ")
            detail = f"{reason:.300}{program.errors() if program else ''}"
            return _fault("illegal move", detail) | {
                "refused": reason if isinstance(agent, Chooser) else None
            }

    def end(self, turn: tuple[int, ...], game: RawGame) -> Reply:
        if hook := _method(self._instance(turn), "on_game_end"):
            hook(game_of(game), turn[2])
        return {}

    def new_sources(self) -> list[Any]:
        """Return the user's files that have come into use since the last call."""
        if len(sys.modules) != len(self._modules_seen):
            names, self._modules_seen = sys.modules.keys() - self._modules_seen, set(sys.modules)
            self._new_files += filter(None, (users_file(sys.modules.get(name)) for name in sorted(names)))
        files, self._new_files = self._new_files, []
        return [self._entrant.source(file) for file in files if file not in self._entrant.files]

    def _instance(self, turn: tuple[int, ...]) -> Agent:
        shard, _, seat, seed = turn
        if seat not in self._instances or self._instances[seat][0] != turn:
            with self._clock.stopped():
                _seed_generators(seed)
                self._instances[seat] = turn, self._new_instance(shard)
                _seed_generators(seed + 1)  # Constructing it may have been the first to import PyTorch.
        return self._instances[seat][1]

    def _new_instance(self, shard: int) -> Agent:
        entrant = self._entrant
        if entrant.spec is None:
            return make_agent(pickle.loads(entrant.pickled or b""))
        if entrant.spec.kind != "class" or entrant.spec.searches:
            self._shared = self._shared or make_agent(self._text)
            return self._shared
        if not entrant.files:
            return make_agent(self._text)
        source, _, attribute = self._text.rpartition(":")
        if self._module is None or self._module[0] != shard:  # No state of it may depend on earlier shards.
            name = "pg_env_agent" if source.endswith(".py") else source
            self._module = shard, run_module(name, *next(iter(entrant.files.items())))
        if not hasattr(self._module[1], attribute):
            raise ValueError(f"{source} has no {attribute}")
        return adapt(entrant.name, getattr(self._module[1], attribute))


def _method(agent: Agent, name: str) -> Any:
    method = getattr(getattr(agent, "inner", None), name, None)
    return method if callable(method) else None


def _program(agent: Agent) -> Program | None:
    return inner if isinstance(inner := getattr(agent, "inner", None), Program) else None


def _seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _fault(cause: str, detail: str) -> Reply:
    return {"cause": cause, "detail": " ".join(detail.split())[:MAX_DETAIL].encode(errors="replace").decode()}


def _explain(error: BaseException) -> Reply:
    """Give an exception in one line, after the last line of others' code that it passed through."""
    if isinstance(error, ProgramError):
        return _fault(_PROGRAM_CAUSES.get(type(error.__cause__), "error"), str(error))  # type: ignore[arg-type]
    frames, ours = traceback.extract_tb(error.__traceback__), Path(__file__).parents[1]
    for frame in [frame for frame in frames if ours not in Path(frame.filename).parents][-1:]:
        detail = traceback.format_exception_only(error)[-1]
        return _fault("error", f"{Path(frame.filename).name}, line {frame.lineno}: {detail}")
    return _fault("error", str(error) if isinstance(error, ValueError) else repr(error))


def main() -> None:
    """Answer requests for as long as they come."""
    # Agents get an empty standard input, and what they print goes to standard error.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    requests: SimpleQueue[Any] = SimpleQueue()

    def listen() -> None:
        with suppress(Exception):
            while True:
                requests.put(pickle.load(incoming))
        kill_descendants(psutil.Process())
        os._exit(1)  # also in the middle of a move: nobody is left to want it

    def say(reply: Reply) -> None:
        outgoing.write(json.dumps(reply).encode() + b"\n")
        outgoing.flush()

    threading.Thread(target=listen, daemon=True).start()
    event.register("numba:compiler_lock", clock := _Clock(say))
    builtins.__import__ = clock.importing  # type: ignore[assignment]
    player = _Player(clock)
    for seconds, method, *arguments in iter(requests.get, None):
        clock.start(seconds)
        try:
            reply = getattr(player, method)(*arguments)
        except BaseException as error:
            reply = _explain(error)
        say(reply | {"seconds": clock.used(), "sources": player.new_sources()})


if __name__ == "__main__":
    main()
