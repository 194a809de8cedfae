"""A policy's win rate in games that no run trains on."""

from typing import Any

import numpy as np

from pg_env.agents.policy import Policy
from pg_env.engine.state import TRUNCATED
from pg_env.envs.common import Settings
from pg_env.envs.learner_batch import LearnerBatch
from pg_env.tournament.rates import Rates
from pg_env.training.settings import Evaluation, RunRecord

# Training draws its runs' seeds from 2**62 up, so it never deals these games.
CURVE_SEED, RESULT_SEED = 1_000_001, 1_000_002


def training_seed(seed: int, steps: int) -> int:
    return int(np.random.default_rng([seed, steps]).integers(1 << 62, 1 << 63))


def evaluate(
    policy: Policy, settings: Settings, opponents: Any, games: int, seed: int, record: RunRecord
) -> Evaluation:
    """From a random seat in each game. A truncated game counts as lost."""
    batch = LearnerBatch(settings, games, opponents, None, 1)
    batch.seed(seed)
    batch.restart(batch.everyone)
    while len(playing := np.flatnonzero(batch.states["ending"] == 0)):
        actions = np.zeros(games, np.int64)
        actions[playing] = policy.act(*batch.observe(playing))
        batch.step(actions)
    wins = Rates(1)
    wins.add(batch.everyone, np.array(0), batch.win_shares(batch.everyone), np.array(True))
    low, high = wins.interval(0) or (0, 1)
    truncated = int((batch.states["ending"] == TRUNCATED).sum())
    return Evaluation(
        steps=record.steps,
        seconds=round(record.seconds, 1),
        games=games,
        win_rate=wins.score(0) / games,
        low=round(low, 4),
        high=round(high, 4),
        truncated=truncated,
    )
