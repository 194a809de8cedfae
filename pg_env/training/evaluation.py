"""A policy's win rate in games that no run trains on."""

from typing import Any

import numpy as np

from pg_env.agents.seating import CALLER, Table
from pg_env.agents.specs import make_agent
from pg_env.engine.setup import Setup
from pg_env.games.batch import RawBatch
from pg_env.tournament.rates import Rates
from pg_env.training.cast import Cast
from pg_env.training.settings import Evaluation, RunRecord

# Training draws its runs' seeds from 2**62 up, so it never deals these games.
CURVE_SEED, RESULT_SEED = 1_000_001, 1_000_002


def training_seed(seed: int, steps: int, rank: int = 0) -> int:
    return int(np.random.default_rng([seed, steps, rank]).integers(1 << 62, 1 << 63))


def evaluate(
    policy: Any, setups: tuple[Setup, ...], opponents: Cast, games: int, seed: int, record: RunRecord
) -> Evaluation:
    """Play from a random seat in each game, and the setups in turn. A truncated game counts as lost."""
    batch, random = RawBatch.empty(setups, games), np.random.default_rng(seed)
    if games < len(setups):
        batch.setup_ids[:] = random.choice(len(setups), games, replace=False)
    table = Table(batch, [*opponents.agents, make_agent(policy)])
    seats, lineups = opponents.lineups(batch.rules["players"][batch.setup_ids], random)
    table.lineups[:] = np.where(lineups == CALLER, len(table.agents), lineups)
    table.deal(batch.all_rows, np.full(games, seed), batch.all_rows)
    outcomes, wins = batch.outcomes(), Rates(1)
    shares = outcomes.win_shares[batch.all_rows, seats] * ~outcomes.truncated
    wins.add(batch.all_rows, np.array(0), shares, np.array(True))
    low, high = wins.interval(0) or (0, 1)
    return Evaluation(
        steps=record.steps,
        seconds=round(record.seconds, 1),
        games=games,
        win_rate=wins.score(0) / games,
        low=round(low, 4),
        high=round(high, 4),
        truncated=int(outcomes.truncated.sum()),
    )
