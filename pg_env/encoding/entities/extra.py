"""The further tables of boards with rules such as Korea's second market or Japan's jump.

A layout has them all if any of its boards has one of those rules. The other tables keep their columns, so a
network that reads only those plays every board.
"""

from typing import Any

import numpy as np

from pg_env.components.board import FUELS
from pg_env.components.zones import islands
from pg_env.encoding.columns import Columns, column, each, flag
from pg_env.encoding.entities.state import EntityLookups
from pg_env.encoding.intrinsics import Tables, clear_array, row_at
from pg_env.encoding.lookups import company_at
from pg_env.engine.classic import mines
from pg_env.engine.classic.prices import seat_price_in
from pg_env.engine.classic.state import NORTH, Rules, State
from pg_env.engine.dealing import is_returned
from pg_env.engine.setup import Setup
from pg_env.engine.state import FAR, NO_CARD, STEP_3, has
from pg_env.support.jit import kernel

_STEPS = (1, 2, 3)

# These are the rule fields and the sections of a board that the other tables have no place for.
EXTRA_RULES = (
    "cards_under_step3",
    "planned_market",
    "step1_barred_fuels",
    "step2_updates_twice",
    "full_map_starts_step2",
    "step3_card_starts_step2",
    "oil_glut",
    "one_token_at_a_time",
    "price_limits",
    "step3_surcharge",
    "outage_penalty",
    "must_power",
    "link_cost_limit",
    "crossing_cost",
    "foreign_cities",
    "first_cities",
    "jump",
    "round1_needs_jump",
    "area_plants",
    "north_fuels",
    "uranium_market",
)


class Game(Columns, scalar=np.int16):
    """What else there is to know of the game."""

    buying_in = column("The market that the mover's first token has fixed: 0 none, 1 South, 2 North", 2)
    houses_built = column("Where there are outages, the houses built in this round")
    outage = column("The Elektro that an outage takes off this round's income for each city")
    uranium_on_market = column("The tokens on the market on which mines sell")
    uranium_price = column("What that market pays for each unit of output, or 0 if it is full")
    step3_place = column("The place of the Step 3 card from the top, from 1, if it was put under the deck")


class Player(Columns, scalar=np.int16):
    """What else there is to know of a company."""

    jumped = flag("It has used its jump")
    buying = flag("Tokens are bought one at a time, and it has not passed")
    mine_output = column("The output of its mines")


class Card(Columns, scalar=np.uint8):
    """What else there is to know of a card."""

    returned = flag("It was shuffled back in from under the deck, so it is not in the box")


class Fuel(Columns, scalar=np.int16):
    """What else there is to know of a kind of fuel."""

    north_price = column("The observer's price of the next token in the North, or 0 if none is for sale")
    north_on_market = column("The tokens on the North's market")
    shut_slots = column("The dearest slots that a glut has shut")


class GameConstants(Columns, scalar=np.int16):
    """More rules. Most columns are the board's rules of the same names."""

    cards_under_step3 = column("The cards that start beneath the Step 3 card")
    planned_market = flag("The deck is sorted, and the market is stocked once a round")
    step2_updates_twice = flag("In Step 2, the highest plant is replaced twice a round")
    full_map_starts_step2 = flag("Step 2 also starts once every city has a house")
    step3_card_starts_step2 = flag("The Step 3 card starts Step 2 when it first comes up")
    one_token_at_a_time = flag("The players take turns to buy single tokens")
    price_limit = each(_STEPS, "The most that a token may cost in this Step, or 0 if there is no limit")
    step3_surcharge = column("What every token costs more in Step 3")
    outage_penalty = column("What an outage takes off the income for each city")
    must_power = flag("Nobody may leave a city dark that could be powered")
    link_cost_limit = column("The most that reaching a city costs, or 0 if there is no limit")
    crossing_cost = column("The cost of starting a network on another island, or 0")
    jump = flag("Each player may jump to a first city once")
    round1_needs_jump = flag("A second house in round 1 must be a jump")
    uranium_removed = each(_STEPS, "The tokens that leave the mines' market each round in this Step")


class CardConstants(Columns, scalar=np.int16):
    """What else is printed on a card."""

    stores = column("The tokens that it holds")
    mine_output = column("Its output, if it is a mine")
    area = column("The area that brings it, as in the cities' `area`, or 0")
    in_order = flag("It lies in the sorted part of a planned deck")
    with_step3 = flag("It is shuffled with the Step 3 card in a planned deck")
    boxed_when_barred = flag("It goes to the box, and not under the deck, when it is barred in Step 1")


class CityConstants(Columns, scalar=np.int16):
    """What else is printed on a city."""

    first_city = flag("It may take a player's first house, and any jump")
    foreign = flag("It lies abroad")
    island = column("The part of the map that links join it to, from 1")


class FuelConstants(Columns, scalar=np.int16):
    """More about a kind of fuel."""

    north_slots = column("The tokens that the North's market holds")
    north_refill = each(_STEPS, "The North's refill in this Step")
    barred = flag("Its plants do not stay on sale in Step 1")
    glut = flag("What the supply lacks of it at a refill lowers its price")


class Prices(Columns, scalar=np.int16):
    """Row *n* has the price of the next token when a further market holds *n*."""

    north = each(FUELS, "The North's price of this fuel")
    uranium_sale = column("What the mines' market pays")


