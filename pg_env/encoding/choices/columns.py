"""The blocks of the choices, in their order, each with its named columns.

"Within n" is a difference divided by n and cut off at -1 and 1. "It" is the player or the thing in a row,
and "the observer" is the seat whose view this is. The prospects leave out any house that would cost 255 or
more. A column whose meaning depends on the kind of choice has all its names joined by "/", and
`layout.cases` has the plain names for each kind.
"""

import math
from typing import Any, NamedTuple

from pg_env.components.board import TECHNOLOGIES
from pg_env.components.limits import MAX_FUELS, MAX_PLAYERS
from pg_env.encoding.columns import Columns, column, each, flag
from pg_env.engine.state import HIRE, PHASES
from pg_env.engine.words import VERBS

CHOICES = 12
MARKET_ROWS = 8
LIMIT = 4.0  # No number lies further from 0, whatever amounts a user's board deals in.
UNUSED = "unused"

_DECISIONS = VERBS[: HIRE + 1]
_FUELS = range(MAX_FUELS)  # The hybrids' fuels come first, and uranium last.


def _unused(count: int) -> Any:
    return each(range(count), UNUSED)


class Progress(Columns):
    """How far the game has come."""

    decision = each(
        _DECISIONS, "1 for the kind of move that is asked for: `run` for a sale, and `pass` at the end"
    )
    phase = each(PHASES, "1 for the phase")
    step = each((1, 2, 3), "1 for the Step")
    players = each(range(2, MAX_PLAYERS + 1), "1 for the number of players")
    first_round = flag("1 in round 1")
    round = column("The round, up to 20, / 10")
    round_limit = column("It rises to 1 over the last four rounds before `max_rounds`")
    cities_to_end = column("The cities that the leader lacks to end the game / 10")
    end_cities = column("(The cities that end the game - 16) / 3")
    step_2_near = column("In Step 1, it rises to 1 over the leader's last four cities before Step 2")
    step_2_due = flag("1 if Step 2 begins this round")
    step3_drawn = flag("1 while the Step 3 card is drawn and waits to be resolved")
    step3_resolved = flag("1 once the Step 3 card is resolved")
    market_open = flag("1 once there is no future market")
    trust_houses = column("The Trust's houses left / 10")
    trust_waits = flag("1 until the Trust has had this round's card")


class ClassicProgress(Progress):
    sold = flag("1 if a plant was sold this round")
    discounted = flag("1 if a plant is discounted")
    depleted_twice = flag("1 once Manhattan's deck has run out twice")
    drops_left = column("The tokens that the Warehouse's owner may still drop after a scrap / 4")


class OutpostProgress(Progress):
    second_auction = flag("1 in the second auction phase of round 1")
    first_building = flag("1 while structures are built in round 1")
    unused = _unused(2)


class Turn(Columns):
    """Whose turn it is."""

    waiting = flag("1 if the observer is not to move")


class Switches(Columns):
    """The options and the rules in force. Each is 1 where the option or the rule of its name is on."""

    hidden_money = flag("The option")
    discount = flag("The rule")
    second_purchase = flag("The rule")
    replace_lowest_if_unsold = flag("The rule, for one plant or two")
    remove_too_small = flag("The rule")
    staged_deck = flag("The rule")
    phase_out_plant = flag("The rule")
    storage_coal_price = flag("The rule")
    district_costs = flag("The rule")
    next_ecological_on_sale = flag("The rule")
    first_pass_replaces_lowest = flag("The rule")
    order_after_auctions = flag("The rule")
    uranium_areas = flag("The rule")
    lowest_leaves_each_round = flag("The rule")
    step2_shrinks_market = flag("The rule")
    undercutting_plant_stays = flag("The rule")
    ecological_plants_stay = flag("The rule")
    cities_break_ties = flag("The rule")
    transit_cost = flag("The rule")
    trust_builds_by_cost = flag("The rule")
    cheaper_fuel = flag("The rule")
    step2_cards = flag("The rule")
    starting_cities = flag("The option")
    replace_two_if_unsold = flag("1 if `replace_lowest_if_unsold` is 2")
    outpost = flag("1 in Outpost")
    market_size = column("(The slots of the market - 8) / 2")
    current_market = column("(The slots of the current market - 4) / 2")
    houses = column("(A player's houses - 20) / 5")
    step2_cities = column("(The cities that begin Step 2, up to 20, - 7) / 3")


