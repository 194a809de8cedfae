"""Outpost's state and constants."""

from pg_env.components.limits import MAX_CARD_NUMBERS, MAX_LINKS, MAX_PLAYERS
from pg_env.engine.state import (
    FIRST_OWN_TASK,
    MARKET_SLOTS,
    PER_CARD,
    PER_CITY,
    PER_SEAT,
    RULES_FIELDS,
    STATE_FIELDS,
    record,
)

# Kinds of structure. The first two are also kinds of card, of site and of company board space.
PLANT, SHELTER, HOUSE = range(3)
TECHNOLOGY = 2
NOT_PLACED = -1
COMPANY_SPACES = 4  # of each kind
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

PER_SLOT = (MARKET_SLOTS,)

STATE = record(
    [
        ("plants_owned", "i8", PER_SEAT),  # a bit for each place in the rules' `plants`
        ("copies", "i1", PER_SLOT),  # these three describe the spaces of `market`
        ("discount", "i1", PER_SLOT),
        ("was_current", "i1", PER_SLOT),  # at the last sorting
        ("market_spaces", "i2"),  # to be filled by drawing
        ("second_auction", "i2"),
        ("labor_market", "i2"),
        ("hired", "i2"),  # seasonal workers, by the seat to move
        ("workers", "i2", PER_SEAT),
        ("robots", "i1", PER_SEAT),
        ("beds", "i2", PER_SEAT),
        ("making_robot", "i1", PER_SEAT),
        ("moon_space", "i2"),  # PLANT, SHELTER or NOT_PLACED
        ("trust_site", "i2"),  # the kind that the Trust is unlocking
        ("sites", "i1", (MAX_PLAYERS, 2)),  # the unlocked spaces of the company board
        ("card_counts", "i1", (MAX_PLAYERS, 3)),  # by kind
        ("on_outposts", "i1", (MAX_PLAYERS, 3)),
        ("placed", "i1", (MAX_PLAYERS, COMPANY_SPACES + 1)),  # plant cards, and the Moon Base
        ("placed_count", "i1", PER_SEAT),
        ("placed_workers", "i1", PER_SEAT),
        *STATE_FIELDS,
        ("cards", "i1", (MAX_PLAYERS, MAX_CARD_NUMBERS + 1)),
        ("site_owner", "i1", PER_CITY),  # a set of at most one seat; BLOCKED outside the zone
        ("link_cost", "u1", (MAX_LINKS,)),
    ]
)

RULES = record(
    [
        ("technology", "i2", (7,)),  # the card of each, or none
        ("kind", "i2", PER_CARD),
        ("workers", "i2", PER_CARD),
        ("beds", "i2", PER_CARD),
        ("plant_count", "i2"),
        ("plants", "i2", PER_CARD),  # the most output first, then the fewest workers
        ("plant_bit", "i8", PER_CARD),
        ("shelter_count", "i2"),
        ("shelters", "i2", PER_CARD),  # the most beds first
        ("site", "i2", PER_CITY),
        ("worker_count", "i2"),
        ("tile_count", "i2"),
        *RULES_FIELDS,
        ("wages", "i2", (401,)),  # of the cheapest worker, by workers on the market
        ("tiles", "u1", (MAX_LINKS,)),
    ]
)
