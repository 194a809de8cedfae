"""Everything that decides a tournament's results, and who sits where in each game."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from pg_env._version import __version__
from pg_env.engine.jit import Array
from pg_env.engine.setup import Setup
from pg_env.tournament.entrants import Entrant, digest_of


@dataclass(frozen=True)
class Plan:
    """Game g is rotation g % players of deal g // players. The numbers run on through the variants."""

    variants: tuple[str, ...]
    setups: tuple[Setup, ...]
    entrants: tuple[Entrant, ...]
    entries: tuple[int, ...]  # the entrants as listed, with repeats
    deals: int  # of each variant
    seed: int
    time_limit: float | None
    records: bool

    @property
    def players(self) -> int:
        return self.setups[0].players

    @property
    def games(self) -> int:
        return len(self.setups) * self.deals * self.players

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    def variant_of(self, game: int) -> int:
        return game // (self.deals * self.players)

    def shard_at(self, game: int, deals: int) -> range:
        """The shard that starts at this game: whole deals of one variant."""
        variant_end = (self.variant_of(game) + 1) * self.deals * self.players
        return range(game, min(game + deals * self.players, variant_end))

    def lineups(self, games: Array) -> Array:
        """The entrant in each seat of these games.

        The entries stand in a shuffled circle, and each deal seats the next few. When that comes out
        even, they are shuffled again. So all play equally often, whether there are more than seats or fewer.
        """
        count, seats = len(self.entries), np.arange(self.players)
        deals, of_game = np.unique(games // self.players, return_inverse=True)
        circles, turns = np.divmod(deals % self.deals, count // math.gcd(count, self.players))
        places = (turns[:, None] * self.players + self._shuffles(2 * deals + 1, self.players)) % count
        tables = np.take_along_axis(self._shuffles(2 * circles, count), places, axis=1)
        return np.array(self.entries)[tables[of_game[:, None], (seats - games[:, None]) % self.players]]

    def settings(self, digests: list[str]) -> dict[str, Any]:
        """As plain data. Two runs with the same settings play the same games."""
        boards = [json.dumps(setup.board.to_data()).encode() for setup in self.setups]
        return {
            "version": __version__,
            "agents": [self.names[entry] for entry in self.entries],
            "agent_contents": [list(pair) for pair in zip(self.names, digests, strict=True)],
            "variants": list(self.variants),
            "board_contents": [[name, digest_of(b)] for name, b in zip(self.variants, boards, strict=True)],
            "players": self.players,
            "options": self.setups[0].changed_options(),
            "games": self.games,
            "seed": self.seed,
            "time_limit": self.time_limit,
            "records": self.records,
        }

    def _shuffles(self, keys: Array, size: int) -> Array:
        """A permutation for each key, from the seed and that key alone (SplitMix64)."""
        z = (keys[:, None] * size + np.arange(size)).astype(np.uint64)
        z = z * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.seed)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = (z ^ z >> np.uint64(shift)) * np.uint64(factor)
        return np.argsort(z, axis=1, kind="stable")
