"""The events of many games as one table of NumPy columns."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rich.console import Console
from rich.progress import track

from pg_env.engine import events as noted
from pg_env.engine.events import (
    CASH,
    EVENT_KINDS,
    EVENT_PHASES,
    FIRST,
    FORCED,
    KIND,
    MONEY,
    MOVE,
    PHASE,
    ROUND,
    SEAT,
    SECOND,
)
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY, SUPPLY_CONTRACT, TRANSFORMER
from pg_env.games.events import Event, end_event, event_rows_of, events_of, readers_of
from pg_env.games.game import Game
from pg_env.games.raw_game import RawGame
from pg_env.games.sources import GameSource
from pg_env.support.checks import check_choice, check_list
from pg_env.support.structs import Array

NO_AUCTION = -1
GAMES_AT_ONCE = 256
MANY_GAMES = 500  # Fewer are done before a progress bar could be read.

# The rules note no forfeit and no end, so these follow their kinds.
_KIND_NAMES = np.array([*(kind.name for kind in EVENT_KINDS), "forfeit", "end"], object)
_UNNOTED = {"forfeit": len(EVENT_KINDS), "end": len(EVENT_KINDS) + 1}
_PAYS = np.array([*(kind.pays for kind in EVENT_KINDS), False, False])
_PHASE_NAMES = np.array(EVENT_PHASES, object)
_FORCED = np.array([False, True, None], object)  # NO_MOVE_BEHIND is -1, and so picks the last.
_NUMBERS = ("cash", "money", "amount", "price", "count", "step")  # These are NaN where an event has none.
_IN_EVERY_ROW = ("move", "round", "phase", "kind", "seat")

_SALES = (noted.PURCHASE, noted.UNSOLD)
_IN_AUCTION = (noted.OFFERED, noted.BID_MADE, noted.LEFT_AUCTION, *_SALES)


def event_table(games: Any, *, kinds: Sequence[str] | None = None) -> dict[str, Array]:
    """Return the events of many games as columns of equal length, which `pandas.DataFrame` takes.

    The columns are `game`, which counts from 0 in the order given, `move`, `round`, `phase`, `kind`, `seat`,
    `auction`, `cash`, `money`, `forced`, and every other key that one of the events has. `auction` counts a
    game's auctions from 0, and `cash` is the seat's money before the event. Where an event has no value,
    `seat` and `auction` are -1, an amount, a count or a Step is NaN, and anything else is None. `cash` is
    also NaN for money that is only a guess. Equal lists and dicts in a column may be one object.

    A folder's records are taken in the order of the numbers in their names. With `record_dir` those are the
    games' seeds, so the order is not that of play. Where records are read, the column `file` has their paths.

    Args:
        games: A `Game`; a batch that kept its moves, such as `Positions` or what `simulate` returns; the path
            of a record, or of a folder of them; or a list of any of these.
        kinds: Keep only the events of these kinds. All of a game's take about 150 KB.
    """
    is_wanted = _wanted_kinds(kinds)
    source = GameSource(games)
    console = Console(stderr=True)
    shown = track(source, "Reading games", console=console, disable=len(source) < MANY_GAMES)
    parts = [_part_of(chunk, first, is_wanted) for first, chunk in _chunks(shown)]
    table = _Table(sum(len(part.rows) for part in parts))
    parts.reverse()
    while parts:  # A part's memory is freed as soon as it is in the table.
        table.add(parts.pop())
    if any(files := source.files()):
        table.columns["file"] = np.array(files, object)[table.columns["game"]]
    return table.columns


def _wanted_kinds(kinds: object) -> Array:
    """Return for each number of a kind whether its events are kept."""
    if kinds is None:
        return np.ones(len(_KIND_NAMES), np.bool_)
    names = [*dict.fromkeys(_KIND_NAMES)]
    given = [kinds] if isinstance(kinds, str) else check_list("kinds", kinds, len(_KIND_NAMES))
    wanted = {check_choice("kind of event", kind, names) for kind in given}
    return np.array([name in wanted for name in _KIND_NAMES])


def _chunks(games: Iterable[Game]) -> Iterator[tuple[int, list[RawGame]]]:
    """Yield runs of games that share their setup, each after the number of its first game."""
    first = 0
    chunk: list[RawGame] = []
    for game in games:
        if chunk and (len(chunk) == GAMES_AT_ONCE or game.raw.setup != chunk[0].setup):
            yield first, chunk
            first += len(chunk)
            chunk = []
        chunk.append(game.raw)
    if chunk:
        yield first, chunk


@dataclass
class _Part:
    """The events of some games of one setup, still as integers.

    Attributes:
        rows: A row for each event, with the columns that engine/events.py names.
        games: The number of each event's game.
        auctions: The number of each event's auction.
        knows_cash: Whether each event has a seat, and that seat's money is no guess.
        unnoted: The forfeits and the ends among the rows, in their order.
    """

    setup: Setup
    rows: Array
    games: Array
    auctions: Array
    knows_cash: Array
    unnoted: list[Event]


def _part_of(games: list[RawGame], first: int, is_wanted: Array) -> _Part:
    by_game = []
    unnoted: list[Event] = []
    for game in games:
        rows, events = _rows_of(game)
        by_game.append(rows)
        unnoted += [event for event in events if is_wanted[_UNNOTED[event["kind"]]]]
    rows = np.concatenate(by_game)
    sizes = np.array([len(own) for own in by_game])
    places = np.arange(len(games), dtype=np.int32).repeat(sizes)
    guessed = np.array([game.seats_ever_guessed() for game in games])[places]
    seats = rows[:, SEAT]
    knows_cash = (seats != NOBODY) & (guessed >> seats.clip(0) & 1 == 0) & (rows[:, KIND] < len(EVENT_KINDS))
    auctions = _auctions(rows, sizes)
    kept = is_wanted[rows[:, KIND]]
    return _Part(games[0].setup, rows[kept], first + places[kept], auctions[kept], knows_cash[kept], unnoted)


def _rows_of(game: RawGame) -> tuple[Array, list[Event]]:
    """Return a row for each of a game's events, and those of its events that the rules do not note."""
    rows = event_rows_of(game)
    end = end_event(game)
    unnoted = {len(rows): end} if end else {}
    if game.forfeits:
        unnoted = {i: event for i, event in enumerate(events_of(game)) if event["kind"] in _UNNOTED}
    for place, event in unnoted.items():
        row = np.zeros((1, rows.shape[1]), rows.dtype)
        row[0, KIND] = _UNNOTED[event["kind"]]
        row[0, SEAT] = NOBODY if event["seat"] is None else event["seat"]
        row[0, FORCED] = noted.NO_MOVE_BEHIND
        row[0, MOVE] = event["move"]
        row[0, ROUND] = event["round"]
        row[0, PHASE] = EVENT_PHASES.index(event["phase"])
        rows = np.concatenate([rows[:place], row, rows[place:]])
    return rows, [*unnoted.values()]


