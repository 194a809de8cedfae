"""The fields and constants that the classic game and Outpost share.

Fields are signed, because Numba makes the difference of two unsigned numbers unsigned.
"""

from typing import Annotated

from pg_env.components.limits import (
    MAX_AREAS,
    MAX_CARD_NUMBERS,
    MAX_CARDS,
    MAX_CITIES,
    MAX_LINKS,
    MAX_MARKET,
    MAX_PLAYERS,
)
from pg_env.engine.moves import pack
from pg_env.support.jit import anywhere, kernel
from pg_env.support.structs import (
    Constants,
    Flag,
    Int8,
    Int8s,
    Int16,
    Int16s,
    Int32,
    Int32s,
    Int64,
    UInt8s,
    UInt64s,
    WholeLines,
)

NOBODY = -1
TRUST = 2  # It plays only against seats 0 and 1, so it uses the third row of the per-seat fields.
BLOCKED = 1 << MAX_PLAYERS  # In `owners`, this is a house of a color that nobody plays.
MARKED = 2 << MAX_PLAYERS  # In `owners`, this is a default starting city whose first space is empty.
FAR = 30_000  # This is the price of what cannot be bought.
OUTSIDE = -FAR  # No path improves on this `reach`, so none passes through the city.
WORD = 64  # Cities are handled so many at a time, in loops of fixed length that vectorize.
HOUSES_AHEAD = 8
NEVER = 99  # Nobody reaches this number of cities.

# A card is its rank among the board's cards, from 1, so cards compare as their numbers do.
NO_CARD = 0
STEP_3, TRANSFORMER, WAREHOUSE, THEME_PARK, SUPPLY_CONTRACT, SHORTAGE, SURPLUS = range(65, 72)
CARD_IDS = 72
PLUG, SOCKET, STEP_3_BACK, NO_BACK = range(4)
CURRENT_MARKET = 4
MARKET_SLOTS = MAX_MARKET + 1
SECOND_SHUFFLE = 2 * (MAX_CARDS + 2)  # This is a place on the tape that deck.py describes.

# `dealt_as` is one of these. Only an OPENING_PLUG may be drawn for the market and the top of the deck.
LOOSE, OPENING_PLUG, PLACED, SET_ASIDE = range(4)

# `step3_card` is one of these.
IN_DECK, DRAWN, RESOLVED = range(3)

# `ending` is one of these. To FORFEITED is added the seat that took an illegal action in an environment.
PLAYING, FINISHED, TRUNCATED, FORFEITED = range(4)

# `phase` is one of these. Outpost's "expand the network and company" is BUILDING.
SETTING_UP, AUCTIONS, RESOURCES, BUILDING, BUREAUCRACY = range(5)
PHASES = ("setup", "auctions", "resources", "building", "bureaucracy")

# These are the kinds of move, which moves.py packs. A decision is named after the kind that it asks for.
PASS, OFFER, BID, SCRAP, DROP, BUY, BUILD, RUN = range(8)
PLACE_TRUST, MARK, ATTACH, PLANT_SITE, SHELTER_SITE, MOON, INSTALL, HIRE = range(8, 16)
JUMP, BUY_NORTH, SELL_URANIUM = range(16, 19)
KIND_COUNT = 19
NO_DECISION = PASS
MAX_MOVES = 2 * MAX_CITIES + 4
MAX_RAISE = 200

# `recent` has a row for each of these rounds and each seat. A payment counts in the column of its phase.
THIS_ROUND, LAST_ROUND = range(2)
EARNED = 0
BIDS, HIGHEST_BID, LARGEST_RAISE = range(BUREAUCRACY + 1, BUREAUCRACY + 4)
RECENT_COLUMNS = (
    "earned",
    "paid_in_auctions",
    "paid_in_resources",
    "paid_in_building",
    "paid_in_bureaucracy",
    "bids",
    "highest_bid",
    "largest_raise",
)
RECENT_WIDTH = len(RECENT_COLUMNS)

