"""The tables of the entity observation, and what each of their columns holds.

A column that names a card or a company holds its row plus 1, and 0 for none. Programs index these
tables, so a changed one takes a new observation's name.
"""

from typing import Annotated

import numpy as np

from pg_env.components.limits import MAX_CITIES, MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.columns import Columns, column, flag
from pg_env.encoding.lookups import Lookups
from pg_env.engine.state import CARD_IDS, WORD
from pg_env.support.structs import Int16, UInt8s

LARGEST_BYTE = 255
LARGEST_AMOUNT = 32_767


class Game(Columns, scalar=np.int16):
    """The one row that describes the game."""

    board = column("The game's index into `layout.boards` and `layout.constants`")
    decision = column("The kind of move that is asked for, as in `layout.kinds`; 0 once the game is over")
    phase = column("0 set-up, 1 auctions, 2 resources, 3 building, 4 bureaucracy", 4)
    step = column("The Step", 3)
    round = column("The round, from 1")
    turn = column("The place in the order whose turn of the phase it is, or the pieces set up so far")
    cities_to_end = column("The cities that the leader lacks to end the game")
    step3_card = column("The Step 3 card is 0 in the deck, 1 drawn, or 2 resolved", 2)
    market_open = flag("There is no future market")
    deck_size = column("The cards left in the deck")
    top_back = column("The top card's back: 0 plug, 1 socket, 2 Step 3, 3 no card", 3)
    shuffled = flag("The deck has been shuffled")
    lot = column("The card at auction, or awaiting a `scrap`")
    lowest_bid = column("The lowest legal bid; saturates at 32,767")
    bids_affordable = column("How many amounts from there the observer can afford; saturates at 32,767")
    trust_houses = column("The Trust's houses left")
    trust_served = flag("No Trust is waiting for this round's card")


class ClassicGame(Game):
    """The game, in any edition but Outpost."""

    output = column("The cities that the plants run so far in this turn can power")
    sold = flag("A plant was sold this round")
    opted_out = flag("A player has opted out of this round's auctions")
    discount_expired = flag("The last auctions ended with the discounted plant unsold")
    phased_out = flag("Uranium is no longer refilled")
    depleted_twice = flag("A staged deck, as on Manhattan, has run out twice")
    stacked = column("The cards on top of the deck that a rule has stacked")
    set_aside = flag("Cards are still set aside for Step 2")
    transformed = column("The card that has the Transformer Station")
    trust_lowest_cost = column("Where the Trust builds by cost, the lowest for the house being placed")
    trust_highest_cost = column("The highest such cost")


class OutpostGame(Game):
    """The game, in Outpost."""

    for_hire = column("The workers on the labor market")
    wage = column("The observer's next wage")
    hired = column("The seasonal workers hired in this turn")
    second_auction = flag("It is round 1's second auction")
    trust_wants_shelter = flag("The Trust is unlocking a shelter space, not a plant space")


class Player(Columns, scalar=np.int16):
    """A company. The observer comes first, then the others clockwise, and then any Trust."""

    real = flag("The row is not padding")
    trust = flag("It is the Trust")
    money = column("Its Elektro; 0 for opponents with `hidden_money`; saturates at 32,767")
    cities = column("Its cities; 0 for the Trust")
    capacity = column("The cities that its plants can power")
    order = column("Its place in the order, from 1; 0 for the Trust", MAX_PLAYERS)
    to_move = flag("It is to move")
    in_phase = flag("It may still buy a card this round")
    bidding = flag("It is in the auction")
    high_bidder = flag("It holds the high bid")
    connected = flag("It has a network")


class ClassicPlayer(Player):
    """A company, in any edition but Outpost."""

    barred = flag("It may not buy a uranium plant")
    plant_0 = column("The card of its smallest plant")
    plant_1 = column("The card of its second plant")
    plant_2 = column("The card of its third plant")
    coal = column("Its coal")
    gas = column("Its gas")
    oil = column("Its oil")
    garbage = column("Its garbage")
    uranium = column("Its uranium")


class OutpostPlayer(Player):
    """A company, in Outpost."""

    workers = column("Its workers")
    robots = column("Its robots")
    beds = column("Its beds")
    workers_needed = column("The workers that it needs")
    plant_spaces = column("Its unlocked plant spaces")
    shelter_spaces = column("Its unlocked shelter spaces")
    plant_cards = column("Its plant cards")
    shelter_cards = column("Its shelter cards")
    outpost_plants = column("Its plants on Outpost cards")
    outpost_shelters = column("Its shelters on Outpost cards")
    outpost_houses = column("Its houses on Outpost cards")
    moon_base = column("The Moon Base's space: 0 none, 1 plant, 2 shelter", 2)
    installed_0 = column("The first card placed as a plant on its company board")
    installed_1 = column("The second such card")
    installed_2 = column("The third such card")
    installed_3 = column("The fourth such card")
    installed_4 = column("The fifth such card")


