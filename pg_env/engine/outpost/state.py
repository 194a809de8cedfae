"""Outpost's state and constants."""

from typing import Annotated

from pg_env.components.limits import MAX_CARD_NUMBERS, MAX_CITIES, MAX_LINKS, MAX_PLAYERS
from pg_env.engine import state as shared
from pg_env.engine.state import CARD_IDS, DERIVED, MARKET_SLOTS, new_task
from pg_env.support.structs import Int8s, Int16, Int16s, Int64s, UInt8s, dtype_of

# These are the kinds of structure. The first two are also kinds of card, of site and of company board space.
PLANT, SHELTER, HOUSE = range(3)
TECHNOLOGY = 2
NOT_PLACED = -1
COMPANY_SPACES = 4  # A company board has so many of each kind.
SITE_COST = 5

DATA_LIBRARY, ECOPLANTS, ROBOTS, NODULE, OUTPOST, LABORATORIES, MOON_BASE = range(7)

TASK_NAMES = [*shared.TASK_NAMES]
START_AUCTIONS = new_task(TASK_NAMES, "start_auctions")
TRUST_TAKES_CARD = new_task(TASK_NAMES, "trust_takes_card")
END_AUCTIONS = new_task(TASK_NAMES, "end_auctions")
START_EXPANSION = new_task(TASK_NAMES, "start_expansion")
NEXT_EXPANDER = new_task(TASK_NAMES, "next_expander")
EXPAND = new_task(TASK_NAMES, "expand")
TRUST_EXPANDS = new_task(TASK_NAMES, "trust_expands")
BUREAUCRACY_BEGINS = new_task(TASK_NAMES, "bureaucracy_begins")
DISCOUNT = new_task(TASK_NAMES, "discount")
REMOVE_BIGGEST = new_task(TASK_NAMES, "remove_biggest")
END_ROUND = new_task(TASK_NAMES, "end_round")
REFILL = new_task(TASK_NAMES, "refill")
RESOLVE_STEP_3 = new_task(TASK_NAMES, "resolve_step_3")
REMOVE_LOWEST_STACK = new_task(TASK_NAMES, "remove_lowest_stack")


class State(shared.State):
    """A game of Outpost."""

    plants_owned: Annotated[Int64s, MAX_PLAYERS, DERIVED]  # It has a bit for each of the rules' `plants`.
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
    card_counts: Annotated[Int8s, MAX_PLAYERS, 3, DERIVED]  # They are counted by kind.
    on_outposts: Annotated[Int8s, MAX_PLAYERS, 3]
    placed: Annotated[Int8s, MAX_PLAYERS, COMPANY_SPACES + 1]  # These are plant cards and the Moon Base.
    placed_count: Annotated[Int8s, MAX_PLAYERS, DERIVED]
    placed_workers: Annotated[Int8s, MAX_PLAYERS, DERIVED]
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