# `streams` has a generator for each seat's agent, and then these.
DEAL_STREAM, SHUFFLE_STREAM = MAX_PLAYERS, MAX_PLAYERS + 1

# A field may have one of these marks. No player sees a secret one, and a derived one follows from the rest.
SECRET = "secret"
DERIVED = "derived"


def new_task(names: list[str], name: str) -> int:
    """Add a task to a family's list of them, and return its number."""
    names.append(name)
    return len(names) - 1


# The shared kernels push these tasks. Each family's list begins with them.
MAX_TASKS = 12
TASK_NAMES: list[str] = []
SET_UP = new_task(TASK_NAMES, "set_up")
NEXT_OFFER = new_task(TASK_NAMES, "next_offer")
SELL = new_task(TASK_NAMES, "sell")
SET_UP_TRUST = new_task(TASK_NAMES, "set_up_trust")


class State(WholeLines):
    """What every game holds. Kernels call it `s`, and each family adds its own fields."""

    streams: Annotated[UInt64s, MAX_PLAYERS + 2, SECRET]
    seed: Annotated[Int64, SECRET]
    notes: Annotated[Int64, DERIVED]  # While a replay asks for events, this is the address of its Notes.
    money: Annotated[Int32s, MAX_PLAYERS]
    lowest_bid: Int32
    high_bid: Int32
    decisions: Annotated[Int32, SECRET]  # It leaves out forced moves, so it tells of hidden money.
    round_number: Int16
    step: Int8
    phase: Int8
    ending: Int8
    decision: Int8
    seat: Int16
    turn: Int8  # This is a place in `order`.
    guessed: Int8  # It has a bit for each seat whose money is made up, in a copy or a seat's own view.
    forfeited: Int8  # It has a bit for each seat that forfeited in a tournament, and so ranks last.
    outage: Int16  # This round's income is cut by so much for each of a player's cities.
    order: Annotated[Int8s, MAX_PLAYERS]
    cities: Annotated[Int8s, MAX_PLAYERS]
    powered: Annotated[Int8s, MAX_PLAYERS]
    connected: Int8  # It has a bit for each seat with a piece on the map.
    in_phase: Int8  # It has a bit for each seat that may still buy a card this round.
    bidders: Int8
    high_bidder: Int8
    lot: Int8
    lot_slot: Int8
    market_size: Int8
    market: Annotated[Int8s, MARKET_SLOTS]
    sale_slots: Int8  # While there is a future market, so many slots are the current market.
    market_open: Int8  # Once it is set, there is no future market.
    step3_card: Int8
    trust_houses: Int8
    trust_served: Int8
    areas: Int16  # It has a bit for each area in play.
    drawn: Int16
    pile_size: Int16
    dealt: Int16  # This was the size of the pile before any shuffle.
    stacked: Int16  # Up to this place in the pile, set-up or a rule has stacked the cards.
    step2_cards_at: Int16  # They joined the pile at this place, or have not yet if it is 0.
    shuffled: Int8
    under_size: Int8
    task_count: Int8
    tasks: Annotated[Int8s, MAX_TASKS]
    move_count: Annotated[Int16, DERIVED]
    moves: Annotated[Int16s, MAX_MOVES, DERIVED]
    owners: Annotated[UInt8s, MAX_CITIES]  # A city has a bit for each seat with a house there.
    space_cost: Annotated[Int16s, MAX_CITIES, DERIVED]  # The next open space costs this, or FAR.
    reach: Annotated[Int16s, MAX_PLAYERS, MAX_CITIES, DERIVED]  # These are each seat's cheapest connections.
    # The choices keep here what each seat's cheapest houses cost, one after another, until a price changes.
    next_houses: Annotated[UInt8s, MAX_PLAYERS, HOUSES_AHEAD, DERIVED]
    next_houses_known: Annotated[Int32, DERIVED]  # Four bits for each seat count its known prices.
    unseen: Annotated[Int8s, CARD_IDS]
    # Where a shuffle mixed face-down cards with those under the deck, the unseen cards still include the
    # boxed ones. The cards from under the deck then have a bit here, one below their id.
    returned: Int64
    pile: Annotated[Int8s, SECOND_SHUFFLE + MAX_CARD_NUMBERS + 1, SECRET]  # deck.py explains it.
    under: Annotated[Int8s, MAX_CARDS + 2]
    first_order: Annotated[Int8s, MAX_PLAYERS]
    recent: Annotated[Int32s, 2, MAX_PLAYERS, RECENT_WIDTH]


