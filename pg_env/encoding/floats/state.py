"""The blocks of the floats, in their order, each with its rows and its named columns.

The layouts of the `-v0` environments do not change, so a new block may appear only on a new board.
"""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

from pg_env.encoding.columns import Columns, column, flag
from pg_env.encoding.lookups import Lookups
from pg_env.engine.setup import Setup
from pg_env.engine.state import CARD_IDS, KIND_COUNT
from pg_env.support.structs import Flag, Float32s, Int16, Int16s, UInt16

ABSENT = 0xFFFF

# These factors bring the usual values near 1.
MONEY = 1 / 100
PRICE = DECK = LABOR = 1 / 50
CITIES = ROUNDS = TURNS = HOUSES = STOCK = SMALL_PRICE = 1 / 10
OUTPUT = WORKERS = 1 / 5
TOKENS = COPIES = 1 / 4


class Progress(Columns):
    """How far the game has come."""

    first_round = column("1 in round 1")
    round = column("The round / 10")
    share_of_rounds = column("The round / `max_rounds`")
    cities_to_end = column("The cities that the leader lacks to end the game / 10")
    step3_drawn = column("1 while the Step 3 card is drawn and waits to be resolved")
    step3_resolved = column("1 once the Step 3 card is resolved")
    market_open = column("1 once there is no future market")
    turn = column("The place in the order whose turn of the phase it is / 10")


class Player(Columns):
    """A player."""

    money = column("Its Elektro / 100; with `hidden_money`, 0 for opponents")
    cities = column("Its cities / 10")
    capacity = column("The cities that its plants can power / 10")
    order = column("Its place in the order, from 0 to 1")
    to_move = column("1 if it is to move")
    in_phase = column("1 if it may still buy a card this round")
    bidding = column("1 if it is in the auction")
    high_bidder = column("1 if it holds the high bid")
    connected = column("1 if it has a network")


class Trust(Columns):
    """The Trust."""

    houses = column("Its houses left / 10")
    served = column("1 once it has had this round's card")


class ClassicTrust(Trust):
    """The Trust, where it burns fuel."""

    lowest_cost = column("On Manhattan, the lowest cost of a space for the house being placed / 50")
    highest_cost = column("The highest such cost / 50")


class OutpostTrust(Trust):
    """The Trust in Outpost."""

    wants_plant = column("1 unless it is unlocking a shelter space")
    wants_shelter = column("1 while it is unlocking a shelter space")


class Plant(Columns):
    """A power plant, wherever it lies."""

    number = column("Its number / 50")
    powers = column("The cities that it powers / 5; a Transformer Station counts")
    fuel_0 = column("The most tokens of the board's first fuel that a run burns / 4")
    fuel_1 = column("The same for the second fuel")
    fuel_2 = column("The same for the third fuel")
    fuel_3 = column("The same for the fourth fuel")
    run_cost = column("The cost of a run at today's market prices / 50")


class OwnedPlant(Plant):
    """A company's power plant."""

    ran = column("1 if it has run in this turn")


class MarketPlant(Plant):
    """A power plant in the market."""

    minimum_bid = column("Its minimum bid / 50 if it is on sale; always 0 in `lot`")


class Market(Columns):
    """A market for one kind of token."""

    price = column("The next token's market price / 10, or 0 if none is for sale")
    on_market = column("The tokens on the market / 10")


class Fuel(Market):
    """A fuel."""

    supply = column("The tokens in the supply / 10")


class Status(Columns):
    """What else the classic rules keep track of."""

    output = column("The cities that the plants run so far in this turn can power / 10")
    discounted = column("1 if a plant is discounted")
    sold = column("1 if a plant was sold this round")
    phased_out = column("1 once uranium is no longer refilled")
    depleted_twice = column("1 once Manhattan's deck has run out twice")


class BuyingIn(Columns):
    """The market that the mover's first token has fixed."""

    south = flag("1 for the South's")
    north = flag("1 for the North's")


class Outage(Columns):
    """How near this round is to an outage."""

    houses_built = column("The houses built in this round / 10")
    penalty = column("The Elektro that an outage takes off the income for each city / 10")


class Promos(Columns):
    """The promo cards that are auctioned."""

    transformer = flag("The Transformer Station")
    warehouse = flag("The Warehouse")
    theme_park = flag("The Theme Park")
    supply_contract = flag("The Supply Contract")


class PromosAndEvents(Promos):
    """The promo cards that never enter the market."""

    shortage = flag("Shortage")
    surplus = flag("Surplus")


