"""Judging a run's policy, on deals that no run trains on."""

from dataclasses import dataclass

import numpy as np

from pg_env.agents.opponents import LearnerSeating, Opponents
from pg_env.agents.policies.policy import Policy
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.tournament.statistics import wilson_interval
from pg_env.training.settings import Evaluation, RunRecord

CURVE_SEED = 1_000_001
RESULT_SEED = 1_000_002
CURVE_SHARE = 5  # A point of the curve plays a fifth as many games as the final evaluation.


@dataclass(frozen=True)
class Judge:
    """Plays a policy from a random seat in each game. Truncated games rank as they stand.

    Attributes:
        games: The number of games in the final evaluation.
    """

    setups: tuple[Setup, ...]
    opponents: Opponents
    games: int

    def point_of_curve(self, policy: Policy, record: RunRecord) -> Evaluation:
        """Return the smaller evaluation of a checkpoint."""
        return self._evaluate(policy, record, max(self.games // CURVE_SHARE, 1), CURVE_SEED)

    def result(self, policy: Policy, record: RunRecord) -> Evaluation:
        """Return the final evaluation, whose deals are not those of the curve."""
        return self._evaluate(policy, record, self.games, RESULT_SEED)

    def _evaluate(self, policy: Policy, record: RunRecord, games: int, seed: int) -> Evaluation:
        batch = RawBatch.empty(self.setups, games)
        if games < len(self.setups):
            batch.setup_ids[:] = np.random.default_rng(seed).choice(len(self.setups), games, replace=False)
        seating = LearnerSeating(batch, self.opponents, learner=make_agent(policy))
        seating.deal(batch.all_rows, np.full(games, seed), batch.all_rows)
        outcomes = batch.outcomes()
        win_rate = float(outcomes.win_shares[batch.all_rows, seating.seats].mean())
        low, high = wilson_interval(win_rate, games)
        return Evaluation(
            steps=record.steps,
            seconds=round(record.seconds, 1),
            games=games,
            win_rate=win_rate,
            low=round(low, 4),
            high=round(high, 4),
            truncated=int(outcomes.truncated.sum()),
        )
