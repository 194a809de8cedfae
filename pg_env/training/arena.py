"""The games of a run: dealing them, playing all but the learner's decisions, and scoring them."""

from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.base import Bot
from pg_env.agents.inputs.plans import follow
from pg_env.agents.inputs.state import NO_PLAN
from pg_env.agents.policies.base import PolicyAgent
from pg_env.agents.seating import CALLER, Table, ask
from pg_env.agents.specs import make_agent
from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.rewards import check_reward, write_rewards
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.support.jit import entry
from pg_env.support.structs import Array
from pg_env.training.cast import Cast
from pg_env.training.league import League
from pg_env.training.settings import Hyperparameters

USUAL_DECISIONS = 450  # A game has about so many.
MONEY_PER_CITY = 100  # In the margin of a win, this much money counts as one powered city.
CLEAR_LEAD = 2  # A lead of so many cities earns most of the margin's reward.


class Endings(NamedTuple):
    """Games that have ended. The arrays by seat have six columns."""

    rows: Array
    rewards: Array
    win_shares: Array
    seats: Array  # The learner's own, as against those of its copies.
    truncated: Array


class Arena:
    """Each new game draws its setup, its seats and its opponents."""

    def __init__(
        self,
        setups: tuple[Setup, ...],
        cast: Cast,
        tuning: Hyperparameters,
        settles: bool,
        seed: int,
        threads: int,
    ) -> None:
        self.batch, self._cast, self._threads = RawBatch.empty(setups, tuning.envs), cast, threads
        self._reward, self._margin = check_reward(tuning.reward, tuning.gamma)[0], tuning.margin
        self._settles, self._seed, self._dealt = settles, seed, 0
        self._random, self._table = np.random.default_rng(seed), Table(self.batch, cast.agents, threads)
        # The table plays the compiled agents alone. The others move once a step, in batches as large as ours.
        self._compiled = np.array([False, *(isinstance(agent, Bot) for agent in cast.agents)])
        self._lineups, self._seats = np.zeros_like(self._table.lineups), np.zeros(tuning.envs, np.int64)
        self._routine_seats = np.zeros(tuning.envs, np.int64)
        self._deal(self.batch.all_rows)

    def stagger(self) -> None:
        """Start the games at different stages, so that no rollout holds only openings or only endings."""
        batch, greedy = self.batch, make_agent("greedy")
        heads = self._random.integers(USUAL_DECISIONS, size=len(batch))
        for decision in range(heads.max()):
            rows = np.flatnonzero((heads > decision) & (batch.states["ending"] == 0))
            batch.play(rows, greedy.moves(batch, rows))
        self._deal(np.flatnonzero(batch.states["ending"]))

    def begin_rollout(self) -> None:
        if self._cast.league:
            self._cast.league.draw(self._random)
        agents = [agent.member if isinstance(agent, League) else agent for agent in self._cast.agents]
        self._others: list[tuple[int, Any]] = [
            (i, agent) for i, agent in enumerate(agents, 1) if not self._compiled[i]
        ]
        planning = [isinstance(agent, PolicyAgent) and agent.policy.settles_routine for agent in agents]
        self._planning = np.array([self._settles, *planning])
        self._note_routine_seats(self.batch.all_rows)
        self._play(self.batch.all_rows, np.full(len(self.batch), NO_PLAN))

    def learners_rows(self) -> Array:
        return np.flatnonzero((self._movers() == CALLER) & (self.batch.states["ending"] == 0))

    def step(self, rows: Array, plans: Array) -> Endings:
        """Play the learner's plans, and one move of each agent in Python. Games that end are replaced."""
        batch, movers = self.batch, self._movers()
        movers[batch.states["ending"] != 0] = CALLER
        for mover, agent in self._others:
            if len(theirs := np.flatnonzero(movers == mover)):
                chosen = agent.plans(batch, theirs) if self._planning[mover] else ask(agent, batch, theirs)
                rows, plans = np.concatenate([rows, theirs]), np.concatenate([plans, chosen])
        self._play(rows, plans)
        endings = self.score(ended := np.flatnonzero(batch.states["ending"]))
        if len(ended):
            self._deal(ended)
            self._note_routine_seats(ended)
            self._play(ended, np.full(len(ended), NO_PLAN))
        return endings

    def worth(self, rows: Array) -> Array:
        """Return each seat's reward in a game that is finished, and the shaping's potential in the others."""
        batch, out = self.batch, np.zeros((len(rows), MAX_PLAYERS), np.float32)
        _write_worth(
            batch.states, batch.rules, batch.setup_ids, rows, self._reward, np.zeros(MAX_PLAYERS), out
        )
        return out

    def _movers(self) -> Array:
        return self._lineups[self.batch.all_rows, self.batch.states["seat"]]

    def _play(self, rows: Array, plans: Array) -> None:
        """Play on until the learner or an agent in Python has a decision that is not routine."""
        states = self.batch.states
        while len(rows):
            follow(self.batch, rows, plans, self._routine_seats[rows], self._threads)
            rows = rows[self._table.lineups[rows, states["seat"][rows]] != CALLER]
            rows = rows[states["ending"][rows] == 0]
            self._table.advance(rows)
            plans = np.full(len(rows), NO_PLAN)

    def _deal(self, rows: Array) -> None:
        batch = self.batch
        batch.setup_ids[rows] = self._random.integers(len(batch.setups), size=len(rows))
        batch.deal(rows, np.full(len(rows), self._seed), self._dealt + np.arange(len(rows)))
        self._dealt += len(rows)
        self._seats[rows], lineups = self._cast.lineups(
            batch.rules["players"][batch.setup_ids[rows]], self._random
        )
        self._lineups[rows], self._table.lineups[rows] = lineups, lineups * self._compiled[lineups]

    def _note_routine_seats(self, rows: Array) -> None:
        self._routine_seats[rows] = self._planning[self._lineups[rows]] @ (
            1 << np.arange(self._lineups.shape[1])
        )

    def score(self, rows: Array) -> Endings:
        rewards, shares = self.worth(rows), np.zeros((len(rows), MAX_PLAYERS), np.float32)
        if not len(rows):
            return Endings(rows, rewards, shares, rows, rows)
        games = self.batch.outcomes(rows)
        seated, width = games.ranks > 0, games.ranks.shape[1]
        shares[:, :width] = games.win_shares
        standings = np.where(seated, games.powered + np.tanh(games.money / MONEY_PER_CITY), -1)
        second, first = np.sort(standings, axis=1)[:, -2:].T[:, :, None]
        leads = standings - np.where(standings == first, second, first)
        rewards[:, :width] += self._margin * np.tanh(leads / CLEAR_LEAD)
        # A game that nobody ends is lost by all, or players who are behind would learn to drag it out.
        rewards -= (games.truncated / (seated.sum(axis=1) - 1))[:, None]
        return Endings(rows, rewards, shares, self._seats[rows], games.truncated)


@entry
def _write_worth(
    states: Array, rules: Array, setup_ids: Array, rows: Array, kind: int, before: Array, out: Array
) -> None:
    for i in range(len(rows)):
        for seat in range(len(before)):
            before[seat] = 0
        write_rewards(states[rows[i]], rules[setup_ids[rows[i]]], kind, 1.0, before, out[i])
