"""A policy's view of a game: each seat's chance of winning, and the moves that cost their player most."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pg_env.games.game import Game
from pg_env.games.positions import Positions
from pg_env.render.position import games_so_far
from pg_env.support.structs import Array

MARKED_PER_SEAT = 2
SMALLEST_LOSS = 0.01

# Every move is weighed in a few deals of the unseen cards, and each seat's worst ones afresh in many.
_FEW_DEALS, _SHORTLIST, _MANY_DEALS = range(2), 6, range(2, 34)


class Evaluator(Protocol):
    """What the analysis needs of a policy."""

    def evaluate(self, positions: Positions) -> tuple[Array, Array]:
        """Return each position's priors by action, and its chances of winning by seat."""


class Slip(NamedTuple):
    """A move that lowered its player's chance, where the policy's own move would have kept it."""

    move: int  # Moves count from 1.
    seat: int
    played: str
    preferred: str
    loss: float


class Analysis(NamedTuple):
    """The chances by position and seat, and the costliest moves, the worst first."""

    chances: Array
    slips: list[Slip]


def analyse(policy: Evaluator, game: Game) -> Analysis:
    """Weigh each position and each move of a game. A policy that cannot play it raises a ValueError.

    The policy never gets the real deck, so it neither sees a hidden card nor blames a move for a draw.
    """
    if not hasattr(policy, "evaluate"):
        raise ValueError("it gives no chances of winning")
    games = games_so_far(game)
    positions = Positions.of(games).determinize(0)
    priors, chances = policy.evaluate(positions)
    actions = np.where(positions.action_mask(), priors, -1).argmax(axis=1).tolist()
    slips = [
        Slip(i + 1, seat, played, preferred, 0.0)
        for i, (seat, played) in enumerate(game.history())
        if (preferred := games[i].move_of(actions[i])) != played
    ]
    for seeds, kept in ((_FEW_DEALS, _SHORTLIST), (_MANY_DEALS, MARKED_PER_SEAT)):
        slips = _worst_of_each_seat(_weighed(policy, games, chances, slips, seeds), kept)
    return Analysis(chances.astype(float), [slip for slip in slips if slip.loss >= SMALLEST_LOSS])


def _weighed(
    policy: Evaluator, games: Sequence[Game], chances: Array, slips: list[Slip], seeds: range
) -> list[Slip]:
    """A move costs the fall in its player's chance, less any part that the preferred move would lose too."""
    if not slips:
        return []
    futures = []
    for slip in slips:
        for seed in seeds:
            for move in (slip.preferred, slip.played):
                futures.append(games[slip.move - 1].determinize(seed))
                futures[-1].play(move)
    after = policy.evaluate(Positions.of(futures))[1].reshape(len(slips), len(seeds), 2, -1).mean(axis=1)
    return [
        slip._replace(loss=float((np.minimum(chances[slip.move - 1], preferred) - played)[slip.seat]))
        for slip, (preferred, played) in zip(slips, after, strict=True)
    ]


def _worst_of_each_seat(slips: list[Slip], count: int) -> list[Slip]:
    worst: list[Slip] = []
    for slip in sorted(slips, key=lambda slip: -slip.loss):
        if sum(other.seat == slip.seat for other in worst) < count:
            worst.append(slip)
    return worst
