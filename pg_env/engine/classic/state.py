"""The classic game's state and constants."""

from typing import Annotated

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_LINKS, MAX_MINES, MAX_PLAYERS, MAX_TOKENS
from pg_env.engine import state as shared
from pg_env.engine.state import CARD_IDS, DERIVED, WORD, new_task
from pg_env.support.structs import Flag, Int8, Int8s, Int16, Int16s, Int32s, Int64s, dtype_of

MAX_PLANTS = 3
MAX_MIXES = 20  # There are so many ways to choose the Flux-Generator's three tokens.
NO_FUEL = -1

# A plant burns one of the board's fuels, by index, or one of these.
HYBRID, ANY_FUEL, ECOLOGICAL = range(MAX_FUELS, MAX_FUELS + 3)

# A board's only fuel market counts as the SOUTH.
EITHER_MARKET, SOUTH, NORTH = range(3)

TASK_NAMES = [*shared.TASK_NAMES]
MARK_CITIES = new_task(TASK_NAMES, "mark_cities")
START_AUCTIONS = new_task(TASK_NAMES, "start_auctions")
DROP_FUEL = new_task(TASK_NAMES, "drop_fuel")
TRUST_TAKES_PLANT = new_task(TASK_NAMES, "trust_takes_plant")
END_AUCTIONS = new_task(TASK_NAMES, "end_auctions")
NEXT_BUYER = new_task(TASK_NAMES, "next_buyer")
NEXT_BUILDER = new_task(TASK_NAMES, "next_builder")
KEEP_BUILDING = new_task(TASK_NAMES, "keep_building")
NEXT_PRODUCER = new_task(TASK_NAMES, "next_producer")
END_ROUND = new_task(TASK_NAMES, "end_round")
DRAW = new_task(TASK_NAMES, "draw")
RESOLVE_STEP_3 = new_task(TASK_NAMES, "resolve_step_3")
REMOVE_LOWEST = new_task(TASK_NAMES, "remove_lowest")
START_RESOURCES = new_task(TASK_NAMES, "start_resources")
REPLACE_TOO_SMALL = new_task(TASK_NAMES, "replace_too_small")
NEXT_SELLER = new_task(TASK_NAMES, "next_seller")
RESUPPLY = new_task(TASK_NAMES, "resupply")
REPLACE_LOWEST = new_task(TASK_NAMES, "replace_lowest")
REPLACE_HIGHEST = new_task(TASK_NAMES, "replace_highest")
REPLACE_BARRED = new_task(TASK_NAMES, "replace_barred")
STOCK_MARKET = new_task(TASK_NAMES, "stock_market")
DRAW_FOR_STOCK = new_task(TASK_NAMES, "draw_for_stock")
FIT_MARKET = new_task(TASK_NAMES, "fit_market")


