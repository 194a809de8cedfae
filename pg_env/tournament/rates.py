"""Win rates and their 95% intervals, from sums that do not depend on the order of the games."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

from pg_env.support.structs import Array
from pg_env.tournament.statistics import Z, wilson_interval

PARTS = 60  # Every share of a win is a whole number of these parts, so that sums are exact.
# Of a count of wins. A smaller one cannot be measured: a sample may lack the few games that go otherwise.
LEAST_VARIANCE = 2.0


class Sums(NamedTuple):
    """What is known of one rate. Wins are in PARTS, and the last three add up a product for each block.

    A case is one chance to win, such as a seat played. A block is a run of games that is independent of all
    others, such as the rotations of a deal.
    """

    wins: int = 0
    cases: int = 0
    games: int = 0
    blocks: int = 0
    wins_by_wins: int = 0
    wins_by_cases: int = 0
    cases_by_cases: int = 0


class Rates:
    """Many rates at once, each under a whole number as its key.

    Args:
        by_blocks: Whether the intervals go by how much the blocks differ. Otherwise a game is one trial.
        rotations: How many games have the same cards.
        one_win_a_game: Whether the cases of a key in one game share a single win, as an entrant's seats do.
    """

    def __init__(self, by_blocks: bool, rotations: int, one_win_a_game: bool = True) -> None:
        self._by_blocks = by_blocks
        self._rotations = rotations
        self._one_win_a_game = one_win_a_game
        self.sums: defaultdict[int, Sums] = defaultdict(Sums)

    def add(self, blocks: Array, keys: Array, wins: Array, cases_in_game: Array | int = 1) -> None:
        """Count the cases of whole blocks. The arguments are broadcast, to one value for each case.

        Args:
            blocks: A small whole number for each block.
            wins: From 0 to 1.
            cases_in_game: How many cases of the same key its game has.
        """
        blocks, keys, wins, cases_in_game = map(
            np.ravel, np.broadcast_arrays(blocks, keys, wins, cases_in_game)
        )
        block_count = blocks.max() + 1
        groups, group_of_case = np.unique(keys * block_count + blocks, return_inverse=True)
        won = np.bincount(group_of_case, np.rint(wins * PARTS))
        cases = np.bincount(group_of_case)
        games = np.rint(np.bincount(group_of_case, 1 / cases_in_game))
        columns = [won, cases, games, np.ones(len(groups)), won * won, won * cases, cases * cases]
        distinct, firsts = np.unique(groups // block_count, return_index=True)
        totals = np.add.reduceat(np.stack(columns, axis=1).astype(np.int64), firsts)
        for key, more in zip(distinct.tolist(), totals.tolist(), strict=True):
            self.sums[key] = Sums(*map(sum, zip(self.sums[key], more, strict=True)))

    def wins(self, key: int) -> float:
        return self.sums[key].wins / PARTS

    def cases(self, key: int) -> int:
        return self.sums[key].cases

    def rate(self, key: int) -> float | None:
        sums = self.sums[key]
        return sums.wins / (PARTS * sums.cases) if sums.cases else None

    def interval(self, key: int) -> list[float] | None:
        rate = self.rate(key)
        if rate is None:
            return None
        sums = self.sums[key]
        most_wins = sums.games if self._one_win_a_game else sums.cases
        share = sums.wins / (PARTS * most_wins)
        trials = self._effective_trials(sums, share, most_wins) if self._by_blocks else sums.games
        low, high = binomial_interval(share, trials)
        highest_rate = most_wins / sums.cases
        return [min(low * highest_rate, rate), max(high * highest_rate, rate)]

    def _effective_trials(self, sums: Sums, share: float, most_wins: int) -> float:
        """Return how many independent trials would vary as the blocks do (Korn and Graubard, 1998)."""
        if sums.blocks < 2 or share in (0, 1):  # Nothing shows how they vary.
            return max(sums.games / self._rotations, 1)
        mean = sums.wins / sums.cases
        squares = sums.wins_by_wins - 2 * mean * sums.wins_by_cases + mean**2 * sums.cases_by_cases
        in_games = sums.games / (PARTS * most_wins)
        measured = squares * in_games**2 * sums.blocks / (sums.blocks - 1)
        binomial = sums.games * share * (1 - share)
        design_effect = max(measured, LEAST_VARIANCE) / max(binomial, LEAST_VARIANCE)
        student = float(stdtrit(sums.blocks - 1, 0.975))
        return sums.games / design_effect * (Z / student) ** 2


def binomial_interval(rate: float, trials: float) -> list[float]:
    """Return Wilson's interval, widened where a few wins or losses would make one end miss over 5%."""
    low, high = wilson_interval(rate, trials)
    wins = rate * trials
    losses = (1 - rate) * trials
    if wins:
        low = min(low, float(betaincinv(wins, losses + 1, 0.05)))
    if losses:
        high = max(high, float(betaincinv(wins + 1, losses, 0.95)))
    return [low, high]
