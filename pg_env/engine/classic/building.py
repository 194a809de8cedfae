"""Phase 4: building houses, and the default starting cities."""

import numpy as np

from pg_env.engine.classic import crossings, jumps, outages
from pg_env.engine.classic.market import replace_too_small
from pg_env.engine.classic.state import KEEP_BUILDING, MARK_CITIES, Rules, State
from pg_env.engine.money import pay
from pg_env.engine.moves import argument_of
from pg_env.engine.network import connect, house_price, in_zone, is_empty_and_open, list_houses, place_house
from pg_env.engine.state import (
    BUILD,
    FAR,
    MARK,
    MARKED,
    NO_DECISION,
    OUTSIDE,
    PASS,
    PLACE_TRUST,
    WORD,
    allow,
    ask,
    has,
    push,
)
from pg_env.engine.trust import block_second_space, follow_into
from pg_env.support.jit import inlined, kernel


@kernel
def is_marked(s: State, city: int) -> bool:
    return s.owners[city] & MARKED != 0


@kernel
def _marks_allow(s: State, city: int) -> bool:
    """While any are left, first houses go in marked cities, and in Step 1 no others do."""
    if has(s.connected, s.seat):
        return s.step > 1 or not is_marked(s, city)
    return is_marked(s, city)


@kernel
def close_to_first_houses(s: State, r: Rules) -> None:
    """Put the cities that may not take a first house out of everybody's reach, before anybody has built."""
    for seat in range(r.players):
        for city in range(r.city_count):
            if not r.first_city[city]:
                s.reach[seat, city] = FAR


@inlined
def list_builds(s: State, r: Rules) -> None:
    allow(s, PASS, 0, True)
    if s.cities[s.seat] >= r.houses:
        return
    if jumps.may_use_links(s, r, s.seat):
        list_houses(s, r)
    if r.jump:
        jumps.list_jumps(s, r)
    if s.mark_count:
        listed = s.move_count
        s.move_count = 1
        for i in range(1, listed):
            allow(s, BUILD, argument_of(s.moves[i]), _marks_allow(s, argument_of(s.moves[i])))


@kernel
def extend_network(s: State, r: Rules, seat: int, city: int) -> None:
    """Do as `connect` does, but from the table that all the games on a zone share."""
    if not r.distance_words:
        connect(s, r, r.edge_cost, seat, city)
        return
    # Until the first house, `reach` holds no distances.
    least = np.int16(OUTSIDE if has(s.connected, seat) else FAR)
    s.connected |= 1 << seat
    for word in range(r.distance_words):
        reach = s.reach[seat, word * WORD :]
        distances = r.distances[(s.zone * r.city_count + city) * r.distance_words + word]
        for i in range(WORD):
            reach[i] = min(max(reach[i], least), distances[i])


@kernel
def add_house(s: State, r: Rules, seat: int, city: int) -> None:
    """Put a player's house in a city, with all that follows from its standing there."""
    s.cities[seat] += 1
    if is_marked(s, city):
        s.mark_count -= 1
        s.owners[city] &= MARKED - 1
    if r.crossing_cost:
        crossings.land_on_island(s, r, seat, r.island[city])
    place_house(s, r, seat, city)
    extend_network(s, r, seat, city)
    if r.crossing_cost:
        crossings.open_crossings(s, r, seat)
    if r.link_cost_limit:
        crossings.limit_link_costs(s, r, seat)
    s.uranium_buyers |= r.allows_uranium[city] << seat
    s.cheaper_fuels[seat] |= r.cheaper_fuels[city]


@kernel
def build(s: State, r: Rules, city: int) -> None:
    _buy_house(s, r, city, house_price(s, s.seat, city))


@kernel
def jump(s: State, r: Rules, city: int) -> None:
    price = jumps.jump_price(s, r, s.seat, city)
    s.jumped |= 1 << s.seat
    _buy_house(s, r, city, price)


@kernel
def _buy_house(s: State, r: Rules, city: int, price: int) -> None:
    seat = s.seat
    pay(s, seat, price)
    add_house(s, r, seat, city)
    if r.outage_penalty:
        outages.count_house(s, r)
    s.decision = NO_DECISION
    push(s, KEEP_BUILDING)
    replace_too_small(s, r)
    if not s.trust_houses or r.foreign[city]:
        return
    if r.trust_builds_by_cost:
        s.trust_cost = r.spaces[city, 0]
        ask(s, PLACE_TRUST, seat)
    else:
        block_second_space(s, r, city)


@kernel
def every_city_has_a_house(s: State, r: Rules) -> bool:
    for city in range(r.city_count):
        if in_zone(s, r, city) and s.owners[city] & MARKED - 1 == 0:
            return False
    return True


@kernel
def ask_for_mark(s: State, r: Rules) -> None:
    if r.starting_cities and s.turn < r.players:
        ask(s, MARK, s.order[s.turn])
        s.turn += 1
        push(s, MARK_CITIES)


@kernel
def list_marks(s: State, r: Rules) -> None:
    for city in range(r.city_count):
        allow(s, MARK, city, is_empty_and_open(s, city) and not r.foreign[city])


@kernel
def mark(s: State, r: Rules, city: int) -> None:
    s.owners[city] |= MARKED
    s.mark_count += 1
    follow_into(s, r, city)
