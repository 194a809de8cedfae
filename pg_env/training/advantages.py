"""Generalized advantage estimation (Schulman et al., 2016), for games in which the seats take turns."""

from typing import NamedTuple

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.engine.state import NOBODY
from pg_env.support.jit import entry
from pg_env.support.structs import Array

WIN_LAMBDA = 0.97  # The chances of winning look ahead by this factor for each decision of any seat.


class Trajectories(NamedTuple):
    """The arrays of a rollout, as steps x games. The last step is judged but not played.

    Attributes:
        seats: The seats in the order of the observation's rows, with the mover first.
        values: The network's value for each of those seats. It leaves out the shaping's potential.
        chances: The network's chance of winning for each of those seats.
        potentials: The shaping's potential, by absolute seat.
        ended: Whether the step's action ended the game.
        rewards: Where it did, each absolute seat's reward for the whole game.
        shares: Where it did, each absolute seat's share of the win.
    """

    masks: Array
    actions: Array
    log_probs: Array
    seats: Array
    values: Array
    chances: Array
    potentials: Array
    ended: Array
    rewards: Array
    shares: Array

    @staticmethod
    def empty(steps: int, games: int, actions: int) -> "Trajectories":
        """Return arrays of zeros for a rollout of so many steps."""
        by_seat = (steps + 1, games, MAX_PLAYERS)
        return Trajectories(
            masks=np.zeros((steps + 1, games, actions), np.bool_),
            actions=np.zeros((steps, games), np.int64),
            log_probs=np.zeros((steps, games), np.float32),
            seats=np.zeros(by_seat, np.int64),
            values=np.zeros(by_seat, np.float32),
            chances=np.zeros(by_seat, np.float32),
            potentials=np.zeros(by_seat, np.float32),
            ended=np.zeros((steps, games), np.bool_),
            rewards=np.zeros(by_seat, np.float32),
            shares=np.zeros(by_seat, np.float32),
        )


def estimate(played: Trajectories, gamma: float, gae_lambda: float) -> Array:
    """Return the advantages, and replace `values` and `chances` by what they should have been.

    Lambda runs along each seat's own decisions: over those of the others it would fade within a turn. Leaving
    the potential out of a network's value comes to the same as shaping the rewards.
    """
    advantages = np.empty(played.ended.shape, np.float32)
    _estimate(played, gamma, gae_lambda, np.zeros((3, MAX_PLAYERS), np.float32), advantages)
    return advantages


@entry
def _estimate(played: Trajectories, gamma: float, gae_lambda: float, room: Array, advantages: Array) -> None:
    # These three are by absolute seat, and are carried backward through a game.
    later_values = room[0]
    later_chances = room[1]
    returns = room[2]
    steps, count = played.ended.shape
    for i in range(count):
        for column in range(MAX_PLAYERS):
            seat = played.seats[steps, i, column]
            if seat != NOBODY:
                later_values[seat] = played.values[steps, i, column] + played.potentials[steps, i, seat]
                later_chances[seat] = played.chances[steps, i, column]
                returns[seat] = later_values[seat]
        for t in range(steps - 1, -1, -1):
            if played.ended[t, i]:
                for seat in range(MAX_PLAYERS):
                    later_values[seat] = played.rewards[t, i, seat]
                    later_chances[seat] = played.shares[t, i, seat]
                    returns[seat] = later_values[seat]
            mover = played.seats[t, i, 0]
            returns[mover] = gamma * (gae_lambda * returns[mover] + (1 - gae_lambda) * later_values[mover])
            later_values[mover] = played.values[t, i, 0] + played.potentials[t, i, mover]
            advantages[t, i] = returns[mover] - later_values[mover]
            for column in range(MAX_PLAYERS):
                seat = played.seats[t, i, column]
                if seat == NOBODY:
                    played.values[t, i, column] = 0
                    played.chances[t, i, column] = 0
                else:
                    guess = played.chances[t, i, column]
                    played.values[t, i, column] = returns[seat] - played.potentials[t, i, seat]
                    played.chances[t, i, column] = later_chances[seat]
                    later_chances[seat] += (1 - WIN_LAMBDA) * (guess - later_chances[seat])
