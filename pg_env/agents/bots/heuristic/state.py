"""The heuristic's weights."""

from typing import Annotated

from pg_env.support.structs import Float64, Float64s, Struct

# Such a weight has one value for the start of the game and one for its end, and is blended in between.
Blended = Annotated[Float64s, 2]


class Weights(Struct):
    """What the heuristic takes things to be worth, mostly in Elektro. Kernels call it `w`."""

    card_bias: Blended
    needed_output: Blended  # Each city of capacity that the next rounds will use is worth this.
    final_output: Blended  # Each city of capacity toward the end of the game is worth this.
    lasting_output: Blended  # A plant that is big enough to keep earns this.
    running_cost: Blended  # A card is charged for so many rounds of fuel or wages.
    replacing: Blended
    card_number: Blended
    spare_cash: Blended
    growth: Blended  # It plans capacity for so many more cities.
    alternative: Blended  # The next best card lowers a bid by this share of its own surplus.
    auction_reserve: Blended
    last_plant: Blended  # The plant that completes the capacity to win earns this.
    city_value: Blended  # A powered city is worth this beyond the round's income.
    stock_price: Blended  # No dearer token is worth storing.
    stock_reserve: Blended
    house_limit: Blended
    unpowered_limit: Blended
    unpowered_reserve: Blended
    leading: Blended  # A house that puts it first in the player order is charged this.
    neighbors: Blended  # Cheap neighbors lower a city's price by this share of what they save.
    promo: Blended
    beds: Blended
    site_limit: Blended
    first_neighbors: Float64
    scrap_cost: Float64
    ending_margin: Float64
    rival_reach: Float64
    jump_share: Float64  # With bids="all", a bid rises by this share of the way to its limit.
    technology: Annotated[Float64s, 7, 2]  # Each technology has a blended weight.
