"""The reason why a move is not legal."""

from typing import cast

from pg_env.engine import state as kinds
from pg_env.engine.classic.state import NORTH, SOUTH
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import cost_of_move
from pg_env.engine.moves import pack, run_argument
from pg_env.engine.named_moves import classic_name
from pg_env.engine.setup import Setup
from pg_env.engine.state import BID, BUILD, BUY, BUY_NORTH, FAR, JUMP, PASS, RUN, State, decision_of
from pg_env.engine.words import CARD_KINDS, CITY_KINDS, OUTPOST_CARD, SPACES, VERBS
from pg_env.support.structs import Array


def why_not(setup: Setup, states: Array, text: str) -> str:
    """Explain why a folded text is none of the legal moves."""
    s = states[0]
    verb, _, word = text.partition(" ")
    if verb not in VERBS:
        return f"no move starts with {verb!r:.40}"
    kind = VERBS.index(verb)
    if kind == PASS:
        return "'pass' stands alone" if word else _why_not_pass(s)
    if not _fits_decision(setup, kind, s.decision):
        return f"seat {s.seat} is asked for a '{VERBS[s.decision]}' move"
    if kind == BUY and setup.board.north_fuels and word.endswith(" north"):
        kind = BUY_NORTH
        word = word.removesuffix(" north")
    if fault := _typing_error(setup, s, kind, word):
        return fault
    if kind == BID:
        limits = f"the lowest bid is {s.lowest_bid}, and seat {s.seat} has {s.money[s.seat]} Elektro"
        return limits if word.isascii() and word.isdigit() else f"{word!r:.40} is no amount: {limits}"
    if kind in CITY_KINDS:
        return _why_not_there(setup, states, kind, word)
    if kind == kinds.OFFER:
        return _why_not_offer(setup, states, word)
    if kind in (BUY, BUY_NORTH):
        return _why_not_buy(setup, states, kind, word)
    if kind == kinds.DROP:
        return "the token must be one that the scrapped plant burns and that the other plants cannot take"
    if kind == RUN:
        return _why_not_run(setup, s, word)
    if kind == kinds.SELL_URANIUM:
        return f"seat {s.seat} has no mine {word} that has yet to sell in this round"
    return f"seat {s.seat} has no such choice"


def _why_not_pass(s: State) -> str:
    if s.decision == RUN:
        return f"seat {s.seat} may not pass while it can power more of its cities"
    return f"seat {s.seat} may not pass here"


def _fits_decision(setup: Setup, kind: int, decision: int) -> bool:
    if kind in (kinds.PLANT_SITE, kinds.SHELTER_SITE):
        return setup.is_outpost and decision == BUILD
    if kind == JUMP and not setup.board.rule_set.jump:
        return False
    return decision_of(kind) == decision


def _typing_error(setup: Setup, s: State, kind: int, word: str) -> str | None:
    """Say what is wrong with a move's argument if it names nothing, whatever the position."""
    if kind in CARD_KINDS or kind == RUN:
        name = word.partition(" ")[0] if kind == RUN else word
        return None if _card_named(setup, s, name) else f"there is no card {name!r:.40}"
    if kind in (BUY, BUY_NORTH, kinds.DROP) and word not in setup.fuel_names:
        return f"there is no fuel {word!r:.40}"
    if kind == kinds.MOON and word not in SPACES:
        return f"the Moon Base takes a 'plant' or a 'shelter' space, not {word!r:.40}"
    if kind == kinds.HIRE and word:
        return "'hire' stands alone"
    return None


def _card_named(setup: Setup, s: State, word: str) -> int | None:
    cards = setup.cards_in_zone(s.areas)
    return next((card for name, card in cards.items() if str(name) == word), None)


def _too_dear(s: State, cost: int) -> str:
    return f"it costs {cost} Elektro, and seat {s.seat} has {s.money[s.seat]}"


def _why_not_offer(setup: Setup, states: Array, name: str) -> str:
    s = states[0]
    r = setup.r
    card = _card_named(setup, s, name)
    areas = setup.board.rule_set.uranium_areas
    if areas and r.fuel_of[card] == r.uranium and not cast(ClassicState, s).uranium_buyers >> s.seat & 1:
        return f"a uranium plant needs a city in one of the areas {', '.join(areas)}"
    slots_on_sale = s.market_size if s.market_open else min(s.market_size, s.sale_slots)
    on_sale = s.market[:slots_on_sale].tolist()
    if card not in on_sale:
        return "it is not in the current market"
    lowest = cost_of_move(states, setup.rules, pack(kinds.OFFER, on_sale.index(card)))
    return f"its minimum bid is {lowest}, and seat {s.seat} has {s.money[s.seat]} Elektro"


