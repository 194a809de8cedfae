"""A short account of the rules of one set-up, made from its board's fields."""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from pg_env.components.board import Fuel, NorthFuel, TokensByStep
from pg_env.components.fields import FuelName
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.setup import Setup

# The sentence for each rule field that is in force, by the part of the rules that it belongs to.
_AUCTION_RULES = {
    "next_ecological_on_sale": "The next plant is for sale too while it burns no fuel.",
    "first_pass_replaces_lowest": "The first opting out of each round replaces the lowest plant at once.",
    "replace_lowest_if_unsold": "A round that sells no plant replaces the lowest {} of the market.",
    "remove_too_small": "A plant whose number is at most somebody's count of cities is replaced at once.",
    "uranium_areas": "To offer or bid on a uranium plant you need a city in one of these areas: {}.",
}
_FUEL_RULES = {
    "phase_out_plant": "Once a player buys plant {}, the market gains no more uranium.",
    "storage_coal_price": "When the market has no coal, coal costs {} while the supply lasts.",
    "one_token_at_a_time": "The turn moves on after each token, and goes round until everybody has passed.",
    "price_limits": "In Steps 1, 2 and 3 you may buy only tokens that cost at most {}.",
    "step3_surcharge": "In Step 3 every token costs {} more.",
    "oil_glut": (
        "Oil that the supply lacks at a refill moves from the dear end of the market to the cheap end, "
        "and the dear slots stay shut until a refill finds no oil on the market."
    ),
}
_DECK_RULES = {
    "top_cards": "These plants are among the first to be drawn, in this order: {}.",
    "never_boxed": "These plants are never among those left out of the game unseen: {}.",
    "step2_cards": "These plants wait, and go on top of the deck at Step 2: {}.",
    "cards_under_step3": "The Step 3 card starts with {} cards beneath it.",
    "step1_barred_fuels": "In Step 1 a plant on sale that burns one of these goes under the deck: {}.",
    "boxed_when_barred": "These plants leave the game instead: {}.",
    "step2_updates_twice": "In Step 2 the two highest plants go under the deck each round.",
    "ecological_plants_stay": "A plant that burns no fuel never goes under the deck: the next highest does.",
    "lowest_leaves_each_round": (
        "The lowest plant is replaced as the highest goes under, unless the round's discounted plant went "
        "unsold."
    ),
}
_BUILDING_RULES = {
    "link_cost_limit": "No path costs more than {}, and for that you reach any city, linked or not.",
    "crossing_cost": "No link joins the islands. Your first house on another one costs {} plus its space.",
    "foreign_cities": "These foreign cities have one space each, and cannot take your first house: {}.",
    "first_cities": "Your first house must go in one of these cities: {}.",
    "jump": "Once in the game you may jump to another of them, and pay for its space alone.",
    "round1_needs_jump": "In round 1 your only way to a second house is that jump.",
}
_INCOME_RULES = {
    "outage_penalty": (
        "If more than two houses for each player are built in one round, an outage cuts that round's income "
        "by {} for each city that you have, down to 0. A last round with an outage does pay that income."
    ),
    "must_power": "You must power as many of your cities as you can.",
}
_CARD_EFFECTS = {
    "flux": (
        "The Flux-Generator is a plant ranked just above 33, and "
        "removes the lowest plant when it enters the market."
    ),
    "transformer": "With the Transformer (auctioned), one plant powers one more city.",
    "warehouse": "The Warehouse (auctioned) stores 3 more tokens of any fuel if you wish.",
    "theme_park": "The Theme Park (auctioned) counts as a city.",
    "supply_contract": "The Supply Contract (auctioned) puts its owner one place back in player order.",
    "shortage": "A Shortage takes 3 of the cheapest fuel (1 of uranium) off the market.",
    "surplus": "A Surplus adds 3 of the dearest fuel (1 of uranium) to the market.",
    "data_library": "The Data Library takes 5 off what you pay for later cards.",
    "ecoplants": "Ecoplants takes 3 off each wage.",
    "robots": "Robots has one worker make a robot each round, and robots work without beds or wages.",
    "nodule": "Nodule adds a bed to each shelter.",
    "outpost": "An Outpost card holds one free house, plant site and shelter site.",
    "laboratories": "Laboratories lets each plant power one more city.",
    "moon_base": "The Moon Base is a plant and a shelter on one space.",
}


