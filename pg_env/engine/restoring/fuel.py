"""Reading the fuel of a classic position: what the companies hold, and what the markets have."""

from collections.abc import Sequence

import numpy as np

from pg_env.engine import state
from pg_env.engine.classic import state as classic
from pg_env.engine.classic.fuel import WAREHOUSE_STORAGE
from pg_env.engine.restoring.errors import Path, in_range, require
from pg_env.engine.restoring.reader import ClassicReader, bits_of
from pg_env.engine.snapshots import FUEL_MARKETS
from pg_env.support.structs import Array


def read_fuel(reader: ClassicReader) -> None:
    """By default the markets are as at set-up, as far as the tokens allow."""
    s, r = reader.s, reader.r
    table = reader.table
    fuels = np.arange(r.fuel_count)
    for seat, company in enumerate(reader.companies):
        field = reader.field_of(seat, "fuel")
        if company.fuel is not None:
            s.fuel[seat, fuels] = _tokens(
                reader, field, f"of {reader.who(seat)}", company.fuel, fuels, r.tokens
            )
        cause = f"{reader.who(seat)} has more fuel than its plants store: take some away"
        require(_has_room(reader, seat), field, cause)
    left = r.tokens - s.fuel.sum(axis=0)
    s.north_market[:] = np.clip(left, 0, r.north_start)
    if table.north_market is not None:
        north = np.flatnonzero(r.north_slots)
        s.north_market[north] = _tokens(
            reader, ("north_market",), "in the North", table.north_market, north, r.north_slots
        )
    left -= s.north_market
    s.fuel_market[:] = np.clip(left, 0, r.start)
    if table.fuel_market is not None:
        s.fuel_market[fuels] = _tokens(
            reader, ("fuel_market",), "on the market", table.fuel_market, fuels, r.slots
        )
    s.supply[:] = left - s.fuel_market
    for fuel, name in enumerate(reader.setup.fuel_names):
        field = ("fuel_market", fuel) if s.fuel_market[fuel] else ("fuel",)
        found = f"the players and the market have {r.tokens[fuel] - s.supply[fuel]} {name}"
        require(s.supply[fuel] >= 0, field, f"{found}, but the box holds {r.tokens[fuel]}: take some away")
    s.oil_shift = reader.number("oil_shift", 0, r.most_oil_shift)
    s.uranium_market = reader.number("uranium_market", 0, r.uranium_slots, r.uranium_start)
    if s.decision == state.BUY:
        _read_buyers(reader)


def _tokens(
    reader: ClassicReader, field: Path, where: str, counts: Sequence[int], fuels: Array, most: Array
) -> list[int]:
    names = [reader.setup.fuel_names[fuel] for fuel in fuels]
    require(len(counts) == len(names), field, f"count each of {', '.join(names)} {where}")
    return [
        in_range((*field, i), f"the {names[i]} {where}", counts[i], 0, most[fuel])
        for i, fuel in enumerate(fuels)
    ]


def _has_room(reader: ClassicReader, seat: int) -> bool:
    """A seat that is dropping fuel still has the room of the plant that it scrapped."""
    s, r = reader.s, reader.r
    room = s.storage[seat].copy()
    if seat == s.seat:
        room[r.fuel_of[s.scrapped]] += r.stores[s.scrapped]
    if s.warehouse >> seat & 1:
        room[classic.ANY_FUEL] += WAREHOUSE_STORAGE
    spilled = np.maximum(s.fuel[seat] - room[: classic.HYBRID], 0)
    on_hybrids = min(spilled @ r.hybrid, room[classic.HYBRID])
    return bool(spilled.sum() - on_hybrids <= room[classic.ANY_FUEL])


def _read_buyers(reader: ClassicReader) -> None:
    s = reader.s
    table = reader.table
    require(table.buying_in in FUEL_MARKETS, ("buying_in",), "choose the market in the south or in the north")
    s.buying_in = FUEL_MARKETS.index(table.buying_in)
    if reader.r.one_token_at_a_time:
        field = ("still_buying",)
        seats = [*reader.seats] if table.still_buying is None else reader.seats_in(field, table.still_buying)
        require(s.seat in seats, field, f"seat {s.seat} is to move, so it has not passed: add it")
        s.buying = bits_of(seats)
