"""The program of an entrant's own process: pickled requests on standard input, and JSON lines as replies.

It is never sent the tournament's seed or a real game, only copies whose hidden parts were dealt anew.
"""

import atexit
import contextlib
import gc
import os
import pickle
import random
import sys
import threading
import time
import traceback
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import IO, Any, NamedTuple

import numpy as np
import psutil
from pydantic_core import to_json

from pg_env.agents.adapters import Adapter, Chooser
from pg_env.agents.base import Agent, AgentError
from pg_env.agents.importing import is_users_path, run_module, users_file
from pg_env.agents.mixtures import Mixture
from pg_env.agents.programs import Program, ProgramError
from pg_env.agents.specs import adapt, make_agent
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.games.game import game_of
from pg_env.games.outcomes import Cause
from pg_env.games.raw_game import Notes, RawGame
from pg_env.support.processes import GRACE, kill_all
from pg_env.support.structs import Array
from pg_env.tournament.clock import Clock
from pg_env.tournament.entrants import Entrant, members_of, searches
from pg_env.tournament.messages import PackedGame, Reply, Turn

MAX_DETAIL = 700


class _Instance(NamedTuple):
    """The agent of one turn, and the form of it that keeps its memory."""

    turn: Turn
    agent: Agent
    seated: Agent


class _Player:
    """An entrant's instances. Each public method but the last answers a request of its name."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._instances: dict[int, _Instance] = {}  # by seat
        self._module: tuple[int, ModuleType] | None = None  # with its shard
        self._moves: list[int] = []  # of the game that was last sent
        self._shared: Agent | None = None
        self._programs: dict[int, Program] = {}  # by their places among a pool's members
        self._modules_seen: set[str] = set()
        self._new_files: list[Path] = []

    def load(
        self, entrant: Entrant, setups: list[Setup], environment: dict[str, str], users: dict[str, str]
    ) -> Reply:
        """Make a first instance, and say how it plays.

        Args:
            environment: The variables for this process, without those that only helped to start it.
            users: The user's own variables, for bots.
        """
        self._users_environment = users
        self._entrant = entrant
        self._setups = setups
        os.environ.clear()
        os.environ.update(environment)
        sys.path[:] = [*(place for place in sys.path if not is_users_path(place)), *entrant.search_path]
        if self._clock.seconds is not None:
            self._clock.install()
        with self._clock.stopped():
            agent = self._instance((-1, -1, 0, 0)).agent
            try:
                for setup in setups:
                    agent.check(setup)
            except ValueError as error:
                return _explain(error) | {"cannot_play": True}
        members = members_of(agent)
        return {
            "batches": not agent.reads_history and not searches(agent),
            "chooses": any(isinstance(member, Chooser) for member in members),
            "hears_end": any(map(_end_hook, members)),
            "interface": agent.interface,
        }

    def moves(self, turn: Turn, copies: RawBatch, games: Array) -> Reply:
        """Choose in copies of the batch's games of these numbers."""
        return {"moves": self._instance(turn).seated.moves_in(copies, copies.all_rows, games).tolist()}

    def move(self, turn: Turn, packed: PackedGame, refused: str | None) -> Reply:
        """Choose in one game, perhaps again after a refusal."""
        game = self._unpacked(packed)
        _, agent, seated = self._instance(turn)
        inner = getattr(agent, "inner", None)
        if isinstance(inner, Program):
            self._get_ready(inner)
        if refused is not None and isinstance(agent, Chooser):
            agent = _retrying(agent, refused)
        try:
            move = agent.move(game) if isinstance(agent, Chooser) else seated.moves(game, game.all_rows)[0]
        except AgentError as error:
            reason = _encodable(str(error).removeprefix(f"agent {agent.name}: "))
            errors = inner.errors() if isinstance(inner, Program) else ""
            fault = _fault("illegal move", f"{reason:.300}{errors}")
            return fault | {"refused": reason} if isinstance(agent, Chooser) else fault
        return {"move": int(move)}

    def end(self, turn: Turn, packed: PackedGame) -> Reply:
        """Tell the instance that its game is over."""
        game = self._unpacked(packed)
        _, _, seat, _ = turn
        if hook := _end_hook(self._instance(turn).agent):
            hook(game_of(game), seat)
        return {}

    def new_sources(self) -> list[tuple[str, str]]:
        """Return the path and the digest of each of the user's files that has come into use."""
        if len(sys.modules) != len(self._modules_seen):
            names = sorted(sys.modules.keys() - self._modules_seen)
            self._modules_seen = set(sys.modules)
            self._new_files += filter(None, (users_file(sys.modules.get(name)) for name in names))
        if not self._new_files:
            return []
        files = self._new_files
        self._new_files = []
        own = self._entrant.module_file
        return [self._entrant.source_of(file) for file in files if file != own]

    def _unpacked(self, packed: PackedGame) -> RawGame:
        variant, state, moves_sent, new_moves, guesses, forfeits = packed
        self._moves = self._moves[:moves_sent] + new_moves  # A new list, since the agent may keep its copies.
        return RawGame.of(self._setups[variant], state, self._moves, Notes(None, guesses, forfeits))

    def _get_ready(self, program: Program) -> None:
        program.seconds = self._clock.seconds
        program.environment = self._users_environment
        if not program.is_running:
            self._new_files += self._entrant.watched
            with self._clock.stopped():
                program.start()

    def _instance(self, turn: Turn) -> _Instance:
        shard, game, seat, seed = turn
        known = self._instances.get(seat)
        if known is not None and known.turn == turn:
            return known
        with self._clock.stopped():
            _seed_generators(seed)
            agent = self._new_agent(shard)
            while game >= 0 and isinstance(agent, Mixture):
                agent = random.choices(agent.agents, agent.weights.tolist())[0]
            seated = agent.with_memory() if isinstance(agent, Adapter) else agent.seated()
            self._instances[seat] = _Instance(turn, agent, seated)
            del known  # A program that it has started may take a while to exit.
            _seed_generators(seed + 1)  # Constructing it may have been the first to import PyTorch.
        return self._instances[seat]

    def _new_agent(self, shard: int) -> Agent:
        entrant = self._entrant
        spec = entrant.spec
        if spec is None:
            return self._with_same_programs(make_agent(pickle.loads(entrant.pickled)))
        if spec.kind != "class" or spec.search:
            self._shared = self._shared or make_agent(spec)
            return self._shared
        if entrant.module_file is None:
            return make_agent(spec)
        if self._module is None or self._module[0] != shard:  # No state of it may depend on earlier shards.
            # A file that the old module left open loses its buffer if it dies before its first collection.
            gc.collect(generation=1)
            name = "pg_env_agent" if spec.class_name.is_file else spec.source
            self._module = shard, run_module(name, entrant.module_file, entrant.files[entrant.module_file])
        _, module = self._module
        if not hasattr(module, spec.attribute):
            raise ValueError(f"{spec.source} has no {spec.attribute}")
        return adapt(entrant.name, getattr(module, spec.attribute))

    def _with_same_programs(self, agent: Agent) -> Agent:
        """Give a new copy of an object the bots of the first, so that each is started only once."""
        for place, member in enumerate(members_of(agent)):
            if isinstance(member, Chooser) and isinstance(member.inner, Program):
                member.inner = self._programs.setdefault(place, member.inner)
        return agent


