"""The record that tells an encoder's kernels about one setup, and what those kernels share."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Annotated, Any

import numpy as np

from pg_env.components.limits import MAX_CITIES, MAX_PLAYERS
from pg_env.encoding.intrinsics import prefetch_line
from pg_env.engine.classic.planned_market import STEP_3_MARKET
from pg_env.engine.setup import Setup
from pg_env.engine.state import TRUST, WORD, Rules, State
from pg_env.support.jit import inlined, kernel
from pg_env.support.structs import CACHE_LINE, Array, Struct, UInt16, UInt16s

_USUAL_MOVES = _USUAL_UNDER = 16
_USUAL_PILE = 56


class Lookups(Struct):
    """What every encoder's record holds. Each encoder adds its own fields."""

    line_count: UInt16
    lines: Annotated[UInt16s, 128]  # A step and an observation usually touch a state at these offsets.
    area_bit: Annotated[UInt16s, MAX_CITIES]  # Padding has none.


def fill_lookups(lookups: Lookups, setup: Setup) -> None:
    """Fill in the fields that every encoder has."""
    companies = setup.players + 1 if setup.players == 2 else setup.players
    cities = math.ceil(len(setup.city_names) / WORD) * WORD
    dealt_links = len(setup.board.links) if setup.is_outpost else 0
    lines = _busy_lines(setup.dtype, companies, cities, dealt_links)[: len(lookups.lines)]
    lookups.line_count = len(lines)
    lookups.lines[: len(lines)] = lines
    areas = setup.rules[0].area[: len(setup.city_names)]
    lookups.area_bit[: len(areas)] = 1 << areas.astype(int)


def market_slots(setup: Setup) -> int:
    """Return the most cards that the market can hold at a decision."""
    opening = int(setup.rules[0].market_size)
    return max(opening, STEP_3_MARKET) if setup.board.rule_set.planned_market else opening


def edge_starts(setup: Setup) -> Array:
    """Return the city at which each edge starts, in the order of the rules' `edge_to`."""
    cities = len(setup.city_names)
    return np.repeat(np.arange(cities), np.diff(setup.rules[0].first_edge[: cities + 1]))


@cache
def _busy_lines(dtype: np.dtype[Any], companies: int, cities: int, dealt_links: int) -> list[int]:
    """Return an offset in each cache line of a state that a step is likely to touch."""
    lines: set[int] = set()
    for start, stop in _busy_spans(dtype, companies, cities, dealt_links):
        lines.update(range(start // CACHE_LINE * CACHE_LINE, stop, CACHE_LINE))
    return sorted(lines)


def _busy_spans(
    dtype: np.dtype[Any], companies: int, cities: int, dealt_links: int
) -> Iterator[tuple[int, int]]:
    """Most of a state is room for the largest board, and loading all of it takes as long as a step."""
    used = {"moves": _USUAL_MOVES, "under": _USUAL_UNDER, "pile": _USUAL_PILE, "link_cost": dealt_links}
    used |= dict.fromkeys(("owners", "space_cost", "site_owner", "reach"), cities)
    for name, (field, offset, *_) in (dtype.fields or {}).items():
        if name in ("streams", "next_houses"):
            continue
        rows, length = (1, 1, *field.shape)[-2:]
        size = field.base.itemsize
        for row in range(companies if rows == MAX_PLAYERS else rows):
            start = offset + row * length * size
            yield start, start + min(used.get(name, length), length) * size


@inlined
def prefetch(s: State, lookups: Lookups) -> None:
    """Start loading the busy parts of a state into the processor's cache."""
    for line in lookups.lines[: lookups.line_count]:
        prefetch_line(s, line)


@kernel
def company_at(r: Rules, observer: int, row: int) -> int:
    """Return the seat in a row. Rows start with the observer and go clockwise, and the Trust is last."""
    if row == r.players:
        return TRUST
    seat = observer + row
    return seat - r.players if seat >= r.players else seat


@kernel
def row_of_seat(r: Rules, observer: int, seat: int) -> int:
    """Return a player's row."""
    row = seat - observer
    return row + r.players if row < 0 else row