def card_effect(name: str) -> str:
    """Return a sentence that says what a promo card or a technology does."""
    return _CARD_EFFECTS[name]


@lru_cache(maxsize=64)
def rules_text(setup: Setup) -> str:
    """Write the rules, with a line for each of their parts."""
    return "\n".join(f"{heading}: {text}" for heading, text in rules_sections(setup).items())


def rules_sections(setup: Setup) -> dict[str, str]:
    """Return each part of the rules that applies, by its heading."""
    parts = {"Goal": _goal, "Order": _order, "Auctions": _auctions}
    if setup.is_outpost:
        parts |= {"Building": _building, "Workers": _workers}
    else:
        parts |= {"Fuel": _fuel, "Building": _building}
    parts |= {"Income": _income, "Mines": _mines, "Deck": _deck, "Steps": _steps, "The Trust": _trust}
    parts |= {"Promo cards": _promos, "Technologies": _technologies}
    texts = {heading: " ".join(part(setup)) for heading, part in parts.items()}
    return {heading: text for heading, text in texts.items() if text}


def _in_force(setup: Setup, sentences: dict[str, str]) -> Iterator[str]:
    for field, words in sentences.items():
        if value := getattr(setup.board.rule_set, field):
            yield words.format(", ".join(map(str, value)) if isinstance(value, tuple) else value)


def _goal(setup: Setup) -> Iterator[str]:
    board = setup.board
    yield (
        "The game ends after the building phase in which somebody has "
        f"{board.table(setup.players).end_cities} cities, or after round {setup.options.max_rounds}. Whoever "
        "can then power the most of their own cities wins, and most money breaks a tie. Everybody starts "
        f"with {board.money} Elektro."
    )
    if board.rule_set.cities_break_ties:
        yield "Most cities connected breaks a tie on money."
    if setup.options.hidden_money:
        yield "You do not see the others' money."
    yield "Each round has the following parts. A move that is your only choice is played for you."


def _order(setup: Setup) -> Iterator[str]:
    card = "card" if setup.is_outpost else "plant"
    when = "after each round's auctions"
    if not setup.board.rule_set.order_after_auctions:
        when = "after round 1's auctions and as each later round begins"
    yield f"Most cities goes first, then the highest {card}. It is random at first, and is set {when}."


def _auctions(setup: Setup) -> Iterator[str]:
    rules = setup.board.rule_set
    card = "card" if setup.is_outpost else "plant"
    on_sale = "the plants" if rules.planned_market else f"the {rules.current_market} lowest {card}s"
    yield (
        f"In order, offer one of {on_sale} and open the bidding at "
        "its number or more, or opt out. Bidding goes round by seat, and a pass is final. You buy at most "
        f"one {card} a round, and must in round 1. The last player left pays the minimum."
    )
    if rules.planned_market:
        yield "Only in Step 3 is a new plant drawn for each one sold."
    else:
        yield f"A new {card} is drawn for each one sold."
    if setup.is_outpost:
        yield (
            "Round 1 has a second, optional auction phase. You keep every card: plants, shelters and "
            "technologies."
        )
        yield "In rounds 1 to 5, the cards left in the current market get cheaper by the round's number."
        return
    yield (
        f"You may own {MAX_PLANTS} plants, and scrap one to buy another. 25 (2 coal -> 5) burns 2 coal to "
        "power 5 cities. You return the scrapped plant's tokens if they fit nowhere else."
    )
    if rules.discount:
        yield "The lowest plant is discounted to a minimum bid of 1, and is replaced if nobody buys it."
        fate = (
            "ends the discount" if rules.undercutting_plant_stays else "is discarded, and ends the discount"
        )
        yield f"A lower plant that is drawn {fate}."
        if rules.second_purchase:
            yield "Whoever buys the discounted plant may buy a second one."
    yield from _in_force(setup, _AUCTION_RULES)
    if setup.board.area_plants:
        yield "Each area in play has its own plants in the place of those with the same numbers."