class Rules(Constants):
    """The board and the options of a game, which never change. Kernels call it `r`."""

    is_outpost: Flag
    hidden_money: Flag
    players: Int16
    trust: Flag
    trust_houses: Int16
    trust_setup_houses: Int16
    trust_builds_by_cost: Flag
    money: Int16
    houses: Int16
    step2_cities: Int16
    end_cities: Int16
    max_rounds: Int16
    market_size: Int16
    current_market: Int16
    cities_break_ties: Flag
    random_plugs: Int16
    stacked: Int16  # It is 0 where the back of the top card says all that is known of the deck's order.
    market_cards: Annotated[Int8s, MARKET_SLOTS]  # These three lists end with NO_CARD.
    top_cards: Annotated[Int8s, MARKET_SLOTS]
    step2_cards: Annotated[Int8s, MARKET_SLOTS]
    dealt_as: Annotated[Int8s, CARD_IDS]
    boxable: Annotated[Int8s, CARD_IDS]
    boxed_of_any_back: Int16
    cards_under_step3: Int16
    planned_market: Flag
    in_order_to: Int16  # This and the next are cards.
    with_step3_to: Int16
    replaces: Annotated[Int8s, CARD_IDS]  # An area's own plant takes the place of this card.
    card_count: Int16
    has_step3_card: Flag
    boxed: Annotated[Int16s, 2]  # It is indexed by PLUG and SOCKET.
    city_count: Int16
    cheapest_space: Int16
    transit_cost: Int16
    payments: Annotated[Int16s, 22]
    raise_count: Int16
    raises: Annotated[Int16s, MAX_RAISE + 1]  # `moves` lists the bids this far above the lowest.
    number: Annotated[Int16s, CARD_IDS]
    powers: Annotated[Int16s, CARD_IDS]
    copies: Annotated[Int8s, CARD_IDS]
    back: Annotated[Int8s, CARD_IDS]
    promo: Annotated[Int8s, CARD_IDS]
    area: Annotated[Int8s, MAX_CITIES]
    space_count: Annotated[Int8s, MAX_CITIES]
    spaces: Annotated[Int16s, MAX_CITIES, 4]  # Those beyond a city's last cost FAR.
    opens: Annotated[Int8s, MAX_CITIES, 4]  # Each space opens in this Step.
    first_edge: Annotated[Int16s, MAX_CITIES + 1]  # A link is an edge in each direction.
    edge_to: Annotated[Int16s, 2 * MAX_LINKS]
    edge_slot: Annotated[Int16s, 2 * MAX_LINKS]  # An edge's cost lies here in the family's table of costs.
    zone_count: Int16
    zones: Annotated[Int16s, 1 << MAX_AREAS - 2]


@anywhere
def decision_of(kind: int) -> int:
    """Return the decision in which a classic game allows this kind of move."""
    if kind == JUMP:
        return BUILD
    if kind == BUY_NORTH:
        return BUY
    return kind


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
    count = s.move_count
    s.moves[count] = pack(kind, argument)
    s.move_count = count + legal


@kernel
def has(bits: int, index: int) -> bool:
    return bits >> index & 1 == 1


@kernel
def count_bits(bits: int) -> int:
    """Count the seats in a set."""
    bits -= bits >> 1 & 0x55
    bits = (bits & 0x33) + (bits >> 2 & 0x33)
    return bits + (bits >> 4) & 0x0F
