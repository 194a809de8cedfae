"""A policy's win rate in games that no run trains on."""

import math
from typing import Any

import numpy as np

from pg_env.agents.policy import Policy
from pg_env.engine.state import TRUNCATED
from pg_env.envs.common import Settings
from pg_env.envs.learner_batch import LearnerBatch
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
    rate = float(batch.win_shares(batch.everyone).mean())
    low, high = wilson_interval(rate, games)
    truncated = int((batch.states["ending"] == TRUNCATED).sum())
    return Evaluation(
        steps=record.steps,
        seconds=round(record.seconds, 1),
        games=games,
        win_rate=rate,
        low=round(low, 4),
        high=round(high, 4),
        truncated=truncated,
    )


def wilson_interval(rate: float, games: int) -> tuple[float, float]:
    extra = 1.96**2 / games
    spread = math.sqrt(extra * rate * (1 - rate) + extra**2 / 4)
    return (rate + extra / 2 - spread) / (1 + extra), (rate + extra / 2 + spread) / (1 + extra)
