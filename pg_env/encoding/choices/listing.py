"""Which choices a decision has. A routine one has a single choice, which the environments play themselves."""

import numpy as np

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.choices.columns import CHOICES
from pg_env.encoding.choices.state import RANK_BITS, SPARE, ChoiceLookups, Listing
from pg_env.encoding.routine import lists_all_bids, routine_move
from pg_env.engine.classic import plants
from pg_env.engine.classic.bills import SOLD_OUT, cheaper_market, fuel_bill_in, token_price_in
from pg_env.engine.classic.prices import buy_move
from pg_env.engine.classic.state import NORTH, SOUTH
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import move_cost
from pg_env.engine.families import by_family
from pg_env.engine.moves import (
    NO_MOVE,
    argument_of,
    count_of,
    kind_of,
    pack,
    purchases,
    so_many,
    tokens_of,
)
from pg_env.engine.network import link_cost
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
    JUMP,
    MARK,
    PASS,
    PLACE_TRUST,
    PLANT_SITE,
    SHELTER_SITE,
    WORD,
    Rules,
    State,
    decision_of,
)
from pg_env.support.jit import inlined, kernel

NEAR = 20  # A dearer link makes no neighbor.
_SITES = 3  # Outpost lists so many of each kind, so that houses keep five of the choices.
_MOVE_BITS = 16
_JUMPS = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30, 50])  # A jump bid is so far above the lowest bid.


@kernel
def list_choices(s: State, r: Rules, lookups: ChoiceLookups, c: Listing) -> None:
    """Fill an empty listing for the seat to move. Passing comes first where it is legal."""
    routine = PASS if s.ending else routine_move(s, r, lookups.jump_bids)
    if routine != NO_MOVE:
        _add(c, routine, move_cost(s, r, routine), 0)
        return
    if s.moves[0] == PASS:
        _add(c, PASS, 0, 0)
    if s.decision == BID:
        _list_bids(s, r, lookups, c)
    elif s.decision == BUY or s.decision == HIRE:
        _list_supplies(s, r, c)
    elif is_about_cities(s):
        _note_open_cities(s, r, c)
        if r.is_outpost and s.decision == BUILD:
            _list_cities(s, r, lookups, c, PLANT_SITE, _SITES)
            _list_cities(s, r, lookups, c, SHELTER_SITE, _SITES)
        _list_cities(s, r, lookups, c, s.decision, CHOICES - c.count)
    else:
        for i in range(c.count, min(s.move_count, CHOICES)):
            _add(c, s.moves[i], move_cost(s, r, s.moves[i]), 0)


@kernel
def _add(c: Listing, choice: int, cost: int, output: int) -> None:
    c.choices[c.count] = choice
    c.costs[c.count] = cost
    c.outputs[c.count] = output
    c.count += 1


@kernel
def _list_bids(s: State, r: Rules, lookups: ChoiceLookups, c: Listing) -> None:
    """List the lowest bid, and with jump bids those that the mover can afford."""
    affordable = s.move_count - c.count
    _add(c, BID, s.lowest_bid, 0)
    if lookups.jump_bids and lists_all_bids(r):
        for jump in _JUMPS:
            if jump < affordable:
                _add(c, pack(BID, jump), s.lowest_bid + jump, 0)


@kernel
def _list_fuel(s: ClassicState, r: ClassicRules, c: Listing) -> None:
    """List the tokens that complete each set of plants, and a spare token of each other fuel."""
    if not r.one_token_at_a_time:
        _list_sets(s, r, c, False)
    if r.has_north_market:
        _list_sets(s, r, c, True)
    sets = c.count
    for i in range(1, s.move_count):
        move = s.moves[i]
        if c.count < CHOICES and not _is_in_a_set(c, sets, move):
            _add(c, purchases(move, so_many(argument_of(move), 1)), move_cost(s, r, move), SPARE)


@kernel
def _list_sets(s: ClassicState, r: ClassicRules, c: Listing, in_dearer_market: bool) -> None:
    """List the tokens that each set of plants lacks, unless it powers less than the mover already can."""
    seat = s.seat
    ready = plants.best_output(s, r, seat)
    for slots in range((1 << s.plant_count[seat]) - 1, 0, -1):
        output = plants.output_of(s, r, seat, slots)
        if output < ready:
            continue
        burned = plants.burned_by_slots(s, r, seat, slots)
        market = cheaper_market(s, r, seat, burned) if r.has_north_market else SOUTH
        if in_dearer_market:
            market = SOUTH if market == NORTH else NORTH
        choice, cost = missing_tokens(s, r, market, burned)
        if choice != NO_MOVE and c.count < CHOICES and not _has_choice(c, choice):
            _add(c, choice, cost, output)


