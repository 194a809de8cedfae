"""Which games the slots of a batch play."""

import numpy as np

from pg_env.support.checks import check_seed
from pg_env.support.structs import Array


class Runs:
    """Each slot takes its games from a run of its own, or from one that the slots share.

    Attributes:
        seeds: The seed of each slot's run.
        indexes: The place of each slot's next game in its run.
        shared_seed: The seed of the run that was last shared.
    """

    def __init__(self, count: int) -> None:
        self.seeds = np.zeros(count, np.int64)
        self.indexes = np.zeros(count, np.int64)
        self.shared_seed = 0
        self._strides = np.zeros(count, np.int64)

    def share(self, rows: Array, seed: int | None) -> None:
        """From now on slot i among these plays games i, i + count, i + 2 * count... of the seed's run."""
        self.shared_seed = check_seed(seed)
        self.seeds[rows] = self.shared_seed
        self.indexes[rows] = rows
        self._strides[rows] = len(self.seeds)

    def give(self, row: int, seed: int) -> None:
        """From now on this slot plays the games that a single environment with the seed would."""
        self.seeds[row] = check_seed(seed)
        self.indexes[row] = 0
        self._strides[row] = 1

    def take(self, rows: Array) -> tuple[Array, Array]:
        """Return the run's seed and the index of the next game in each of these slots, and move them on."""
        indexes = self.indexes[rows]
        self.indexes[rows] = indexes + self._strides[rows]
        return self.seeds[rows], indexes
