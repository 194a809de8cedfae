"""The Trust's plants and fuel, and its houses on Manhattan."""

from pg_env.engine.bidding import current_market_size
from pg_env.engine.classic.fuel import burns_fuel, return_tokens
from pg_env.engine.classic.market import take_from_market
from pg_env.engine.classic.plants import add_plant, scrap_plant
from pg_env.engine.classic.state import DRAW, MAX_PLANTS, Rules, State
from pg_env.engine.network import is_empty_and_open
from pg_env.engine.state import PLACE_TRUST, SETTING_UP, TRUST, allow, push
from pg_env.support.jit import kernel

COST_STEP = 5  # Manhattan's building costs rise in steps of this.


@kernel
def trust_takes_plant(s: State, r: Rules) -> None:
    if s.trust_served:
        return
    s.trust_served = True
    slot = current_market_size(s) - 1
    if slot < 0:
        return
    if s.plant_count[TRUST] == MAX_PLANTS:
        if s.market[slot] < s.plants[TRUST, 0]:
            return
        scrap_plant(s, r, TRUST, 0)
    add_plant(s, r, TRUST, take_from_market(s, r, slot))
    s.sold = True
    push(s, DRAW)


@kernel
def trust_takes_fuel(s: State, r: Rules) -> None:
    """For a plant that burns several fuels, the Trust takes one token of each in turn."""
    for slot in range(s.plant_count[TRUST]):
        card = s.plants[TRUST, slot]
        needed = r.burns[card]
        for attempt in range(needed * r.fuel_count):
            fuel = attempt % r.fuel_count
            if needed and s.fuel_market[fuel] and burns_fuel(r, card, fuel):
                s.fuel_market[fuel] -= 1
                s.fuel[TRUST, fuel] += 1
                needed -= 1


@kernel
def trust_returns_fuel(s: State, r: Rules) -> None:
    for fuel in range(r.fuel_count):
        return_tokens(s, TRUST, fuel, s.fuel[TRUST, fuel])


@kernel
def trust_cost_range(s: State) -> tuple[int, int]:
    """The set-up's houses go on 10, 15 and so on; later ones on the builder's cost or the next."""
    if s.phase == SETTING_UP:
        return COST_STEP * (s.turn + 1), COST_STEP * (s.turn + 1)
    return s.trust_cost, s.trust_cost + COST_STEP


@kernel
def list_houses_by_cost(s: State, r: Rules) -> None:
    low, high = trust_cost_range(s)
    for city in range(r.city_count):
        allow(s, PLACE_TRUST, city, is_empty_and_open(s, city) and low <= r.spaces[city, 0] <= high)