def _end_hook(agent: Agent) -> Any:
    hook = getattr(getattr(agent, "inner", None), "on_game_end", None)
    return hook if callable(hook) else None


def _retrying(agent: Chooser, reason: str) -> Chooser:
    """Return the agent that calls the object's `retry`, if it has one, in place of `choose`."""
    retry = getattr(agent.inner, "retry", None)
    if not callable(retry):
        return agent
    return Chooser(agent.name, SimpleNamespace(choose=lambda game: retry(game, reason)))


def _seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def _fault(cause: Cause, detail: str) -> Reply:
    return {"cause": cause, "detail": _encodable(" ".join(detail.split())[:MAX_DETAIL])}


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _explain(error: BaseException) -> Reply:
    """Give an exception in one line, after the last line of others' code that it passed through."""
    if isinstance(error, ProgramError):
        return _fault(error.cause, str(error)) | {"was_killed": error.was_killed}
    ours = Path(__file__).parents[1]
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [
        frame
        for frame in frames
        if ours not in Path(frame.filename).parents and frame.filename != contextlib.__file__
    ]
    if not theirs:
        return _fault("error", str(error) if isinstance(error, ValueError) else repr(error))
    detail = traceback.format_exception_only(error)[-1]
    return _fault("error", f"{Path(theirs[-1].filename).name}, line {theirs[-1].lineno}: {detail}")


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Return the referee's pipes. Agents get an empty input, and what they print goes to standard error."""
    incoming = os.fdopen(os.dup(0), "rb")
    outgoing = os.fdopen(os.dup(1), "wb")
    empty = os.open(os.devnull, os.O_RDWR)
    os.dup2(empty, 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    if os.name == "posix":  # A fork that kept this pipe open would hide a crash from the referee.
        os.register_at_fork(after_in_child=lambda: os.dup2(empty, outgoing.fileno()))
    return incoming, outgoing


def _die_with_parent() -> None:
    """If the referee is killed, end this process and all that it has started, even amid a move."""
    parent = os.getppid()

    def is_orphan() -> bool:
        return os.getppid() != parent or not psutil.pid_exists(parent)  # Windows keeps the old number.

    def kill_children_if_orphaned() -> None:
        if is_orphan():
            kill_all(psutil.Process().children())

    def watch() -> None:
        while not is_orphan():
            time.sleep(GRACE)
        time.sleep(GRACE)  # Between two moves, it exits by itself.
        kill_children_if_orphaned()
        os._exit(1)

    atexit.register(kill_children_if_orphaned)
    threading.Thread(target=watch, daemon=True).start()


def main() -> None:
    """Answer requests until their end, and then exit as any program does."""
    gc.freeze()  # The collector need not go through the libraries' objects.
    incoming, outgoing = _take_pipes()
    _die_with_parent()

    def say(reply: Reply) -> None:
        outgoing.write(to_json(reply) + b"\n")
        outgoing.flush()

    clock = Clock(lambda seconds: say({"wait": seconds}))
    player = _Player(clock)
    while True:
        try:
            seconds, method, arguments = pickle.load(incoming)
        except (EOFError, pickle.UnpicklingError):
            return
        clock.start(seconds)
        try:
            reply = getattr(player, method)(*arguments)
        except BaseException as error:
            reply = _explain(error)
        if seconds is not None:
            reply["seconds"] = clock.used()
            clock.start(None)
        if sources := player.new_sources():
            reply["sources"] = sources
        try:
            say(reply)
        except BrokenPipeError:
            return


if __name__ == "__main__":
    main()