def _fuel(setup: Setup) -> Iterator[str]:
    board = setup.board
    rules = setup.board.rule_set
    yield (
        "In reverse order, buy tokens one at a time, the cheapest first. Each plant stores twice what "
        f"it burns. A {'/'.join(rules.hybrid_fuels)} plant burns any mix of the two that can be stored on it."
    )
    if others := [f"{plant.number} stores {plant.stores}" for plant in board.plants if plant.stores]:
        yield f"These plants differ: {', '.join(others)}."
    in_steps = "" if rules.staged_deck else ", in Step 1/2/3"
    yield f"At the end of a round the market gains{in_steps}: {_refills(setup, board.fuels)}."
    if board.north_fuels:
        yield (
            "That market is the South's, and the North has another. Your first token of a round decides in "
            f"which you buy. The North is refilled first, with {_refills(setup, board.north_fuels)}."
        )
    yield from _in_force(setup, _FUEL_RULES)
    for fuel, city in rules.cheaper_fuel.items():
        yield f"With a house in {city} you pay 1 less for each {fuel}, but at least 1."


def _refills(setup: Setup, markets: Mapping[FuelName, Fuel | NorthFuel]) -> str:
    names = [name for name in setup.board.fuel_names if name in markets]
    return ", ".join(f"{name} {_by_step(setup, markets[name].refill)}" for name in names)


def _by_step(setup: Setup, rows: TokensByStep) -> str:
    steps = 1 if setup.board.rule_set.staged_deck else 3
    row = next(row for players, row in rows.items() if int(players) == setup.players)
    return "/".join(map(str, row[:steps]))


def _building(setup: Setup) -> Iterator[str]:
    rules = setup.board.rule_set
    if rules.district_costs:
        path = "the entry cost of each city on the cheapest path from your network, the new one included"
    elif rules.transit_cost:
        path = f"{rules.transit_cost} for each city that the shortest path from your network passes through"
    else:
        path = "the cheapest chain of links from your network"
    yield (
        f"In reverse order, build any number of your {rules.houses} houses, at most one in each "
        f"city. A house costs the city's next open space, plus {path}. Your first piece needs no path. Paths "
        "may cross any city in play."
    )
    yield from _in_force(setup, _BUILDING_RULES)
    if setup.options.starting_cities:
        yield (
            "Before round 1 each player marks a starting city. While a mark is left, a first house must go "
            "in a marked city, and in Step 1 no other house may."
        )
    if setup.is_outpost:
        yield (
            "You may also take a city's plant or shelter site, for 5 plus its path. A site extends your "
            "network and lets you use one more card of its kind, up to 4 of each."
        )


def _workers(setup: Setup) -> Iterator[str]:
    yield (
        "After building you place your cards. 25 (3 workers -> 5) needs 3 workers to power 5 "
        "cities. The beds in your shelters are filled with workers for free. Any others are hired for one "
        "round, at the labor market's wage."
    )


def _income(setup: Setup) -> Iterator[str]:
    payments = ", ".join(map(str, setup.board.payments))
    how = (
        "Your plants run by themselves"
        if setup.is_outpost
        else "In order, run the plants that you choose, each once"
    )
    yield (
        f"{how}. You power no more cities than you have. Powering 0, 1, 2 and so on pays {payments}, "
        "and no more beyond that. The last round pays nothing, and counts the most that you could power."
    )
    yield from _in_force(setup, _INCOME_RULES)