class State(shared.State):
    """A game of any edition but Outpost."""

    plants: Annotated[Int16s, MAX_PLAYERS, MAX_PLANTS]  # Each seat's are in ascending order.
    plant_count: Annotated[Int16s, MAX_PLAYERS, DERIVED]
    fuel: Annotated[Int16s, MAX_PLAYERS, MAX_FUELS]
    # By kind of fuel, a seat's plants burn this in one run of them all, and store this.
    burned: Annotated[Int16s, MAX_PLAYERS, ECOLOGICAL + 1, DERIVED]
    storage: Annotated[Int16s, MAX_PLAYERS, ECOLOGICAL + 1, DERIVED]
    fuel_market: Annotated[Int16s, MAX_FUELS]
    north_market: Annotated[Int16s, MAX_FUELS]
    supply: Annotated[Int16s, MAX_FUELS, DERIVED]
    buying_in: Int8  # Where there are two fuel markets, the mover's first token fixes one.
    buying: Int8  # Where tokens are bought one at a time, it has a bit for each seat that has not passed.
    oil_shift: Int8  # A glut has shut so many of oil's dearest slots.
    jumped: Int8  # It has a bit for each seat that has used its jump.
    houses_built: Int8  # Where there are outages, it counts this round's houses.
    mines: Annotated[Int8s, MAX_PLAYERS]  # A seat has a bit for each place in the rules' `mines`.
    biggest_mine: Annotated[Int8s, MAX_PLAYERS, DERIVED]
    uranium_market: Int8
    discounted: Int16
    sold: Int16  # It is set once this round has sold a plant.
    opted_out: Int16  # It is set once a player has opted out of this round's auctions.
    discount_expired: Int16  # It is set if this round's discounted plant went unsold.
    uranium_buyers: Annotated[Int16, DERIVED]  # It has a bit for each seat that may buy a uranium plant.
    cheaper_fuels: Annotated[Int8s, MAX_PLAYERS, DERIVED]  # It has a bit for each fuel that costs less.
    ran: Int16  # It has a bit for each plant that the seat to move has run, or each mine it has named.
    output: Annotated[Int16, DERIVED]
    scrapped: Int16  # While a player drops fuel, this is the plant that they gave up.
    drops_left: Int16  # The scrap may still drop so many tokens.
    step2_cards_shuffled: Int16  # It is set if the Step 3 card's shuffle took all but the first of them.
    phased_out: Int16
    depleted_twice: Int16
    trust_cost: Int16  # Where the Trust builds by cost, the space just built on cost this.
    mark_count: Annotated[Int16, DERIVED]
    zone: Annotated[Int16, DERIVED]  # It indexes the rules' `zones`.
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
    bars_uranium: Flag
    allows_uranium: Annotated[Int8s, MAX_CITIES]  # A house in such a city lifts the bar.
    cheaper_fuels: Annotated[Int8s, MAX_CITIES]  # A city has a bit for each fuel that a house makes cheaper.
    remove_too_small: Flag
    step2_shrinks_market: Flag
    staged_deck: Flag
    starting_cities: Flag
    full_map_starts_step2: Flag
    step3_card_starts_step2: Flag
    step2_updates_twice: Flag
    step1_barred_fuels: Int8  # It has a bit for each.
    boxed_when_barred: Annotated[Int8s, CARD_IDS]
    card_area: Annotated[Int8s, CARD_IDS]  # A card that replaces another belongs to this area.
    has_area_plants: Flag
    one_token_at_a_time: Flag
    plain_prices: Flag  # It is set where `prices` alone says what anybody pays for a token.
    price_limits: Annotated[Int16s, 3]  # No token is sold for more in each Step.
    step3_surcharge: Int16
    glut_fuel: Int16  # It is oil, where that can be in glut, or NO_FUEL.
    most_oil_shift: Int16
    has_north_market: Flag
    north_start: Annotated[Int16s, MAX_FUELS]
    north_slots: Annotated[Int16s, MAX_FUELS]
    north_refill: Annotated[Int16s, 3, MAX_FUELS]
    north_prices: Annotated[Int16s, MAX_FUELS, MAX_TOKENS + 1]
    outage_penalty: Int16
    must_power: Flag
    mine_count: Int16
    mines: Annotated[Int8s, MAX_MINES]  # These cards ascend.
    mine_bit: Annotated[Int8s, CARD_IDS]
    mine_output: Annotated[Int8s, CARD_IDS]  # As a plant, a mine burns and powers nothing.
    uranium_start: Int16
    uranium_slots: Int16
    uranium_removed: Annotated[Int16s, 3]
    uranium_prices: Annotated[Int16s, MAX_TOKENS + 1]  # The tokens on the market index it. Full, it is 0.
    limits_first_house: Flag
    first_city: Annotated[Int8s, MAX_CITIES]  # Such a city may take a player's first house.
    foreign: Annotated[Int8s, MAX_CITIES]
    jump: Flag
    round1_needs_jump: Flag
    link_cost_limit: Int16
    crossing_cost: Int16
    island: Annotated[Int8s, MAX_CITIES]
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
    stores: Annotated[Int16s, CARD_IDS]
    fuel_of: Annotated[Int16s, CARD_IDS]
    mix_count: Annotated[Int16s, CARD_IDS]
    mixes: Annotated[Int8s, CARD_IDS, MAX_MIXES, MAX_FUELS]  # A plant runs on any of these sets of tokens.
    edge_cost: Annotated[Int16s, 2 * MAX_LINKS]
    blocked: Annotated[Int16s, MAX_CITIES]  # So many spaces of this city's cost are blocked.
    distance_words: Int16  # Each city of each zone has so many; 0 means that the table is too small.
    distances: Annotated[Int16s, 2048, WORD]  # A seat with one house, in that city, has this `reach`.


STATE, RULES = dtype_of(State), dtype_of(Rules)