class Margins(Columns):
    """Leads of a city or two, which a network is slow to find. Each is 1 from the lead in its name up."""

    _LEADS = range(-1, 4)

    capacity_over_next_city = each(_LEADS, "The observer's capacity, over its cities and one more")
    ready_over_cities = each(_LEADS, "The output that it has the supplies for, over its cities")
    capacity_over_reach = each(_LEADS, "Its capacity, over the cities that it can afford to have this round")
    capacity_over_end = each(_LEADS, "Its capacity, over the cities that end the game")
    reach_to_end = each(_LEADS, "The cities that it can afford to have, over one less than end the game")
    rival_reach_to_end = each(_LEADS, "The same for the rival who can afford the most")
    leader_to_end = each(_LEADS, "The leader's cities, over two less than end the game")
    capacity_lead = each(_LEADS, "Its capacity, over the best rival's")
    standing_lead = each(_LEADS, "Twice its lead in the cities powered this round, and 1 if it would win")


class Deck(Columns):
    """The deck, as far as the players know it."""

    plug = flag("1 if the top card shows a plug")
    socket = flag("1 if it shows a socket")
    size = column("The cards that can be drawn / 20")
    shuffled = flag("1 once the deck has been shuffled")
    next_output = column("The mean output of the unseen cards with the top card's back / 4")
    next_lower = column("The share of them that would enter the current market")
    strong_unseen = column("The unseen cards that power 5 or more / 8")
    output_under = column("The output of the cards under the deck / 30")
    size_up_to = each((2, 5, 10), "The cards that can be drawn, as a share of this number, up to 1")
    promos = column("The promo cards still to come / 7")


class Fuel(Columns):
    """A fuel, over both markets if there are two. With mines, uranium has its sale price and its tokens."""

    refilled = column("1, or -1 once it is phased out")
    price_after = each((0, 3, 6), "The observer's price once so many tokens are gone / 6")
    on_market = column("The tokens for sale, up to 16, / 8")
    in_supply = column("The tokens in the supply, up to 12, / 8")
    refill = column("This Step's refill / 4")
    next_refill = column("The next Step's refill / 4")
    shortage = column("What all plants burn beyond the refill, within 6")
    wanted_before = column("The tokens lacked by rivals who have yet to buy before the observer / 4")
    wanted_after = column("The same for those who buy after it / 4")
    missing = column("The tokens that the observer lacks / 3")
    left_after_own = column("The tokens left on the market after the observer has bought, within 4")
    left_after_all = column("The same after everyone has, within 4")
    burned = column("What the observer's plants of this fuel alone burn / 3")


class Labor(Columns):
    """Outpost's labor market."""

    for_hire = column("The workers on the market / 20")
    hired_before = column("The workers lacked by rivals who have yet to hire before the observer / 8")
    hired_after = column("The same for those who hire after it / 8")
    left_at_turn = column("The workers left at the observer's turn, less 6, within 6")
    left_at_end = column("The same after the rivals' turns")
    wages_of = each((1, 3, 5, 7, 9), "The observer's wages for so many workers / 5 for each")
    hired = column("The workers hired in this turn / 4")
    robots = column("The observer's robots / 5")
    placed = column("Its placed plants / 3")
    placed_over_cities = column("Their output over its cities, within 5")
    workers_missing = column("The seasonal workers that they lack, within 6")


class Sites(Columns):
    """The observer's sites in Outpost, of plants and then of shelters."""

    cheapest = column("The price of the cheapest, up to 40, / 15")
    cheap = column("Those that cost under 15 / 3")
    cards_over_spaces = column("Its cards of the kind over its unlocked spaces, within 2")
    needs_space = flag("1 if a card waits for a space")
    room_on_outpost = flag("1 if an Outpost card has room for one")
    gain = column("The output / 3, or the beds / 2, that one more space would add")


class OutpostSupply(Columns):
    """What else the observer has to go on in Outpost."""

    room_for_house = flag("1 if an Outpost card has room for a house")
    outpost_cards = column("Its Outpost cards")
    wages_for_more = each(range(5), "The wages of powering so many more cities than it has / 30")
    output_for_more = each(
        range(5), "1 if its unlocked plants can power so many more, 0 if one short, else -1"
    )
    money_for_more = each(range(5), "Its money after those wages and houses, within 15")
    further_copies = each(range(7), "The cards under the top one, in this space of the market")
    discount = each(range(7), "The discount on this space / 8")
    unused = _unused(1)


class Gap(Columns):
    """A column that holds nothing."""

    unused = _unused(1)


