"""Playing a shard's games, and holding users' agents to the rules."""

import random
import signal
import sys
import time
import traceback
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, AgentError, Bot
from pg_env.agents.simulation import CHUNK
from pg_env.agents.specs import make_agent
from pg_env.agents.table import CALLER, Roster
from pg_env.engine.jit import Array
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.game import Game
from pg_env.tournament.entrants import digest_of
from pg_env.tournament.loading import Loader
from pg_env.tournament.plan import Plan
from pg_env.tournament.results import Forfeit, Results

Value = TypeVar("Value")

# Whose code is running, in memory that outlives the process. `game` is IDLE between agents' calls.
BEACON = np.dtype([("game", "i8"), ("seat", "i8"), ("decision", "i8"), ("deadline", "f8")])
IDLE, BATCH, LOADING = -1, -2, -3
LOADING_LIMIT = 120.0  # seconds to import and construct an agent, where moves have a time limit
MAX_DETAIL = 300


class _TimeIsUp(BaseException):
    """Not an Exception, which agents often catch."""


class Referee:
    def __init__(self, plan: Plan, beacon: Array | None = None, scratch: Path | None = None) -> None:
        self._plan = plan
        self._beacon = np.zeros(1, BEACON) if beacon is None else beacon
        self._loaders = [
            self._watched((LOADING, i, 0), LOADING_LIMIT, Loader, entrant, scratch)
            if entrant.bot is None
            else Loader(entrant, None)
            for i, entrant in enumerate(plan.entrants)
        ]
        agents = [loader.agent for loader in self._loaders]
        self._rosters = [Roster(setup, [*agents, make_agent("greedy")]) for setup in plan.setups]
        self._guarded = np.array([isinstance(agent, Chooser | Actor) for agent in agents])
        self._compiled = all(isinstance(agent, Bot) for agent in agents)
        self._batched = not plan.records and (
            self._compiled or (plan.time_limit is None and all(isinstance(a, Bot | Actor) for a in agents))
        )
        for roster in self._rosters:
            self._warm_up(roster)

    def digests(self) -> list[str]:
        """For each entrant, a digest of its code and weights."""
        return [
            digest_of(loader.digest.encode(), *(loader.agent._bot(s).tobytes() for s in self._plan.setups))
            for loader in self._loaders
        ]

    def shard_deals(self) -> int:
        """Never a matter of the number of workers, because an agent's module lasts for one shard."""
        if self._batched:
            return 256 if self._compiled else min(max(self._plan.deals // 32, 8), 64)
        return min(max(self._plan.deals // 256, 1), 8)

    def play(self, games: range, known: Sequence[Forfeit] = (), singly: bool = False) -> Iterator[Results]:
        """`known` are the forfeits of agents that took an earlier worker down with them."""
        numbers = np.arange(games.start, games.stop)
        lineups, roster = self._plan.lineups(numbers), self._rosters[self._plan.variant_of(games.start)]
        if self._batched and self._compiled:
            yield self._play_batch(roster, numbers, lineups)
            return
        if self._batched and not singly:
            results = None
            with suppress(BaseException):  # game by game, the fault falls on the right one
                results = self._watched((BATCH, 0, 0), None, self._play_policies, roster, numbers, lineups)
            if results is not None:
                yield results
                return
        for loader in self._loaders:
            loader.forget()
        for number, lineup in zip(games, lineups, strict=True):
            yield self._play_game(roster, number, lineup, {f.seat: f for f in known if f.game == number})

    def _play_policies(self, roster: Roster, numbers: Array, lineups: Array) -> Results:
        self._seed_generators(int(numbers[0]))
        for loader in self._loaders:
            loader.forget()
        return self._play_batch(Roster(roster.setup, [x.fresh() for x in self._loaders]), numbers, lineups)

    def _play_batch(self, roster: Roster, numbers: Array, lineups: Array) -> Results:
        states, deals = np.empty(len(numbers), roster.setup.dtype), numbers // self._plan.players
        for start in range(0, len(numbers), 2 * CHUNK):
            games = np.arange(start, min(start + 2 * CHUNK, len(numbers)))
            moves = roster.deal(states, games, np.full(len(games), self._plan.seed), deals[games])
            roster.advance(states, np.ascontiguousarray(lineups + 1, np.int64), games, moves)
        return Results.read(numbers, lineups, states)

    def _play_game(self, roster: Roster, number: int, lineup: Array, known: dict[int, Forfeit]) -> Results:
        plan = self._plan
        if self._guarded.any():
            self._seed_generators(number)
        game = Game._new(roster.setup, seed_of_game(plan.seed, number // plan.players))
        movers = np.where(self._guarded[lineup], CALLER, lineup + 1).astype(np.int64)[None]
        seated: dict[int, Agent] = {}
        forfeits = dict(known)
        roster.advance_game(game, movers)
        while (seat := game.to_move) is not None:
            turn = (number, seat, int(game._states["decisions"][0]))
            if seat in forfeits and turn[2] >= forfeits[seat].decision:
                movers[0, seat] = len(roster.agents)
            else:
                try:
                    if seat not in seated:
                        seated[seat] = self._watched(turn, LOADING_LIMIT, self._loaders[lineup[seat]].fresh)
                    game._play(self._watched(turn, plan.time_limit, seated[seat]._move, game))
                except BaseException as error:
                    forfeits[seat] = Forfeit(*turn, *self._explain(error))
            roster.advance_game(game, movers)
        results = Results.read(np.array([number]), lineup[None], game._states, list(forfeits.values()))
        if plan.records:
            results.records.append(game)
        return results

    def _watched(
        self, turn: tuple[int, int, int], limit: float | None, call: Callable[..., Value], *arguments: Any
    ) -> Value:
        """Run a user's code. If the alarm does not stop it, the supervisor reads the beacon and kills us."""
        deadline = time.monotonic() + limit if limit and self._plan.time_limit else np.inf
        alarm = deadline < np.inf and hasattr(signal, "setitimer")
        self._beacon[0] = (*turn, deadline)
        try:
            try:
                if alarm:
                    signal.signal(signal.SIGALRM, _ring)
                    signal.setitimer(signal.ITIMER_REAL, limit or 0)
                value = call(*arguments)
            finally:
                if alarm:
                    signal.setitimer(signal.ITIMER_REAL, 0)
        finally:
            self._beacon[0] = (IDLE, 0, 0, np.inf)
        if time.monotonic() > deadline:
            raise _TimeIsUp
        return value

    def _explain(self, error: BaseException) -> tuple[str, str]:
        if isinstance(error, _TimeIsUp):
            return too_slow(self._plan)
        if isinstance(error, AgentError):
            cause, detail = "illegal move", str(error).partition(": ")[2]
        else:
            cause, detail = "error", traceback.format_exception_only(error)[-1]
            ours = Path(__file__).parents[1]
            frames = traceback.extract_tb(error.__traceback__)
            for frame in [frame for frame in frames if ours not in Path(frame.filename).parents][-1:]:
                detail = f"{Path(frame.filename).name}, line {frame.lineno}: {detail}"
        return cause, " ".join(detail.split())[:MAX_DETAIL].encode(errors="replace").decode()

    def _seed_generators(self, number: int) -> None:
        """The global ones, which users' agents draw from."""
        seed = zlib.crc32(f"{self._plan.seed} {number}".encode())
        random.seed(seed)
        np.random.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)

    def _warm_up(self, roster: Roster) -> None:
        """Compile now: in one process, and on no agent's clock."""
        greedy = np.full((1, roster.setup.players), len(roster.agents) - 1)
        if self._batched:
            self._play_batch(roster, np.zeros(1, np.int64), greedy)
        if not (self._batched and self._compiled):
            roster.advance_game(_opening(roster.setup), greedy + 1)
        for agent in roster.agents[:-1]:
            if not isinstance(agent, Bot):
                kind: Any = type(agent)
                stand_in = kind("", _Rehearsal()) if kind in (Chooser, Actor) else agent
                with suppress(Exception):
                    stand_in._move(_opening(roster.setup))


def too_slow(plan: Plan) -> tuple[str, str]:
    return "time limit", f"no move within {plan.time_limit:g} s"


def _ring(*_: Any) -> None:
    raise _TimeIsUp


def _opening(setup: Setup) -> Game:
    return Game._new(setup, seed_of_game(0, 0))


class _Rehearsal:
    """Calls the kernels that a user's agent is likely to."""

    def choose(self, game: Game) -> str:
        game.cost(game.legal_moves()[-1])
        game.clone().step(int(game.action_mask().argmax()))
        return make_agent("greedy").choose(game)

    def act(self, observations: Array, masks: Array) -> Array:
        return masks.argmax(axis=1)
