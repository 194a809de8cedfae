"""The blocks of floats for rules such as Korea's second market or Japan's jump."""

from pg_env.encoding.floats.shared import scaled_price
from pg_env.encoding.floats.state import (
    ABSENT,
    HOUSES,
    SMALL_PRICE,
    STOCK,
    BuyingIn,
    FloatLookups,
    Market,
    Outage,
)
from pg_env.encoding.intrinsics import row_at
from pg_env.encoding.lookups import company_at
from pg_env.engine.classic.jumps import may_use_links
from pg_env.engine.classic.mines import uranium_price
from pg_env.engine.classic.prices import price_in
from pg_env.engine.classic.state import NORTH, SOUTH, Rules, State
from pg_env.engine.dealing import is_returned
from pg_env.engine.state import SELL_URANIUM, has
from pg_env.support.jit import kernel
from pg_env.support.structs import Array


@kernel
def write_extra(s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array) -> None:
    """Write those of the blocks that the board has."""
    if lookups.returned != ABSENT:
        for card in range(1, r.card_count + 1):
            out[lookups.returned + card - 1] = s.unseen[card] > 0 and is_returned(s, card)
    if lookups.jumped != ABSENT:
        _write_seats(r, observer, s.jumped, out[lookups.jumped :])
    if not may_use_links(s, r, observer):
        for city in range(r.city_count):
            out[lookups.price + city] = 0
    if lookups.oil_shift != ABSENT:
        out[lookups.oil_shift] = s.oil_shift * STOCK
    if lookups.north_market != ABSENT:
        _write_north_market(s, r, lookups, out)
    if lookups.buying != ABSENT:
        _write_seats(r, observer, s.buying, out[lookups.buying :])
    if lookups.outage != ABSENT:
        outage = row_at(Outage, out, lookups.outage, 0)
        outage.houses_built = s.houses_built * HOUSES
        outage.penalty = s.outage * SMALL_PRICE
    if lookups.mines != ABSENT:
        _write_mines(s, r, lookups, observer, out)


@kernel
def _write_seats(r: Rules, observer: int, seats: int, out: Array) -> None:
    for row in range(r.players):
        out[row] = has(seats, company_at(r, observer, row))


@kernel
def _write_north_market(s: State, r: Rules, lookups: FloatLookups, out: Array) -> None:
    for fuel in range(r.fuel_count):
        row = row_at(Market, out, lookups.north_market, fuel)
        row.price = scaled_price(price_in(s, r, NORTH, fuel, 0)) * 5  # That makes it the price / 10.
        row.on_market = s.north_market[fuel] * STOCK
    buying_in = row_at(BuyingIn, out, lookups.buying_in, 0)
    buying_in.south = s.buying_in == SOUTH
    buying_in.north = s.buying_in == NORTH


@kernel
def _write_mines(s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array) -> None:
    for mine in range(r.mine_count):
        for row in range(r.players):
            out[lookups.mines + row * r.mine_count + mine] = has(s.mines[company_at(r, observer, row)], mine)
        out[lookups.mines_named + mine] = s.decision == SELL_URANIUM and has(s.ran, mine)
    market = row_at(Market, out, lookups.uranium_market, 0)
    market.price = uranium_price(s, r) * SMALL_PRICE
    market.on_market = s.uranium_market * STOCK
