"""The Trust's plants and fuel, and where its houses may go."""

from pg_env.engine.bidding import current_market_size
from pg_env.engine.classic.crossings import cities_on_island
from pg_env.engine.classic.fuel import burns_fuel, return_tokens
from pg_env.engine.classic.market import take_from_market
from pg_env.engine.classic.plants import add_plant, scrap_plant
from pg_env.engine.classic.state import DRAW, MAX_PLANTS, Rules, State
from pg_env.engine.events import TRUST_CARD, TRUST_FUEL, TRUST_SCRAP, note
from pg_env.engine.moves import argument_of, so_many
from pg_env.engine.network import is_empty_and_open
from pg_env.engine.state import PLACE_TRUST, SETTING_UP, TRUST, allow, push
from pg_env.engine.trust import list_adjacent_houses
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
        note(s, TRUST_SCRAP, s.plants[TRUST, 0], 0)
        scrap_plant(s, r, TRUST, 0)
    note(s, TRUST_CARD, s.market[slot], 0)
    add_plant(s, r, TRUST, take_from_market(s, r, slot))
    s.sold = True
    push(s, DRAW)


@kernel
def trust_takes_fuel(s: State, r: Rules) -> None:
    """For a plant that burns several fuels, the Trust takes one token of each in turn."""
    tokens = 0
    for slot in range(s.plant_count[TRUST]):
        card = s.plants[TRUST, slot]
        needed = r.burns[card]
        for attempt in range(needed * r.fuel_count):
            fuel = attempt % r.fuel_count
            if needed and s.fuel_market[fuel] and burns_fuel(r, card, fuel):
                s.fuel_market[fuel] -= 1
                s.fuel[TRUST, fuel] += 1
                needed -= 1
                tokens += so_many(fuel, 1)
    if tokens:
        note(s, TRUST_FUEL, tokens, 0)


@kernel
def trust_returns_fuel(s: State, r: Rules) -> None:
    tokens = 0
    for fuel in range(r.fuel_count):
        tokens += so_many(fuel, s.fuel[TRUST, fuel])
        return_tokens(s, TRUST, fuel, s.fuel[TRUST, fuel])
    if tokens:
        note(s, TRUST_FUEL, -tokens, 0)


@kernel
def trust_cost_range(s: State) -> tuple[int, int]:
    """The set-up's houses go on 10, 15 and so on; later ones on the builder's cost or the next."""
    if s.phase == SETTING_UP:
        return COST_STEP * (s.turn + 1), COST_STEP * (s.turn + 1)
    return s.trust_cost, s.trust_cost + COST_STEP


@kernel
def list_trust_houses(s: State, r: Rules) -> None:
    if r.trust_builds_by_cost:
        _list_houses_by_cost(s, r)
        return
    list_adjacent_houses(s, r)
    listed = s.move_count
    s.move_count = 0
    for i in range(listed):
        city = argument_of(s.moves[i])
        allow(s, PLACE_TRUST, city, _has_room_to_start(s, r, city) and not r.foreign[city])


@kernel
def _has_room_to_start(s: State, r: Rules, city: int) -> bool:
    """Among islands, the Trust starts on one that can take all its houses of the set-up."""
    return not r.crossing_cost or cities_on_island(s, r, r.island[city]) >= r.trust_setup_houses


@kernel
def _list_houses_by_cost(s: State, r: Rules) -> None:
    low, high = trust_cost_range(s)
    for city in range(r.city_count):
        allow(s, PLACE_TRUST, city, is_empty_and_open(s, city) and low <= r.spaces[city, 0] <= high)
