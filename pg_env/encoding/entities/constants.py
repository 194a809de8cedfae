"""What never changes in a game, as tables whose rows match those of the entities."""

from typing import Any, NamedTuple

import numpy as np

from pg_env.components.board import FUELS, TECHNOLOGIES
from pg_env.components.rule_sets import PROMOS
from pg_env.encoding.columns import Columns, column, flag
from pg_env.encoding.entities.extra import EXTRA_CONSTANTS, extra_constants
from pg_env.encoding.lookups import edge_starts
from pg_env.engine.cards import CardName
from pg_env.engine.classic.state import ANY_FUEL, HYBRID
from pg_env.engine.outpost.state import PLANT, SHELTER
from pg_env.engine.setup import Setup
from pg_env.engine.state import FAR, OPENING_PLUG, SET_ASIDE, SOCKET
from pg_env.support.structs import Array


class Game(Columns, scalar=np.int16):
    """The figures and the switches of the rules."""

    players = column("The number of players")
    money = column("The starting Elektro")
    houses = column("Each player's houses")
    step2_cities = column("The cities that start Step 2, or 0 if none do")
    end_cities = column("The cities that end the game")
    max_rounds = column("The round after which the game is truncated")
    market_size = column("The slots of the opening market")
    boxed_plugs = column("The plugs that are boxed unseen")
    boxed_sockets = column("The sockets that are boxed unseen")
    trust_houses = column("The Trust's houses, or 0 with no Trust")
    trust_setup_houses = column("Those of them that set-up places")
    hidden_money = flag("Opponents' money is hidden")
    cities_break_ties = flag("Cities break a tie on powered cities and money")


class ClassicGame(Game):
    """The rules of any edition but Outpost. Most columns are the board's rules of the same names."""

    boxed = column("The cards that are boxed unseen, whatever their backs")
    current_market = column("The slots on sale before Step 3")
    transit_cost = column("The cost of passing through a city")
    replace_lowest_if_unsold = column("The plants that are replaced after auctions that sell nothing")
    starting_cities = flag("Players mark default starting cities")
    discount = flag("The lowest plant is discounted each round")
    undercutting_plant_stays = flag("A plant drawn below the discounted one stays in the market")
    second_purchase = flag("Whoever buys the discounted plant may buy another")
    next_ecological_on_sale = flag("The lowest future plant is on sale while it is ecological")
    first_pass_replaces_lowest = flag("A round's first opting out replaces the lowest plant")
    order_after_auctions = flag("The order is set after each round's auctions")
    bars_uranium = flag("A uranium plant needs a house in certain cities")
    remove_too_small = flag("A plant numbered no higher than the leader's cities is replaced")
    step2_shrinks_market = flag("Step 2 takes a slot from the market")
    ecological_plants_stay = flag("Ecological plants never go under the deck")
    lowest_leaves_each_round = flag("Bureaucracy also replaces the lowest plant")
    staged_deck = flag("The deck's two depletions take the place of the Steps")
    trust_builds_by_cost = flag("The Trust's houses follow the costs of spaces")


class Card(Columns, scalar=np.int16):
    """What is printed on a card."""

    number = column("Its number; 0 for a promo card that never enters the market")
    copies = column("Its copies before any is boxed")
    socket = flag("Its back has a socket")
    powers = column("The cities that it powers")


class ClassicCard(Card):
    """A card, in any edition but Outpost."""

    burns = column("The tokens that a run burns")
    coal = flag("It can burn coal")
    gas = flag("It can burn gas")
    oil = flag("It can burn oil")
    garbage = flag("It can burn garbage")
    uranium = flag("It can burn uranium")
    promo = column("Its place in `pg_env.PROMOS`, from 1, or 0")
    phases_out = flag("Buying it stops uranium's refills")
    may_open = flag("Set-up may draw it for the market or the top of the deck")
    boxable = flag("Set-up may box it")
    set_aside = flag("It joins the deck at Step 2")


class OutpostCard(Card):
    """A card of Outpost."""

    workers = column("The workers that it needs")
    beds = column("Its beds")
    plant = flag("It is a plant")
    shelter = flag("It is a shelter")
    technology = column(f"Its place, from 1, among {', '.join(f'`{name}`' for name in TECHNOLOGIES)}; or 0")


