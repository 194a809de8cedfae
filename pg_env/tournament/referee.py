"""Playing a tournament's games: in a batch wherever the entrants allow it, and else one by one."""

import math
from collections.abc import Callable
from concurrent.futures import Executor
from itertools import count

import numpy as np

from pg_env.agents.base import Agent, Bot
from pg_env.agents.interface import Interface
from pg_env.agents.seating import Seating
from pg_env.agents.specs import make_agent
from pg_env.engine.play import seed_of_game
from pg_env.games.batch import RawBatch
from pg_env.games.batch_like import BatchLike
from pg_env.games.raw_game import RawGame
from pg_env.games.records import check_names, record_text
from pg_env.support.structs import Array
from pg_env.tournament.entrants import Entrant
from pg_env.tournament.messages import Turn
from pg_env.tournament.plans import Plan
from pg_env.tournament.remote import Remote, Remotes
from pg_env.tournament.results import Results
from pg_env.tournament.schedule import hashed
from pg_env.tournament.tables import Table

GAMES_AT_ONCE = 512  # whose states stay in the processor's cache
NO_CHOOSER = "retries are for agents with choose(game) and exec: bots, and none is entered: leave them out"

Advance = Callable[[int], object]


class CannotPlay(ValueError):
    """An entrant is sound, but cannot play one of the tournament's games."""


class _BatchFault(Exception):
    """A user's code made a fault in one of a batch's games, and nobody knows in which."""


