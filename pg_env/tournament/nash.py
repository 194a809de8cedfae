"""Ranking cross-play by Nash averaging (Balduzzi and others, "Re-evaluating Evaluation", 2018)."""

from typing import Any

import numpy as np

from pg_env.support.structs import Array


def nash_ranking(names: tuple[str, ...], win_rates: Array) -> list[dict[str, Any]]:
    """Rank the agents of a cross-play matrix, best first. A cell with no games counts as no advantage.

    Two who each pick an agent, and win by its advantage over the other's, play a zero-sum game. The agents
    in its equilibrium share rank 1, those in the equilibrium of the rest have rank 2, and so on. An agent
    outside an equilibrium has no effect on it, however many copies of it there are.
    """
    advantages = np.nan_to_num(win_rates - win_rates.T)
    ranks, weights = np.zeros(len(names), int), np.zeros(len(names))
    while len(left := np.flatnonzero(ranks == 0)):
        weights[left] = equilibrium(advantages[np.ix_(left, left)])
        ranks[left[weights[left] > 0]] = ranks.max() + 1
    averages = np.where(ranks == 1, 0, advantages @ (weights * (ranks == 1)))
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