class Player(Columns):
    """A player and its prospects this round. Hidden money is taken to be the observer's, or its own bid."""

    order = column("1 for the first in the order, up to 2 for the last")
    money = column("Its Elektro / 100")
    cities = column("Its cities / 8")
    capacity = column("The cities that its plants can power / 8")
    ready = column("The output that it has the supplies for / 8")
    bill = column("The cost of the supplies that it lacks / 25")
    houses = column("The houses that it can then afford / 3")
    powered_to_end = column("The cities that it would power, over three less than end the game, within 3")
    powered = column("Those cities: the observer's / 8, and a rival's over the observer's, within 3")
    money_left = column("Its money after that: the observer's / 40, and a rival's over that, within 30")
    lead = column(
        "A rival's cities over the observer's, within 2. The observer has its money, up to 40, / 20"
    )
    reach_to_end = column("The cities that it can afford, over one less than end the game, within 2")
    next_house = column("The price of its cheapest house, up to 50, / 25")
    next_three_houses = column("The price of three, up to 150, / 70")
    biggest_card = column("Its highest number / 30")
    done = column("0.5 once it has its supplies, and 1 more once it has built")
    in_phase = flag("1 if it may still buy a card this round")
    bidding = column("1 if it is in the auction, and 1.5 if it holds the high bid")
    lot_capacity = column("The capacity that the lot would add / 3")
    lot_powered = column(
        "The cities that it would power this round with the lot, over those without, within 3"
    )


class ClassicCompany(Columns):
    """A player's plants and fuel."""

    weakest = column("The output of its weakest plant / 3")
    middle = column("That of the middle one / 4")
    strongest = column("That of the strongest / 5")
    running_cost = column("The cost of running all of them / 40")
    replaced_cost = column("The cost of running the one that a purchase would push out / 16")
    burns = each(_FUELS, "The tokens that they burn, a hybrid's counting half, / 3")
    holds = each(_FUELS, "The tokens that it holds / 4. With mines, uranium has their output")
    promos = column("1 for the Supply Contract, and 0.5 for the Warehouse")


class OutpostCompany(Columns):
    """A player's company board."""

    workers = column("The workers that its best four plants need / 8")
    plants = column("The number of those plants / 3")
    plant_spaces = column("Its unlocked plant spaces / 3")
    possible_hands = column("Its robots, and the beds in its best four shelters, / 6")
    hands = column("The same on its unlocked spaces / 6")
    shelter_spaces = column("Its unlocked shelter spaces / 3")
    fourth_plant = column("The output of its fourth plant / 3")
    uses = each(TECHNOLOGIES, "1 if it has the technology")


class Plant(Columns):
    """A power plant, a mine, which burns and powers nothing, or a promo card at auction."""

    number = column("Its number / 30")
    powers = column("The cities that it powers / 4")
    powers_over_4 = column("Those beyond four / 2")
    run_cost = column("The cost of a run at the going price / 16")
    burns = each(_FUELS, "(1 + the tokens that it burns) / 3 if it can burn this fuel. A promo card has a -1")
    shortage = column("What all plants and this one burn beyond the refill, within 6")
    profit = column("The income from its output, less the cost of a run, / 40. For a mine, its sale")
    promo = flag("1 for a promo card")


class Card(Columns):
    """One of Outpost's cards."""

    number = column("Its number / 30")
    powers = column("The cities that it powers / 4")
    workers = column("The workers that it needs / 3")
    beds = column("Its beds / 2")
    technology = each(TECHNOLOGIES, "1 if it is this technology")


class Slot(Columns):
    """A slot of the market."""

    capacity_gain = column("The capacity that its card would add for the observer / 3")
    on_sale = column("1 + its discount / 15 if it is on sale")


class Auction(Columns):
    """The auction, while there is one."""

    premium_within = each((3, 10), "The lowest bid over the card's number, within this")
    premium = column("The same / 20")
    richest_rival = column("The money of the richest rival in it, over the lowest bid, within 20")


class Price(Columns):
    """What every choice begins with."""

    passes = flag("1 if it passes, or only gives up a token")
    cost = column("What it costs / 30. An offer costs its minimum bid")
    money_left = column("The money left, up to 100, / 40")


class Purchase(Columns):
    """What buying a card at this price would change."""

    capacity_gain = column("The capacity that it adds / 3")
    extra_bill = column("What it adds to the cost of this round's supplies / 10")
    powered_gain = column("The cities that it adds to those powered this round, within 3")
    capacity_over_reach = column("The new capacity, over the cities that can then be afforded, within 5")
    capacity_over_end = column("The new capacity, over the cities that end the game, within 4")
    houses_gain = column("The change in the houses that can be afforded, within 3")
    money_after_bill = column("The money left after the supplies too, within 25")
    rivals_passed = column("The rivals who would fall behind in the player order")
    rivals_gain = column("The capacity that it would add for the rivals who can bid / 6")
    best_rival_gain = column("The most for any one of them / 3")