class City(Columns, scalar=np.int16):
    """What is printed on a city."""

    area = column("Its area's place in the alphabet of the board's areas, from 1")
    cost_0 = column("The cost of its first space")
    cost_1 = column("The cost of its second space, or 0")
    cost_2 = column("The cost of its third space, or 0")
    step_0 = column("The Step in which its first space opens")
    step_1 = column("The Step in which its second space opens, or 0 if it has none")
    step_2 = column("The Step in which its third space opens, or 0 if it has none")


class ClassicCity(City):
    """A city, in any edition but Outpost."""

    allows_uranium = flag("A house here lifts the bar on uranium plants")
    cheaper_coal = flag("A house here makes coal 1 cheaper")
    cheaper_gas = flag("A house here makes gas 1 cheaper")
    cheaper_oil = flag("A house here makes oil 1 cheaper")
    cheaper_garbage = flag("A house here makes garbage 1 cheaper")
    cheaper_uranium = flag("A house here makes uranium 1 cheaper")


class OutpostCity(City):
    """A city of Outpost."""

    shelter_site = flag("Its site is for a shelter, not a plant")


class Fuel(Columns, scalar=np.int16):
    """A kind of fuel."""

    tokens = column("Its tokens in the game")
    slots = column("The tokens that its market holds")
    refill_1 = column("Its refill in Step 1")
    refill_2 = column("Its refill in Step 2")
    refill_3 = column("Its refill in Step 3")
    storage_price = column("The price of a token from the supply once the market is empty, or 0")


class Prices(Columns, scalar=np.int16):
    """Row *n* has the price of the next token when the market holds *n*."""

    coal = column("The price of coal")
    gas = column("The price of gas")
    oil = column("The price of oil")
    garbage = column("The price of garbage")
    uranium = column("The price of uranium")


class Payment(Columns, scalar=np.int16):
    """Row *n* has the income for powering *n* cities."""

    elektro = column("The income")


class Wage(Columns, scalar=np.int16):
    """Row *n* has the next wage when *n* workers are for hire."""

    elektro = column("The wage")


CLASSIC_CONSTANTS: dict[str, type[Columns]] = {
    "game": ClassicGame,
    "cards": ClassicCard,
    "cities": ClassicCity,
    "fuels": Fuel,
    "prices": Prices,
    "payments": Payment,
}
OUTPOST_CONSTANTS: dict[str, type[Columns]] = {
    "game": Game,
    "cards": OutpostCard,
    "cities": OutpostCity,
    "wages": Wage,
    "payments": Payment,
}


class BoardGraph(NamedTuple):
    """A BoardGraph has the names and the links of one board of a layout, for one number of players.

    Attributes:
        name: The board's name.
        players: The number of players.
        cities: The name in each real row of `cities`.
        cards: The number, or the promo card's name, in each real row of `cards`. A plant that an area
            brings has a row of its own, with the number of the plant that it replaces.
        edge_index: The rows of each edge's two cities, with shape (2, edges). A link is an edge each way.
        edge_cost: The cost of each edge. It is None in Outpost, which deals its costs.
        edge_link: In Outpost, each edge's row of `links`. It is None elsewhere.
    """

    name: str
    players: int
    cities: tuple[str, ...]
    cards: tuple[CardName, ...]
    edge_index: Array
    edge_cost: Array | None
    edge_link: Array | None


def card_rows(setup: Setup) -> dict[int, CardName]:
    """Return the cards that have a row, in the rows' order, each with its name."""
    return {card: name for card, name in sorted(setup.card_names.items()) if name != "step3"}


def board_graph(setup: Setup) -> BoardGraph:
    """Return a setup's names and links."""
    r = setup.rules[0]
    sources = edge_starts(setup)
    edges = slice(len(sources))
    figures = (r.edge_slot if setup.is_outpost else r.edge_cost)[edges].astype(np.int64)
    return BoardGraph(
        name=setup.board.name,
        players=setup.players,
        cities=tuple(setup.city_names),
        cards=tuple(card_rows(setup).values()),
        edge_index=np.stack([sources, r.edge_to[edges]]).astype(np.int64),
        edge_cost=None if setup.is_outpost else figures,
        edge_link=figures if setup.is_outpost else None,
    )


def declared_constants(is_outpost: bool, has_extra: bool) -> dict[str, type[Columns]]:
    """Return the tables of constants that a layout has."""
    if is_outpost:
        return OUTPOST_CONSTANTS
    return CLASSIC_CONSTANTS | EXTRA_CONSTANTS if has_extra else CLASSIC_CONSTANTS


