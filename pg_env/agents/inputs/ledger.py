"""Each player's prospects for this round: the houses that the money buys, and the cities then powered."""

import numpy as np

from pg_env.agents.inputs.state import CLOSED, LADDER, MOVE_BITS, Atlas, Inputs, Ledger
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.state import BID, BUILDING, BUREAUCRACY, FAR, PASS, RESOURCES, WORD, Rules, State, has
from pg_env.support.jit import by_family, kernel
from pg_env.support.structs import Array

SURE_RUNGS = 3  # Beyond these the ladder goes only as far as the player's money.
_RANK_BITS = 7
_FIRST_LINK = 5  # A network that is not yet started is charged this for a house with no link to the others.


@kernel
def _printed_cost(s: ClassicState, r: ClassicRules, edge: int) -> int:
    return r.edge_cost[edge] - r.transit_cost


@kernel
def _dealt_cost(s: OutpostState, r: OutpostRules, edge: int) -> int:
    return s.link_cost[r.edge_slot[edge]]


link_cost = by_family(_printed_cost, _dealt_cost)


@kernel
def guessed_money(s: State, seat: int) -> int:
    """A rival's hidden money is taken to be the mover's own, or enough for the rival's bid."""
    return max(s.money[s.seat], s.high_bid * (s.decision == BID and seat == s.high_bidder != s.seat))


@kernel
def open_ledger(s: State, r: Rules, atlas: Atlas, ledger: Ledger) -> None:
    ledger.seats[0], ledger.option_count, row = s.seat, 0, 1
    for place in range(r.players):
        seat = s.order[place]
        if seat != s.seat:
            ledger.seats[row] = seat
            row += 1
        ledger.money[seat] = guessed_money(s, seat) if atlas.hidden_money else s.money[seat]
        ledger.place[seat] = place
        ledger.supplied[seat] = s.phase == BUILDING or (s.phase == RESOURCES and place > s.turn)
        ledger.built[seat] = s.phase == BUREAUCRACY or (s.phase == BUILDING and place > s.turn)
        _climb_ladder(s, r, atlas, ledger, seat)


@kernel
def _write_keys(
    reach: Array, space_cost: Array, owners: Array, rank: Array, keys: Array, size: int, own: int, extra: int
) -> None:
    """The casts keep the arithmetic in 16 bits, so that a vector holds more cities."""
    closed = np.int16(CLOSED)
    for city in range(size):
        connection = min(max(reach[city], np.int16(0)), closed)
        taken = np.int16(np.uint8(owners[city] & own) != 0) * closed
        price = min(np.int16(connection + space_cost[city] + extra + taken), closed)
        keys[city] = price << _RANK_BITS | rank[city]


@kernel
def _climb_ladder(s: State, r: Rules, atlas: Atlas, ledger: Ledger, seat: int) -> None:
    """Build the cheapest house again and again. A key is a city's price, with its rank to break ties."""
    keys, size = ledger.keys, (r.city_count + WORD - 1) // WORD * WORD
    unconnected = _FIRST_LINK * (not has(s.connected, seat))
    _write_keys(s.reach[seat], s.space_cost, s.owners, atlas.rank, keys, size, 1 << seat, unconnected)
    total = -unconnected
    for houses in range(1, LADDER + 1):
        lowest = keys[0]
        for city in range(size):
            lowest = min(lowest, keys[city])
        price = lowest >> _RANK_BITS
        is_enough = houses > SURE_RUNGS and total > ledger.money[seat]
        if is_enough or price == CLOSED or s.cities[seat] + houses > r.houses:
            for later in range(houses, LADDER + 1):
                ledger.ladder[seat, later] = 1 << 30
            return
        total += price
        ledger.ladder[seat, houses] = total
        built = atlas.city_of_rank[lowest & (1 << _RANK_BITS) - 1]
        keys[built] = CLOSED << _RANK_BITS
        for edge in range(r.first_edge[built], r.first_edge[built + 1]):
            there = r.edge_to[edge]
            key = (s.space_cost[there] + link_cost(s, r, edge)) << _RANK_BITS | atlas.rank[there]
            keys[there] = min(keys[there], key + FAR * FAR * (keys[there] >= CLOSED << _RANK_BITS))


@kernel
def houses_for(ledger: Ledger, seat: int, money: int) -> int:
    count = 0
    for houses in range(1, LADDER + 1):
        count += ledger.ladder[seat, houses] <= money
    return count


@kernel
def note_prospects(s: State, ledger: Ledger, seat: int, capacity: int, ready: int, bill: int) -> None:
    ledger.capacity[seat], ledger.ready[seat], ledger.bill[seat] = capacity, ready, bill
    output, money = (
        (ready, ledger.money[seat]) if ledger.supplied[seat] else (capacity, ledger.money[seat] - bill)
    )
    ledger.houses[seat] = houses_for(ledger, seat, money)
    powered = min(output, s.cities[seat] + ledger.houses[seat] * (1 - ledger.built[seat]))
    ledger.powered[seat] = powered
    ledger.left[seat] = money - ledger.ladder[seat, max(powered - s.cities[seat], 0)]


@kernel
def add_option(ledger: Ledger, inputs: Inputs, plan: int, cost: int) -> int:
    """Returns the option's row. Columns from 3 on mean what each kind of decision makes of them."""
    row = ledger.option_count
    ledger.plans[row] = plan
    ledger.option_count += 1
    inputs.options[row, 0] = plan == PASS
    inputs.options[row, 1] = cost / 30
    inputs.options[row, 2] = min(ledger.money[ledger.seats[0]] - cost, 100) / 40
    return row


@kernel
def first_move(plan: int) -> int:
    return plan & (1 << MOVE_BITS) - 1


@kernel
def planned(plan: int, good: int) -> int:
    """How many tokens of one fuel the plan buys. Workers count as good 0."""
    return plan >> MOVE_BITS + 8 * good & 255


@kernel
def taking(good: int, count: int) -> int:
    return count << MOVE_BITS + 8 * good


@kernel
def near(difference: int, span: int) -> float:
    """A difference on a scale from -1 to 1."""
    return min(max(difference, -span), span) / span
