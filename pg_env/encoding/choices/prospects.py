"""Each player's prospects for this round: the houses that the money buys, and the cities then powered."""

from typing import Annotated

import numpy as np

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.choices.columns import (
    CARD_SIZE,
    CHOICE_SIZE,
    CHOICES,
    PRICE_SIZE,
    SITUATION_SIZE,
    SIZE,
    Switches,
)
from pg_env.encoding.lookups import Lookups
from pg_env.engine.classic.state import ECOLOGICAL
from pg_env.engine.network import link_cost
from pg_env.engine.state import (
    BID,
    BUILDING,
    BUREAUCRACY,
    CARD_IDS,
    FAR,
    HOUSES_AHEAD,
    RESOURCES,
    WORD,
    Rules,
    State,
    has,
)
from pg_env.support.compiler import many
from pg_env.support.jit import kernel
from pg_env.support.structs import Array, Flag, Float32s, Int16s, Int32s, Int64, Int64s, Struct, dtype_of

CLOSED = 255  # This price stands for a city that cannot be had.
SURE_HOUSES = 3  # Beyond these, houses are priced only as far as the player's money goes.
RANK_BITS = 7
_FIRST_LINK = 5  # A network that is not yet started is charged this for a house with no link to the others.
_OUT_OF_REACH = 1 << 30

BySeat = Annotated[Int32s, MAX_PLAYERS]
ByFuelKind = Annotated[Int32s, ECOLOGICAL + 1]
ByCity = Annotated[Int16s, MAX_CITIES]


class ChoiceLookups(Lookups):
    """What the choices need to know of a setup, beyond its rules."""

    any_action: Flag
    jump_bids: Flag
    switches: Annotated[Float32s, len(Switches.declared)]
    fuel_row: Annotated[Int16s, MAX_FUELS]
    rank: ByCity  # Ties between cities go by name, not by place in the board's list.
    city_of_rank: ByCity
    plants: Annotated[Float32s, CARD_IDS, CARD_SIZE]  # These are the columns of a plant that never change.
    distance: Annotated[Int16s, MAX_CITIES, MAX_CITIES]


class Listing(Struct):
    """The choices of a decision. Kernels call it `c`."""

    count: Int64
    choices: Annotated[Int64s, CHOICES]
    costs: Annotated[Int32s, CHOICES]
    outputs: Annotated[Int32s, CHOICES]
    # `outputs` has what tokens or workers let the mover power, or NO_MOVE for a spare token. For a city it
    # has the cost of the cheapest move of its kind.
    open: ByCity  # The mover can build there now, money aside.
    reach: ByCity


class Prospects(Struct):
    """The working that leads to an observation. Kernels call it `p`."""

    numbers: Annotated[Float32s, SIZE]
    seat: Int64  # It observes.
    seats: BySeat  # The observer comes first, then the others in player order.
    money: BySeat
    place: BySeat
    supplied: BySeat  # It has had its turn to buy fuel or hire workers.
    built: BySeat
    capacity: BySeat
    ready: BySeat  # The output that it has the supplies for.
    bill: BySeat  # The cost of the supplies that it lacks.
    houses: BySeat  # How many more it can afford.
    powered: BySeat  # The cities that it can have and power this round.
    left: BySeat  # Its money after that.
    missing: Annotated[Int64s, MAX_PLAYERS]  # The tokens of each fuel that would help it.
    replaced: BySeat  # The plant that a purchase would push out.
    house_costs: Annotated[Int32s, MAX_PLAYERS, HOUSES_AHEAD + 1]  # What so many more would cost in all.
    price: ByFuelKind
    shortage: ByFuelKind
    keys: ByCity
    unowned: ByCity
    rivals: ByCity


LISTING, PROSPECTS = dtype_of(Listing), dtype_of(Prospects)


@kernel
def near(difference: int, span: int) -> float:
    """Put a difference on a scale from -1 to 1."""
    return min(max(difference, -span), span) / span


@kernel
def details_of(choice: int) -> int:
    """Return where the columns begin that depend on a choice's kind."""
    return SITUATION_SIZE + choice * CHOICE_SIZE + PRICE_SIZE


@kernel
def guessed_money(s: State, observer: int, seat: int) -> int:
    """A rival's hidden money is taken to be the observer's own, or enough for the rival's bid."""
    return max(s.money[observer], s.high_bid * (s.decision == BID and seat == s.high_bidder != observer))


