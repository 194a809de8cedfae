"""Expanding the network with houses, plants and shelters.

In a move, the Outpost card is the city after the board's last.
"""

from pg_env.components.limits import MAX_CITIES
from pg_env.engine.money import pay
from pg_env.engine.network import (
    affords,
    allow_cities,
    budget,
    connect,
    connection_cost,
    house_price,
    in_zone,
    list_houses,
    place_house,
)
from pg_env.engine.outpost.state import (
    COMPANY_SPACES,
    HOUSE,
    OUTPOST,
    PLANT,
    SHELTER,
    SITE_COST,
    Rules,
    State,
)
from pg_env.engine.state import BLOCKED, BUILD, FAR, PASS, PLANT_SITE, SHELTER_SITE, WORD, allow
from pg_env.engine.trust import block_second_space
from pg_env.support.jit import inlined, kernel


@kernel
def has_piece(s: State, r: Rules, seat: int, kind: int) -> bool:
    return s.cities[seat] < r.houses if kind == HOUSE else s.sites[seat, kind] < COMPANY_SPACES


@kernel
def has_room_on_outpost(s: State, r: Rules, seat: int, kind: int) -> bool:
    return s.on_outposts[seat, kind] < s.cards[seat, r.technology[OUTPOST]]


@kernel
def close_sites_outside_zone(s: State, r: Rules) -> None:
    for city in range(MAX_CITIES):
        if city >= r.city_count or not in_zone(s, r, city):
            s.site_owner[city] = BLOCKED


@kernel
def site_is_free(s: State, city: int) -> bool:
    return s.site_owner[city] == 0


@kernel
def site_price(s: State, r: Rules, seat: int, city: int) -> int:
    """The price is FAR or more where the seat cannot build."""
    has_plant = has_piece(s, r, seat, PLANT)
    has_shelter = has_piece(s, r, seat, SHELTER)
    available = site_is_free(s, city) & (has_plant if r.site[city] == PLANT else has_shelter)
    return connection_cost(s, seat, city) + (SITE_COST if available else FAR)


@kernel
def _list_sites(s: State, r: Rules) -> None:
    seat = s.seat
    funds = budget(s, seat)
    for first in range(0, MAX_CITIES, WORD):
        if first < r.city_count:
            affordable = 0
            shelters = 0
            for i in range(WORD):
                affordable |= affords(funds, site_price(s, r, seat, first + i)) << i
                shelters |= (r.site[first + i] == SHELTER) << i
            allow_cities(s, PLANT_SITE, first, affordable & ~shelters)
            allow_cities(s, SHELTER_SITE, first, affordable & shelters)


@inlined
def list_structures(s: State, r: Rules) -> None:
    seat = s.seat
    allow(s, PASS, 0, True)
    if has_piece(s, r, seat, HOUSE):
        list_houses(s, r)
        allow(s, BUILD, r.city_count, has_room_on_outpost(s, r, seat, HOUSE))
    if s.money[seat] >= SITE_COST and (has_piece(s, r, seat, PLANT) or has_piece(s, r, seat, SHELTER)):
        _list_sites(s, r)
    for kind in (PLANT, SHELTER):
        legal = has_piece(s, r, seat, kind) and has_room_on_outpost(s, r, seat, kind)
        allow(s, PLANT_SITE + kind, r.city_count, legal)


@kernel
def build_house(s: State, r: Rules, city: int) -> None:
    seat = s.seat
    s.cities[seat] += 1
    if city == r.city_count:
        s.on_outposts[seat, HOUSE] += 1
        return
    pay(s, seat, house_price(s, seat, city))
    place_house(s, r, seat, city)
    connect(s, r, s.link_cost, seat, city)
    block_second_space(s, r, city)


@kernel
def take_site(s: State, r: Rules, seat: int, city: int) -> None:
    s.site_owner[city] = 1 << seat
    s.sites[seat, r.site[city]] += 1


@kernel
def build_site(s: State, r: Rules, kind: int, city: int) -> None:
    seat = s.seat
    if city == r.city_count:
        s.on_outposts[seat, kind] += 1
        s.sites[seat, kind] += 1
        return
    pay(s, seat, site_price(s, r, seat, city))
    take_site(s, r, seat, city)
    connect(s, r, s.link_cost, seat, city)