class OwnPlant(Columns):
    """What doing without one of the mover's plants would change."""

    bill = column("The cost of the fuel that the others lack / 20")
    capacity_over_cities = column("Their capacity over the mover's cities, within 4")
    capacity_over_end = column("Their capacity over the cities that end the game, within 3")
    over_weakest = column("Its output over that of the weakest plant")
    stock = column("The worth of the tokens held that it can burn / 20")
    unused = _unused(5)


class Tokens(Columns):
    """The tokens that a choice buys. Where it may buy only one, those that complete the best set with it."""

    spare = flag("1 for a single token that completes no plant")
    output_gain = column("The output that they add / 5")
    supplies_all = flag("1 if every plant can then run")
    output_over_cities = column("The output then, over the mover's cities, within 3")
    output_over_reach = column("The same over the cities that it can then afford, within 3")
    houses_gain = column("The change in the houses that it can afford, within 2")
    powered_gain = column("The cities that they add to those powered this round / 4")
    profit = column("The income that they add, less their cost, / 30")
    powered_over_best = column("The cities then powered, over those with every plant supplied, within 2")
    saving = column("What a token will cost next round, less what it costs now, / 2")
    wanted_after = column("The tokens lacked by rivals who have yet to buy / 4")
    leaves_short = column("Those, over three less than the tokens left, within 3 and not below 0")
    shortage = column("What all plants burn beyond the refill, within 6")
    stock = column("The tokens held beyond one run / 3")
    count = column("The tokens / 4")
    mean_price = column("Their mean price / 4")
    unused = _unused(1)
    fuel = each(_FUELS, "1 if it buys this fuel")


class City(Columns):
    """A house, one of Outpost's sites, a mark or a piece of the Trust."""

    over_cheapest = column("Its cost over the cheapest of its kind, up to 20, / 8")
    plant_site = flag("1 for a plant's site")
    shelter_site = flag("1 for a shelter's site")
    houses_gain = column("The change in the houses that the mover can afford, within 2")
    on_outpost = flag("1 if it goes on an Outpost card, which has none of the following")
    connection = column("The cost of connecting it / 15")
    rivals = column("The others' houses there / 2")
    last_space = flag("1 if it takes the city's last space")
    saving = column("The square root of what it takes off the connections to open cities / 30")
    later_saving = column("The same for all the cities that the mover lacks")
    open_next_door = column("A score for the open cities within 7")
    open_nearby = column("A score for the open cities within 16")
    unowned_around = column("A score for the cities within 36 that the mover lacks")
    rivals_nearby = column("A score for the others' houses within 16")
    rivals_around = column("A score for the others' houses within 36")
    wanted = column("For each rival, 1 if it is that rival's cheapest city, down to 0 at 10 more")
    wanted_now = column("The same for the rivals who have yet to build")
    wanted_by_leader = column("The most for a rival who would power as many cities")
    wanted_by_first = column("The same for the first rival in the order")
    own_house = flag("1 if the mover has a house there")
    bonus = column(
        "1 each for cheaper fuel, the right to uranium and a free site; -1 each for an outage and a jump "
        "that could be kept"
    )


class Install(Columns):
    """What placing a plant card would change."""

    output_over_cities = column("The placed output, over the mover's cities, within 4")
    wages = column("The wages of the placed plants / 30")
    output_over_workers = column("Its output less its workers / 2")
    strongest = flag("1 for the strongest card")
    unused = _unused(6)


class Moon(Columns):
    """A space for the Moon Base."""

    gap = _unused(1)
    space = each(("plant", "shelter"), "1 for the kind of space")
    unused = _unused(18)


class Hire(Columns):
    """The workers that a choice hires."""

    idle = flag("1 if they power no more")
    powered_gain = column("The cities that they add to those powered / 4")
    powers_all = flag("1 if every city is then powered")
    profit = column("The income that they add, less their wages, / 20")
    count = column("The workers / 4")
    powered_over_cities = column("The cities then powered, over the mover's, within 3")
    unused = _unused(15)


class Drop(Columns):
    """A token that the Warehouse's owner may drop has only its `dropped_worth`."""

    unused = _unused(21)


