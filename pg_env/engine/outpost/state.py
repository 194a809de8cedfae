"""Outpost's state and constants."""

from typing import Annotated

from pg_env.components.limits import MAX_CARD_NUMBERS, MAX_CITIES, MAX_LINKS, MAX_PLAYERS
from pg_env.engine import state as shared
from pg_env.engine.state import CARD_IDS, FIRST_OWN_TASK, MARKET_SLOTS
from pg_env.support.structs import Int8s, Int16, Int16s, Int64s, UInt8s, dtype_of

# These are the kinds of structure. The first two are also kinds of card, of site and of company board space.
PLANT, SHELTER, HOUSE = range(3)
TECHNOLOGY = 2
NOT_PLACED = -1
COMPANY_SPACES = 4  # A company board has so many of each kind.
SITE_COST = 5

DATA_LIBRARY, ECOPLANTS, ROBOTS, NODULE, OUTPOST, LABORATORIES, MOON_BASE = range(7)

(
    START_AUCTIONS,
    TRUST_TAKES_CARD,
    END_AUCTIONS,
    START_EXPANSION,
    NEXT_EXPANDER,
    EXPAND,
    TRUST_EXPANDS,
    BUREAUCRACY_BEGINS,
    DISCOUNT,
    REMOVE_BIGGEST,
    END_ROUND,
    REFILL,
    RESOLVE_STEP_3,
    REMOVE_LOWEST_STACK,
) = range(FIRST_OWN_TASK, FIRST_OWN_TASK + 14)


class State(shared.State):
    """A game of Outpost."""

    plants_owned: Annotated[Int64s, MAX_PLAYERS]  # A seat has a bit for each place in the rules' `plants`.
    copies: Annotated[Int8s, MARKET_SLOTS]  # These three describe the spaces of `market`.
    discount: Annotated[Int8s, MARKET_SLOTS]
    was_current: Annotated[Int8s, MARKET_SLOTS]  # It dates from the last sorting.
    market_spaces: Int16  # Drawing fills so many.
    second_auction: Int16
    labor_market: Int16
    hired: Int16  # The seat to move has hired so many seasonal workers.
    workers: Annotated[Int16s, MAX_PLAYERS]
    robots: Annotated[Int8s, MAX_PLAYERS]
    beds: Annotated[Int16s, MAX_PLAYERS]
    making_robot: Annotated[Int8s, MAX_PLAYERS]
    moon_space: Int16  # It is PLANT, SHELTER or NOT_PLACED.
    trust_site: Int16  # The Trust is unlocking this kind of space.
    sites: Annotated[Int8s, MAX_PLAYERS, 2]  # These count the unlocked spaces of the company board.
    card_counts: Annotated[Int8s, MAX_PLAYERS, 3]  # They are counted by kind.
    on_outposts: Annotated[Int8s, MAX_PLAYERS, 3]
    placed: Annotated[Int8s, MAX_PLAYERS, COMPANY_SPACES + 1]  # These are plant cards and the Moon Base.
    placed_count: Annotated[Int8s, MAX_PLAYERS]
    placed_workers: Annotated[Int8s, MAX_PLAYERS]
    cards: Annotated[Int8s, MAX_PLAYERS, MAX_CARD_NUMBERS + 1]
    site_owner: Annotated[Int8s, MAX_CITIES]  # Each is a set of at most one seat, or BLOCKED.
    link_cost: Annotated[UInt8s, MAX_LINKS]


class Rules(shared.Rules):
    """The constants of Outpost."""

    technology: Annotated[Int16s, 7]  # Each has its card here, or NO_CARD.
    kind: Annotated[Int16s, CARD_IDS]
    workers: Annotated[Int16s, CARD_IDS]
    beds: Annotated[Int16s, CARD_IDS]
    plant_count: Int16
    plants: Annotated[Int16s, CARD_IDS]  # The most output comes first, then the fewest workers.
    plant_bit: Annotated[Int64s, CARD_IDS]
    shelter_count: Int16
    shelters: Annotated[Int16s, CARD_IDS]  # The most beds come first.
    site: Annotated[Int16s, MAX_CITIES]
    worker_count: Int16
    tile_count: Int16
    wages: Annotated[Int16s, 401]  # The workers on the market index the next wage.
    tiles: Annotated[UInt8s, MAX_LINKS]


STATE, RULES = dtype_of(State), dtype_of(Rules)
