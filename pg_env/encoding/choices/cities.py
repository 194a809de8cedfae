"""The columns of a choice that names a city."""

import numpy as np

from pg_env.encoding.choices import classic, outpost
from pg_env.encoding.choices.columns import City
from pg_env.encoding.choices.houses import houses_for
from pg_env.encoding.choices.state import ChoiceLookups, Listing, Prospects, details_of, near
from pg_env.encoding.intrinsics import row_at
from pg_env.engine.families import by_family
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.network import connection_cost, house_price
from pg_env.engine.state import (
    BUILD,
    JUMP,
    MARKED,
    PLANT_SITE,
    SHELTER_SITE,
    WORD,
    Rules,
    State,
    count_bits,
    decision_of,
    has,
)
from pg_env.support.jit import kernel

_city_bonus = by_family(classic.city_bonus, outpost.city_bonus)


@kernel
def note_owners(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects) -> None:
    """Fill in `unowned` and `rivals`. The casts let a vector hold more cities."""
    own = np.uint8(1 << p.seat)
    areas = np.uint16(s.areas)
    for first in range(0, r.city_count, WORD):
        for i in range(WORD):
            city = first + i
            in_zone = np.uint16(lookups.area_bit[city] & areas) != 0
            p.unowned[city] = in_zone & (np.uint8(s.owners[city] & own) == 0)
            p.rivals[city] = count_bits(s.owners[city] & ~(own | MARKED))


@kernel
def write_city(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, i: int) -> None:
    """Describe a house, one of Outpost's sites, a mark or a piece of the Trust."""
    out = row_at(City, p.numbers, details_of(i), 0)
    seat = s.seat
    cost = c.costs[i]
    kind = kind_of(c.choices[i])
    city = argument_of(c.choices[i])
    out.over_cheapest = min(cost - c.cheapest[i], 20) / 8
    out.plant_site = kind == PLANT_SITE
    out.shelter_site = kind == SHELTER_SITE
    money = p.money[seat] - cost
    if decision_of(kind) == BUILD:  # The cheapest of the houses to come is taken to be this one.
        money += min(p.house_costs[seat, 1], cost)
    out.houses_gain = near(houses_for(p, seat, money) - p.houses[seat], 2)
    if city == r.city_count:
        out.on_outpost = 1
        return
    out.connection = _connection(s, kind, city) / 15
    out.rivals = p.rivals[city] / 2
    out.last_space = r.space_count[city] - p.rivals[city] == 1
    out.own_house = has(s.owners[city], seat)
    out.bonus = _city_bonus(s, r, kind, city)
    _write_surroundings(r, lookups, p, c, out, city)
    _write_wanted(s, r, p, out, city)


@kernel
def _connection(s: State, kind: int, city: int) -> int:
    """A jump pays for no links. Nor does a mark or a piece of the Trust before the mover has a network."""
    if kind == JUMP or not has(s.connected, s.seat):
        return 0
    return connection_cost(s, s.seat, city)


@kernel
def _write_wanted(s: State, r: Rules, p: Prospects, out: City, city: int) -> None:
    """Write how much the rivals want the city. The flags multiply, since no processor predicts them."""
    for row in range(1, r.players):
        rival = p.seats[row]
        saved = max(10 + min(p.house_costs[rival, 1], 100) - house_price(s, rival, city), 0)
        wanted = saved * has(s.connected, rival) / 10
        out.wanted += wanted
        out.wanted_now += wanted * (1 - p.built[rival])
        out.wanted_by_leader = max(out.wanted_by_leader, wanted * (p.powered[rival] >= p.powered[s.seat]))
        if row == 1:
            out.wanted_by_first = wanted


@kernel
def _write_surroundings(
    r: Rules, lookups: ChoiceLookups, p: Prospects, c: Listing, out: City, city: int
) -> None:
    """Score the other cities by their distance. The casts let a vector hold more of them."""
    saving = later_saving = next_door = close = wide = crowd = wide_crowd = np.int32(0)
    distances = lookups.distance[city]
    nothing = np.int16(0)
    for first in range(0, r.city_count, WORD):  # Those beyond the last are far away.
        for i in range(WORD):
            other = first + i
            distance = distances[other]
            saved = max(np.int16(c.reach[other] - distance), nothing)
            within_7 = max(np.int16(7 - distance), nothing)
            within_16 = max(np.int16(16 - distance), nothing)
            within_36 = max(np.int16(36 - distance), nothing)
            saving = np.int32(saving + saved * c.open[other])
            later_saving = np.int32(later_saving + saved * p.unowned[other])
            next_door = np.int32(next_door + within_7 * c.open[other])
            close = np.int32(close + within_16 * c.open[other])
            wide = np.int32(wide + within_36 * p.unowned[other])
            crowd = np.int32(crowd + within_16 * p.rivals[other])
            wide_crowd = np.int32(wide_crowd + within_36 * p.rivals[other])
    out.saving = np.sqrt(saving / 30)
    out.later_saving = np.sqrt(later_saving / 30)
    out.open_next_door = np.sqrt(next_door / 10)
    out.open_nearby = np.sqrt(close / 40)
    out.unowned_around = np.sqrt(wide / 250)
    out.rivals_nearby = np.sqrt(crowd / 40)
    out.rivals_around = np.sqrt(wide_crowd / 250)
