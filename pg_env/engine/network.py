"""City spaces and cheapest connections."""

import numpy as np

from pg_env.components.limits import MAX_CITIES
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.families import by_family
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.state import (
    BLOCKED,
    BUILD,
    FAR,
    MARKED,
    OUTSIDE,
    WORD,
    Rules,
    State,
    allow,
    count_bits,
    has,
)
from pg_env.support.intrinsics import lowest_bit, scratch
from pg_env.support.jit import kernel
from pg_env.support.structs import Array


@kernel
def in_zone(s: State, r: Rules, city: int) -> bool:
    return has(s.areas, r.area[city])


@kernel
def open_spaces(s: State, r: Rules) -> None:
    for city in range(r.city_count, MAX_CITIES):
        s.space_cost[city] = FAR
    for city in range(r.city_count):
        price_next_space(s, r, city)


@kernel
def price_next_space(s: State, r: Rules, city: int) -> None:
    houses = 0 if s.owners[city] & MARKED else count_bits(s.owners[city])
    is_open = r.opens[city, houses] <= s.step and in_zone(s, r, city) and s.owners[city] != BLOCKED
    s.space_cost[city] = r.spaces[city, houses] if is_open else FAR
    s.next_houses_known = 0


@kernel
def is_empty_and_open(s: State, city: int) -> bool:
    return s.owners[city] == 0 and s.space_cost[city] < FAR


@kernel
def place_house(s: State, r: Rules, seat: int, city: int) -> None:
    s.owners[city] |= 1 << seat
    price_next_space(s, r, city)


@kernel
def _printed_cost(s: ClassicState, r: ClassicRules, edge: int) -> int:
    return r.edge_cost[edge] - r.transit_cost


@kernel
def _dealt_cost(s: OutpostState, r: OutpostRules, edge: int) -> int:
    return s.link_cost[r.edge_slot[edge]]


# Return what an edge adds to the price of a house, for a seat that has the city at its start.
link_cost = by_family(_printed_cost, _dealt_cost)


@kernel
def connection_cost(s: State, seat: int, city: int) -> int:
    """A seat's first piece pays nothing, because `reach` starts at zero wherever that piece may go."""
    return max(s.reach[seat, city], 0)


@kernel
def house_price(s: State, seat: int, city: int) -> int:
    """The price is FAR or more where the seat cannot build."""
    taken = np.uint8(s.owners[city] & 1 << seat) != 0  # As a byte, it vectorizes without widening.
    return connection_cost(s, seat, city) + s.space_cost[city] + FAR * taken


@kernel
def budget(s: State, seat: int) -> int:
    return min(s.money[seat], FAR - 1)


@kernel
def affords(funds: int, price: int) -> bool:
    """Compare in 32 bits, so that a vector holds more prices."""
    return bool(np.int32(price) <= np.int32(funds))


@kernel
def allow_cities(s: State, kind: int, first: int, cities: int) -> None:
    """List a move for each bit of a word of cities."""
    while cities:
        allow(s, kind, first + lowest_bit(cities), True)
        cities &= cities - 1


@kernel
def list_houses(s: State, r: Rules) -> None:
    seat = s.seat
    funds = budget(s, seat)
    for first in range(0, MAX_CITIES, WORD):
        if first < r.city_count and funds >= r.cheapest_space:
            affordable = 0
            for i in range(WORD):
                affordable |= affords(funds, house_price(s, seat, first + i)) << i
            allow_cities(s, BUILD, first, affordable)


@kernel
def connect(s: State, r: Rules, costs: Array, seat: int, city: int) -> None:
    """Add a city to a seat's network, and lower its connection costs outward from there."""
    reach = s.reach[seat]
    s.next_houses_known = 0
    if not has(s.connected, seat):
        s.connected |= 1 << seat
        for other in range(r.city_count):
            reach[other] = FAR if in_zone(s, r, other) else OUTSIDE
    # Only the spaces passed through cost transit, so the first step is refunded.
    reach[city] = -r.transit_cost
    queue = scratch()
    queued = scratch()
    queue[0] = city
    head = 0
    tail = 1
    while head < tail:
        here = queue[head & MAX_CITIES - 1]
        head += 1
        queued[here] = False
        for edge in range(r.first_edge[here], r.first_edge[here + 1]):
            there = r.edge_to[edge]
            cost = reach[here] + costs[r.edge_slot[edge]]
            shorter = cost < reach[there]
            reach[there] = min(cost, reach[there])
            queue[tail & MAX_CITIES - 1] = there
            tail += shorter > queued[there]
            queued[there] |= shorter


@kernel
def most_cities(s: State, r: Rules) -> int:
    most = 0
    for seat in range(r.players):
        most = max(most, s.cities[seat])
    return most
