"""The heuristic's weights. Most are in Elektro."""

from pg_env.engine.state import record

# These have one value for the start of the game and one for its end, and are blended in between.
BLENDED = (
    "card_bias",
    "needed_output",  # for each city of capacity that the next rounds will use
    "final_output",  # for each city of capacity toward the end of the game
    "lasting_output",  # for a plant big enough to keep
    "running_cost",  # how many rounds of fuel or wages a card is charged for
    "replacing",
    "card_number",
    "spare_cash",
    "growth",  # how many more cities it plans capacity for
    "alternative",  # how much the next best card lowers a bid
    "auction_reserve",
    "last_plant",  # for the plant that completes the capacity to win
    "city_value",  # of a powered city, beyond this round's income
    "stock_price",  # the dearest token worth storing
    "stock_reserve",
    "house_limit",
    "unpowered_limit",
    "unpowered_reserve",
    "leading",  # the charge for a house that puts it first in the player order
    "neighbors",  # how much cheap neighbors lower a city's price
    "promo",
    "beds",
    "site_limit",
)
PLAIN = ("first_neighbors", "scrap_cost", "ending_margin", "rival_reach")
TECHNOLOGY_WEIGHTS = 7

WEIGHTS = record(
    [
        *((name, "f8", (2,)) for name in BLENDED),
        *((name, "f8") for name in PLAIN),
        ("technology", "f8", (TECHNOLOGY_WEIGHTS, 2)),
    ]
)