def _auctions(rows: Array, sizes: Array) -> Array:
    """Number an auction by those that its game has closed before it. The games have so many rows each."""
    kinds = rows[:, KIND]
    cards = rows[:, FIRST]
    closed = np.concatenate([[0], np.isin(kinds, _SALES).cumsum()])
    closed_before_game = closed[sizes.cumsum() - sizes].repeat(sizes)
    is_promo_for_sale = (kinds == noted.PROMO_DRAWN) & (cards >= TRANSFORMER) & (cards <= SUPPLY_CONTRACT)
    is_in_auction = np.isin(kinds, _IN_AUCTION) | is_promo_for_sale
    return np.where(is_in_auction, closed[:-1] - closed_before_game, NO_AUCTION).astype(np.int32)


def _columns_by_key() -> dict[str, Array]:
    """Return for each key, and each number of a kind, the column of a row that holds it, or 0."""
    by_key: dict[str, Array] = {}
    for number, kind in enumerate(EVENT_KINDS):
        for key, column in zip(kind.keys, (FIRST, SECOND), strict=False):
            by_key.setdefault(key, np.zeros(len(_KIND_NAMES), np.int8))[number] = column
    return by_key


_COLUMNS_BY_KEY = _columns_by_key()


class _Table:
    """The columns for so many events, which are filled from the top."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._filled = 0
        self.columns = {
            "game": np.empty(size, np.int32),
            "move": np.empty(size, np.int32),
            "round": np.empty(size, np.int32),
            "phase": np.empty(size, object),
            "kind": np.empty(size, object),
            "seat": np.empty(size, np.int32),
            "auction": np.empty(size, np.int32),
            "cash": np.empty(size),
            "money": np.empty(size),
            "forced": np.empty(size, object),
        }

    def add(self, part: _Part) -> None:
        rows = part.rows
        kinds = rows[:, KIND].copy()
        first = self._filled
        self._filled += len(rows)
        here = slice(first, self._filled)
        columns = self.columns
        columns["game"][here] = part.games
        columns["move"][here] = rows[:, MOVE]
        columns["round"][here] = rows[:, ROUND]
        columns["phase"][here] = _PHASE_NAMES[rows[:, PHASE]]
        columns["kind"][here] = _KIND_NAMES[kinds]
        columns["seat"][here] = rows[:, SEAT]
        columns["auction"][here] = part.auctions
        columns["cash"][here] = np.where(part.knows_cash, rows[:, CASH], np.nan)
        columns["money"][here] = np.where(_PAYS[kinds], rows[:, MONEY], np.nan)
        columns["forced"][here] = _FORCED[rows[:, FORCED]]
        for key, by_kind in _COLUMNS_BY_KEY.items():
            places = by_kind[kinds].nonzero()[0]
            if len(places):
                numbers = rows[places, by_kind[kinds[places]]]
                self._column(key)[first + places] = _values_of_key(part.setup, key, numbers)
        places = np.flatnonzero(kinds >= len(EVENT_KINDS))
        for place, event in zip(places.tolist(), part.unnoted, strict=True):
            for key, value in event.items():
                if key not in _IN_EVERY_ROW:
                    self._column(key)[first + place] = value

    def _column(self, key: str) -> Array:
        if key not in self.columns:
            self.columns[key] = (
                np.full(self._size, np.nan) if key in _NUMBERS else np.empty(self._size, object)
            )
        return self.columns[key]


def _values_of_key(setup: Setup, key: str, numbers: Array) -> Array:
    """Return what these numbers mean as values of a key."""
    if key in _NUMBERS:
        return numbers
    distinct, places = np.unique(numbers, return_inverse=True)
    values = map(readers_of(setup)[key], distinct.tolist())
    return np.fromiter(values, object, len(distinct))[places]