def _why_not_buy(setup: Setup, states: Array, kind: int, name: str) -> str:
    s = states[0]
    fuel = [*map(str, setup.fuel_names)].index(name)
    limits = setup.board.rule_set.price_limits
    if s.buying_in == (SOUTH if kind == BUY_NORTH else NORTH):
        market = "North" if s.buying_in == NORTH else "South"
        return f"seat {s.seat} has begun to buy in the {market}, and keeps to that market in this round"
    if kind == BUY_NORTH and name not in setup.board.north_fuels:
        return f"the North sells no {name}"
    cost = cost_of_move(states, setup.rules, pack(kind, fuel))
    if cost >= FAR and limits and s.fuel_market[fuel]:
        return f"in Step {s.step} no token is sold for more than {limits[s.step - 1]} Elektro"
    if cost >= FAR:
        return f"{name} is sold out"
    if cost > s.money[s.seat]:
        return _too_dear(s, cost)
    return f"seat {s.seat}'s plants have no room for {name}"


def _why_not_run(setup: Setup, s: ClassicState, words: str) -> str:
    r = setup.r
    name, *tokens = words.split(" ")
    card = _card_named(setup, s, name)
    owned = s.plants[s.seat].tolist()
    if card not in owned:
        return f"seat {s.seat} does not own plant {name}"
    slot = owned.index(card)
    if s.ran >> slot & 1:
        return f"plant {name} has already run this round"
    runs = [pack(RUN, run_argument(slot, mix)) for mix in range(r.mix_count[card])]
    texts = [setup.move_texts[classic_name(s, r, run)] for run in runs]
    if f"run {words}" not in texts:
        if len(texts) == 1:
            return f"plant {name} has no choice of fuel, so its move is {texts[0]!r}"
        return f"name each token that plant {name} burns, in the board's order of fuels, as in {texts[1]!r}"
    for fuel, needed in enumerate(r.mixes[card, texts.index(f"run {words}")]):
        held = s.fuel[s.seat, fuel]
        if needed > held:
            return f"it takes {needed} {setup.fuel_names[fuel]}, and seat {s.seat} holds {held}"
    no_room = (
        f"a plant burns only tokens that lie on it, and with {' '.join(tokens)} on plant {name} "
        f"seat {s.seat}'s other tokens would have no room"
    )
    if r.must_power:
        return f"either it would leave a city dark that seat {s.seat} can power, or {no_room}"
    return no_room


def _why_not_there(setup: Setup, states: Array, kind: int, word: str) -> str:
    s = states[0]
    r = setup.r
    city = setup.city_ids.get(word)
    if city is None:
        on_card = setup.is_outpost and word == OUTPOST_CARD
        return "it takes an Outpost card with room for it" if on_card else f"there is no city {word!r:.60}"
    name = setup.city_names[city]
    if not s.areas >> r.area[city] & 1:
        return f"{name} is outside the playing zone"
    if kind in (kinds.PLACE_TRUST, kinds.MARK):
        return f"the rules do not allow {name} here"
    if kind in (BUILD, JUMP):
        if s.owners[city] >> s.seat & 1:
            return f"seat {s.seat} already has a house in {name}"
        if not setup.is_outpost and (reason := _why_not_that_way(setup, s, kind, city)):
            return reason
    elif r.site[city] != kind - kinds.PLANT_SITE:
        return f"{name} has no {VERBS[kind]} site"
    cost = cost_of_move(states, setup.rules, pack(kind, city))
    if cost >= FAR:
        return f"{name} has no space open to seat {s.seat} in Step {s.step}"
    if cost > s.money[s.seat]:
        return _too_dear(s, cost)
    if s.cities[s.seat] >= r.houses:
        return f"seat {s.seat} has no house left"
    return "a first house goes in a marked city, and in Step 1 no other house does"


def _why_not_that_way(setup: Setup, s: ClassicState, kind: int, city: int) -> str | None:
    """Name the rule on first houses and jumps that a house would break, if there is one."""
    r = setup.r
    first_cities = ", ".join(setup.board.rule_set.first_cities)
    if not s.connected >> s.seat & 1:
        if kind == JUMP:
            return "a first house is placed with 'build', and a jump can only follow it"
        if r.foreign[city]:
            return "a first house cannot go in a foreign city"
        if not r.first_city[city]:
            return f"a first house goes in one of {first_cities}"
    elif kind == JUMP:
        if s.jumped >> s.seat & 1:
            return f"seat {s.seat} has used its one jump"
        if not r.first_city[city]:
            return f"a jump goes to one of {first_cities}"
    elif r.round1_needs_jump and s.round_number == 1:
        return "in round 1 a player has two houses at most, and the second is a 'jump'"
    return None
