"""The fields and constants that the classic game and Outpost share.

Fields are signed, because Numba makes the difference of two unsigned numbers unsigned.
"""

from typing import Any

import numpy as np

from pg_env.components.limits import (
    MAX_AREAS,
    MAX_CARDS,
    MAX_CITIES,
    MAX_LINKS,
    MAX_PLAYERS,
)
from pg_env.engine.jit import State, kernel

NOBODY = -1
TRUST = 2  # it plays only against seats 0 and 1, so it uses the third row of the per-seat fields
BLOCKED = 1 << MAX_PLAYERS  # in `owners`, a house of a color that nobody plays
MARKED = 2 << MAX_PLAYERS  # in `owners`, a default starting city, whose first space is still empty
FAR = 30_000  # the price of what cannot be bought
OUTSIDE = -FAR  # in `reach`: no path improves on it, so none passes through the city
WORD = 64  # cities are handled so many at a time, in loops of fixed length that vectorize
NEVER = 99  # a number of cities that nobody reaches

# A card is its rank among the board's cards, from 1, so cards compare as their numbers do.
NO_CARD = 0
STEP_3, TRANSFORMER, WAREHOUSE, THEME_PARK, SUPPLY_CONTRACT, SHORTAGE, SURPLUS = range(65, 72)
CARD_IDS = 72
PLUG, SOCKET, STEP_3_BACK, NO_BACK = range(4)
CURRENT_MARKET = 4
MARKET_SLOTS = 10

# `step3_card`
IN_DECK, DRAWN, RESOLVED = range(3)

# `ending`
PLAYING, FINISHED, TRUNCATED = range(3)

# `phase`. Outpost's "expand the network and company" is BUILDING.
SETTING_UP, AUCTIONS, RESOURCES, BUILDING, BUREAUCRACY = range(5)

# A move is `kind | argument << 4`. A decision is named after the kind of move that it asks for.
PASS, OFFER, BID, SCRAP, DROP, BUY, BUILD, RUN = range(8)
PLACE_TRUST, MARK, ATTACH, PLANT_SITE, SHELTER_SITE, MOON, INSTALL, HIRE = range(8, 16)
NO_DECISION = PASS
MAX_MOVES = 2 * MAX_CITIES + 4
MAX_RAISE = 200

# Tasks that the shared kernels push. Each family numbers its own from FIRST_OWN_TASK.
SET_UP, NEXT_OFFER, SELL, SET_UP_TRUST, FIRST_OWN_TASK = range(5)

# `streams`: a generator for each seat's agent, then these.
DEAL_STREAM, SHUFFLE_STREAM = MAX_PLAYERS, MAX_PLAYERS + 1

PER_SEAT = (MAX_PLAYERS,)
PER_CITY = (MAX_CITIES,)
PER_CARD = (CARD_IDS,)

STATE_FIELDS: list[tuple[Any, ...]] = [
    ("streams", "u8", (MAX_PLAYERS + 2,)),
    ("seed", "i8"),
    ("money", "i4", PER_SEAT),
    ("lowest_bid", "i4"),
    ("high_bid", "i4"),
    ("decisions", "i4"),
    ("round_number", "i2"),
    ("step", "i2"),
    ("phase", "i2"),
    ("ending", "i2"),
    ("decision", "i2"),
    ("seat", "i2"),
    ("turn", "i2"),  # a place in `order`
    ("order", "i2", PER_SEAT),
    ("cities", "i2", PER_SEAT),
    ("powered", "i2", PER_SEAT),
    ("connected", "i2"),  # a bit for each seat that has a piece on the map
    ("in_phase", "i2"),  # a bit for each seat that may still buy a card this round
    ("bidders", "i2"),
    ("high_bidder", "i2"),
    ("lot", "i2"),
    ("lot_slot", "i2"),
    ("market_size", "i2"),
    ("market", "i2", (MARKET_SLOTS,)),
    ("market_open", "i2"),  # there is no future market
    ("step3_card", "i2"),
    ("trust_houses", "i2"),
    ("trust_served", "i2"),
    ("areas", "i2"),  # a bit for each area in play
    ("drawn", "i2"),
    ("pile_size", "i2"),
    ("dealt", "i2"),  # the size of the pile before any shuffle
    ("shuffled", "i2"),
    ("under_size", "i2"),
    ("task_count", "i2"),
    ("tasks", "i1", (12,)),
    ("move_count", "i2"),
    ("moves", "i2", (MAX_MOVES,)),
    ("owners", "u1", PER_CITY),  # a bit for each seat with a house there
    ("space_cost", "i2", PER_CITY),  # of the next open space, or FAR
    ("reach", "i2", (MAX_PLAYERS, MAX_CITIES)),  # each seat's cheapest connection cost
    ("unseen", "i1", PER_CARD),
    ("pile", "i1", (2 * (MAX_CARDS + 2),)),  # see deck.py
    ("under", "i1", (MAX_CARDS + 2,)),
    ("first_order", "i1", PER_SEAT),
]

RULES_FIELDS: list[tuple[Any, ...]] = [
    ("players", "i2"),
    ("trust", "?"),
    ("trust_houses", "i2"),
    ("trust_setup_houses", "i2"),
    ("trust_builds_by_cost", "?"),
    ("money", "i2"),
    ("houses", "i2"),
    ("step2_cities", "i2"),
    ("end_cities", "i2"),
    ("max_rounds", "i2"),
    ("market_size", "i2"),
    ("card_count", "i2"),
    ("has_step3_card", "?"),
    ("boxed", "i2", (2,)),  # by back
    ("city_count", "i2"),
    ("cheapest_space", "i2"),
    ("transit_cost", "i2"),
    ("payments", "i2", (22,)),
    ("raise_count", "i2"),
    ("raises", "i2", (MAX_RAISE + 1,)),  # the bids that `moves` lists, above the lowest one
    ("number", "i2", PER_CARD),
    ("powers", "i2", PER_CARD),
    ("copies", "i1", PER_CARD),
    ("back", "i1", PER_CARD),
    ("promo", "i1", PER_CARD),
    ("area", "i1", PER_CITY),
    ("space_count", "i1", PER_CITY),
    ("spaces", "i2", (MAX_CITIES, 4)),  # FAR beyond the last
    ("first_edge", "i2", (MAX_CITIES + 1,)),  # a link is an edge in each direction
    ("edge_to", "i2", (2 * MAX_LINKS,)),
    ("edge_slot", "i2", (2 * MAX_LINKS,)),  # where its cost is, in the family's table of costs
    ("zone_count", "i2"),
    ("zones", "i2", (1 << MAX_AREAS - 2,)),
]


def record(fields: list[tuple[Any, ...]]) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(fields, align=True)))


@kernel
def push(s: State, task: int) -> None:
    """Schedule work. The task pushed last runs first."""
    s.tasks[s.task_count] = task
    s.task_count += 1


@kernel
def ask(s: State, decision: int, seat: int) -> None:
    s.decision = decision
    s.seat = seat


@kernel
def allow(s: State, kind: int, argument: int, legal: bool) -> None:
    """List a move if it is legal. Writing it either way spares a branch that no processor predicts."""
    s.moves[s.move_count] = kind | argument << 4
    s.move_count += legal


@kernel
def has(bits: int, index: int) -> bool:
    return bits >> index & 1 == 1


@kernel
def count_bits(bits: int) -> int:
    """Of a set of seats."""
    bits -= bits >> 1 & 0x55
    bits = (bits & 0x33) + (bits >> 2 & 0x33)
    return bits + (bits >> 4) & 0x0F