class Slot(Columns, scalar=np.int16):
    """A slot of the market, from the lowest."""

    card = column("Its card; 0 if the slot is empty or padding")
    on_sale = flag("It is in the current market")
    minimum_bid = column("Its minimum bid, if it is on sale")


class ClassicSlot(Slot):
    """A slot of the market, in any edition but Outpost."""

    discounted = flag("It has the discount token")


class OutpostSlot(Slot):
    """A space of Outpost's market."""

    copies = column("The copies in its stack")
    discount = column("Its discount")
    at_auction = flag("Its top card is at auction")


class Card(Columns, scalar=np.uint8):
    """A card. The rows ascend by number, and promo cards that never enter the market come last."""

    real = flag("The row is not padding")
    unseen = column("The copies that may be face down, in the deck or the box")
    under = column("The copies that were put under the deck")
    deck_place = column("Its place in the deck from the top, from 1, if the players know it")
    market_slot = column("Its lowest slot of the market, plus 1")
    on_sale = flag("It is in the current market")


class ClassicCard(Card):
    """A card, in any edition but Outpost."""

    owner = column("The company that owns it", MAX_PLAYERS)
    ran = flag("It has run in this turn, or is a mine that has been named for a sale")


class OutpostCard(Card):
    """A card of Outpost, with all its copies."""

    in_market = column("The copies in the market")
    installed = column("The copies that the observer has placed as plants")
    to_install = column("The copies that the seat to move may still `install`")
    held_0 = column("The observer's copies")
    held_1 = column("The copies of the player in row 1")
    held_2 = column("The copies of the player in row 2")
    held_3 = column("The copies of the player in row 3")
    held_4 = column("The copies of the player in row 4")
    held_5 = column("The copies of the player in row 5")
    held_trust = column("The Trust's copies")


class City(Columns, scalar=np.uint8):
    """A city, in the board's order."""

    real = flag("The row is not padding")
    in_zone = flag("It is in the playing zone")
    connection = column("The observer's cheapest connection, or 0 if it has none; saturates at 255")
    space_cost = column("The cost of its next open space, or 0 if it has none; saturates at 255")
    price = column("The observer's whole price of a house, or 0 if it has no space; saturates at 255")
    affordable = flag("The observer has a space here, and the money for it")
    house_0 = flag("The observer has a house here")
    house_1 = flag("The player in row 1 has a house here")
    house_2 = flag("The player in row 2 has a house here")
    house_3 = flag("The player in row 3 has a house here")
    house_4 = flag("The player in row 4 has a house here")
    house_5 = flag("The player in row 5 has a house here")
    house_trust = flag("The Trust has a house here")


class ClassicCity(City):
    """A city, in any edition but Outpost."""

    houses = column("The houses here, the Trust's included", 3)
    marked = flag("It is a default starting city that is still free")
    blocked = flag("A house of a color that nobody plays blocks it")


class OutpostCity(City):
    """A city of Outpost, with its site."""

    site_owner = column("The company that holds its site", MAX_PLAYERS)
    site_price = column("The observer's price of the site, or 0 if it cannot have it; saturates at 255")
    site_affordable = flag("The observer can have the site, and has the money for it")


class Fuel(Columns, scalar=np.int16):
    """A kind of fuel. The rows are coal, gas, oil, garbage and uranium, on every board."""

    real = flag("The board has this fuel")
    price = column("The observer's price of the next token, or 0 if none is for sale")
    on_market = column("The tokens on the market")
    supply = column("The tokens in the supply")
    missing = column("The tokens that would help the observer run all its plants")


class Link(Columns, scalar=np.uint8):
    """A link of Outpost, in the board's order."""

    real = flag("The row is not padding")
    cost = column("Its dealt cost")


# Kernels unpack a game's tables in this order.
CLASSIC_TABLES: dict[str, type[Columns]] = {
    "game": ClassicGame,
    "players": ClassicPlayer,
    "market": ClassicSlot,
    "cards": ClassicCard,
    "cities": ClassicCity,
    "fuels": Fuel,
}
OUTPOST_TABLES: dict[str, type[Columns]] = {
    "game": OutpostGame,
    "players": OutpostPlayer,
    "market": OutpostSlot,
    "cards": OutpostCard,
    "cities": OutpostCity,
    "links": Link,
}


class EntityLookups(Lookups):
    """Where one setup's entities lie in the tables."""

    board: Int16
    card_rows: Int16
    is_card: Annotated[UInt8s, MAX_CITIES]  # These two have a flag for each row of a sheet of cards.
    is_numbered: Annotated[UInt8s, WORD]
    card_row: Annotated[UInt8s, CARD_IDS]  # It holds each card's row plus 1.
    fuel_row: Annotated[UInt8s, MAX_FUELS]  # Fuels that the board lacks have a row that it lacks too.
    # By observer and row, this is the bit of that row's player. The last row is the Trust's.
    seat_bits: Annotated[UInt8s, MAX_PLAYERS, MAX_PLAYERS + 1]
