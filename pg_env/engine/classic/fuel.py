"""Phase 3: storing, buying and dropping fuel, and the resource market's refill."""

from pg_env.components.limits import MAX_FUELS
from pg_env.engine.classic.prices import affordable_fuels, price_for
from pg_env.engine.classic.state import (
    ANY_FUEL,
    DROP_FUEL,
    EITHER_MARKET,
    HYBRID,
    NO_FUEL,
    SOUTH,
    Rules,
    State,
)
from pg_env.engine.events import FUEL_REFILLED, OIL_GLUT, note
from pg_env.engine.money import pay
from pg_env.engine.moves import so_many
from pg_env.engine.state import BUY, DROP, NO_CARD, NO_DECISION, PASS, allow, has, push
from pg_env.support.jit import inlined, kernel

WAREHOUSE_STORAGE = 3


@kernel
def storage(s: State, seat: int, kind: int) -> int:
    """Return how many tokens fit on the seat's plants that burn this kind of fuel."""
    return s.storage[seat, kind]


@kernel
def _storage_for_any_fuel(s: State, seat: int) -> int:
    in_warehouse = WAREHOUSE_STORAGE if has(s.warehouse, seat) else 0
    return storage(s, seat, ANY_FUEL) + in_warehouse


@kernel
def burns_fuel(r: Rules, card: int, fuel: int) -> bool:
    kind = r.fuel_of[card]
    return (kind == fuel) | (kind == ANY_FUEL) | ((kind == HYBRID) & (r.hybrid[fuel] != 0))


@inlined
def shared_room(s: State, r: Rules, seat: int) -> tuple[int, int]:
    """Return the free storage on hybrids, and for any fuel, once single-fuel plants are full.

    Each is negative by the number of tokens that spill over from it.
    """
    on_hybrids = storage(s, seat, HYBRID)
    anywhere = _storage_for_any_fuel(s, seat)
    for fuel in range(MAX_FUELS):
        spill = max(s.fuel[seat, fuel] - storage(s, seat, fuel), 0)
        on_hybrids -= spill * r.hybrid[fuel]
        anywhere -= spill * (not r.hybrid[fuel])
    return on_hybrids, anywhere + min(on_hybrids, 0)


@inlined
def is_crowded(s: State, seat: int) -> bool:
    """Tell quickly whether some mix might not fit. No mix takes more room than all the hybrids burn."""
    spilled = 0
    for fuel in range(MAX_FUELS):
        spilled += max(s.fuel[seat, fuel] - storage(s, seat, fuel), 0)
    if s.burned[seat, ANY_FUEL]:
        return spilled > 0
    return spilled > storage(s, seat, HYBRID) - s.burned[seat, HYBRID]


@kernel
def mix_fits(s: State, r: Rules, seat: int, card: int, mix: int) -> bool:
    """Tell whether the seat's other tokens have room once these lie on the plant, ready to be burned."""
    on_hybrids = storage(s, seat, HYBRID)
    anywhere = _storage_for_any_fuel(s, seat)
    if r.fuel_of[card] == HYBRID:
        on_hybrids -= r.burns[card]
    elif r.fuel_of[card] == ANY_FUEL:
        anywhere -= r.burns[card]
    for fuel in range(MAX_FUELS):
        spill = max(s.fuel[seat, fuel] - r.mixes[card, mix, fuel] - storage(s, seat, fuel), 0)
        on_hybrids -= spill * r.hybrid[fuel]
        anywhere -= spill * (not r.hybrid[fuel])
    return anywhere + min(on_hybrids, 0) >= 0


@inlined
def fuels_with_room(s: State, r: Rules, seat: int) -> int:
    """Return the set of fuels of which the seat can store another token."""
    on_hybrids, anywhere = shared_room(s, r, seat)
    fuels = 0
    for fuel in range(MAX_FUELS):
        fits = (s.fuel[seat, fuel] < storage(s, seat, fuel)) | (r.hybrid[fuel] & (on_hybrids > 0))
        fuels |= (fits | (anywhere > 0)) << fuel
    return fuels