class Deck(Columns):
    """The deck."""

    plug = column("1 if the top card has a plug")
    socket = column("1 if the top card has a socket")
    step3 = column("1 if the top card is the Step 3 card")
    size = column("The cards left / 50")
    shuffled = column("1 once it has been shuffled")


class Card(Columns):
    """A space of Outpost's market."""

    number = column("The card's number / 50")
    powers = column("The cities that it powers / 5")
    workers = column("The workers that it needs / 5")
    beds = column("Its beds / 5")
    data_library = column("1 if it is the Data Library")
    ecoplants = column("1 if it is Ecoplants")
    robots = column("1 if it is Robots")
    nodule = column("1 if it is the Nodule")
    outpost = column("1 if it is the Outpost")
    laboratories = column("1 if it is Laboratories")
    moon_base = column("1 if it is the Moon Base")
    copies = column("The copies in its stack / 4")
    discount = column("Its discount / 10")
    minimum_bid = column("Its minimum bid / 50 if it is on sale")


class Company(Columns):
    """A company board of Outpost."""

    workers = column("Its workers / 5")
    robots = column("Its robots / 5")
    beds = column("Its beds / 5")
    workers_needed = column("The workers that it needs / 5")
    plant_spaces = column("Its unlocked plant spaces / 4")
    shelter_spaces = column("Its unlocked shelter spaces / 4")
    plant_cards = column("Its plant cards / 4")
    shelter_cards = column("Its shelter cards / 4")
    outpost_plants = column("Its plants on Outpost cards")
    outpost_shelters = column("Its shelters on Outpost cards")
    outpost_houses = column("Its houses on Outpost cards")
    moon_base = column("The Moon Base's space: 0 none, 1 plant, 2 shelter")


class Installed(Columns):
    """A plant on a company board of Outpost."""

    powers = column("The cities that it powers / 5")
    workers = column("The workers that it needs / 5")


class Labor(Columns):
    """Outpost's labor market."""

    for_hire = column("The workers for hire / 50")
    wage = column("The observer's next wage / 10")
    hired = column("The seasonal workers hired in this turn / 5")
    second_auction = column("1 in round 1's second auction")


class Block(NamedTuple):
    """A part of the floats.

    Attributes:
        axes: The names of its axes, apart from its columns.
        meaning: What it holds.
        columns: Its named columns, if it has any: for every game, or for the classic game and Outpost.
        present: Whether a setup has it.
        flags: Whether the observation space holds its values to 0 and 1.
    """

    axes: tuple[str, ...]
    meaning: str
    columns: tuple[type[Columns], ...]
    present: Callable[[Setup], object]
    flags: bool

    def columns_in(self, setup: Setup) -> type[Columns] | None:
        """Return its named columns in this setup."""
        if not self.columns:
            return None
        return self.columns[-1] if setup.is_outpost else self.columns[0]


def _block(
    axes: str,
    meaning: str,
    *columns: type[Columns],
    present: Callable[[Setup], object] = lambda setup: True,
    flags: bool = False,
) -> Any:
    return Block(tuple(axes.split()), meaning, columns, present, flags)


def _classic(setup: Setup) -> bool:
    return not setup.is_outpost


def _outpost(setup: Setup) -> bool:
    return setup.is_outpost


def _two_players(setup: Setup) -> bool:
    return setup.players == 2


def _promos(setup: Setup) -> bool:
    return bool(setup.options.promos)


def _starting_cities(setup: Setup) -> bool:
    return setup.options.starting_cities


def _blocked_spaces(setup: Setup) -> bool:
    return _classic(setup) and bool(setup.rules["blocked"].any())


def _rule(name: str) -> Callable[[Setup], object]:
    return lambda setup: setup.board.setting(name)


