"""Who sits where in each game of a tournament, and on which cards. It needs neither agents nor boards."""

import hashlib
import math
from functools import cached_property
from itertools import combinations, permutations
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator

from pg_env.support.structs import Array

MAX_ENTRANTS = 256
MAX_CROSS_PLAY = 64
LEAST_BLOCKS = 8  # Fewer say too little about their variance.
REVISION = 2  # A release that seats or deals a game otherwise takes the next number.

Names = Annotated[list[str], Field(min_length=1, fail_fast=True)]
Seed = Annotated[int, Field(ge=0, lt=2**64)]


class Schedule(BaseModel):
    """A deal seats one table, or in cross-play one for each pair, and each table plays every rotation.

    Games are played deal by deal, and a game's place is its index in that order. Its number is the same,
    except in a league: there the numbers run table by table, so that they stay when an entrant joins.

    Attributes:
        agents: The entrants as listed, with repeats.
        joined: The entrants of a league, in the order in which they joined it.
        unpaired: The entrants whose games have fresh deals in any case, since they could learn a deck.
        unpaired_seed: The seed of those games, if the league's own was chosen before they joined.
    """

    schedule_revision: int = REVISION
    agents: Annotated[Names, Field(max_length=MAX_ENTRANTS)]
    variants: Names
    players: Annotated[int, Field(ge=2, le=6)]
    options: dict[str, Any]
    games: Annotated[int, Field(ge=1, lt=2**63)]
    seed: Seed
    time_limit: float | None
    time_bank: float | None = None
    records: bool
    retries: Annotated[int, Field(ge=0)] = 0
    fresh_deals: bool = False
    cross_play: bool = False
    joined: Annotated[list[str], Field(fail_fast=True)] = []
    unpaired: Annotated[list[str], Field(fail_fast=True)] = []
    unpaired_seed: Seed | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.cross_play:
            check_league_size(len(self.names))
        if self.joined and (not self.cross_play or sorted(self.joined) != sorted(self.names)):
            raise ValueError("joined: must list each agent of a cross-play once")
        round_size = len(self.variants) * self.deal_size
        if self.games % round_size:
            raise ValueError(f"games: must be a multiple of {round_size} (got {self.games})")
        return self

    @cached_property
    def names(self) -> list[str]:
        """The distinct entrants, in the order listed."""
        return list(dict.fromkeys(self.agents))

    @cached_property
    def deal_size(self) -> int:
        """The number of games in a deal."""
        tables = count_tables(len(self.names), self.players) if self.cross_play else 1
        return tables * self.players

    @cached_property
    def deals(self) -> int:
        """The number of deals of each variant."""
        return self.games // (len(self.variants) * self.deal_size)

    @cached_property
    def is_timed(self) -> bool:
        """Whether users' code plays against a clock."""
        return self.time_limit is not None or self.time_bank is not None

    @cached_property
    def is_all_fresh(self) -> bool:
        """Whether no two games have the same cards."""
        paired_entrants = len(self.names) - len(self.unpaired)
        return self.fresh_deals or (self.cross_play and paired_entrants < 2)

    @cached_property
    def block_size(self) -> int:
        """The number of games in a block, which shares neither its cards nor its seating with another.

        A block is a deal. In a long tournament it is all the deals of one circle of `lineups`.
        """
        if self.cross_play or self.deals < LEAST_BLOCKS * self._deals_in_circle:
            return self.deal_size
        return self._deals_in_circle * self.deal_size

    @cached_property
    def _deals_in_circle(self) -> int:
        return len(self.agents) // math.gcd(len(self.agents), self.players)

    @cached_property
    def _pairs(self) -> Array:
        """For each table of a league, the entrant that plays alone and the one in the other seats."""
        entrants = range(len(self.names))
        if self.players > 2:
            return np.array(list(permutations(entrants, 2)))
        # Both are alone, so one table serves both.
        return np.array([sorted(pair, key=self.names.__getitem__) for pair in combinations(entrants, 2)])

    @cached_property
    def _tables_as_joined(self) -> Array:
        """The tables in the order of their games' numbers."""
        turns = np.array([self.joined.index(name) for name in self.names])[self._pairs]
        return np.lexsort((turns[:, 0], turns.min(axis=1), turns.max(axis=1)))

    def numbers_of(self, places: Array) -> Array:
        """Return the numbers of the games at these places."""
        if not self.joined:
            return places
        deals, within_deal = np.divmod(places, self.deal_size)
        tables, turns = np.divmod(within_deal, self.players)
        rotations = np.argsort(self._tables_as_joined)[tables] * (self.games // self.deal_size) + deals
        return rotations * self.players + turns

    def places_of(self, games: Array) -> Array:
        """Return the places of the games of these numbers."""
        if not self.joined:
            return games
        tables, deals = np.divmod(games // self.players, self.games // self.deal_size)
        return deals * self.deal_size + self._tables_as_joined[tables] * self.players + games % self.players

    def variants_of(self, games: Array) -> Array:
        """Return the index of each game's variant."""
        return self.places_of(games) // (self.deals * self.deal_size)

    def blocks_of(self, games: Array) -> Array:
        """Return for each game the place at which its block begins."""
        places = self.places_of(games)
        return places - places % (self.deals * self.deal_size) % self.block_size

    def lineups(self, games: Array) -> Array:
        """Return the entrant in each seat of these games.

        The agents stand in a shuffled circle, and each deal seats the next few. When that comes out
        even, they are shuffled again. So all play equally often, whether there are more than seats or fewer.
        """
        count = len(self.agents)
        players = self.players
        rotated = (np.arange(players) - games[:, None]) % players
        if self.cross_play:
            return self._pairs[self._tables_of(games)[:, None], np.minimum(rotated, 1)]
        deals, deal_of_game = np.unique(games // players, return_inverse=True)
        circles, turns = np.divmod(deals % self.deals, self._deals_in_circle)
        places = (turns[:, None] * players + self._permutations(2 * deals + 1, players)) % count
        entries = np.take_along_axis(self._permutations(2 * circles, count), places, axis=1)
        tables = self._entrants[entries]
        for shift in range(2, players // 2 + 1):  # Rotating A B A B would play the same games twice.
            repeats = (tables == np.roll(tables, shift, axis=1)).all(axis=1)
            tables[repeats] = np.sort(tables[repeats], axis=1)
        return tables[deal_of_game[:, None], rotated]

    def cards_of(self, games: Array, lineups: Array) -> tuple[Array, Array]:
        """Return for each game the seed and the index of the game of `simulate` that has the same cards."""
        has_unpaired = self._is_unpaired[lineups].any(axis=1)
        paired = self.places_of(games) // self.deal_size
        fresh = games
        if self.cross_play:  # Its tables' cards follow from their names, and not from who else plays.
            fresh = self._first_cards[self._tables_of(games)] + paired * self.players + games % self.players
        unpaired_seed = self.seed if self.unpaired_seed is None else self.unpaired_seed
        seeds = np.where(has_unpaired, unpaired_seed, self.seed)
        return seeds, np.where(has_unpaired | self.fresh_deals, fresh, paired)

    @cached_property
    def _entrants(self) -> Array:
        """For each of `agents`, its index in `names`."""
        return np.array([self.names.index(name) for name in self.agents])

    @cached_property
    def _is_unpaired(self) -> Array:
        return np.array([name in self.unpaired for name in self.names])

    @cached_property
    def _first_cards(self) -> Array:
        return np.array([hashed(self.names[one], self.names[other]) >> 11 for one, other in self._pairs])

    def _tables_of(self, games: Array) -> Array:
        return self.places_of(games) % self.deal_size // self.players

    def _permutations(self, keys: Array, size: int) -> Array:
        """A permutation for each key, from the seed and that key alone (SplitMix64)."""
        z = (keys[:, None] * size + np.arange(size)).astype(np.uint64)
        z = z * np.uint64(0x9E3779B97F4A7C15) + np.uint64(self.seed)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
            z = (z ^ z >> np.uint64(shift)) * np.uint64(factor)
        return np.argsort(z, axis=1, kind="stable")


def check_league_size(entrants: int) -> None:
    if not 2 <= entrants <= MAX_CROSS_PLAY:
        raise ValueError(f"cross-play takes 2 to {MAX_CROSS_PLAY} different agents, not {entrants}")


def count_tables(entrants: int, players: int) -> int:
    """Return how many tables each deal of cross-play seats."""
    ordered_pairs = entrants * (entrants - 1)
    return ordered_pairs // 2 if players == 2 else ordered_pairs


def hashed(*parts: int | str) -> int:
    """Return 63 bits that follow from the parts, and from which they cannot be worked out."""
    return int.from_bytes(hashlib.sha256(ascii(parts).encode()).digest()[:8]) >> 1