@inlined
def list_purchases(s: State, r: Rules) -> None:
    seat = s.seat
    buyable = affordable_fuels(s, r, seat) & fuels_with_room(s, r, seat)
    allow(s, PASS, 0, True)
    for fuel in range(MAX_FUELS):
        allow(s, BUY, fuel, has(buyable, fuel))


@inlined
def buy(s: State, r: Rules, fuel: int) -> None:
    pay(s, s.seat, price_for(s, r, s.seat, fuel))
    s.fuel[s.seat, fuel] += 1
    if s.fuel_market[fuel]:
        s.fuel_market[fuel] -= 1
    else:
        s.supply[fuel] -= 1
    if r.has_north_market:
        s.buying_in = SOUTH
    if r.one_token_at_a_time:
        s.decision = NO_DECISION


@kernel
def stop_buying(s: State) -> None:
    s.buying &= ~(1 << s.seat)
    s.buying_in = EITHER_MARKET


@kernel
def next_buyers_turn(s: State, r: Rules) -> int:
    """Return the next buyer's place in the order, or -1 once all have passed.

    Where they buy one token at a time, the turn goes round again among those who have not passed.
    """
    turn = s.turn - 1
    if not r.one_token_at_a_time:
        return turn
    if not s.buying:
        return -1
    while turn < 0 or not has(s.buying, s.order[turn]):
        turn = r.players - 1 if turn < 0 else turn - 1
    return turn


@kernel
def _droppable(s: State, r: Rules) -> int:
    """Return the set of fuels that the seat to move may drop, of those that its scrapped plant burns.

    While the holding does not fit, a drop must reduce the excess. After that, nobody is made to keep
    tokens that only the Warehouse can hold.
    """
    seat = s.seat
    fuels = 0
    on_hybrids, anywhere = shared_room(s, r, seat)
    for fuel in range(r.fuel_count):
        may_drop = s.fuel[seat, fuel] > storage(s, seat, fuel)
        if anywhere < 0:
            may_drop &= on_hybrids < 0 or not r.hybrid[fuel]
        else:
            burned = s.burned[seat, fuel] + s.burned[seat, HYBRID] * r.hybrid[fuel] + s.burned[seat, ANY_FUEL]
            may_drop &= burned == 0 and s.drops_left > 0 and not r.fills_warehouse
        if may_drop and (r.drops_any_fuel or burns_fuel(r, s.scrapped, fuel)):
            fuels |= 1 << fuel
    return fuels


@kernel
def ask_for_drop(s: State, r: Rules) -> None:
    if _droppable(s, r):
        push(s, DROP_FUEL)
        s.decision = DROP
    else:
        s.scrapped = NO_CARD
        s.drops_left = 0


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
def restock(s: State, r: Rules, fuel: int, count: int) -> int:
    """Move tokens from the supply to the market, as far as both allow. Return how many they were."""
    count = min(count, s.supply[fuel], r.slots[fuel] - s.fuel_market[fuel])
    s.supply[fuel] -= count
    s.fuel_market[fuel] += count
    return count


@kernel
def refill_of(s: State, r: Rules, fuel: int, step: int) -> int:
    return 0 if s.phased_out and fuel == r.uranium else r.refill[step - 1, fuel]


@kernel
def refill_fuel_market(s: State, r: Rules) -> None:
    if r.glut_fuel != NO_FUEL:
        _shift_oil(s, r, r.glut_fuel)
    tokens = 0
    for fuel in range(r.fuel_count):
        tokens += so_many(fuel, restock(s, r, fuel, refill_of(s, r, fuel, s.step)))
    if tokens:
        note(s, FUEL_REFILLED, tokens, 0)


@kernel
def _shift_oil(s: State, r: Rules, oil: int) -> None:
    """Oil that the supply lacks moves from the dear end of the market to the cheap end."""
    if s.fuel_market[oil] == 0:
        s.oil_shift = 0
    lacking = refill_of(s, r, oil, s.step) - s.supply[oil]
    moved = min(lacking, r.most_oil_shift - s.oil_shift)
    if moved > 0:
        s.oil_shift += moved
        note(s, OIL_GLUT, moved, 0)