def _mines(setup: Setup) -> Iterator[str]:
    if market := setup.board.uranium_market:
        yield (
            "A mine is auctioned like a plant and counts for the order, but powers nothing, is never "
            "scrapped, and is not among your three plants. After income, in reverse order, you may sell each "
            "mine's uranium once, and earn its output times the uranium market's price. Each mine that sold "
            "then adds a token to that market, which lowers the price, and a full market buys nothing. At "
            f"the end of a round it loses, in Step 1/2/3: {_by_step(setup, market.removed)}. In the last "
            "round every mine sells before money breaks a tie."
        )


def _deck(setup: Setup) -> Iterator[str]:
    rules = setup.board.rule_set
    card = "card" if setup.is_outpost else "plant"
    if planned := rules.planned_market:
        yield (
            f"The plants up to {planned.in_order_to} come in ascending order, then those up to "
            f"{planned.with_step3_to} shuffled with the Step 3 card, and then the rest. Before Step 3, as "
            f"income begins, {setup.players // 2} or more plants are drawn, and the lowest leave, so "
            f"that {setup.players - 1} are on sale."
        )
        return
    if rules.staged_deck:
        yield (
            "Each round ends with the two highest plants set aside and replaced. When the deck runs "
            "out they become the new deck, and then only the highest goes under it. When it runs out again, "
            "the whole market is for sale and the lowest plant leaves each round."
        )
    else:
        yield f"Before Step 3, each round ends with the highest {card} put under the deck and replaced."
    yield from _in_force(setup, _DECK_RULES)
    yield (
        f"The top card's back shows whether it is {setup.board.largest_plug} or lower (a plug), or not (a "
        "socket)."
    )


def _steps(setup: Setup) -> Iterator[str]:
    rules = setup.board.rule_set
    card = "card" if setup.is_outpost else "plant"
    if rules.staged_deck:
        return
    yield "The game begins in Step 1, and later Steps open more of the cities' spaces."
    if cities := setup.board.table(setup.players).step2_cities:
        fate = "removed" if rules.step2_shrinks_market else "replaced"
        yield (
            f"Step 2 begins after the building phase in which somebody has {cities} cities, and the lowest "
            f"{card} is {fate}."
        )
    if rules.full_map_starts_step2:
        yield "It also begins once every city in play has a house."
    if rules.step3_card_starts_step2:
        yield (
            "Step 2 begins when the Step 3 card is first drawn. The deck is then shuffled, the card goes "
            "under it, and the two lowest plants are replaced."
        )
    if rules.planned_market:
        yield (
            "Once the Step 3 card is drawn, the lowest plant leaves, the market is brought to four plants, "
            "and Step 3 begins with the next round."
        )
    else:
        yield (
            f"The Step 3 card lies above the {card}s put under the deck. Once it is drawn they are shuffled, "
            "the market shrinks by two, and Step 3 begins with the next phase. Then the whole market is for "
            "sale."
        )
    if not setup.is_outpost:
        yield "In Step 3 each round ends with the lowest plant replaced."


def _trust(setup: Setup) -> Iterator[str]:
    if setup.players > 2:
        return
    rules = setup.board.rule_set
    takes = (
        "card on sale, then sites and workers"
        if setup.is_outpost
        else "plant on sale, if it beats one of its own, and then fuel"
    )
    yield (
        "The Trust is a third company that pays nothing and cannot win. Each round, between the two "
        f"players' turns, it takes the highest {takes}. You place {rules.trust_setup_houses} of its "
        f"{rules.trust_houses} houses between you before round 1."
    )
    if rules.trust_builds_by_cost:
        yield "After each house of yours, you put one of its others on a space that costs the same or 5 more."
    else:
        yield "It puts another on the second space of each city in which a player builds first."


def _promos(setup: Setup) -> Iterator[str]:
    if setup.options.promos:
        yield from map(card_effect, setup.options.promos)
        yield "One that is auctioned is open to everybody as soon as it is drawn, from 10 Elektro."


def _technologies(setup: Setup) -> Iterator[str]:
    return (card_effect(card.name) for card in setup.board.cards if card.name)
