"""Moves as text, and the reason why a move is not legal."""

from typing import cast

from pg_env.engine import state as kinds
from pg_env.engine.classic.state import ANY_FUEL, HYBRID
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.costs import cost_of_move
from pg_env.engine.moves import argument_of, kind_of, pack, run_argument, slot_and_mix
from pg_env.engine.play import highest_bid
from pg_env.engine.setup import Setup
from pg_env.engine.state import BID, BUILD, FAR, PASS, State
from pg_env.support.files import fold
from pg_env.support.structs import Array

VERBS = (
    *("pass", "offer", "bid", "scrap", "drop", "buy", "build", "run"),
    *("trust", "mark", "attach", "plant", "shelter", "moon", "install", "hire"),
)
_LONGEST_MOVE = 2000  # characters, extra spaces included
CITY_KINDS = (BUILD, kinds.PLACE_TRUST, kinds.MARK, kinds.PLANT_SITE, kinds.SHELTER_SITE)


def move_text(setup: Setup, s: State, move: int) -> str:
    kind, argument = kind_of(move), argument_of(move)
    if kind == BID:
        return f"bid {int(s.lowest_bid) + argument}"
    if kind == kinds.OFFER:
        return f"offer {setup.card_names[s.market[argument]]}"
    if kind in (kinds.SCRAP, kinds.ATTACH):
        return f"{VERBS[kind]} {setup.card_names[_own_plant(s, argument)]}"
    if kind == kinds.RUN:
        slot, mix = slot_and_mix(argument)
        r, card = setup.rules[0], _own_plant(s, slot)
        words = ["run", str(setup.card_names[card])]
        if r.fuel_of[card] in (HYBRID, ANY_FUEL):
            for name, count in zip(setup.fuel_names, r.mixes[card, mix], strict=False):
                words += [name] * count
        return " ".join(words)
    return fixed_move_text(setup, move)


def _own_plant(s: State, slot: int) -> int:
    return cast(ClassicState, s).plants[s.seat, slot]


def fixed_move_text(setup: Setup, move: int) -> str:
    """Return the text of a move that means the same in every position."""
    kind, argument = kind_of(move), argument_of(move)
    if kind in CITY_KINDS:
        word = setup.city_names[argument] if argument < len(setup.city_names) else "outpost"
    elif kind in (kinds.BUY, kinds.DROP):
        word = setup.fuel_names[argument]
    elif kind == kinds.MOON:
        word = ("plant", "shelter")[argument]
    elif kind == kinds.INSTALL:
        word = str(setup.card_names[argument])
    else:
        return VERBS[kind]
    return f"{VERBS[kind]} {word}"


def listed_moves(s: State) -> list[int]:
    return s.moves[: s.move_count].tolist()


def legal_moves(setup: Setup, states: Array) -> list[str]:
    """Return the text of each legal move, with `pass` last."""
    s = states[0]
    listed = listed_moves(s)
    if s.decision == BID:
        texts = [f"bid {amount}" for amount in range(s.lowest_bid, highest_bid(states, setup.rules) + 1)]
    else:
        texts = [move_text(setup, s, move) for move in listed if move != PASS]
    return [*texts, "pass"] if PASS in listed else texts


def parse_move(setup: Setup, states: Array, text: object) -> int:
    """Return the legal move that a text names. Case, Unicode form and extra spaces do not matter."""
    s = states[0]
    if not isinstance(text, str):
        raise ValueError(f"a move is text such as 'offer 4', not {text!r:.60}; {_choices(setup, states)}")
    if s.ending:
        raise ValueError(f"cannot play {text!r:.80}: the game is over")
    if len(text) > _LONGEST_MOVE:
        raise ValueError(f"cannot play {text!r:.80}: a move has at most {_LONGEST_MOVE:,} characters")
    wanted = fold(text)
    verb, _, word = wanted.partition(" ")
    if verb == "bid" and s.decision == BID and word.isascii() and word.isdigit() and len(word) < 10:
        if s.lowest_bid <= int(word) <= highest_bid(states, setup.rules):
            return pack(BID, int(word) - int(s.lowest_bid))
    else:
        for move in listed_moves(s):
            if VERBS[kind_of(move)] == verb and fold(move_text(setup, s, move)) == wanted:
                return move
    reason = _why_not(setup, states, verb, word)
    raise ValueError(f"cannot play {text!r:.80}: {reason}; {_choices(setup, states)}")


def _choices(setup: Setup, states: Array) -> str:
    moves = legal_moves(setup, states)
    if len(bids := [move for move in moves if move.startswith("bid ")]) > 2:
        moves = [f"{bids[0]} to {bids[-1]}", *moves[len(bids) :]]
    return f"the legal moves are: {', '.join(moves) or 'none'}"


