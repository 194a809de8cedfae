"""Ratings from openskill's Plackett-Luce model."""

import random
from collections.abc import Sequence

from openskill.models import PlackettLuce, PlackettLuceRating

# A rating costs more than a compiled game, so a long tournament rates an even sample of its deals.
RATED_GAMES = 4000

Outcome = tuple[list[int], list[int]]  # the agent and the rank of each seat


def rate(outcomes: Sequence[Outcome], agents: int) -> list[tuple[float, float] | None]:
    """Each agent's mu and sigma, or None if it met no other."""
    model = PlackettLuce(tau=0.0)  # skill does not drift
    ratings: dict[int, PlackettLuceRating] = {}
    # The model weighs late games more, so no variant may come last.
    for lineup, ranks in random.Random(0).sample(outcomes, len(outcomes)):
        # An agent is not its own opponent: one of its seats stands for it.
        rank_of = dict(zip(lineup, ranks, strict=True))
        if len(rank_of) > 1:
            teams = [[ratings.get(agent) or model.rating()] for agent in rank_of]
            for agent, (rating,) in zip(rank_of, model.rate(teams, list(rank_of.values())), strict=True):
                ratings[agent] = rating
    return [(ratings[a].mu, ratings[a].sigma) if a in ratings else None for a in range(agents)]
