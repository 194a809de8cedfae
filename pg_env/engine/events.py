"""The kinds of event, and the kernels by which the rules note one as it happens.

An event is a kind, a seat, two numbers and a payment. Only a replay that asks for events gives its
state somewhere to keep them (see replay.py); in any other game a note costs one test.
"""

from typing import Annotated, NamedTuple

from pg_env.components.limits import MAX_CARDS
from pg_env.engine.intrinsics import struct_at
from pg_env.engine.state import NOBODY, PHASES, Rules, State
from pg_env.support.jit import inlined, kernel
from pg_env.support.structs import Flag, Int32, Int32s, Struct, dtype_of

# These are the columns of an event's row. The rules write those up to CASH, and a replay adds the rest.
KIND, SEAT, FIRST, SECOND, MONEY, CASH, FORCED, MOVE, ROUND, PHASE = range(10)
EVENT_COLUMNS = 10
NO_MOVE_BEHIND = -1  # In the FORCED column, this marks an event that is not a move.
EVENT_PHASES = (*PHASES, "over")
OVER = len(PHASES)
ORDER_BITS = 3  # A player order is one number, with this many bits for each seat, the first lowest.

# What one move or task causes is reported in this order.
_MOVE, _TRUST, _PAYMENT, _COMPANY, _STEP, _ORDER, _FUEL, _LEAVING, _DRAWING, _SHUFFLE, _DISCOUNT = range(11)


class EventKind(NamedTuple):
    """How the numbers of an event are to be read.

    Attributes:
        name: The event's `kind`, which several of these may share.
        keys: The names of the event's first and second number, as far as it has them.
        pays: Whether the event has `money`.
        rank: Its place among the events of one move or task.
    """

    name: str
    keys: tuple[str, ...]
    pays: bool
    rank: int


EVENT_KINDS: list[EventKind] = []


def _kind(rank: int, name: str, *keys: str, pays: bool = False) -> int:
    EVENT_KINDS.append(EventKind(name, keys, pays, rank))
    return len(EVENT_KINDS) - 1


PASSED = _kind(_MOVE, "pass", "decision")
LEFT_AUCTION = _kind(_MOVE, "pass", "decision", "card")
OFFERED = _kind(_MOVE, "offer", "card")
BID_MADE = _kind(_MOVE, "bid", "card", "amount")
SCRAPPED = _kind(_MOVE, "scrap", "card")
DROPPED = _kind(_MOVE, "drop", "fuel")
FUEL_BOUGHT = _kind(_MOVE, "fuel", "fuel", pays=True)
NORTH_FUEL_BOUGHT = _kind(_MOVE, "fuel", "fuel", "market", pays=True)
HOUSE_BUILT = _kind(_MOVE, "house", "city", pays=True)
JUMPED = _kind(_MOVE, "jump", "city", pays=True)
SITE_BUILT = _kind(_MOVE, "site", "city", "site", pays=True)
PLANT_RUN = _kind(_MOVE, "run", "card", "tokens")
MINE_NAMED = _kind(_MOVE, "sell", "card")
CITY_MARKED = _kind(_MOVE, "mark", "city")
ATTACHED = _kind(_MOVE, "attach", "card")
INSTALLED = _kind(_MOVE, "install", "card")
MOON_PLACED = _kind(_MOVE, "moon", "space")
WAGE_PAID = _kind(_MOVE, "wage", pays=True)
TRUST_SCRAP = _kind(_TRUST, "trust_scrap", "card")
TRUST_CARD = _kind(_TRUST, "trust_card", "card")
TRUST_HOUSE = _kind(_TRUST, "trust_house", "city")
TRUST_SITE = _kind(_TRUST, "trust_site", "city")
TRUST_FUEL = _kind(_TRUST, "trust_fuel", "tokens")
TRUST_WORKERS = _kind(_TRUST, "trust_workers", "count")
PURCHASE = _kind(_PAYMENT, "purchase", "card", "price", pays=True)
UNSOLD = _kind(_PAYMENT, "unsold", "card")
INCOME = _kind(_PAYMENT, "income", "powered", pays=True)
URANIUM_SALE = _kind(_PAYMENT, "uranium_sale", "count", "price", pays=True)
OUTAGE = _kind(_PAYMENT, "outage")
WORKERS = _kind(_COMPANY, "workers", "count")
ROBOT = _kind(_COMPANY, "robot")
STEP_BEGINS = _kind(_STEP, "step", "step")
NEW_ORDER = _kind(_ORDER, "order", "order")
PHASE_OUT = _kind(_FUEL, "phase_out")
OIL_GLUT = _kind(_FUEL, "oil_glut", "count")
FUEL_REFILLED = _kind(_FUEL, "refill", "tokens")
NORTH_REFILLED = _kind(_FUEL, "refill", "tokens", "market")
URANIUM_REMOVED = _kind(_FUEL, "uranium_removed", "count")
CARD_LEAVES = _kind(_LEAVING, "card_leaves", "card", "to")
CARD_ENTERS = _kind(_DRAWING, "card_enters", "card")
CARD_DISCARDED = _kind(_DRAWING, "card_discarded", "card")
STEP_3_DRAWN = _kind(_DRAWING, "step3_card")
PROMO_DRAWN = _kind(_DRAWING, "promo", "card", "tokens")
SHUFFLED = _kind(_SHUFFLE, "shuffle")
DISCOUNT_TOKEN = _kind(_DISCOUNT, "discount", "card")
DISCOUNT_TILES = _kind(_DISCOUNT, "discount", "card", "amount")

RANKS = tuple(kind.rank for kind in EVENT_KINDS)

# A card that leaves the market goes to one of these.
TO_BOX, TO_UNDER = range(2)


class Notes(Struct):
    """The events of the move or task in hand, and how far a replay has come."""

    count: Int32
    reported: Int32
    move_number: Int32
    round_number: Int32
    is_forced: Flag
    order: Int32  # This is the player order as it was last noted.
    rows: Annotated[Int32s, MAX_CARDS + 8, CASH + 1]  # No task does more than draw every card.


NOTES = dtype_of(Notes)


@kernel
def _write(s: State, kind: int, seat: int, first: int, second: int, money: int) -> None:
    notes = struct_at(s.notes, NOTES)
    row = notes.rows[notes.count]
    notes.count += 1
    row[KIND] = kind
    row[SEAT] = seat
    row[FIRST] = first
    row[SECOND] = second
    row[MONEY] = money
    row[CASH] = 0 if seat == NOBODY else s.money[seat]


@inlined
def note(s: State, kind: int, first: int, second: int) -> None:
    """Note an event in which no seat acts. Tokens are packed by `so_many`, and negated for a loss."""
    if s.notes:
        _write(s, kind, NOBODY, first, second, 0)


@inlined
def note_seat(s: State, kind: int, seat: int, first: int, second: int, money: int) -> None:
    """Note what a seat does, before its money changes."""
    if s.notes:
        _write(s, kind, seat, first, second, money)


@kernel
def packed_order(s: State, r: Rules) -> int:
    order = 0
    for turn in range(r.players):
        order |= s.order[turn] << ORDER_BITS * turn
    return order


@kernel
def note_order(s: State, r: Rules) -> None:
    """Note the player order, if it has changed."""
    if s.notes:
        notes = struct_at(s.notes, NOTES)
        order = packed_order(s, r)
        if order != notes.order:
            notes.order = order
            note(s, NEW_ORDER, order, 0)
