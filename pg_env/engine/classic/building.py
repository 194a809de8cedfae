"""Phase 4: building houses, and the default starting cities."""

import numpy as np

from pg_env.engine.classic.market import replace_too_small
from pg_env.engine.classic.state import KEEP_BUILDING, MARK_CITIES, Rules, State
from pg_env.engine.moves import argument_of
from pg_env.engine.network import connect, house_price, is_empty_and_open, list_houses, place_house
from pg_env.engine.state import (
    BUILD,
    FAR,
    MARK,
    MARKED,
    NO_DECISION,
    PASS,
    PLACE_TRUST,
    WORD,
    allow,
    ask,
    has,
    push,
)
from pg_env.engine.trust import block_second_space, place_trust_house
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


@inlined
def list_builds(s: State, r: Rules) -> None:
    allow(s, PASS, 0, True)
    if s.cities[s.seat] < r.houses:
        list_houses(s, r)
    if s.mark_count:
        listed, s.move_count = s.move_count, 1
        for i in range(1, listed):
            allow(s, BUILD, argument_of(s.moves[i]), _marks_allow(s, argument_of(s.moves[i])))


@kernel
def extend_network(s: State, r: Rules, seat: int, city: int) -> None:
    """Do as `connect` does, but from the table that all the games on a zone share."""
    if not r.distance_words:
        connect(s, r, r.edge_cost, seat, city)
        return
    no_network = FAR * (not has(s.connected, seat))
    s.connected |= 1 << seat
    for word in range(r.distance_words):
        reach = s.reach[seat, word * WORD :]
        distances = r.distances[(s.zone * r.city_count + city) * r.distance_words + word]
        for i in range(WORD):
            reach[i] = min(np.int16(reach[i] + no_network), distances[i])


@kernel
def build(s: State, r: Rules, city: int) -> None:
    seat = s.seat
    s.money[seat] -= house_price(s, seat, city)
    s.cities[seat] += 1
    s.mark_count -= is_marked(s, city)
    s.owners[city] &= MARKED - 1
    place_house(s, r, seat, city)
    extend_network(s, r, seat, city)
    s.uranium_buyers |= r.allows_uranium[city] << seat
    s.cheaper_fuels[seat] |= r.cheaper_fuels[city]
    s.decision = NO_DECISION
    push(s, KEEP_BUILDING)
    replace_too_small(s, r)
    if not r.trust_builds_by_cost:
        block_second_space(s, r, city)
    elif s.trust_houses:
        s.trust_cost = r.spaces[city, 0]
        ask(s, PLACE_TRUST, seat)


@kernel
def ask_for_mark(s: State, r: Rules) -> None:
    if r.starting_cities and s.turn < r.players:
        ask(s, MARK, s.order[s.turn])
        s.turn += 1
        push(s, MARK_CITIES)


@kernel
def list_marks(s: State, r: Rules) -> None:
    for city in range(r.city_count):
        allow(s, MARK, city, is_empty_and_open(s, city))


@kernel
def mark(s: State, r: Rules, city: int) -> None:
    s.owners[city] |= MARKED
    s.mark_count += 1
    if s.trust_houses and r.space_count[city] > 1:
        place_trust_house(s, r, city)
