"""Playing a tournament's games, and holding users' code to the rules and the clock."""

import math
import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.base import Agent, Bot
from pg_env.agents.seating import Seating
from pg_env.agents.specs import make_agent
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.games.game import game_of
from pg_env.games.raw_game import RawGame
from pg_env.support.processes import Child
from pg_env.support.structs import Array
from pg_env.tournament.entrants import Entrant, Source
from pg_env.tournament.results import Forfeit, Results
from pg_env.tournament.schedule import Schedule, hashed
from pg_env.tournament.worker import GRACE, PATIENCE, Reply

GAMES_AT_ONCE = 512  # whose states stay in the processor's cache
MAX_IDLE = 32  # processes that wait for their entrant's next shard
_FROM_OUTSIDE = ("status -9", "status -15")  # SIGKILL and SIGTERM
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

Advance = Callable[[int], object]


class Plan(NamedTuple):
    """A schedule, with the game that each variant is and the agent that each name is."""

    schedule: Schedule
    setups: list[Setup]
    entrants: list[Entrant]


class _Worker:
    """An entrant's process, which is started again whenever it has ended."""

    def __init__(self, referee: "Referee", entrant: Entrant) -> None:
        self._referee, self.entrant = referee, entrant
        self._child: Child | None = None
        self._copies: tempfile.TemporaryDirectory[str] | None = None

    def start(self) -> Reply:
        """Start the process, and load the entrant in it."""
        referee, entrant = self._referee, self.entrant
        entrant.check_sources(list(referee.sources))
        search_path = os.pathsep.join(map(os.path.abspath, [*sys.path, str(Path(__file__).parents[2])]))
        environment = _ONE_THREAD | dict(os.environ) | {"PYTHONPATH": search_path, "PYTHONHASHSEED": "0"}
        with referee.lock:
            if referee.is_closed:
                raise InterruptedError
            # Not multiprocessing, which would run the caller's script again, or fork its threads.
            self._child = Child([sys.executable, "-P", "-m", "pg_env.tournament.worker"], env=environment)
        schedule = referee.plan.schedule
        seconds = (schedule.time_limit or schedule.time_bank) and PATIENCE
        if "cause" in (
            reply := self.call(seconds, "load", entrant, self._spec_as_entered(), referee.plan.setups)
        ):
            self.close()
        return reply

    def call(self, seconds: float | None, *request: Any) -> Reply:
        """Return the reply to a request. One that has a `cause` and a `detail` is a fault."""
        if self._child is None and "cause" in (failure := self.start()):
            return failure
        if (child := self._child) is None:
            raise InterruptedError
        child.send(pickle.dumps((seconds, *request)))
        reply: Reply = {"wait": PATIENCE if seconds is None else seconds + GRACE}
        late = {
            "cause": "time limit",
            "detail": f"no answer within {PATIENCE if seconds is None else seconds:.3g} s",
        }
        try:
            while "wait" in reply:
                reply = child.receive(reply["wait"])
        except (TimeoutError, ChildProcessError, ValueError) as error:
            self.close()
            return late if isinstance(error, TimeoutError) else {"cause": "crash", "detail": str(error)}
        self._referee.note([Source(*source) for source in reply["sources"]])
        in_time = seconds is None or reply["seconds"] <= seconds or reply.get("cause") == "time limit"
        return reply if in_time else late

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            child.close()

    def _spec_as_entered(self) -> str:
        """Return the spec, naming copies of its weights if their files are missing here or have changed."""
        spec, files = self.entrant.spec, self.entrant.files
        if (
            spec is None
            or spec.kind == "class"
            or all(f.is_file() and f.read_bytes() == files[f] for f in files)
        ):
            return spec.text if spec else ""
        self._copies = self._copies or tempfile.TemporaryDirectory(prefix="pg_env-")
        for file, content in files.items():
            Path(self._copies.name, file.name).write_bytes(content)
        return spec.text.replace(spec.source, str(Path(self._copies.name, next(iter(files)).name)))


class _Relay(Agent):
    """It stands in for an entrant, and gets its moves from a function until the referee is closed."""

    def __init__(self, referee: "Referee", entrant: Entrant, moves: Callable[[Any, Array], Any]) -> None:
        self._referee, self._moves, self.settles_routine = referee, moves, entrant.settles_routine

    def moves(self, batch: RawBatch, rows: Array) -> Array:
        if self._referee.is_closed:
            raise InterruptedError
        return np.asarray(self._moves(batch, rows), np.int64)


