"""What a player's next houses would cost, each the cheapest in its turn.

The state keeps these prices in `next_houses` until a house is built or a Step begins.
"""

import numpy as np

from pg_env.encoding.choices.state import CLOSED, RANK_BITS, ChoiceLookups, Prospects
from pg_env.engine.classic.building import add_house
from pg_env.engine.classic.jumps import jump_price, may_use_links
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.families import by_family
from pg_env.engine.network import house_price, link_cost
from pg_env.engine.state import FAR, HOUSES_AHEAD, WORD, Rules, State, has
from pg_env.support.intrinsics import copy_of
from pg_env.support.jit import kernel
from pg_env.support.lowering import many
from pg_env.support.structs import Array

SURE_HOUSES = 3  # Beyond these, houses are priced only as far as the player's money goes.
_FIRST_LINK = 5  # A network that is not yet started is charged this for a house with no link to the others.
_OUT_OF_REACH = 1 << 30
_RANKS = (1 << RANK_BITS) - 1


@kernel
def note_houses(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, seat: int) -> None:
    """Fill in the seat's `house_costs`."""
    while not _add_up_houses(s, r, p, seat):
        known = _price_houses(s, r, lookups, p, seat)
        s.next_houses_known = s.next_houses_known & ~(15 << 4 * seat) | known << 4 * seat


@kernel
def houses_for(p: Prospects, seat: int, money: int) -> int:
    """Count the houses that this money buys."""
    count = np.int32(0)
    costs = p.house_costs[seat, 1:]
    for i in range(many(HOUSES_AHEAD)):
        count = np.int32(count + (costs[i] <= np.int32(money)))
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _first_link(s: State, seat: int) -> int:
    """Return what every kept price includes for a link, although a first house pays for none."""
    return 0 if has(s.connected, seat) else _FIRST_LINK


@kernel
def _add_up_houses(s: State, r: Rules, p: Prospects, seat: int) -> bool:
    """Fill in `house_costs` from the prices that the state keeps. Return False if those are too few."""
    known = s.next_houses_known >> 4 * seat & 15
    money = min(p.money[seat], FAR)
    in_supply = r.houses - s.cities[seat]
    total = -_first_link(s, seat)
    for houses in range(1, HOUSES_AHEAD + 1):
        price = s.next_houses[seat, houses - 1]
        wanted = ((houses <= SURE_HOUSES) | (total <= money)) & (houses <= in_supply) & (price != CLOSED)
        total = total + price if wanted else _OUT_OF_REACH
        p.house_costs[seat, houses] = total
    return known == HOUSES_AHEAD or (known > 0 and p.house_costs[seat, known] > money)


@kernel
def _are_enough(p: Prospects, seat: int, known: int, total: int) -> bool:
    return known == HOUSES_AHEAD or (known >= SURE_HOUSES and total > p.money[seat])


@kernel
def _write_keys(
    reach: Array, space_cost: Array, owners: Array, rank: Array, keys: Array, own: int, extra: int
) -> None:
    """Write each city's key. The casts keep the arithmetic in 16 bits, so that a vector holds more cities."""
    closed = np.int16(CLOSED)
    for city in range(len(keys)):
        connection = min(max(reach[city], np.int16(0)), closed)
        taken = np.int16(np.uint8(owners[city] & own) != 0) * closed
        price = min(np.int16(connection + space_cost[city] + extra + taken), closed)
        keys[city] = price << RANK_BITS | rank[city]


@kernel
def _price_by_links(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, seat: int) -> int:
    """Take the cheapest city again and again, each of which cheapens its neighbors. Return how many."""
    keys = p.keys[: (r.city_count + WORD - 1) // WORD * WORD]
    _write_keys(s.reach[seat], s.space_cost, s.owners, lookups.rank, keys, 1 << seat, _first_link(s, seat))
    total = -_first_link(s, seat)
    known = 0
    while True:
        lowest = keys[0]
        for city in range(len(keys)):
            lowest = min(lowest, keys[city])
        price = lowest >> RANK_BITS
        s.next_houses[seat, known] = price
        total += price
        known += 1
        if price == CLOSED or _are_enough(p, seat, known, total):
            return known
        built = lookups.city_of_rank[lowest & _RANKS]
        keys[built] = CLOSED << RANK_BITS
        for edge in range(r.first_edge[built], r.first_edge[built + 1]):
            there = r.edge_to[edge]
            key = (s.space_cost[there] + link_cost(s, r, edge)) << RANK_BITS | lookups.rank[there]
            is_closed = keys[there] >= CLOSED << RANK_BITS  # No processor predicts this, so it is no branch.
            keys[there] = min(keys[there], key + FAR * FAR * is_closed)


@kernel
def _price_by_building(
    s: ClassicState, r: ClassicRules, lookups: ChoiceLookups, p: Prospects, seat: int
) -> int:
    """Do as `_price_by_links` does, but build the houses by the rules, in a copy of the game."""
    trial = copy_of(s)
    total = -_first_link(s, seat)
    known = 0
    while True:
        city, price, jumps = _cheapest_city(trial, r, lookups, seat)
        price = min(price + _first_link(trial, seat), CLOSED)
        s.next_houses[seat, known] = price
        total += price
        known += 1
        if price == CLOSED or _are_enough(p, seat, known, total):
            return known
        if jumps:
            trial.jumped |= 1 << seat
        add_house(trial, r, seat, city)


@kernel
def _cheapest_city(
    s: ClassicState, r: ClassicRules, lookups: ChoiceLookups, seat: int
) -> tuple[int, int, bool]:
    """Return the city, its price, and whether the seat must jump there to pay so little."""
    best = (0, FAR, False)
    has_links = may_use_links(s, r, seat)
    for rank in range(r.city_count):
        city = lookups.city_of_rank[rank]
        if has_links and house_price(s, seat, city) < best[1]:
            best = (city, house_price(s, seat, city), False)
    if r.jump:
        for rank in range(r.city_count):
            city = lookups.city_of_rank[rank]
            if jump_price(s, r, seat, city) < best[1]:
                best = (city, jump_price(s, r, seat, city), True)
    return best


@kernel
def _price_classic(s: ClassicState, r: ClassicRules, lookups: ChoiceLookups, p: Prospects, seat: int) -> int:
    if r.jump or r.crossing_cost or (r.limits_first_house and not has(s.connected, seat)):
        return _price_by_building(s, r, lookups, p, seat)
    return _price_by_links(s, r, lookups, p, seat)


_price_houses = by_family(_price_classic, _price_by_links)