@kernel
def note_seats(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, observer: int) -> None:
    p.seat, p.seats[0], row = observer, observer, 1
    for place in range(r.players):
        seat = s.order[place]
        if seat != observer:
            p.seats[row] = seat
            row += 1
        p.money[seat] = guessed_money(s, observer, seat) if r.hidden_money else s.money[seat]
        p.place[seat] = place
        p.supplied[seat] = s.phase == BUILDING or (s.phase == RESOURCES and place > s.turn)
        p.built[seat] = s.phase == BUREAUCRACY or (s.phase == BUILDING and place > s.turn)
        while not _add_up_houses(s, r, p, seat):
            _price_houses(s, r, lookups, p, seat)


@kernel
def _add_up_houses(s: State, r: Rules, p: Prospects, seat: int) -> bool:
    """Fill in `house_costs` from the prices that the state keeps. Return False if those are too few."""
    known, total = s.next_houses_known >> 4 * seat & 15, -_FIRST_LINK * (not has(s.connected, seat))
    money, in_supply = min(p.money[seat], FAR), r.houses - s.cities[seat]
    for houses in range(1, HOUSES_AHEAD + 1):
        price = s.next_houses[seat, houses - 1]
        wanted = ((houses <= SURE_HOUSES) | (total <= money)) & (houses <= in_supply) & (price != CLOSED)
        p.house_costs[seat, houses] = total = total + price if wanted else _OUT_OF_REACH
    return known == HOUSES_AHEAD or (known > 0 and p.house_costs[seat, known] > money)


@kernel
def _write_keys(
    reach: Array, space_cost: Array, owners: Array, rank: Array, keys: Array, own: int, extra: int
) -> None:
    """The casts keep the arithmetic in 16 bits, so that a vector holds more cities."""
    closed = np.int16(CLOSED)
    for city in range(len(keys)):
        connection = min(max(reach[city], np.int16(0)), closed)
        taken = np.int16(np.uint8(owners[city] & own) != 0) * closed
        price = min(np.int16(connection + space_cost[city] + extra + taken), closed)
        keys[city] = price << RANK_BITS | rank[city]


@kernel
def _price_houses(s: State, r: Rules, lookups: ChoiceLookups, p: Prospects, seat: int) -> None:
    """Build the cheapest house again and again. A key is a city's price, with its rank to break ties."""
    keys = p.keys[: (r.city_count + WORD - 1) // WORD * WORD]
    unconnected = _FIRST_LINK * (not has(s.connected, seat))
    _write_keys(s.reach[seat], s.space_cost, s.owners, lookups.rank, keys, 1 << seat, unconnected)
    total, known = -unconnected, 0
    while True:
        lowest = keys[0]
        for city in range(len(keys)):
            lowest = min(lowest, keys[city])
        s.next_houses[seat, known] = price = lowest >> RANK_BITS
        total, known = total + price, known + 1
        if known == HOUSES_AHEAD or price == CLOSED or (known >= SURE_HOUSES and total > p.money[seat]):
            break
        built = lookups.city_of_rank[lowest & (1 << RANK_BITS) - 1]
        keys[built] = CLOSED << RANK_BITS
        for edge in range(r.first_edge[built], r.first_edge[built + 1]):
            there = r.edge_to[edge]
            key = (s.space_cost[there] + link_cost(s, r, edge)) << RANK_BITS | lookups.rank[there]
            keys[there] = min(keys[there], key + FAR * FAR * (keys[there] >= CLOSED << RANK_BITS))
    s.next_houses_known = s.next_houses_known & ~(15 << 4 * seat) | known << 4 * seat


@kernel
def houses_for(p: Prospects, seat: int, money: int) -> int:
    count, costs = np.int32(0), p.house_costs[seat, 1:]
    for i in range(many(HOUSES_AHEAD)):
        count = np.int32(count + (costs[i] <= np.int32(money)))
    return np.int64(count)  # type: ignore[return-value]


@kernel
def note_prospects(s: State, p: Prospects, seat: int, capacity: int, ready: int, bill: int) -> None:
    p.capacity[seat], p.ready[seat], p.bill[seat] = capacity, ready, bill
    output, money = (ready, p.money[seat]) if p.supplied[seat] else (capacity, p.money[seat] - bill)
    p.houses[seat] = houses_for(p, seat, money)
    p.powered[seat] = powered = min(output, s.cities[seat] + p.houses[seat] * (1 - p.built[seat]))
    p.left[seat] = money - p.house_costs[seat, max(powered - s.cities[seat], 0)]
