"""The classic game's state and constants."""

from typing import Annotated

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_LINKS, MAX_PLAYERS, MAX_TOKENS
from pg_env.engine import state as shared
from pg_env.engine.state import CARD_IDS, FIRST_OWN_TASK, WORD
from pg_env.support.structs import Flag, Int8s, Int16, Int16s, Int32s, Int64s, dtype_of

MAX_PLANTS = 3
MAX_MIXES = 20  # There are so many ways to choose the Flux-Generator's three tokens.
NO_FUEL = -1

# A plant burns one of the board's fuels, by index, or one of these.
HYBRID, ANY_FUEL, ECOLOGICAL = range(MAX_FUELS, MAX_FUELS + 3)

(
    MARK_CITIES,
    START_AUCTIONS,
    DROP_FUEL,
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
    REPLACE_TOO_SMALL,
) = range(FIRST_OWN_TASK, FIRST_OWN_TASK + 15)


class State(shared.State):
    """A game of any edition but Outpost."""

    plants: Annotated[Int16s, MAX_PLAYERS, MAX_PLANTS]  # Each seat's are in ascending order.
    plant_count: Annotated[Int16s, MAX_PLAYERS]
    fuel: Annotated[Int16s, MAX_PLAYERS, MAX_FUELS]
    burned: Annotated[Int16s, MAX_PLAYERS, ECOLOGICAL + 1]  # One run of all a seat's plants burns this.
    fuel_market: Annotated[Int16s, MAX_FUELS]
    supply: Annotated[Int16s, MAX_FUELS]
    discounted: Int16
    sold: Int16  # It is set once this round has sold a plant.
    opted_out: Int16  # It is set once a player has opted out of this round's auctions.
    discount_expired: Int16  # It is set if this round's discounted plant went unsold.
    uranium_buyers: Int16  # It has a bit for each seat that may buy a uranium plant.
    cheaper_fuels: Annotated[Int8s, MAX_PLAYERS]  # A seat has a bit for each fuel that costs it less.
    ran: Int16  # It has a bit for each plant that the seat to move has run.
    output: Int16
    scrapped: Int16  # While a player drops fuel, this is the plant that they gave up.
    drops_left: Int16  # The scrap may still drop so many tokens.
    step2_cards_shuffled: Int16  # It is set if the Step 3 card's shuffle took all but the first of them.
    phased_out: Int16
    depleted_twice: Int16
    trust_cost: Int16  # Where the Trust builds by cost, the space just built on cost this.
    mark_count: Int16
    zone: Int16  # It indexes the rules' `zones`.
    transformed: Int16  # This plant has the Transformer Station.
    warehouse: Int16  # This and the next two are sets of at most one seat.
    theme_park: Int16
    supply_contract: Int16
    contract_due: Int16  # It is set while the Supply Contract waits for the end of Phase 4.


class Rules(shared.Rules):
    """The constants of any edition but Outpost."""

    discount: Flag
    undercutting_plant_stays: Flag
    second_purchase: Flag
    replace_lowest_if_unsold: Int16
    first_pass_replaces_lowest: Flag
    order_after_auctions: Flag
    next_ecological_on_sale: Flag
    ecological_plants_stay: Flag
    lowest_leaves_each_round: Flag
    has_cheaper_fuel: Flag
    bars_uranium: Flag
    allows_uranium: Annotated[Int8s, MAX_CITIES]  # A house in such a city lifts the bar.
    cheaper_fuels: Annotated[Int8s, MAX_CITIES]  # A city has a bit for each fuel that a house makes cheaper.
    remove_too_small: Flag
    step2_shrinks_market: Flag
    staged_deck: Flag
    starting_cities: Flag
    burns_any_held_mix: Flag  # Revision 1 of the rules allowed this.
    # Revisions 1 and 2 had these four rules.
    drops_any_fuel: Flag
    fills_warehouse: Flag
    step2_cards_stay_on_top: Flag
    contract_acts_in_phase_4: Flag
    phase_out_card: Int16
    flux: Int16
    uranium: Int16
    fuel_count: Int16
    hybrid: Annotated[Int8s, MAX_FUELS]  # Hybrids burn these fuels.
    tokens: Annotated[Int16s, MAX_FUELS]
    start: Annotated[Int16s, MAX_FUELS]
    slots: Annotated[Int16s, MAX_FUELS]
    refill: Annotated[Int16s, 3, MAX_FUELS]
    # The tokens on the market index the next price. At 0 is that of a token from the supply, or FAR.
    prices: Annotated[Int16s, MAX_FUELS, MAX_TOKENS + 1]
    price_sums: Annotated[Int32s, MAX_FUELS, MAX_TOKENS + 1]  # All the tokens on the market cost this.
    # A token of a kind counts in these bytes: its own, HYBRID if hybrids burn it, and ANY_FUEL.
    counts_as: Annotated[Int64s, ECOLOGICAL + 1]
    burns: Annotated[Int16s, CARD_IDS]
    fuel_of: Annotated[Int16s, CARD_IDS]
    mix_count: Annotated[Int16s, CARD_IDS]
    mixes: Annotated[Int8s, CARD_IDS, MAX_MIXES, MAX_FUELS]  # A plant runs on any of these sets of tokens.
    edge_cost: Annotated[Int16s, 2 * MAX_LINKS]
    blocked: Annotated[Int16s, MAX_CITIES]  # So many spaces of this city's cost are blocked.
    distance_words: Int16  # Each city of each zone has so many; 0 means that the table is too small.
    distances: Annotated[Int16s, 2048, WORD]  # A seat with one house, in that city, has this `reach`.


STATE, RULES = dtype_of(State), dtype_of(Rules)