def constants_of(setup: Setup, has_extra: bool) -> dict[str, Array]:
    """Return one setup's tables, each with a row for each entity and no padding."""
    tables = _shared(setup)
    for name, own in (_outpost(setup) if setup.is_outpost else _classic(setup)).items():
        tables[name] = tables.get(name, {}) | own
    if has_extra:
        tables |= extra_constants(setup, list(card_rows(setup)))
    return {
        name: np.stack([tables[name][key] for key in columns.declared], axis=-1).astype(columns.scalar)
        for name, columns in declared_constants(setup.is_outpost, has_extra).items()
    }


def _shared(setup: Setup) -> dict[str, dict[str, Any]]:
    r = setup.rules[0]
    cards = list(card_rows(setup))
    cities = len(setup.city_names)
    game = {name: r[name] for name in r.dtype.names}
    game["boxed_plugs"], game["boxed_sockets"] = r.boxed
    game["step2_cities"] = setup.board.table(setup.players).step2_cities or 0
    game["hidden_money"] = setup.options.hidden_money
    city = {"area": r.area[:cities] + 1}
    for space in range(3):
        exists = r.space_count[:cities] > space
        city[f"cost_{space}"] = r.spaces[:cities, space] * exists
        city[f"step_{space}"] = r.opens[:cities, space] * exists
    card = {name: r[name][cards] for name in ("number", "copies", "powers")}
    card["socket"] = r.back[cards] == SOCKET
    return {"game": game, "cards": card, "cities": city, "payments": {"elektro": r.payments}}


def _classic(setup: Setup) -> dict[str, dict[str, Any]]:
    r = setup.rules[0]
    names = card_rows(setup).values()
    cards = np.array(list(card_rows(setup)))
    cities = len(setup.city_names)
    card = {
        "burns": r.burns[cards],
        "promo": [PROMOS.index(name) + 1 if name in PROMOS else 0 for name in names],
        "phases_out": cards == r.phase_out_card,
        "may_open": r.dealt_as[cards] == OPENING_PLUG,
        "boxable": r.boxable[cards],
        "set_aside": r.dealt_as[cards] == SET_ASIDE,
    }
    city = {"allows_uranium": r.allows_uranium[:cities]}
    fuels = {name: np.zeros(len(FUELS)) for name in Fuel.declared}
    prices: dict[str, Any] = {name: np.zeros(r.slots.max() + 1) for name in FUELS}
    for kind, name in enumerate(FUELS):
        card[name] = np.zeros(len(cards))
        city[f"cheaper_{name}"] = np.zeros(cities)
        if name not in setup.fuel_names:
            continue
        fuel = setup.fuel_names.index(name)
        burners = [fuel, ANY_FUEL, HYBRID] if r.hybrid[fuel] else [fuel, ANY_FUEL]
        card[name] = np.isin(r.fuel_of[cards], burners)
        city[f"cheaper_{name}"] = r.cheaper_fuels[:cities] >> fuel & 1
        prices[name] = 0, *r.prices[fuel, 1 : r.slots.max() + 1]
        fuels["tokens"][kind] = r.tokens[fuel]
        fuels["slots"][kind] = r.slots[fuel]
        fuels["storage_price"][kind] = r.prices[fuel, 0] if r.prices[fuel, 0] < FAR else 0
        for step, tokens in enumerate(r.refill[:, fuel], 1):
            fuels[f"refill_{step}"][kind] = tokens
    game = {"boxed": r.boxed_of_any_back}
    return {"game": game, "cards": card, "cities": city, "fuels": fuels, "prices": prices}


def _outpost(setup: Setup) -> dict[str, dict[str, Any]]:
    r = setup.rules[0]
    cards = list(card_rows(setup))
    technologies = {card: place for place, card in enumerate(r.technology.tolist(), 1)}
    card = {
        "workers": r.workers[cards],
        "beds": r.beds[cards],
        "plant": r.kind[cards] == PLANT,
        "shelter": r.kind[cards] == SHELTER,
        "technology": [technologies.get(card, 0) for card in cards],
    }
    city = {"shelter_site": r.site[: len(setup.city_names)] == SHELTER}
    return {"cards": card, "cities": city, "wages": {"elektro": r.wages[: r.worker_count + 1]}}
