"""A second fuel market, as in Korea. It shares the supply with the first, and is refilled before it."""

from pg_env.engine.classic.fuel import fuels_with_room
from pg_env.engine.classic.prices import affordable_in, seat_price_in
from pg_env.engine.classic.state import NORTH, Rules, State
from pg_env.engine.events import NORTH_REFILLED, note
from pg_env.engine.money import pay
from pg_env.engine.moves import so_many
from pg_env.engine.state import BUY_NORTH, allow, has
from pg_env.support.jit import kernel


@kernel
def list_purchases(s: State, r: Rules) -> None:
    buyable = affordable_in(s, r, s.seat, NORTH) & fuels_with_room(s, r, s.seat)
    for fuel in range(r.fuel_count):
        allow(s, BUY_NORTH, fuel, has(buyable, fuel))


@kernel
def buy(s: State, r: Rules, fuel: int) -> None:
    pay(s, s.seat, seat_price_in(s, r, s.seat, NORTH, fuel))
    s.fuel[s.seat, fuel] += 1
    s.north_market[fuel] -= 1
    s.buying_in = NORTH


@kernel
def refill(s: State, r: Rules) -> None:
    tokens = 0
    for fuel in range(r.fuel_count):
        room = r.north_slots[fuel] - s.north_market[fuel]
        count = min(refill_of(s, r, fuel, s.step), s.supply[fuel], room)
        s.supply[fuel] -= count
        s.north_market[fuel] += count
        tokens += so_many(fuel, count)
    if tokens:
        note(s, NORTH_REFILLED, tokens, NORTH)


@kernel
def refill_of(s: State, r: Rules, fuel: int, step: int) -> int:
    return 0 if s.phased_out and fuel == r.uranium else r.north_refill[step - 1, fuel]