@inlined
def missing_tokens(s: ClassicState, r: ClassicRules, market: int, burned: int) -> tuple[int, int]:
    """Return the choice that buys what the mover lacks to burn so much, and its cost.

    The choice is NO_MOVE if the mover lacks nothing, or cannot buy it all in this market.
    """
    cost, tokens = fuel_bill_in(s, r, s.seat, market, burned, SOLD_OUT)
    if tokens == 0 or cost > s.money[s.seat]:
        return NO_MOVE, 0
    first = PASS
    for fuel in range(MAX_FUELS):
        count = count_of(tokens, fuel)
        if count:
            first = buy_move(market, fuel)
            if token_price_in(s, r, s.seat, market, fuel, count - 1, FAR) >= FAR or not is_listed(s, first):
                return NO_MOVE, 0
    return purchases(first, tokens), cost


@kernel
def _has_choice(c: Listing, choice: int) -> bool:
    for i in range(c.count):
        if c.choices[i] == choice:
            return True
    return False


@kernel
def _is_in_a_set(c: Listing, sets: int, move: int) -> bool:
    """Tell whether one of the first so many choices buys the move's fuel, in the same market."""
    for i in range(sets):
        if kind_of(c.choices[i]) == kind_of(move) and count_of(tokens_of(c.choices[i]), argument_of(move)):
            return True
    return False


@kernel
def _list_workers(s: OutpostState, r: OutpostRules, c: Listing) -> None:
    """List each number of workers that powers more, and a single worker."""
    seat = s.seat
    best = min(company.output_with_hired(s, r, 0), s.cities[seat])
    most = min(company.seasonal_workers_missing(s, r, seat), s.labor_market)
    for workers in range(1, most + 1):
        powered = min(company.output_with_hired(s, r, workers), s.cities[seat])
        cost = company.wages(s, r, seat, workers, FAR)
        if cost <= s.money[seat] and (powered > best or workers == 1) and c.count < CHOICES:
            best = powered
            _add(c, purchases(HIRE, so_many(0, workers)), cost, powered)


_list_supplies = by_family(_list_fuel, _list_workers)


@kernel
def is_about_cities(s: State) -> bool:
    return s.decision == BUILD or s.decision == PLACE_TRUST or s.decision == MARK


@inlined
def _note_open_cities(s: State, r: Rules, c: Listing) -> None:
    """Fill in `open` and `reach`. The casts let a vector hold more cities."""
    seat = s.seat
    own = np.uint8(1 << seat)
    least = np.int16(0 if s.connected & own else NEAR)
    for first in range(0, r.city_count, WORD):  # Those beyond the last have no space.
        for i in range(WORD):
            city = first + i
            c.open[city] = (s.space_cost[city] < np.int16(FAR)) & (np.uint8(s.owners[city] & own) == 0)
            c.reach[city] = min(max(s.reach[seat, city], least), np.int16(NEAR))


@kernel
def _list_cities(s: State, r: Rules, lookups: ChoiceLookups, c: Listing, kind: int, most: int) -> None:
    """List the moves of one kind that cost least, after some credit for their open neighbors."""
    keys = c.choices[c.count :]  # Each has a score above its move, and they are kept in ascending order.
    count = 0
    cheapest = FAR
    for i in range(s.move_count):
        move = s.moves[i]
        if decision_of(kind_of(move)) != kind or _is_needless_jump(s, r, move):
            continue
        cost = move_cost(s, r, move)
        cheapest = min(cheapest, cost)
        key = _score(s, r, lookups, c, argument_of(move), cost, s.move_count > most) << _MOVE_BITS | move
        place = min(count, most - 1)
        if count < most or key < keys[place]:
            while place > 0 and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = key
        count += 1
    for i in range(min(count, most)):
        move = keys[i] & (1 << _MOVE_BITS) - 1
        c.cheapest[c.count] = cheapest
        _add(c, move, move_cost(s, r, move), 0)


@kernel
def is_surely_listed(s: State, r: Rules, lookups: ChoiceLookups, move: int) -> bool:
    """Tell quickly whether so few other moves could rank above this city that it must be a choice."""
    if s.move_count <= CHOICES:
        return True
    limit = move_cost(s, r, move) + lookups.most_credit
    count = 0
    for i in range(s.move_count):
        count += move_cost(s, r, s.moves[i]) <= limit
    return count <= (CHOICES - 2 * _SITES if r.is_outpost else CHOICES)


@inlined
def _is_needless_jump(s: State, r: Rules, move: int) -> bool:
    """Building in the same city at the same price would keep the jump."""
    if kind_of(move) != JUMP:
        return False
    build = pack(BUILD, argument_of(move))
    return is_listed(s, build) and move_cost(s, r, build) <= move_cost(s, r, move)


@inlined
def _score(
    s: State, r: Rules, lookups: ChoiceLookups, c: Listing, city: int, cost: int, credits: bool
) -> int:
    """Rank a city by its cost, less an eighth of what it would save on its open neighbors."""
    if city == r.city_count:  # An Outpost card is free.
        return 0
    saved = 0
    if credits:
        for edge in range(r.first_edge[city], r.first_edge[city + 1]):
            there = r.edge_to[edge]
            saved += c.open[there] * max(c.reach[there] - link_cost(s, r, edge), 0)
    return max(8 * cost - saved + 256, 1) << RANK_BITS | lookups.rank[city]