class Outcome(Columns):
    """What every choice ends with."""

    real = flag("1 for a choice, and 0 for padding. It equals the mask")
    ends_game = flag("1 if the game then ends with this round's building")
    wins = flag("1 if the mover then wins for certain, by going on with choices that have this flag")
    dropped_worth = column("What it would cost to replace the token that it drops / 4")


class Block(NamedTuple):
    """The rows of a block, and the columns that lie side by side in a row, in each case."""

    meaning: str
    rows: tuple[int, ...]
    cases: dict[str, tuple[type[Columns], ...]]

    @property
    def shape(self) -> tuple[int, ...]:
        (width,) = {sum(len(part.declared) for part in parts) for parts in self.cases.values()}
        return (*self.rows, width)


def _choice(*details: type[Columns]) -> tuple[type[Columns], ...]:
    return (Price, *details, Outcome)


BLOCKS = {
    "progress": Block(
        "How far the game has come",
        (),
        {"classic": (ClassicProgress, Turn), "outpost": (OutpostProgress, Turn)},
    ),
    "rules": Block("The options and the rules in force", (), {"all": (Switches,)}),
    "margins": Block("The observer's leads", (), {"all": (Margins,)}),
    "players": Block("The observer, and then its rivals in player order", (MAX_PLAYERS,), {"all": (Player,)}),
    "companies": Block(
        "What the same players own",
        (MAX_PLAYERS,),
        {"classic": (ClassicCompany,), "outpost": (OutpostCompany,)},
    ),
    "supply": Block(
        "The fuels, with the hybrids' first and uranium last, or Outpost's labor and sites",
        (),
        {"classic": (Fuel,) * MAX_FUELS, "outpost": (Labor, Sites, Gap, Sites, OutpostSupply)},
    ),
    "deck": Block("The deck", (), {"all": (Deck,)}),
    "market": Block(
        "The market's lowest eight slots", (MARKET_ROWS,), {"classic": (Plant, Slot), "outpost": (Card, Slot)}
    ),
    "auction": Block("The auction", (), {"all": (Auction,)}),
    "lot": Block(
        "The card at auction, as the observer would buy it at the lowest bid; or the new plant at a scrap",
        (),
        {"classic": (Price, Plant, Purchase), "outpost": (Price, Card, Purchase)},
    ),
    "choices": Block(
        "A row for each action",
        (CHOICES,),
        {
            "offer or bid": _choice(Plant, Purchase),
            "buy": _choice(Tokens),
            "city": _choice(City),
            "scrap or attach": _choice(Plant, OwnPlant),
            "drop": _choice(Drop),
            "outpost offer or bid": _choice(Card, Purchase),
            "install": _choice(Card, Install),
            "moon": _choice(Moon),
            "hire": _choice(Hire),
        },
    ),
}


def slices_of(blocks: dict[str, Block]) -> dict[str, slice]:
    """Return where each block lies, when they follow one another."""
    slices = {}
    start = 0
    for name, block in blocks.items():
        stop = start + math.prod(block.shape)
        slices[name] = slice(start, stop)
        start = stop
    return slices


LAYOUT_SLICES = slices_of(BLOCKS)

# The blocks start here.
PROGRESS = LAYOUT_SLICES["progress"].start
RULES = LAYOUT_SLICES["rules"].start
MARGINS = LAYOUT_SLICES["margins"].start
PLAYERS = LAYOUT_SLICES["players"].start
COMPANIES = LAYOUT_SLICES["companies"].start
SUPPLY = LAYOUT_SLICES["supply"].start
DECK = LAYOUT_SLICES["deck"].start
MARKET = LAYOUT_SLICES["market"].start
AUCTION = LAYOUT_SLICES["auction"].start
LOT = LAYOUT_SLICES["lot"].start
SITUATION_SIZE = LAYOUT_SLICES["choices"].start
SIZE = LAYOUT_SLICES["choices"].stop

# These are the widths of the parts that others follow.
PRICE_SIZE = len(Price.declared)
CARD_SIZE = len(Card.declared)
SITES_SIZE = len(Sites.declared)
LABOR_SIZE = len(Labor.declared)
SLOT_SIZE = BLOCKS["market"].shape[-1]
CHOICE_SIZE = BLOCKS["choices"].shape[-1]
PROGRESS_SIZE = BLOCKS["progress"].shape[-1]
OUTCOME = CHOICE_SIZE - len(Outcome.declared)

OUTPOST_COLUMN = RULES + list(Switches.declared).index("outpost")
WINS_COLUMN = OUTCOME + list(Outcome.declared).index("wins")