def _why_not(setup: Setup, states: Array, verb: str, word: str) -> str:
    s = states[0]
    if verb not in VERBS:
        return f"no move starts with {verb!r:.40}"
    kind = VERBS.index(verb)
    if kind == PASS:
        return "'pass' stands alone" if word else f"seat {s.seat} may not pass here"
    is_structure = setup.is_outpost and s.decision == BUILD and kind in (kinds.PLANT_SITE, kinds.SHELTER_SITE)
    if kind != s.decision and not is_structure:
        return f"seat {s.seat} is asked for a '{VERBS[s.decision]}' move"
    if fault := _typing_error(setup, kind, word):
        return fault
    if kind == BID:
        limits = f"the lowest bid is {s.lowest_bid}, and seat {s.seat} has {s.money[s.seat]} Elektro"
        return limits if word.isascii() and word.isdigit() else f"{word!r:.40} is no amount: {limits}"
    if kind in CITY_KINDS:
        return _why_not_there(setup, states, kind, word)
    if kind == kinds.OFFER:
        return _why_not_offer(setup, states, word)
    if kind == kinds.BUY:
        cost = cost_of_move(states, setup.rules, pack(kind, [*map(str, setup.fuel_names)].index(word)))
        if cost <= s.money[s.seat]:
            return f"seat {s.seat}'s plants have no room for {word}"
        return f"{word} is sold out" if cost >= FAR else _too_dear(s, cost)
    if kind == kinds.DROP:
        return "the token must be one that the scrapped plant burns and that the other plants cannot take"
    if kind == kinds.RUN:
        return _why_not_run(setup, s, word)
    return f"seat {s.seat} has no such choice"


def _typing_error(setup: Setup, kind: int, word: str) -> str | None:
    """Say what is wrong with a move's argument if it names nothing, whatever the position."""
    if kind in (kinds.OFFER, kinds.SCRAP, kinds.ATTACH, kinds.INSTALL, kinds.RUN):
        name = word.partition(" ")[0] if kind == kinds.RUN else word
        return None if _card_named(setup, name) else f"there is no card {name!r:.40}"
    if kind in (kinds.BUY, kinds.DROP) and word not in setup.fuel_names:
        return f"there is no fuel {word!r:.40}"
    if kind == kinds.MOON and word not in ("plant", "shelter"):
        return f"the Moon Base takes a 'plant' or a 'shelter' space, not {word!r:.40}"
    return "'hire' stands alone" if kind == kinds.HIRE and word else None


def _too_dear(s: State, cost: int) -> str:
    return f"it costs {cost} Elektro, and seat {s.seat} has {s.money[s.seat]}"


def _why_not_offer(setup: Setup, states: Array, name: str) -> str:
    s, r, card = states[0], setup.rules[0], _card_named(setup, name)
    areas = setup.board.rule_set.uranium_areas
    if areas and r.fuel_of[card] == r.uranium and not cast(ClassicState, s).uranium_buyers >> s.seat & 1:
        return f"a uranium plant needs a city in one of the areas {', '.join(areas)}"
    on_sale = s.market[: s.market_size if s.market_open else min(s.market_size, s.sale_slots)].tolist()
    if card not in on_sale:
        return "it is not in the current market"
    lowest = cost_of_move(states, setup.rules, pack(kinds.OFFER, on_sale.index(card)))
    return f"its minimum bid is {lowest}, and seat {s.seat} has {s.money[s.seat]} Elektro"


def _why_not_run(setup: Setup, s: ClassicState, words: str) -> str:
    r, (name, *tokens) = setup.rules[0], words.split(" ")
    card = _card_named(setup, name)
    owned = s.plants[s.seat].tolist()
    if card not in owned:
        return f"seat {s.seat} does not own plant {name}"
    slot = owned.index(card)
    if s.ran >> slot & 1:
        return f"plant {name} has already run this round"
    texts = [
        move_text(setup, s, pack(kinds.RUN, run_argument(slot, mix))) for mix in range(r.mix_count[card])
    ]
    if f"run {words}" not in texts:
        if len(texts) == 1:
            return f"plant {name} has no choice of fuel, so its move is {texts[0]!r}"
        return f"name each token that plant {name} burns, in the board's order of fuels, as in {texts[1]!r}"
    for fuel, needed in enumerate(r.mixes[card, texts.index(f"run {words}")]):
        if needed > (held := s.fuel[s.seat, fuel]):
            return f"it takes {needed} {setup.fuel_names[fuel]}, and seat {s.seat} holds {held}"
    return (
        f"a plant burns only tokens that lie on it, and with {' '.join(tokens)} on plant {name} "
        f"seat {s.seat}'s other tokens would have no room"
    )


def _card_named(setup: Setup, word: str) -> int | None:
    return next((card for card, name in setup.card_names.items() if str(name) == word), None)


def _why_not_there(setup: Setup, states: Array, kind: int, word: str) -> str:
    s, r, city = states[0], setup.rules[0], setup.city_ids.get(word)
    if city is None:
        on_card = setup.is_outpost and word == "outpost"
        return "it takes an Outpost card with room for it" if on_card else f"there is no city {word!r:.60}"
    name = setup.city_names[city]
    if not s.areas >> r.area[city] & 1:
        return f"{name} is outside the playing zone"
    if kind in (kinds.PLACE_TRUST, kinds.MARK):
        return f"the rules do not allow {name} here"
    if kind == BUILD and s.owners[city] >> s.seat & 1:
        return f"seat {s.seat} already has a house in {name}"
    if kind != BUILD and r.site[city] != kind - kinds.PLANT_SITE:
        return f"{name} has no {VERBS[kind]} site"
    cost = cost_of_move(states, setup.rules, pack(kind, city))
    if cost >= FAR:
        return f"{name} has no space open to seat {s.seat} in Step {s.step}"
    if cost > s.money[s.seat]:
        return _too_dear(s, cost)
    if s.cities[s.seat] >= r.houses:
        return f"seat {s.seat} has no house left"
    return "a first house goes in a marked city, and in Step 1 no other house does"