class Referee:
    """Plays shards of a plan's games, from any number of threads."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.is_closed = False
        self._is_loaded = False
        self._greedy = make_agent("greedy")
        self._remotes = Remotes(plan.setups, plan.schedule.is_timed)

    def load(self, threads: Executor) -> None:
        """Raise a ValueError if an entrant cannot be loaded, or cannot play the plan's games."""
        if self._is_loaded:
            return
        for entrant in self.plan.entrants:
            if entrant.agent is not None:
                self._check(entrant.agent)
        users = [entrant for entrant in self.plan.entrants if entrant.agent is None]
        for group in (users[:1], users[1:]):  # The first compiles for them all.
            list(threads.map(self._load, group))
        if self.plan.needs_chooser and not any(entrant.chooses for entrant in users):
            raise ValueError(NO_CHOOSER)
        self._is_loaded = True

    def play(self, games: Array, advance: Advance = int) -> Results:
        """Play these games, which are of one variant. `advance` hears of them as they end."""
        schedule = self.plan.schedule
        entrants = self.plan.entrants
        results = Results.scheduled(schedule, games)
        lineups = results.rows["agents"]
        seeds, _ = schedule.cards_of(games, lineups)
        users = [index for index in np.unique(lineups).tolist() if entrants[index].agent is None]
        batched = np.array([entrant.plays_batches for entrant in entrants])[lineups].all(axis=1)
        with self._remotes.lend([entrants[index] for index in users]) as lent:
            remotes = dict(zip(users, lent, strict=True))
            if batched.any():
                try:
                    self._play_batch(results, np.flatnonzero(batched), seeds, remotes)
                    advance(int(batched.sum()))
                except _BatchFault:  # Game by game, it falls on the right one.
                    batched[:] = False
            for row in np.flatnonzero(~batched).tolist():
                self._play_game(results, row, int(seeds[row]), remotes)
                advance(1)
        results.sources = self.plan.sources()
        return results

    def close(self) -> None:
        """Stop playing, also in the middle of a game, and let the entrants' processes exit."""
        self.is_closed = True
        self._remotes.close()

    def _check(self, agent: Agent) -> None:
        try:
            for setup in self.plan.setups:
                agent.check(setup)
        except ValueError as error:
            raise CannotPlay(str(error)) from error.__cause__

    def _load(self, entrant: Entrant) -> None:
        with self._remotes.lend([entrant]) as (remote,):
            reply = remote.start()
        if "cause" in reply:
            refusal = CannotPlay if reply.get("cannot_play") else ValueError
            raise refusal(f"agent {entrant.name} cannot be entered: {reply['detail']}")
        entrant.plays_batches = reply["batches"] and not self.plan.schedule.is_timed
        entrant.chooses = reply["chooses"]
        entrant.hears_end = reply["hears_end"]
        entrant.interface = Interface(*reply["interface"])
        for file in entrant.watched:
            entrant.note_source(*entrant.source_of(file))

    def _built_in(self, entrant: Entrant) -> Agent:
        assert entrant.agent is not None
        return entrant.agent if isinstance(entrant.agent, Bot) else _Interruptible(self, entrant.agent)

    def _play_batch(self, results: Results, which: Array, seeds: Array, remotes: dict[int, Remote]) -> None:
        rows = results.rows[which]
        keeps_records = self.plan.schedule.records
        batch = RawBatch.empty([self.plan.setups[rows["variant"][0]]], len(rows), keeps_records)
        secret = hashed(*seeds[which].tolist(), int(rows["deal"][0]))
        turn = (int(results.rows["game"][0]), -1, 0, hashed(secret))
        copy_seeds = (hashed(secret, call) >> 11 for call in count())
        # All copies of a game have the same streams, by which `styles` plays one way all game.
        random = np.random.default_rng(hashed(secret, "streams"))
        streams = random.integers(2**64, size=rows["agents"].shape, dtype=np.uint64)

        present, lineups = np.unique(rows["agents"], return_inverse=True)
        agents = [
            _InBatch(remotes[index], turn, copy_seeds.__next__, streams)
            if index in remotes
            else self._built_in(self.plan.entrants[index])
            for index in present.tolist()
        ]
        seating = Seating(batch, agents)
        seating.lineups[:] = lineups.reshape(len(rows), -1) + 1
        for part in np.array_split(batch.all_rows, math.ceil(len(rows) / GAMES_AT_ONCE)):
            seating.deal(part, seeds[which[part]], rows["deal"][part])

        results.fill(which, batch)
        if keeps_records:
            for row, number in enumerate(rows["game"].tolist()):
                results.records[number] = self._record(batch.game(row), rows["agents"][row])

    def _play_game(self, results: Results, row: int, seed: int, remotes: dict[int, Remote]) -> None:
        schedule = self.plan.schedule
        rows = results.rows
        number = int(rows["game"][row])
        deal = int(rows["deal"][row])
        variant = int(rows["variant"][row])
        game = RawGame.dealt(self.plan.setups[variant], seed_of_game(seed, deal))
        table = Table(schedule, game, variant, int(rows["game"][0]), number, hashed(seed, deal), self._greedy)
        for index in rows["agents"][row].tolist():
            if index in remotes:
                table.seat_users_code(remotes[index])
            else:
                table.seat(self._built_in(self.plan.entrants[index]))
        table.play()

        rows["retries"][row] = table.retries
        results.fill(np.array([row]), game)
        if game.forfeits:
            results.forfeits[number] = list(game.forfeits)
        if schedule.records:
            results.records[number] = self._record(game, rows["agents"][row])

    def _record(self, game: RawGame, lineup: Array) -> str:
        names = [self.plan.schedule.names[index] for index in lineup.tolist()]
        return record_text(game, check_names(names, game.players))


class _Interruptible(Agent):
    """A built-in agent in Python, which stops once the referee is closed."""

    def __init__(self, referee: Referee, agent: Agent) -> None:
        self.interface = agent.interface
        self._referee = referee
        self._agent = agent

    def seated(self) -> Agent:
        return _Interruptible(self._referee, self._agent.seated())

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        if self._referee.is_closed:
            raise InterruptedError
        return self._agent.moves(batch, rows)


class _InBatch(Agent):
    """A user's code at the games of a batch. Its process gets copies, each with the secrets made up."""

    def __init__(self, remote: Remote, turn: Turn, next_seed: Callable[[], int], streams: Array) -> None:
        self.interface = remote.entrant.interface
        self._remote = remote
        self._turn = turn
        self._next_seed = next_seed
        self._streams = streams

    def moves(self, batch: BatchLike, rows: Array) -> Array:
        assert isinstance(batch, RawBatch)
        copies = batch.take(rows)
        copies.make_up_secrets(self._next_seed() + copies.all_rows, self.interface.counts_money)
        copies.states["streams"][:, : batch.players] = self._streams[rows]
        reply = self._remote.call(None, "moves", self._turn, copies, rows)
        if "cause" in reply:
            raise _BatchFault
        return np.array(reply["moves"], np.int64)
