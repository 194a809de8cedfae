"""Wilson's interval, ratings, and the ranking of cross-play."""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from pg_env.support.structs import Array

Z = 1.959964  # 95%

Outcome = tuple[list[int], list[int]]  # the agent and the rank of each seat


def wilson_interval(rate: float, trials: float) -> list[float]:
    """Return Wilson's 95% interval of a rate over independent trials. Both ends rise with the rate."""
    centre = (rate + Z * Z / (2 * trials)) / (1 + Z * Z / trials)
    half = Z * math.sqrt(rate * (1 - rate) / trials + (Z / (2 * trials)) ** 2) / (1 + Z * Z / trials)
    return [max(min(centre - half, rate), 0.0), min(max(centre + half, rate), 1.0)]


def ratings_of(outcomes: Sequence[Outcome], agents: int) -> list[tuple[float, float] | None]:
    """Return each agent's mu and sigma in the Plackett-Luce model, or None if it met no other."""
    from openskill.models import PlackettLuce

    model = PlackettLuce(tau=0.0)  # skill does not drift
    ratings: dict[int, Any] = {}
    # The model weighs late games more, so no variant may come last.
    for lineup, ranks in random.Random(0).sample(outcomes, len(outcomes)):
        # An agent is not its own opponent: one of its seats stands for it.
        rank_of = dict(zip(lineup, ranks, strict=True))
        if len(rank_of) > 1:
            teams = [[ratings.get(agent) or model.rating()] for agent in rank_of]
            for agent, (rating,) in zip(rank_of, model.rate(teams, list(rank_of.values())), strict=True):
                ratings[agent] = rating
    return [(ratings[a].mu, ratings[a].sigma) if a in ratings else None for a in range(agents)]


def nash_ranking(names: Sequence[str], win_rates: Array) -> list[dict[str, Any]]:
    """Rank a cross-play matrix by Nash averaging, best first. A cell with no games is no advantage.

    Two who each pick an agent, and win by its advantage over the other's, play a zero-sum game. The agents
    in its equilibrium share rank 1, those in the equilibrium of the rest have rank 2, and so on. An agent
    outside an equilibrium has no effect on it, however many copies of it there are.
    """
    advantages = np.nan_to_num(win_rates - win_rates.T)
    ranks = np.zeros(len(names), int)
    weights = np.zeros(len(names))
    while len(left := np.flatnonzero(ranks == 0)):
        weights[left] = equilibrium(advantages[np.ix_(left, left)])
        ranks[left[weights[left] > 0]] = ranks.max() + 1
    averages = np.where(ranks == 1, 0, advantages @ np.where(ranks == 1, weights, 0))
    return [
        {
            "name": names[i],
            "rank": int(ranks[i]),
            "weight": weights[i].item(),
            "nash_average": averages[i].item(),
        }
        for i in np.lexsort((-weights, ranks))
    ]


def equilibrium(advantages: Array) -> Array:
    """Return the mixture of the greatest entropy against which no agent has an advantage."""
    from scipy.linalg import null_space
    from scipy.optimize import LinearConstraint, linprog, minimize
    from scipy.special import entr

    count = len(advantages)
    # In some equilibrium each agent either has weight or is strictly worse (Tucker). Maximizing the least
    # of these margins finds one, and so tells which agents have weight in any.
    column = np.ones((count, 1))
    limits = np.block([[advantages, 0 * column], [advantages - np.eye(count), column]])
    last = np.eye(count + 1)[-1]
    start = linprog(-last, limits, np.zeros(2 * count), [1 - last], [1]).x[:-1]
    used = start > -advantages @ start
    # The other equilibria lie along the directions that keep each of these agents level.
    level = null_space(np.vstack([advantages[np.ix_(used, used)], np.ones(used.sum())]))
    directions = np.zeros((count, level.shape[1]))
    directions[used] = level
    if level.size:
        worse = np.vstack([advantages[~used], -np.eye(count)[used]])
        best = minimize(
            lambda step: -entr(np.maximum(start + directions @ step, 0)).sum(),
            np.zeros(level.shape[1]),
            method="SLSQP",
            constraints=LinearConstraint(worse @ directions, ub=-worse @ start),
            tol=1e-14,
        )
        start = start + directions @ best.x
    return np.where(used, np.maximum(start.round(6), 1e-6), 0)
