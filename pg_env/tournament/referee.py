"""Playing a shard's games, and holding users' agents to the rules."""

import random
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import TypeGuard

import numpy as np

from pg_env.agents.adapters import Actor, Chooser
from pg_env.agents.base import Agent, AgentError, Bot
from pg_env.agents.predictors import PolicyAgent
from pg_env.agents.search import Search
from pg_env.agents.seating import CALLER, Seating
from pg_env.agents.simulation import CHUNK
from pg_env.agents.specs import make_agent
from pg_env.engine.play import seed_of_game
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch, RawGame
from pg_env.games.game import game_of
from pg_env.support.structs import Array
from pg_env.tournament.entrants import digest_of
from pg_env.tournament.loading import Loader
from pg_env.tournament.plan import Plan
from pg_env.tournament.rehearsal import rehearse
from pg_env.tournament.results import Forfeit, Results
from pg_env.tournament.watchdog import BATCH, LOADING, LOADING_LIMIT, Turn, Watchdog, reason_of

# A release whose code makes a built-in agent play other moves takes the next number, so that an unfinished
# tournament is not carried on with it. Changed weights are noticed without this.
AGENTS_REVISION = 1


class Referee:
    """Loads a plan's agents, and plays its games. With only compiled agents, threads may share one."""

    def __init__(self, plan: Plan, beacon: Array | None = None, scratch: Path | None = None) -> None:
        self._plan, self._watchdog = plan, Watchdog(plan.time_limit, beacon)
        self._loaders = [
            self._watchdog.run((LOADING, i, 0), LOADING_LIMIT, None, partial(Loader, entrant, scratch))
            if entrant.bot is None
            else Loader(entrant, None)
            for i, entrant in enumerate(plan.entrants)
        ]
        self._agents = agents = [loader.agent for loader in self._loaders]
        self._guarded = np.array([not isinstance(agent, Bot | Search) for agent in agents])
        self._compiled = all(isinstance(agent, Bot) for agent in agents)
        self._batched = not plan.records and (
            self._compiled or (plan.time_limit is None and all(map(_plays_batches, agents)))
        )
        self._greedy = greedy = make_agent("greedy")
        for setup, agent in product(plan.setups, agents):
            agent.check(setup)
        for setup in plan.setups:  # This compiles here, and not in every worker at once.
            self._play_batch(setup, [greedy], np.zeros(1, np.int64), np.zeros((1, plan.players), np.int64))
            for agent in agents:
                rehearse(agent, setup, timed=plan.time_limit is not None)

    def digests(self) -> list[str]:
        """Return for each entrant a digest of its code and weights."""
        digests = []
        for entrant, loader in zip(self._plan.entrants, self._loaders, strict=True):
            parts = [loader.digest.encode()]
            if not isinstance(loader.agent, Chooser | Actor):
                # Search plays its games out with the heuristic.
                bot = loader.agent if entrant.bot else make_agent("heuristic")
                parts += [b"%d" % AGENTS_REVISION, *(bot.bot(setup).tobytes() for setup in self._plan.setups)]
            digests.append(digest_of(*parts))
        return digests

    def shard_deals(self) -> int:
        """Return the deals in a shard. An agent's module lasts for one, so the workers have no say in it."""
        tables = self._plan.deals * self._plan.tables
        if self._batched:
            at_once = 256 if self._compiled else min(max(tables // 32, 8), 64)
        else:
            at_once = min(tables // 256, 8)
        return max(at_once // self._plan.tables, 1)

    def play(self, games: range, known: Sequence[Forfeit] = (), singly: bool = False) -> Iterator[Results]:
        """Yield the results. `known` are the forfeits of agents that ended an earlier worker."""
        numbers, variant = np.arange(games.start, games.stop), self._plan.variant_of(games.start)
        lineups, setup = self._plan.lineups(numbers), self._plan.setups[variant]
        if self._batched and self._compiled:
            yield self._play_batch(setup, self._agents, numbers, lineups)
            return
        if self._batched and not singly:
            results, play = None, partial(self._play_policies, setup, numbers, lineups)
            with suppress(BaseException):  # Game by game, the fault falls on the right one.
                results = self._watchdog.run((BATCH, 0, 0), None, None, play)
            if results is not None:
                yield results
                return
        for loader in self._loaders:
            loader.forget()
        table = Seating(RawBatch.empty([setup], 0), [*self._agents, self._greedy])
        for number, lineup in zip(games, lineups, strict=True):
            theirs = {forfeit.seat: forfeit for forfeit in known if forfeit.game == number}
            yield self._play_game(table, number, lineup, theirs)

    def _play_policies(self, setup: Setup, numbers: Array, lineups: Array) -> Results:
        self._seed_generators(int(numbers[0]))
        for loader in self._loaders:
            loader.forget()
        return self._play_batch(setup, [loader.fresh() for loader in self._loaders], numbers, lineups)

    def _play_batch(self, setup: Setup, agents: Sequence[Agent], numbers: Array, lineups: Array) -> Results:
        batch, shuffles = RawBatch.empty([setup], len(numbers)), self._plan.shuffles_of(numbers)
        table = Seating(batch, agents)
        table.lineups[:] = lineups + 1
        for start in range(0, len(numbers), 2 * CHUNK):
            rows = batch.all_rows[start : start + 2 * CHUNK]
            table.deal(rows, np.full(len(rows), self._plan.seed), shuffles[rows])
        return Results.read(numbers, lineups, batch)

    def _play_game(self, table: Seating, number: int, lineup: Array, known: dict[int, Forfeit]) -> Results:
        plan, numbers = self._plan, np.array([number])
        if self._guarded.any():
            self._seed_generators(number)
        game = RawGame.dealt(table.batch.setup, seed_of_game(plan.seed, int(plan.shuffles_of(numbers)[0])))
        table.seat(game)
        table.lineups[0] = np.where(self._guarded[lineup], CALLER, lineup + 1)
        seats = [_Seat(self._loaders[entrant], self._watchdog, plan) for entrant in lineup]
        forfeits = dict(known)
        table.advance(game.all_rows)
        while (seat := game.seat) >= 0:
            turn = (number, seat, game.decisions)
            if seat in forfeits and game.decisions >= forfeits[seat].decision:
                table.lineups[0, seat] = len(table.agents)
            else:
                try:
                    game.play_move(seats[seat].move(turn, game))
                except BaseException as error:
                    forfeits[seat] = Forfeit(*turn, *self._watchdog.explain(error))
            table.advance(game.all_rows)
        for seat in sorted(set(range(plan.players)) - known.keys()):
            try:
                seats[seat].on_game_end(turn := (number, seat, game.decisions), game)
            except BaseException as error:
                forfeits.setdefault(seat, Forfeit(*turn, *self._watchdog.explain(error)))
        results = Results.read(numbers, lineup[None], game, list(forfeits.values()))
        results.rows["retries"] = [seat.retries for seat in seats]
        if plan.records:
            results.records.append(game_of(game))
        return results

    def _seed_generators(self, number: int) -> None:
        """Seed the global ones, which users' agents draw from."""
        seed = zlib.crc32(f"{self._plan.seed} {number}".encode())
        random.seed(seed)
        np.random.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed)


class _Seat:
    """A user's agent or a policy in one game. It is made when it first has to move."""

    def __init__(self, loader: Loader, watchdog: Watchdog, plan: Plan) -> None:
        self._loader, self._watchdog, self._plan = loader, watchdog, plan
        self._agent: Agent | None = None
        self.retries = 0

    def move(self, turn: Turn, game: RawGame) -> int:
        watched = partial(self._watchdog.run, turn, self._plan.time_limit, self._loader.scope)
        if self._agent is None:
            self._agent = self._watchdog.run(turn, LOADING_LIMIT, self._loader.scope, self._loader.fresh)
        asked = agent = self._agent
        for _ in range(self._plan.retries if isinstance(agent, Chooser) else 0):
            try:
                return watched(partial(asked.move, game))
            except AgentError as error:
                self.retries += 1
                if _has(agent, "retry"):
                    asked = _retrying(agent, reason_of(error))
        return watched(partial(asked.move, game))

    def on_game_end(self, turn: Turn, game: RawGame) -> None:
        if _has(self._agent, "on_game_end"):
            hook = partial(self._agent.inner.on_game_end, game_of(game).determinize(0), turn[1])
            self._watchdog.run(turn, self._plan.time_limit, self._loader.scope, hook)


def _has(agent: Agent | None, method: str) -> TypeGuard[Chooser | Actor]:
    return isinstance(agent, Chooser | Actor) and callable(getattr(agent.inner, method, None))


def _plays_batches(agent: Agent) -> bool:
    return isinstance(agent, Bot | Actor | PolicyAgent) and not _has(agent, "on_game_end")


def _retrying(agent: Chooser | Actor, reason: str) -> Agent:
    return Chooser(agent.name, SimpleNamespace(choose=lambda game: agent.inner.retry(game, reason)))
