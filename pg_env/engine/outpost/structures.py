"""Expanding the network with houses, plants and shelters.

In a move, the Outpost card is the city after the board's last.
"""

from pg_env.engine.jit import Rules, State, kernel
from pg_env.engine.network import budget, connect, connection_cost, house_price, in_zone, place_house
from pg_env.engine.outpost.state import COMPANY_SPACES, HOUSE, OUTPOST, PLANT, SHELTER, SITE_COST
from pg_env.engine.state import BUILD, FAR, PASS, PLANT_SITE, allow
from pg_env.engine.trust import block_second_space


@kernel
def has_piece(s: State, r: Rules, seat: int, kind: int) -> bool:
    return s.cities[seat] < r.houses if kind == HOUSE else s.sites[seat, kind] < COMPANY_SPACES


@kernel
def has_room_on_outpost(s: State, r: Rules, seat: int, kind: int) -> bool:
    return s.on_outposts[seat, kind] < s.cards[seat, r.technology[OUTPOST]]


@kernel
def site_is_free(s: State, r: Rules, city: int) -> bool:
    return (s.site_owner[city] == 0) & in_zone(s, r, city)


@kernel
def site_price(s: State, r: Rules, seat: int, city: int) -> int:
    """FAR or more where the seat cannot build."""
    available = site_is_free(s, r, city) & (s.sites[seat, r.site[city]] < COMPANY_SPACES)
    return connection_cost(s, seat, city) + (SITE_COST if available else FAR)


@kernel
def list_structures(s: State, r: Rules) -> None:
    seat, funds = s.seat, budget(s, s.seat)
    allow(s, PASS, 0, True)
    if has_piece(s, r, seat, HOUSE):
        for city in range(r.city_count):
            allow(s, BUILD, city, house_price(s, seat, city) <= funds)
        allow(s, BUILD, r.city_count, has_room_on_outpost(s, r, seat, HOUSE))
    if funds >= SITE_COST and (has_piece(s, r, seat, PLANT) or has_piece(s, r, seat, SHELTER)):
        for city in range(r.city_count):
            allow(s, PLANT_SITE + r.site[city], city, site_price(s, r, seat, city) <= funds)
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
    s.money[seat] -= house_price(s, seat, city)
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
    s.money[seat] -= site_price(s, r, seat, city)
    take_site(s, r, seat, city)
    connect(s, r, s.link_cost, seat, city)