# Kernels unpack a game's tables in this order.
EXTRA_TABLES: dict[str, type[Columns]] = {
    "extra_game": Game,
    "extra_players": Player,
    "extra_cards": Card,
    "extra_fuels": Fuel,
}
EXTRA_CONSTANTS: dict[str, type[Columns]] = {
    "extra_game": GameConstants,
    "extra_cards": CardConstants,
    "extra_cities": CityConstants,
    "extra_fuels": FuelConstants,
    "extra_prices": Prices,
}


def needs_extra_tables(setup: Setup) -> bool:
    """Tell whether the board has a rule that the usual tables have no place for."""
    board = setup.board
    return any(map(board.setting, EXTRA_RULES)) or any(plant.stores for plant in board.plants)


@kernel
def write_extra(s: State, r: Rules, lookups: EntityLookups, observer: int, tables: Tables) -> None:
    """Write a seat's view to the tables of EXTRA_TABLES."""
    game, players, cards, fuels = tables
    _write_game(s, r, row_at(Game, game, 0, 0))
    clear_array(players)
    for row in range(r.players):
        seat = company_at(r, observer, row)
        player = row_at(Player, players, 0, row)
        player.jumped = has(s.jumped, seat)
        player.buying = has(s.buying, seat)
        player.mine_output = mines.mine_output(s, r, seat)
    clear_array(cards)
    for card in range(1, r.card_count + 1):
        row_at(Card, cards, 0, card - 1).returned = s.unseen[card] > 0 and is_returned(s, card)
    clear_array(fuels)
    for fuel in range(r.fuel_count):
        out = row_at(Fuel, fuels, 0, lookups.fuel_row[fuel])
        price = seat_price_in(s, r, observer, NORTH, fuel)
        out.north_price = price if price < FAR else 0
        out.north_on_market = s.north_market[fuel]
        out.shut_slots = s.oil_shift if fuel == r.glut_fuel else 0


@kernel
def _write_game(s: State, r: Rules, game: Game) -> None:
    game.buying_in = s.buying_in
    game.houses_built = s.houses_built
    game.outage = s.outage
    game.uranium_on_market = s.uranium_market
    game.uranium_price = mines.uranium_price(s, r) if r.mine_count else 0
    game.step3_place = 0
    for i in range(s.under_size):
        if s.under[i] == STEP_3:
            game.step3_place = s.pile_size - s.drawn + i + 1


def extra_constants(setup: Setup, cards: list[int]) -> dict[str, dict[str, Any]]:
    """Return the columns of the tables of EXTRA_CONSTANTS. `cards` has the card of each row."""
    return {
        "extra_game": _game_constants(setup),
        "extra_cards": _card_constants(setup, cards),
        "extra_cities": _city_constants(setup),
        "extra_fuels": _fuel_constants(setup),
        "extra_prices": _prices(setup),
    }


def _game_constants(setup: Setup) -> dict[str, Any]:
    r = setup.rules[0]
    game = {name: r[name] for name in r.dtype.names}
    limits = setup.board.rule_set.price_limits or (0, 0, 0)
    for step in _STEPS:
        game[f"price_limit_{step}"] = limits[step - 1]
        game[f"uranium_removed_{step}"] = r.uranium_removed[step - 1]
    return game


def _card_constants(setup: Setup, rows: list[int]) -> dict[str, Any]:
    r = setup.rules[0]
    cards = np.array(rows)
    return {
        "stores": r.stores[cards],
        "mine_output": r.mine_output[cards],
        "area": np.where(r.replaces[cards] != NO_CARD, r.card_area[cards] + 1, 0),
        "in_order": cards <= r.in_order_to,
        "with_step3": (cards > r.in_order_to) & (cards <= r.with_step3_to),
        "boxed_when_barred": r.boxed_when_barred[cards],
    }


def _city_constants(setup: Setup) -> dict[str, Any]:
    r = setup.rules[0]
    cities = len(setup.city_names)
    island = np.zeros(cities)
    for number, members in enumerate(islands(setup.board), 1):
        island[list(members)] = number
    first_city = r.first_city[:cities] if r.limits_first_house else np.ones(cities)
    return {"first_city": first_city, "foreign": r.foreign[:cities], "island": island}


def _fuel_constants(setup: Setup) -> dict[str, Any]:
    r = setup.rules[0]
    fuels = {name: np.zeros(len(FUELS)) for name in FuelConstants.declared}
    for fuel, name in enumerate(setup.fuel_names):
        row = FUELS.index(name)
        fuels["north_slots"][row] = r.north_slots[fuel]
        fuels["barred"][row] = name in setup.board.rule_set.step1_barred_fuels
        fuels["glut"][row] = fuel == r.glut_fuel
        for step in _STEPS:
            fuels[f"north_refill_{step}"][row] = r.north_refill[step - 1, fuel]
    return fuels


def _prices(setup: Setup) -> dict[str, Any]:
    r = setup.rules[0]
    rows = max(r.north_slots.max(), r.uranium_slots) + 1
    prices = {name: np.zeros(rows) for name in Prices.declared}
    for fuel, name in enumerate(setup.fuel_names):
        held = slice(1, r.north_slots[fuel] + 1)
        prices[f"north_{name}"][held] = r.north_prices[fuel, held]
    prices["uranium_sale"][: r.uranium_slots] = r.uranium_prices[: r.uranium_slots]
    return prices
