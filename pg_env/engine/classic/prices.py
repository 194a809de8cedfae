"""What a token of fuel costs, in each market and to each seat."""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic.state import EITHER_MARKET, NORTH, SOUTH, Rules, State
from pg_env.engine.moves import pack
from pg_env.engine.network import budget
from pg_env.engine.state import BUY, BUY_NORTH, FAR, has
from pg_env.support.jit import inlined, kernel


@inlined
def printed_price(s: State, r: Rules, fuel: int, taken: int) -> int:
    """Return the price on a token's slot once so many others have been taken, or FAR."""
    left = s.fuel_market[fuel] - taken
    return r.prices[fuel, max(left, 0)] if s.supply[fuel] + left > 0 else FAR


@inlined
def fuel_price(s: State, r: Rules, fuel: int, taken: int) -> int:
    """Return what the main market asks for a token once so many others have been taken, or FAR."""
    if r.plain_prices:
        return printed_price(s, r, fuel, taken)
    return price_in(s, r, SOUTH, fuel, taken)


@kernel
def price_in(s: State, r: Rules, market: int, fuel: int, taken: int) -> int:
    """Return what one of the markets asks for a token once so many others have been taken, or FAR."""
    left = tokens_in(s, market, fuel) - taken
    if left <= 0:
        return FAR if market == NORTH else printed_price(s, r, fuel, taken)
    price = slot_price(s, r, market, fuel, left)
    return price if price <= r.price_limits[s.step - 1] else FAR


@kernel
def slot_price(s: State, r: Rules, market: int, fuel: int, tokens: int) -> int:
    """Return what the cheapest token costs while a market has so many, which is one at least."""
    if market == NORTH:
        return r.north_prices[fuel, min(tokens, r.north_slots[fuel])]
    if fuel == r.glut_fuel:
        return r.prices[fuel, min(tokens + s.oil_shift, r.slots[fuel])]
    return r.prices[fuel, tokens] + (r.step3_surcharge if s.step == 3 else 0)


@kernel
def tokens_in(s: State, market: int, fuel: int) -> int:
    return s.north_market[fuel] if market == NORTH else s.fuel_market[fuel]


@kernel
def may_buy_in(s: State, r: Rules, seat: int, market: int) -> bool:
    """A player's first token of a round fixes the market for the rest of that turn."""
    if not r.has_north_market:
        return market == SOUTH
    return seat != s.seat or s.buying_in == EITHER_MARKET or s.buying_in == market


@kernel
def buy_move(market: int, fuel: int) -> int:
    return pack(BUY_NORTH if market == NORTH else BUY, fuel)


@inlined
def price_for(s: State, r: Rules, seat: int, fuel: int) -> int:
    """Return what the seat pays for the next token of the main market, or FAR."""
    if r.plain_prices:
        return printed_price(s, r, fuel, 0)
    return seat_price_in(s, r, seat, SOUTH, fuel)


@kernel
def seat_price_in(s: State, r: Rules, seat: int, market: int, fuel: int) -> int:
    """Return what the seat pays for the next token of one of the markets, or FAR."""
    if not may_buy_in(s, r, seat, market):
        return FAR
    return cheaper_price(s, seat, fuel, price_in(s, r, market, fuel, 0))


@inlined
def affordable_fuels(s: State, r: Rules, seat: int) -> int:
    """Return the set of fuels whose next token in the main market the seat can pay for."""
    if not r.plain_prices:
        return affordable_in(s, r, seat, SOUTH)
    fuels = 0
    for fuel in range(MAX_FUELS):
        fuels |= (printed_price(s, r, fuel, 0) <= budget(s, seat)) << fuel
    return fuels


@kernel
def affordable_in(s: State, r: Rules, seat: int, market: int) -> int:
    """Do as `affordable_fuels` does, for one of the markets."""
    fuels = 0
    for fuel in range(r.fuel_count):
        fuels |= (seat_price_in(s, r, seat, market, fuel) <= budget(s, seat)) << fuel
    return fuels


@kernel
def cheaper_price(s: State, seat: int, fuel: int, price: int) -> int:
    """A house in the right city takes 1 off the price, down to 1."""
    return price - 1 if has(s.cheaper_fuels[seat], fuel) and 1 < price < FAR else price
