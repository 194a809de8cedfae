"""Phase 3: storing, buying and dropping fuel, and the resource market's refill."""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic.state import ANY_FUEL, DROP_FUEL, HYBRID, Rules, State
from pg_env.engine.network import budget
from pg_env.engine.state import BUY, DROP, FAR, NO_CARD, PASS, allow, has, push
from pg_env.support.jit import inlined, kernel

WAREHOUSE_STORAGE = 3


@kernel
def storage(s: State, seat: int, kind: int) -> int:
    """Return how many tokens fit on the seat's plants that burn this kind of fuel."""
    return 2 * s.burned[seat, kind]


@kernel
def burns_fuel(r: Rules, card: int, fuel: int) -> bool:
    kind = r.fuel_of[card]
    return (kind == fuel) | (kind == ANY_FUEL) | ((kind == HYBRID) & (r.hybrid[fuel] != 0))


@inlined
def shared_room(s: State, r: Rules, seat: int) -> tuple[int, int]:
    """Return the free storage on hybrids, and for any fuel, once single-fuel plants are full.

    Each is negative by the number of tokens that spill over from it.
    """
    on_hybrids, anywhere = storage(s, seat, HYBRID), storage(s, seat, ANY_FUEL)
    anywhere += WAREHOUSE_STORAGE * has(s.warehouse, seat)
    for fuel in range(MAX_FUELS):
        spill = max(s.fuel[seat, fuel] - storage(s, seat, fuel), 0)
        on_hybrids -= spill * r.hybrid[fuel]
        anywhere -= spill * (not r.hybrid[fuel])
    return on_hybrids, anywhere + min(on_hybrids, 0)


@inlined
def is_crowded(s: State, seat: int) -> bool:
    """Tell quickly whether some mix might not fit. Every mix leaves at least half the hybrids' room free."""
    spilled = 0
    for fuel in range(MAX_FUELS):
        spilled += max(s.fuel[seat, fuel] - storage(s, seat, fuel), 0)
    return spilled > (0 if s.burned[seat, ANY_FUEL] else s.burned[seat, HYBRID])


@kernel
def mix_fits(s: State, r: Rules, seat: int, card: int, mix: int) -> bool:
    """Tell whether the seat's other tokens have room once these lie on the plant, ready to be burned."""
    on_hybrids, anywhere = storage(s, seat, HYBRID), storage(s, seat, ANY_FUEL)
    on_hybrids -= r.burns[card] * (r.fuel_of[card] == HYBRID)
    anywhere += WAREHOUSE_STORAGE * has(s.warehouse, seat) - r.burns[card] * (r.fuel_of[card] == ANY_FUEL)
    for fuel in range(MAX_FUELS):
        spill = max(s.fuel[seat, fuel] - r.mixes[card, mix, fuel] - storage(s, seat, fuel), 0)
        on_hybrids -= spill * r.hybrid[fuel]
        anywhere -= spill * (not r.hybrid[fuel])
    return anywhere + min(on_hybrids, 0) >= 0


@inlined
def fuel_price(s: State, r: Rules, fuel: int, taken: int) -> int:
    """Return the price of a token once so many others have been taken, or FAR."""
    left = s.fuel_market[fuel] - taken
    return r.prices[fuel, max(left, 0)] if s.supply[fuel] + left > 0 else FAR


@inlined
def price_for(s: State, r: Rules, seat: int, fuel: int) -> int:
    """Return what the seat pays for the next token."""
    price = fuel_price(s, r, fuel, 0)
    return cheaper_price(s, seat, fuel, price) if r.has_cheaper_fuel else price


@kernel
def cheaper_price(s: State, seat: int, fuel: int, price: int) -> int:
    """A house in the right city takes 1 off the price, down to 1."""
    return price - 1 if has(s.cheaper_fuels[seat], fuel) and 1 < price < FAR else price


@inlined
def list_purchases(s: State, r: Rules) -> None:
    seat, funds = s.seat, budget(s, s.seat)
    on_hybrids, anywhere = shared_room(s, r, seat)
    buyable = 0
    for fuel in range(MAX_FUELS):
        fits = (s.fuel[seat, fuel] < storage(s, seat, fuel)) | (r.hybrid[fuel] & (on_hybrids > 0))
        is_affordable = price_for(s, r, seat, fuel) <= funds
        buyable |= ((fits | (anywhere > 0)) & is_affordable) << fuel
    allow(s, PASS, 0, True)
    for fuel in range(MAX_FUELS):
        allow(s, BUY, fuel, has(buyable, fuel))


@inlined
def buy(s: State, r: Rules, fuel: int) -> None:
    s.money[s.seat] -= price_for(s, r, s.seat, fuel)
    s.fuel[s.seat, fuel] += 1
    if s.fuel_market[fuel]:
        s.fuel_market[fuel] -= 1
    else:
        s.supply[fuel] -= 1


@kernel
def _droppable(s: State, r: Rules) -> int:
    """Return the set of fuels that the seat to move may drop, of those that its scrapped plant burns.

    While the holding does not fit, a drop must reduce the excess. After that, nobody is made to keep
    tokens that only the Warehouse can hold.
    """
    seat, fuels = s.seat, 0
    on_hybrids, anywhere = shared_room(s, r, seat)
    for fuel in range(r.fuel_count):
        may_drop = s.fuel[seat, fuel] > storage(s, seat, fuel)
        if anywhere < 0:
            may_drop &= on_hybrids < 0 or not r.hybrid[fuel]
        else:
            burned = s.burned[seat, fuel] + s.burned[seat, HYBRID] * r.hybrid[fuel] + s.burned[seat, ANY_FUEL]
            may_drop &= burned == 0 and s.drops_left > 0 and not r.fills_warehouse
        fuels |= (may_drop and (r.drops_any_fuel or burns_fuel(r, s.scrapped, fuel))) << fuel
    return fuels


@kernel
def ask_for_drop(s: State, r: Rules) -> None:
    if _droppable(s, r):
        push(s, DROP_FUEL)
        s.decision = DROP
    else:
        s.scrapped, s.drops_left = NO_CARD, 0


@kernel
def list_drops(s: State, r: Rules) -> None:
    fuels = _droppable(s, r)
    allow(s, PASS, 0, shared_room(s, r, s.seat)[1] >= 0)
    for fuel in range(r.fuel_count):
        allow(s, DROP, fuel, has(fuels, fuel))


@kernel
def drop(s: State, fuel: int) -> None:
    return_tokens(s, s.seat, fuel, 1)
    s.drops_left -= 1


@kernel
def return_tokens(s: State, seat: int, fuel: int, count: int) -> None:
    s.fuel[seat, fuel] -= count
    s.supply[fuel] += count


@kernel
def restock(s: State, r: Rules, fuel: int, count: int) -> None:
    count = min(count, s.supply[fuel], r.slots[fuel] - s.fuel_market[fuel])
    s.supply[fuel] -= count
    s.fuel_market[fuel] += count


@kernel
def refill_of(s: State, r: Rules, fuel: int, step: int) -> int:
    return 0 if s.phased_out and fuel == r.uranium else r.refill[step - 1, fuel]


@kernel
def refill_fuel_market(s: State, r: Rules) -> None:
    for fuel in range(r.fuel_count):
        restock(s, r, fuel, refill_of(s, r, fuel, s.step))