@dataclass
class _Seat:
    """A user's code in one seat of one game. Each seed that it is sent is a hash of the `secret`."""

    schedule: Schedule
    worker: _Worker
    turn: tuple[int, int, int, int]
    secret: int
    seconds: float = 0.0
    retries: int = 0
    has_moved: bool = False
    was_killed: bool = False

    def move(self, game: RawGame) -> Reply:
        reply, self.has_moved = self.ask("move", game, None), True
        for _ in range(self.schedule.retries):
            if reply.get("refused") is not None:
                self.retries += 1
                reply = self.ask("move", game, reply["refused"])
        return reply

    def ask(self, method: str, game: RawGame, *arguments: Any) -> Reply:
        limit, bank = self.schedule.time_limit or math.inf, self.schedule.time_bank or math.inf
        left = bank - self.seconds * (method == "move")
        copy = game.movers_copy(hashed(self.secret, game.decisions) >> 11)
        seconds = None if limit == bank == math.inf else min(limit, left)
        reply = self.worker.call(seconds, method, self.turn, copy, *arguments)
        self.seconds += reply.get("seconds", 0)
        # A kill may be the system's or an operator's, until it recurs.
        if reply.get("cause") == "crash" and reply["detail"].endswith(_FROM_OUTSIDE) and not self.was_killed:
            self.was_killed = True
            return self.ask(method, game, *arguments)
        if reply.get("cause") == "time limit" and left < limit:
            return reply | {"detail": f"its time bank of {bank:g} s ran out: {reply['detail']}"}
        return reply


