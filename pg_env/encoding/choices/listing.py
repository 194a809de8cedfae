"""Which choices a decision has. A routine one has a single choice, which the environments play themselves."""

import numpy as np

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding import routine
from pg_env.encoding.choices.columns import CHOICES
from pg_env.encoding.choices.prospects import RANK_BITS, ChoiceLookups, Listing
from pg_env.engine.classic import plants
from pg_env.engine.classic.bills import SOLD_OUT, fuel_bill
from pg_env.engine.classic.fuel import fuel_price
from pg_env.engine.classic.plants import burned_by_slots
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.families import by_family
from pg_env.engine.moves import NO_MOVE, argument_of, count_of, kind_of, pack, purchases, so_many
from pg_env.engine.network import affords, house_price, link_cost
from pg_env.engine.outpost import company
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.play import is_listed
from pg_env.engine.state import (
    BID,
    BUILD,
    BUY,
    FAR,
    HIRE,
    MARK,
    PASS,
    PLACE_TRUST,
    PLANT_SITE,
    SHELTER_SITE,
    WORD,
    Rules,
    State,
    has,
)
from pg_env.support.jit import kernel

NEAR = 20  # A dearer link makes no neighbor.
_SITES = 3  # Of each kind, so that houses keep five of the choices.
_MOVE_BITS = 16
_JUMPS = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30, 50])  # A jump bid is so far above the lowest bid.


@kernel
def routine_move(s: State, r: Rules) -> int:
    return routine.routine_move(s, r, False)


@kernel
def _add(c: Listing, choice: int, cost: int, output: int) -> None:
    c.choices[c.count], c.costs[c.count], c.outputs[c.count] = choice, cost, output
    c.count += 1


@kernel
def _list_bids(s: State, r: Rules, lookups: ChoiceLookups, c: Listing) -> None:
    """List the lowest bid, and with jump bids those that the mover can afford."""
    affordable = s.move_count - c.count
    _add(c, BID, s.lowest_bid, 0)
    if lookups.jump_bids and routine.lists_all_bids(r):
        for jump in _JUMPS:
            if jump < affordable:
                _add(c, pack(BID, jump), s.lowest_bid + jump, 0)


@kernel
def _list_fuel(s: ClassicState, r: ClassicRules, c: Listing) -> None:
    """List the tokens that complete each set of plants, and a spare token of each other fuel."""
    seat, covered, ready = s.seat, 0, plants.best_output(s, r, s.seat)
    for slots in range((1 << s.plant_count[seat]) - 1, 0, -1):
        output = plants.output_of(s, r, seat, slots)
        if output < ready:
            continue
        cost, tokens = fuel_bill(s, r, seat, burned_by_slots(s, r, seat, slots), SOLD_OUT)
        first, fuels, possible = PASS, 0, tokens != 0 and cost <= s.money[seat]
        for fuel in range(MAX_FUELS):
            if count_of(tokens, fuel):
                first, fuels = pack(BUY, fuel), fuels | 1 << fuel
                possible &= fuel_price(s, r, fuel, count_of(tokens, fuel) - 1) < FAR and is_listed(s, first)
        for i in range(c.count):
            possible &= c.choices[i] != purchases(first, tokens)
        if possible:
            covered |= fuels
            _add(c, purchases(first, tokens), cost, output)
    for i in range(1, s.move_count):
        move = s.moves[i]
        if not has(covered, argument_of(move)):
            _add(c, purchases(move, so_many(argument_of(move), 1)), move_cost(s, r, move), NO_MOVE)


@kernel
def _list_workers(s: OutpostState, r: OutpostRules, c: Listing) -> None:
    """List each number of workers that powers more, and a single worker."""
    seat, cities = s.seat, s.cities[s.seat]
    best = min(company.output_with_hired(s, r, 0), cities)
    for more in range(1, min(company.seasonal_workers_missing(s, r, seat), s.labor_market) + 1):
        powered = min(company.output_with_hired(s, r, more), cities)
        cost = company.wages(s, r, seat, more, FAR)
        if cost <= s.money[seat] and (powered > best or more == 1) and c.count < CHOICES:
            best = powered
            _add(c, purchases(HIRE, so_many(0, more)), cost, powered)


_list_supplies = by_family(_list_fuel, _list_workers)


@kernel
def _credit(s: State, r: Rules, c: Listing, city: int) -> int:
    """Return how much cheaper a piece here would make its open neighbors."""
    total = 0
    for edge in range(r.first_edge[city], r.first_edge[city + 1]):
        there = r.edge_to[edge]
        total += c.open[there] * max(c.reach[there] - link_cost(s, r, edge), 0)
    return total


@kernel
def _list_cities(s: State, r: Rules, lookups: ChoiceLookups, c: Listing, kind: int, most: int) -> None:
    """List the moves of one kind that cost least, after some credit for their open neighbors."""
    first, count, lowest, keys = c.count, 0, FAR, c.choices[c.count :]
    for i in range(s.move_count):
        move, city, score = s.moves[i], argument_of(s.moves[i]), 0
        if kind_of(move) != kind:
            continue
        cost = move_cost(s, r, move)
        lowest = min(lowest, cost)
        if city < r.city_count:
            credit = _credit(s, r, c, city) if s.move_count > most else 0
            score = max(8 * cost - credit + 256, 1) << RANK_BITS | lookups.rank[city]
        key, place = score << _MOVE_BITS | move, min(count, most - 1)
        if count < most or key < keys[place]:
            while place > 0 and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = key
        count += 1
    for i in range(first, first + min(count, most)):
        move = c.choices[i] & (1 << _MOVE_BITS) - 1
        _add(c, move, move_cost(s, r, move), lowest)


@kernel
def is_about_cities(s: State) -> bool:
    return s.decision == BUILD or s.decision == PLACE_TRUST or s.decision == MARK


@kernel
def list_choices(s: State, r: Rules, lookups: ChoiceLookups, c: Listing) -> None:
    """Fill an empty listing for the seat to move. Passing comes first where it is legal."""
    only = PASS if s.ending else routine.routine_move(s, r, lookups.jump_bids)
    if only != NO_MOVE:
        _add(c, only, move_cost(s, r, only), 0)
        return
    if s.moves[0] == PASS:
        _add(c, PASS, 0, 0)
    if s.decision == BID:
        _list_bids(s, r, lookups, c)
    elif s.decision == BUY or s.decision == HIRE:
        _list_supplies(s, r, c)
    elif is_about_cities(s):
        seat, connected = s.seat, has(s.connected, s.seat)
        least = np.int16(0 if connected else NEAR)
        for first in range(0, r.city_count, WORD):  # Those beyond the last have no space.
            for i in range(WORD):
                c.open[first + i] = affords(FAR - 1, house_price(s, seat, first + i))
                c.reach[first + i] = min(max(s.reach[seat, first + i], least), np.int16(NEAR))
        if r.is_outpost and s.decision == BUILD:
            _list_cities(s, r, lookups, c, PLANT_SITE, _SITES)
            _list_cities(s, r, lookups, c, SHELTER_SITE, _SITES)
        _list_cities(s, r, lookups, c, s.decision, CHOICES - c.count)
    else:
        for i in range(c.count, min(s.move_count, CHOICES)):
            _add(c, s.moves[i], move_cost(s, r, s.moves[i]), 0)
