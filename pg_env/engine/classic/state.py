"""The classic game's state and constants."""

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_LINKS, MAX_PLAYERS, MAX_TOKENS
from pg_env.engine.state import (
    CARD_IDS,
    FIRST_OWN_TASK,
    PER_CARD,
    RULES_FIELDS,
    STATE_FIELDS,
    WORD,
    record,
)

MAX_PLANTS = 3
MAX_MIXES = 20  # the ways to choose the Flux-Generator's three tokens
NO_FUEL = -1

# What a plant burns: one of the board's fuels, by index, or one of these.
HYBRID, ANY_FUEL, ECOLOGICAL = range(MAX_FUELS, MAX_FUELS + 3)

(
    MARK_CITIES,
    START_AUCTIONS,
    DROP_EXCESS,
    TRUST_TAKES_PLANT,
    END_AUCTIONS,
    NEXT_BUYER,
    NEXT_BUILDER,
    KEEP_BUILDING,
    NEXT_PRODUCER,
    END_ROUND,
    DRAW,
    RESOLVE_STEP_3,
    REMOVE_LOWEST,
    START_RESOURCES,
) = range(FIRST_OWN_TASK, FIRST_OWN_TASK + 14)

PER_FUEL = (MAX_FUELS,)

STATE = record(
    [
        ("plants", "i2", (MAX_PLAYERS, MAX_PLANTS)),  # ascending
        ("plant_count", "i2", (MAX_PLAYERS,)),
        ("fuel", "i2", (MAX_PLAYERS, MAX_FUELS)),
        ("burned", "i2", (MAX_PLAYERS, ECOLOGICAL + 1)),  # by one run of all a seat's plants, by kind
        ("fuel_market", "i2", PER_FUEL),
        ("supply", "i2", PER_FUEL),
        ("discounted", "i2"),
        ("sold", "i2"),  # any plant, in this round
        ("ran", "i2"),  # a bit for each plant that the seat to move has run
        ("output", "i2"),
        ("phased_out", "i2"),
        ("depleted_twice", "i2"),
        ("trust_cost", "i2"),  # Manhattan: the cost of the space just built on
        ("mark_count", "i2"),
        ("zone", "i2"),  # an index into the rules' `zones`
        ("transformed", "i2"),  # the plant with the Transformer Station
        ("warehouse", "i2"),  # this and the next two are sets of at most one seat
        ("theme_park", "i2"),
        ("supply_contract", "i2"),
        *STATE_FIELDS,
    ]
)

# Copied from the fields of the same names in the board's RuleSet.
RULE_FLAGS = (
    "discount",
    "undercutting_plant_stays",
    "second_purchase",
    "replace_lowest_if_unsold",
    "remove_too_small",
    "step2_shrinks_market",
    "staged_deck",
)

RULES = record(
    [
        *((flag, "?") for flag in RULE_FLAGS),
        ("starting_cities", "?"),
        ("phase_out_card", "i2"),
        ("flux", "i2"),
        ("uranium", "i2"),
        ("fuel_count", "i2"),
        ("hybrid", "i1", PER_FUEL),  # the fuels that hybrids burn
        ("tokens", "i2", PER_FUEL),
        ("start", "i2", PER_FUEL),
        ("slots", "i2", PER_FUEL),
        ("storage_price", "i2", PER_FUEL),  # of a token from the supply, or FAR
        ("refill", "i2", (3, MAX_FUELS)),
        ("prices", "i2", (MAX_FUELS, MAX_TOKENS + 1)),  # of the cheapest token, by tokens on the market
        ("burns", "i2", PER_CARD),
        ("fuel_of", "i2", PER_CARD),
        ("mix_count", "i2", PER_CARD),
        *RULES_FIELDS,
        ("mixes", "i1", (CARD_IDS, MAX_MIXES, MAX_FUELS)),  # the sets of tokens on which a plant runs
        ("edge_cost", "i2", (2 * MAX_LINKS,)),
        ("blocked", "i2", (MAX_CITIES,)),  # how many spaces to block, of this city's cost
        ("distance_words", "i2"),  # for each city of each zone; 0 on a board too large for the table
        ("distances", "i2", (2048, WORD)),  # a seat's `reach` with one house, in that city
    ]
)
