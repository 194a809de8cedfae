"""Rates with confidence intervals, where the games of one deal are not independent."""

import math

import numpy as np
from scipy.special import stdtrit

from pg_env.support.structs import Array

Z = 1.959964  # 95%


class Rates:
    """Many rates at once, in constant memory. The deal is the unit of sampling."""

    def __init__(self, count: int) -> None:
        # Over deals, of a deal's score s and its trials n: s, n, s², sn, n², and whether n > 0.
        self._sums = np.zeros((6, count))

    def add(self, deals: Array, keys: Array, scores: Array, counted: Array) -> None:
        """One trial for each element that is `counted`. A call holds whole deals, numbered from 0."""
        count = self._sums.shape[1]
        cells, scores, counted = (
            a.ravel() for a in np.broadcast_arrays(deals * count + keys, scores, counted)
        )
        size = (int(deals.max()) + 1) * count
        s = np.bincount(cells, scores * counted, size).reshape(-1, count)
        n = np.bincount(cells, counted, size).reshape(-1, count)
        self._sums += [part.sum(axis=0) for part in (s, n, s * s, s * n, n * n, n > 0)]

    def merge(self, other: "Rates") -> None:
        self._sums += other._sums

    def score(self, key: int) -> float:
        return float(self._sums[0, key])

    def trials(self, key: int) -> int:
        return int(self._sums[1, key])

    def rate(self, key: int) -> float | None:
        return self.score(key) / self.trials(key) if self.trials(key) else None

    def interval(self, key: int) -> list[float] | None:
        """Wilson's, for the number of independent trials that would vary as much as these deals do."""
        s, n, ss, sn, nn, deals = self._sums[:, key].tolist()
        if not n:
            return None
        p, trials = s / n, deals
        spread = ss - 2 * p * sn + p * p * nn
        if deals > 1 and spread > 1e-9 * nn:
            variance = spread / n**2 * deals / (deals - 1)
            trials = p * (1 - p) / variance * (Z / stdtrit(deals - 1, 0.975)) ** 2
        centre = (p + Z * Z / (2 * trials)) / (1 + Z * Z / trials)
        half = Z * math.sqrt(max(p * (1 - p), 0) / trials + (Z / (2 * trials)) ** 2) / (1 + Z * Z / trials)
        return [max(min(centre - half, p), 0.0), min(max(centre + half, p), 1.0)]
