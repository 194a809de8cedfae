"""The results of a shard's games."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from pg_env.games.batch import RawBatch
from pg_env.games.game import Game
from pg_env.support.structs import Array
from pg_env.tournament.sources import Source

BY_SEAT = ("ranks", "powered", "cities", "money")
BY_GAME = ("rounds", "decisions", "truncated")
CAUSES = ("error", "illegal move", "time limit", "crash")


class Forfeit(NamedTuple):
    """The fault by which a seat lost its game."""

    game: int
    seat: int
    decision: int  # how many the game had seen
    cause: str
    detail: str


@cache
def row_type(players: int) -> np.dtype[Any]:
    """Return the type of a game's row. `order` lists the seats in the first round's player order."""
    by_seat = [(name, "i4", (players,)) for name in ("agents", "order", "retries", *BY_SEAT)]
    return np.dtype([("game", "i8"), *by_seat, *((name, "i4") for name in BY_GAME)])


@dataclass
class Results:
    """Consecutive games, and the users' files that their worker had imported by the end of them."""

    rows: Array
    forfeits: list[Forfeit] = field(default_factory=list)
    records: list[Game] = field(default_factory=list)
    imports: list[Source] = field(default_factory=list)

    @classmethod
    def read(
        cls, games: Array, lineups: Array, batch: RawBatch, forfeits: Sequence[Forfeit] = ()
    ) -> "Results":
        """Read finished games. A seat that forfeited ranks last, and the others close up."""
        players = lineups.shape[1]
        rows, played = np.zeros(len(games), row_type(players)), batch.outcomes()
        rows["game"], rows["agents"], rows["order"] = games, lineups, batch.states["first_order"][:, :players]
        for name in (*BY_SEAT, *BY_GAME):
            rows[name] = getattr(played, name)
        for number in {forfeit.game for forfeit in forfeits}:
            ranks = rows["ranks"][number - games[0]]
            out = np.isin(np.arange(players), [f.seat for f in forfeits if f.game == number])
            ranks[:] = np.where(out, players, 1 + (ranks[~out] < ranks[:, None]).sum(axis=1))
        return cls(rows, sorted(forfeits))

    @classmethod
    def join(cls, parts: Sequence["Results"]) -> "Results":
        """Join the results of consecutive games."""
        return cls(
            np.concatenate([part.rows for part in parts]),
            [forfeit for part in parts for forfeit in part.forfeits],
            [record for part in parts for record in part.records],
        )