class FloatLookups(Lookups):
    """Where each block starts, or ABSENT. The starts are unsigned, which spares a test for negatives."""

    decision: UInt16 = _block("decisions", "1 for the kind of move that is asked for", flags=True)
    phase: UInt16 = _block("phases", "1 for set-up, auctions, resources, building or bureaucracy", flags=True)
    step: UInt16 = _block("steps", "1 for the Step", flags=True)
    progress: UInt16 = _block("", "How far the game has come", Progress)
    areas: UInt16 = _block("areas", "1 for each area in play, by alphabet", flags=True)
    players: UInt16 = _block("players", "The players", Player)
    trust: UInt16 = _block(
        "", "With two players, the Trust", ClassicTrust, OutpostTrust, present=_two_players
    )
    company: UInt16 = _block("companies", "The company boards", Company, present=_outpost)
    installed: UInt16 = _block("companies spaces", "The placed plants", Installed, present=_outpost)
    technologies: UInt16 = _block("companies technologies", "The copies owned", present=_outpost)
    cards: UInt16 = _block("companies cards", "The copies owned", present=_outpost)
    to_install: UInt16 = _block("cards", "The copies that the mover may still `install`", present=_outpost)
    labor: UInt16 = _block("", "The labor market", Labor, present=_outpost)
    plants: UInt16 = _block("companies plants", "The plants, from the smallest", OwnedPlant, present=_classic)
    fuel: UInt16 = _block("companies fuels", "The tokens held / 4", present=_classic)
    fuel_missing: UInt16 = _block(
        "fuels", "The tokens that would help the observer run all its plants / 4", present=_classic
    )
    fuel_market: UInt16 = _block("fuels", "The resource market", Fuel, present=_classic)
    status: UInt16 = _block("", "What else the rules keep track of", Status, present=_classic)
    promos: UInt16 = _block("players", "With promos, 1 for those owned", Promos, present=_promos, flags=True)
    promo_lot: UInt16 = _block("", "With promos, 1 for that at auction", Promos, present=_promos, flags=True)
    unseen_promos: UInt16 = _block(
        "", "With promos, 1 for those still in the deck", PromosAndEvents, present=_promos, flags=True
    )
    lowest_bid: UInt16 = _block("one", "The lowest legal bid / 50")
    lot: UInt16 = _block("", "The card at auction, or awaiting a `scrap`", MarketPlant, Card)
    market: UInt16 = _block("slots", "The market, from the lowest card", MarketPlant, Card)
    deck: UInt16 = _block("", "The deck", Deck)
    unseen: UInt16 = _block("cards", "The copies that may be face down, in the deck or the box")
    under: UInt16 = _block("cards", "The copies under the deck; after the shuffle, the *n*-th counts 1/*n*")
    houses: UInt16 = _block("companies cities", "1 for each house", flags=True)
    connection: UInt16 = _block("cities", "The observer's cheapest connection / 50")
    price: UInt16 = _block("cities", "The observer's whole price of a house / 50, or 0 if it has no space")
    sites: UInt16 = _block("companies cities", "1 for each site held", present=_outpost, flags=True)
    site_price: UInt16 = _block("cities", "The observer's price of the site / 50, or 0", present=_outpost)
    link_costs: UInt16 = _block("links", "The dealt costs / 50", present=_outpost)
    marked: UInt16 = _block(
        "cities",
        "With `starting_cities`, 1 for each that is still free",
        present=_starting_cities,
        flags=True,
    )
    blocked: UInt16 = _block(
        "cities",
        "On Manhattan with 2 to 4 players, 1 for each blocked space",
        present=_blocked_spaces,
        flags=True,
    )
    returned: UInt16 = _block(
        "cards",
        "With `cards_under_step3`, 1 for each unseen card that was shuffled back in",
        present=_rule("cards_under_step3"),
        flags=True,
    )
    jumped: UInt16 = _block("players", "With `jump`, 1 once it is used", present=_rule("jump"), flags=True)
    oil_shift: UInt16 = _block("one", "With `oil_glut`, the shut slots / 10", present=_rule("oil_glut"))
    north_market: UInt16 = _block("fuels", "The North's market", Market, present=_rule("north_fuels"))
    buying_in: UInt16 = _block(
        "", "With two markets, the mover's", BuyingIn, present=_rule("north_fuels"), flags=True
    )
    buying: UInt16 = _block(
        "players",
        "With `one_token_at_a_time`, 1 for each who has not passed",
        present=_rule("one_token_at_a_time"),
        flags=True,
    )
    outage: UInt16 = _block("", "With `outage_penalty`, this round", Outage, present=_rule("outage_penalty"))
    mines: UInt16 = _block(
        "players mines", "1 for each mine owned", present=_rule("uranium_market"), flags=True
    )
    mines_named: UInt16 = _block(
        "mines",
        "1 for each that the mover has named in its sale",
        present=_rule("uranium_market"),
        flags=True,
    )
    uranium_market: UInt16 = _block(
        "", "The market on which mines sell", Market, present=_rule("uranium_market")
    )

    has_extra: Flag  # It is set if any block from `returned` on is present.
    area_count: Int16
    decision_index: Annotated[Int16s, KIND_COUNT]
    features: Annotated[Float32s, CARD_IDS, 16]  # These are the columns of each card that never change.


BLOCKS = {name: block for name, block in vars(FloatLookups).items() if isinstance(block, Block)}
EXTRA_BLOCKS = list(BLOCKS)[list(BLOCKS).index("returned") :]
