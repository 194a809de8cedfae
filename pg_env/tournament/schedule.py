"""Who sits where in each game of a tournament. It is plain data, and needs neither agents nor boards."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations
from typing import Any

import numpy as np

from pg_env.support.structs import Array


@dataclass(frozen=True)
class Schedule:
    """The games are numbered deal by deal, and the numbers run on through the variants.

    A deal seats one table, or in cross-play one for each pair of entrants, and each table plays once in
    every rotation. With fresh deals the seating is the same, but each game's cards are shuffled anew.
    """

    variants: tuple[str, ...]
    names: tuple[str, ...]  # of the distinct entrants
    entries: tuple[int, ...]  # the entrants as listed, with repeats
    players: int
    options: dict[str, Any]
    deals: int  # of each variant
    seed: int
    time_limit: float | None
    records: bool
    retries: int
    fresh_deals: bool
    cross_play: bool

    @cached_property
    def pairs(self) -> Array:
        """For each table of cross-play, the entrant that plays alone and the one in the other seats."""
        # With two players both are alone, so one table serves both.
        choose = combinations if self.players == 2 else permutations
        return np.array(list(choose(range(len(self.names)), 2)))

    @property
    def tables(self) -> int:
        """The number of tables that each deal seats."""
        return len(self.pairs) if self.cross_play else 1

    @property
    def deal_size(self) -> int:
        """The number of games in a deal."""
        return self.tables * self.players

    @property
    def games(self) -> int:
        """The number of games in all."""
        return len(self.variants) * self.deals * self.deal_size

    def variant_of(self, game: int) -> int:
        """Return the index of a game's variant."""
        return game // (self.deals * self.deal_size)

    def shuffles_of(self, games: Array) -> Array:
        """Return for each game the index of the game of `simulate` that has the same cards."""
        return games if self.fresh_deals else games // self.deal_size

    def shard_at(self, game: int, deals: int) -> range:
        """Return the shard that starts at this game: whole deals of one variant."""
        variant_end = (self.variant_of(game) + 1) * self.deals * self.deal_size
        return range(game, min(game + deals * self.deal_size, variant_end))

    def lineups(self, games: Array) -> Array:
        """Return the entrant in each seat of these games.

        The entries stand in a shuffled circle, and each deal seats the next few. When that comes out
        even, they are shuffled again. So all play equally often, whether there are more than seats or fewer.
        """
        count, seats = len(self.entries), np.arange(self.players)
        rotated = (seats - games[:, None]) % self.players
        if self.cross_play:
            return self.pairs[(games // self.players % self.tables)[:, None], np.minimum(rotated, 1)]
        deals, of_game = np.unique(games // self.players, return_inverse=True)
        circles, turns = np.divmod(deals % self.deals, count // math.gcd(count, self.players))
        places = (turns[:, None] * self.players + self._permutations(2 * deals + 1, self.players)) % count
        tables = np.take_along_axis(self._permutations(2 * circles, count), places, axis=1)
        return np.array(self.entries)[tables[of_game[:, None], rotated]]

    def _permutations(self, keys: Array, size: int) -> Array:
        """A permutation for each key, from the seed and that key alone (SplitMix64)."""
        z = (keys[:, None] * size + np.arange(size)).astype(np.uint64)
        z = z * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.seed)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = (z ^ z >> np.uint64(shift)) * np.uint64(factor)
        return np.argsort(z, axis=1, kind="stable")