class Referee:
    """Plays shards of a plan's games, from any number of threads.

    Attributes:
        sources: The users' files that the entrants have used so far, as the keys of a dict.
    """

    def __init__(self, plan: Plan) -> None:
        self.plan, self.lock, self.is_closed = plan, threading.Lock(), False
        self.sources: dict[Source, None] = {}
        self._greedy = make_agent("greedy")
        self._workers: list[_Worker] = []
        self._idle: list[_Worker] = []

    def load(self, threads: Executor) -> None:
        """Raise a ValueError if an entrant cannot be loaded, or cannot play the plan's games."""
        for entrant in self.plan.entrants:
            if entrant.agent is not None:
                entrant.settles_routine = entrant.agent.settles_routine
                for setup in self.plan.setups:
                    entrant.agent.check(setup)
        users = [entrant for entrant in self.plan.entrants if entrant.agent is None]
        for group in (users[:1], users[1:]):  # The first compiles for them all.
            list(threads.map(self._load, group))

    def note(self, sources: Sequence[Source]) -> None:
        """Take note of these files. One that has been found in two states is a ValueError."""
        for source in sources:
            with self.lock:
                if source not in self.sources and source[:2] in {known[:2] for known in self.sources}:
                    raise ValueError(
                        f"the agent {source.agent} has changed, in {source.path}, during the games"
                    )
                self.sources[source] = None

    def play(self, games: Array, advance: Advance = int) -> Results:
        """Play these games, which are of one variant. `advance` hears of them as they end."""
        schedule, entrants = self.plan.schedule, self.plan.entrants
        results = Results.scheduled(schedule, games)
        lineups = results.rows["agents"]
        seeds, singly = schedule.cards_of(games, lineups)[0], np.ones(len(games), bool)
        with ExitStack() as stack:
            workers = {
                index: stack.enter_context(self._lend(entrants[index]))
                for index in np.unique(lineups).tolist()
                if entrants[index].agent is None
            }
            batched = np.array([entrant.plays_batches for entrant in entrants])[lineups].all(axis=1)
            if batched.any():
                with suppress(ChildProcessError):  # Game by game, the fault falls on the right one.
                    self._play_batch(results, np.flatnonzero(batched), seeds, workers)
                    singly = ~batched
                    advance(int(batched.sum()))
            for row in np.flatnonzero(singly).tolist():
                self._play_game(results, row, int(seeds[row]), workers)
                advance(1)
        results.sources = list(self.sources)
        return results

    def close(self) -> None:
        """Stop the entrants' processes, also in the middle of a game."""
        with self.lock:
            self.is_closed = True
        for worker in self._workers:
            worker.close()

    def _load(self, entrant: Entrant) -> None:
        with self._lend(entrant) as worker:
            if "cause" in (reply := worker.start()):
                raise ValueError(f"agent {entrant.name} cannot be entered: {reply['detail']}")
        is_timed = self.plan.schedule.time_limit or self.plan.schedule.time_bank
        entrant.plays_batches = reply["batches"] and not is_timed
        entrant.settles_routine = reply["settles_routine"]
        self.note([entrant.source(file) for file in entrant.watched])

    def _seating(self, batch: RawBatch, entrants: Array, users: Callable[[int], Any]) -> Seating:
        """Seat these entrants and `greedy`. `users` gives the function of each that is a user's code."""
        agents: list[Agent] = []
        for place, entrant in enumerate(self.plan.entrants[index] for index in entrants):
            agent = entrant.agent
            agents += [
                agent
                if isinstance(agent, Bot)
                else _Relay(self, entrant, agent.moves if agent else users(place))
            ]
        return Seating(batch, [*agents, self._greedy])

    def _play_batch(self, results: Results, which: Array, seeds: Array, workers: dict[int, _Worker]) -> None:
        rows, records = results.rows[which], self.plan.schedule.records
        batch = RawBatch.empty([self.plan.setups[rows["variant"][0]]], len(rows), records)
        present, lineups = np.unique(rows["agents"], return_inverse=True)
        secret, calls = hashed(*seeds[which].tolist(), int(rows["deal"][0])), count()
        turn = (int(results.rows["game"][0]), -1, 0, hashed(secret))

        def ask(worker: _Worker, batch: RawBatch, theirs: Array) -> list[int]:
            copies = batch.take(theirs)
            copies.make_up_secrets((hashed(secret, next(calls)) >> 11) + copies.all_rows)
            if "cause" in (reply := worker.call(None, "moves", turn, copies)):
                raise ChildProcessError
            return reply["moves"]

        seating = self._seating(batch, present, lambda place: partial(ask, workers[present[place]]))
        seating.lineups[:] = lineups.reshape(len(rows), -1) + 1
        for part in np.array_split(batch.all_rows, math.ceil(len(rows) / GAMES_AT_ONCE)):
            seating.deal(part, seeds[which[part]], rows["deal"][part])
        results.fill(which, batch)
        if records:
            results.records |= {
                game: game_of(batch.game(row)) for row, game in enumerate(rows["game"].tolist())
            }

    def _play_game(self, results: Results, row: int, seed: int, workers: dict[int, _Worker]) -> None:
        schedule, rows = self.plan.schedule, results.rows
        shard, number, deal = int(rows["game"][0]), int(rows["game"][row]), int(rows["deal"][row])
        game = RawGame.dealt(self.plan.setups[rows["variant"][row]], seed_of_game(seed, deal))
        secret, forfeits = hashed(seed, deal), {}
        seats = {
            seat: _Seat(schedule, workers[index], (shard, number, seat, hashed(secret, "seat", seat)), secret)
            for seat, index in enumerate(rows["agents"][row].tolist())
            if index in workers
        }

        def ask(*_: Any) -> Any:
            if "cause" not in (reply := seats[seat := game.seat].move(game)):
                return reply["moves"]
            forfeits[seat] = Forfeit(seat, game.decisions, reply["cause"], reply["detail"])
            seating.lineups[0, seat] = len(seating.agents)
            return self._greedy.moves(game, game.all_rows)

        seating = self._seating(game, rows["agents"][row], lambda _: ask)
        seating.lineups[0] = np.arange(schedule.players) + 1
        seating.advance(game.all_rows)
        for seat, player in seats.items():
            rows["retries"][row, seat] = player.retries
            is_gone = seat in forfeits and forfeits[seat].cause in ("crash", "time limit")
            if player.has_moved and not is_gone and "cause" in (reply := player.ask("end", game)):
                forfeits.setdefault(seat, Forfeit(seat, game.decisions, reply["cause"], reply["detail"]))
        results.fill(np.array([row]), game, list(forfeits.values()))
        if schedule.records:
            results.records[number] = game_of(game)

    @contextmanager
    def _lend(self, entrant: Entrant) -> Iterator[_Worker]:
        with self.lock:
            worker = next((idle for idle in reversed(self._idle) if idle.entrant is entrant), None)
            if worker is None:
                self._workers.append(worker := _Worker(self, entrant))
            else:
                self._idle.remove(worker)
        yield worker
        with self.lock:
            self._idle.append(worker)
            if len(self._idle) > MAX_IDLE:
                self._workers.remove(oldest := self._idle.pop(0))
                oldest.close()
