"""The way back from a snapshot to a state.

Kernels check nothing, so all is checked here. A key is either read, or compared at the end with what the
others make of it. Fields that follow from the rules are left to the engine's own moves and tasks.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np

from pg_env.components.limits import MAX_CARDS, MAX_ROUNDS
from pg_env.engine import snapshots, state
from pg_env.engine.classic import state as classic
from pg_env.engine.classic.fuel import WAREHOUSE_STORAGE
from pg_env.engine.classic.market import DISCOUNTED_BID
from pg_env.engine.classic.promos import LOWEST_BID
from pg_env.engine.deals import WRITERS, card_named, city_named
from pg_env.engine.moves import pack
from pg_env.engine.notation import VERBS
from pg_env.engine.options import LONGEST_LIST
from pg_env.engine.outpost import state as outpost
from pg_env.engine.outpost.auctions import DATA_LIBRARY_SAVING
from pg_env.engine.outpost.company import ECOPLANTS_SAVING, MAX_ROBOTS
from pg_env.engine.outpost.state import HOUSE, PLANT, SHELTER
from pg_env.engine.play import determinize_game
from pg_env.engine.setup import Setup
from pg_env.engine.state import AUCTIONS, BID, BUILD, BUILDING, BUREAUCRACY, NOBODY, SETTING_UP, STEP_3, TRUST
from pg_env.engine.stepwise import NEXT_TASK, advance
from pg_env.support.checks import check_choice, check_flag, check_int, check_list
from pg_env.support.files import fold

MAX_MONEY = 1000 * (MAX_ROUNDS + 1)
MAX_DISCOUNTS = 60  # Outpost's first five rounds put so many on the market in all.
MAX_DRAWS = 4  # No more cards are ever owed to the market at once.
_NO_TASK = 127  # No family has it, so `advance` only lists the moves.
_REQUIRED: Any = object()


def players_in(snapshot: object) -> int:
    if not isinstance(snapshot, Mapping):
        raise ValueError(f"a snapshot is a dict such as game.snapshot() gives, not {snapshot!r:.60}")
    money = snapshot.get("money")
    _require(isinstance(money, list | tuple), "money: must be a list with the Elektro of each seat")
    return check_int("money: the number of seats", len(snapshot["money"]), 2, 6)


def start_of(setup: Setup, snapshot: Mapping[str, Any], seed: int) -> bytes:
    """Return the state of a position, with nothing hidden in it: its deck is yet to be dealt.

    The seed only chooses the back of the top card, where the snapshot leaves it out.
    """
    return (_OutpostReader if setup.is_outpost else _ClassicReader)(setup, snapshot).read(seed)


def _require(holds: object, cause: str) -> None:
    if not holds:
        raise ValueError(cause)


def _bits(places: Sequence[int]) -> int:
    return sum(1 << place for place in set(places))


def _folded(value: Any) -> Any:
    """Fold a name, or the names in a list, so that case and spaces do not matter."""
    if isinstance(value, list | tuple):
        return [fold(item) if isinstance(item, str) else item for item in value]
    return fold(value) if isinstance(value, str) else value


def _flat(snapshot: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in snapshot.items():
        is_nested = key in ("auction", "deck", "trust") and isinstance(value, Mapping)
        flat |= {f"{key}.{inner}": part for inner, part in value.items()} if is_nested else {key: value}
    return flat


class _Reader:
    """What every edition has."""

    decisions: ClassVar[dict[str, tuple[str, ...]]]  # A phase has these, and the first is the default.

    def __init__(self, setup: Setup, snapshot: Mapping[str, Any]) -> None:
        self.setup, self.players, self.states = setup, setup.players, setup.new_states(1)
        self.s, self.r, self.given = self.states[0], setup.rules[0], _flat(snapshot)
        self.seats = range(self.players)
        self.savings = [0] * self.players  # A seat may bid so much more than it has.
        self.places: defaultdict[int, list[str]] = defaultdict(list)  # They say where each card lies.
        known = snapshots.snapshot(setup, self.s)
        for key in snapshot.keys() - known.keys():
            raise ValueError(f"unknown key {key!r:.40}: on this board choose from {', '.join(known)}")

    def read(self, seed: int) -> bytes:
        self.read_phase()
        self.read_table()
        self.read_deck(seed)
        determinize_game(self.states, self.setup.rules, 0)
        self.run(_NO_TASK)
        found = _flat(snapshots.snapshot(self.setup, self.s))
        for key, value in self.given.items():
            _require(key in found, f"{key:.40}: does not fit the rest of the position")
            _require(
                _folded(found[key]) == _folded(value),
                f"{key}: is {value!r:.200}, but the rest of the position makes it {found[key]!r}",
            )
        return self.states.tobytes()

    def read_table(self) -> None:
        """Read all but the phase and the deck."""
        raise NotImplementedError

    def take(self, key: str, default: Any = _REQUIRED) -> Any:
        _require(key in self.given or default is not _REQUIRED, f"{key}: is required in this position")
        return self.given.pop(key, default)

    def number(self, key: str, default: Any, low: int, high: int) -> int:
        return check_int(f"{key}:", self.take(key, default), low, high)

    def flag(self, key: str, default: object = False) -> bool:
        return check_flag(f"{key}:", self.take(key, bool(default)))

    def seats_in(self, key: str, default: Sequence[int]) -> list[int]:
        seats = check_list(f"{key}:", self.take(key, default), self.players)
        return sorted({check_int(f"{key}: a seat", seat, 0, self.players - 1) for seat in seats})

    def by_seat(self, key: str, default: Any) -> list[tuple[int, str, Any]]:
        """Return each company, the words that begin a message about its entry, and the entry."""
        rows = check_list(f"{key}:", self.take(key, [default] * self.players), LONGEST_LIST)
        _require(len(rows) == self.players, f"{key}: must have an entry for each of {self.players} seats")
        rows += [self.take(f"trust.{key}", default)] if self.r.trust else []
        return [(seat, f"{key} of {self.who(seat)}:", row) for seat, row in enumerate(rows)]

    def who(self, seat: int) -> str:
        return f"seat {seat}" if seat in self.seats else "the Trust"

    def named(self, find: Any, where: str, names: object) -> list[int]:
        try:
            return [find(self.setup, name) for name in check_list("it", names, LONGEST_LIST)]
        except ValueError as error:
            raise ValueError(f"{where} {error}") from None

    def cards(self, where: str, names: object, promos: bool = False) -> list[int]:
        """Return the named cards, and note that they lie here."""
        cards = self.named(card_named, where, names)
        for card in cards:
            name, places, copies = self.setup.card_names[card], self.places[card], self.r.copies[card]
            places.append(where.rstrip(":"))
            _require(promos or card < STEP_3, f"{where} the card {name} cannot lie here")
            count = "two places" if copies == 1 else f"{len(places)} places, and the game has {copies}"
            _require(len(places) <= copies, f"card {name} is in {count}: {' and '.join(places)}")
        return cards

    def cities(self, where: str, names: object) -> list[int]:
        cities = self.named(city_named, where, names)
        for city, count in Counter(cities).items():
            name = self.setup.city_names[city]
            _require(count == 1, f"{where} {name} is named twice")
            _require(self.s.areas >> self.r.area[city] & 1, f"{where} {name} is outside the playing zone")
            _require(self.s.owners[city] != state.BLOCKED, f"{where} {name} is blocked")
        return cities

    def write(self, key: str, default: Any = _REQUIRED) -> None:
        """Read a key that deals have too."""
        value = check_list(f"{key}:", self.take(key, default), LONGEST_LIST)
        try:
            WRITERS[key](self.setup, self.s, value)
        except ValueError as error:
            raise ValueError(f"{key}: {error}") from None

    def place(self, seat: int, kind: int, city: int) -> None:
        self.s.seat = seat
        advance(self.states, self.setup.rules, pack(kind, city))
        self.s.task_count = 0

    def push(self, *tasks: int) -> None:
        for task in tasks:
            self.s.tasks[self.s.task_count] = task
            self.s.task_count += 1

    def run(self, task: int) -> None:
        self.push(task)
        advance(self.states, self.setup.rules, NEXT_TASK)

    def read_phase(self) -> None:
        r, given = self.r, self.given
        self.s.round_number = self.number("round", 1, 1, r.max_rounds)
        only = [area for i, area in enumerate(self.setup.board.areas) if r.zones[0] >> i & 1]
        self.write("areas", only if r.zone_count == 1 else _REQUIRED)
        phase = check_choice("phase", self.take("phase", "auctions"), [*self.decisions, "over"])
        self.is_over, self.decision = phase == "over", state.NO_DECISION
        self.is_truncated = self.is_over and self.flag("truncated")
        if self.is_over:
            self.phase = BUREAUCRACY if self.is_truncated else BUILDING
            return
        signs = {"auction.card": "bid", "new_plant": "scrap", "scrapped": "drop"}
        usual = "mark" if phase == "setup" and not r.trust else self.decisions[phase][0]
        usual = next((verb for key, verb in signs.items() if given.get(key)), usual)
        verb = check_choice(
            f"decision in the {phase} phase", self.take("decision", usual), self.decisions[phase]
        )
        self.phase, self.decision = snapshots.PHASES.index(phase), VERBS.index(verb)
        _require(r.trust or verb != "trust", "decision: only two players play against the Trust")

    def read_houses(self, trust_houses: int) -> None:
        """Build every house, and then hand out the money. The Trust has so many houses for the map."""
        s, r, count = self.s, self.r, self.r.city_count
        houses = [self.cities(where, names) for _, where, names in self.by_seat("houses", [])]
        for seat in self.seats:
            built = len(houses[seat]) + r.is_outpost * s.cities[seat]
            _require(built <= r.houses, f"houses of seat {seat}: a player has only {r.houses}")
        self.most = max(len(houses[seat]) + s.cities[seat] for seat in self.seats)
        # Amid the building phase, enough cities for Step 2 do not say whether it has begun.
        usual = 1 if self.most < r.step2_cities else _REQUIRED if self.phase == BUILDING else 2
        s.step = self.number("step", usual, 1, 3)
        is_open = (r.opens <= s.step) & (r.spaces < state.FAR)
        for city, built in Counter(city for cities in houses for city in cities).items():
            room = is_open[city].sum()
            if r.trust and city in houses[TRUST]:  # It takes a second space before that opens.
                room = max(room, min(r.space_count[city], 2))
            name = self.setup.city_names[city]
            _require(built <= room, f"houses: {name} has {built}, and room for {room} in Step {s.step}")
        in_play = (
            is_open[:count, 0] & (s.areas >> r.area[:count] & 1 == 1) & (s.owners[:count] != state.BLOCKED)
        )
        s.space_cost[:] = state.FAR
        s.space_cost[:count][in_play] = r.spaces[:count, 0][in_play]
        for seat, cities in enumerate(houses):
            for city in cities:
                _require(
                    seat == self.players or not s.owners[city] & state.MARKED,
                    f"marked: {self.setup.city_names[city]} has a player's house, so its mark is gone",
                )
                self.place(seat, state.BUILD if seat in self.seats else state.PLACE_TRUST, city)
        s.trust_houses += trust_houses
        _require(s.trust_houses >= 0, f"houses of the Trust: it has only {r.trust_houses}")
        money = check_list("money:", self.take("money"), LONGEST_LIST)
        _require(len(money) == self.players, f"money: must have an entry for each of {self.players} seats")
        for seat in self.seats:
            s.money[seat] = check_int(f"money of seat {seat}:", money[seat], 0, MAX_MONEY)
        s.phase, s.high_bidder = self.phase, NOBODY

    def read_step(self, has_theme_park: bool = False) -> None:
        s, r, most = self.s, self.r, self.most
        drawn = self.flag("step3_drawn", s.step == 3)
        _require(r.has_step3_card or not (drawn or s.step == 3), "step: this board has no Step 3")
        _require(drawn or s.step < 3, "step3_drawn: Step 3 begins only after its card has come up")
        if drawn:
            s.step3_card = state.DRAWN if s.step < 3 and s.phase == AUCTIONS else state.RESOLVED
            waits = s.phase == AUCTIONS or s.phase >= (BUREAUCRACY if r.is_outpost else BUILDING)
            _require(waits or s.step == 3, "step: the Step 3 card has come up, so this phase is in Step 3")
        _require(r.step2_cities < state.NEVER or s.step != 2, "step: this board has no Step 2")
        _require(s.step != 2 or most >= r.step2_cities, f"step: Step 2 begins with {r.step2_cities} cities")
        if s.phase != BUILDING:
            built = most - has_theme_park  # It can be bought after the building phase.
            _require(s.step > 1 or built < r.step2_cities, f"step: with {most} cities, Step 2 has begun")
            _require(built < r.end_cities, f"phase: with {most} cities, the game ended after building")
        if self.is_truncated:
            _require(s.round_number == r.max_rounds, f"truncated: max_rounds is {r.max_rounds}")
        elif self.is_over:
            _require(
                most >= r.end_cities, f"phase: the game is over only once a seat has {r.end_cities} cities"
            )
        if s.phase == SETTING_UP:
            _require(s.round_number == 1 and not s.connected, "phase: set-up comes before any player builds")
        self.past_step_1 = s.step > 1 or s.step3_card == state.RESOLVED
        s.market_open, s.sale_slots = s.step == 3, r.current_market
        # The Step 3 card takes a space of the market, and later leaves with the lowest card.
        self.market_spaces = r.market_size - s.step3_card

    def read_turn(self, cards: Sequence[list[int]]) -> None:
        """Read who is to move, unless an auction decides that. Each seat has these cards."""
        s, r, decision = self.s, self.r, self.decision
        precedence = [(s.cities[seat], sorted(cards[seat], reverse=True)) for seat in self.seats]
        self.write("order", sorted(self.seats, key=precedence.__getitem__, reverse=True))
        self.is_untouched = s.round_number == 1 and not any(cards)
        s.order[:], order = s.first_order, s.first_order[: self.players].tolist()
        s.decision, has_bought = decision, decision in (state.SCRAP, state.DROP)
        if s.phase == AUCTIONS:
            seat = self.number("to_move", _REQUIRED, 0, self.players - 1) if has_bought else None
            waiting = [other for other in order if other != seat]
            if decision == state.OFFER and "may_buy" not in self.given:
                waiting = order[order.index(self.number("to_move", order[0], 0, self.players - 1)) :]
            waiting = self.seats_in("may_buy", waiting)
            _require(waiting or decision != state.OFFER, "may_buy: nobody is left to offer a card")
            buys_again = seat in waiting and not self.setup.board.rule_set.second_purchase
            _require(not buys_again, f"may_buy: seat {seat} has already bought a plant")
            s.in_phase = _bits(waiting)
            s.seat = min(waiting, key=order.index, default=0) if seat is None else seat
        elif decision == state.MARK:
            _require(r.starting_cities, "decision: cities are marked only with the option starting_cities")
            _require(s.mark_count < self.players, "marked: each player has marked a city already")
            s.turn, s.seat = s.mark_count + 1, order[s.mark_count]
        elif s.phase == SETTING_UP:
            placed = r.trust_houses - s.trust_houses
            _require(placed < r.trust_setup_houses, f"decision: set-up gives the Trust only {placed} houses")
            s.turn = self.number("turn", placed + 1, placed + 1, r.trust_setup_houses)
            s.seat = order[s.turn // 2 % 2]
        elif decision not in (BID, state.ATTACH, state.NO_DECISION):
            s.seat = self.number("to_move", order[0 if s.phase == BUREAUCRACY else -1], 0, self.players - 1)
            s.turn = order.index(s.seat)
        self.has_begun = s.phase != SETTING_UP and int(s.in_phase).bit_count() < self.players
        had_turn = self.has_begun and int(s.in_phase).bit_count() < self.players - has_bought
        s.trust_served = self.flag("trust.served", had_turn) if r.trust else s.phase != SETTING_UP

    def read_auction(self, lowest: int, allowed: Sequence[int]) -> None:
        """Read the bids on `s.lot`, which these seats may buy. `s.seat` is the one who bids first."""
        s, name = self.s, self.setup.card_names[self.s.lot]
        bidders = self.seats_in("auction.bidders", allowed)
        _require(bidders, "auction.bidders: nobody is left to bid")
        for seat in set(bidders) - set(allowed):
            raise ValueError(f"auction.bidders: seat {seat} may not buy {name}")
        s.bidders, s.lowest_bid, first = _bits(bidders), lowest, int(s.seat)
        funds = (s.money[: self.players] + self.savings).tolist()
        if self.given.get("auction.high_bidder") is not None:
            s.high_bidder = leader = self.number("auction.high_bidder", None, 0, self.players - 1)
            _require(
                leader in bidders and len(bidders) > 1, "auction.bidders: are the high bidder and a rival"
            )
            _require(funds[leader] >= lowest, f"auction.high_bidder: seat {leader} cannot pay {lowest}")
            s.high_bid = self.number("auction.high_bid", _REQUIRED, lowest, funds[leader])
            s.lowest_bid, first = s.high_bid + 1, leader + 1
        elif s.lot < STEP_3:
            may_open = first in bidders and funds[first] >= lowest
            _require(may_open, f"auction.card: seat {first} is to offer, and cannot bid {lowest} on {name}")
        s.seat = min(bidders, key=lambda seat: (seat - first) % self.players)

    def lot(self) -> int:
        return self.named(card_named, "auction.card:", [self.take("auction.card")])[0]

    def put_on_sale(self, card: int) -> None:
        s = self.s
        s.lot = card
        on_sale = s.market[: s.market_size if s.market_open else s.sale_slots].tolist()
        name = self.setup.card_names[s.lot]
        _require(s.lot in on_sale and s.phase == AUCTIONS, f"auction.card: {name} is not on sale")
        s.lot_slot = on_sale.index(s.lot)

    def read_deck(self, seed: int) -> None:
        """Lay out one deck that agrees with all that is public. The tape begins with a blank."""
        s, r = self.s, self.r
        s.shuffled = self.flag("deck.shuffled") if self.setup.board.rule_set.staged_deck else s.step3_card > 0
        if not self.past_step_1:
            self.cards("the cards set aside for Step 2", self.setup.board.rule_set.step2_cards)
        s.step2_cards_at = -1 if self.past_step_1 else 0
        guesses_under, guesses_unseen = "deck.under" not in self.given, "deck.unseen" not in self.given
        under = self.cards("deck.under:", self.take("deck.under", []))
        last = [STEP_3] if r.has_step3_card and not s.shuffled else []
        if guesses_unseen:
            cards = [card for card in sorted(self.setup.card_names) if card < STEP_3 or not s.shuffled]
            unseen = [card for card in cards for _ in range(r.copies[card] - len(self.places[card]))]
        else:
            unseen = sorted(self.cards("deck.unseen:", self.take("deck.unseen"), promos=True))
            _require((STEP_3 in unseen) == bool(last), "deck.unseen: has the Step 3 card until that comes up")
            _require(
                not s.shuffled or max(unseen, default=0) < STEP_3, "deck.unseen: that promo card is gone"
            )
        loose = [card for card in unseen if card != STEP_3]
        top = self.take_top_cards(loose)
        boxed = [] if s.shuffled else self.take_boxed_cards(loose)
        if guesses_unseen:
            self.guess_cards_gone(loose, under, len(top + last), guesses_under)
        if loose:
            loose.insert(0, loose.pop(seed % len(loose)))
        pile = top + loose + last
        s.pile[1 : len(pile) + 1], s.under[: len(under)], s.under_size = pile, under, len(under)
        s.drawn, s.pile_size, s.dealt = 1, len(pile) + 1, len(pile) + 1
        np.add.at(s.unseen, pile + boxed, 1)
        size, spaces = s.market_size, self.market_spaces
        fits = size == spaces or (size < spaces and (s.shuffled or not pile))
        _require(fits, f"market: fills {size} spaces, but at this point of the game it has {spaces}")

    def take_top_cards(self, loose: list[int]) -> list[int]:
        """Take from the unseen cards those of which something is known, and spare those that may be boxed."""
        s, r, rules = self.s, self.r, self.setup.board.rule_set
        is_fresh = self.is_untouched and not {"deck.top_back", "deck.unseen"} & self.given.keys()
        stack = ["plug"] * rules.plugs_on_top + [*rules.top_cards] if is_fresh else []
        known = check_list("deck.on_top:", self.given.get("deck.on_top", stack if r.stacked else []), 32)
        top = []
        for name in known:
            if name == "plug":
                cards = [card for card in loose if r.dealt_as[card] == state.OPENING_PLUG]
            else:
                cards = [card for card in self.named(card_named, "deck.on_top:", [name]) if card in loose]
            stacked = cards and r.dealt_as[cards[0]] != state.LOOSE
            _require(stacked, f"deck.on_top: no rule has put an unseen {name} there")
            top.append(loose.pop(loose.index(max(cards, key=r.boxable.__getitem__))))
        back = self.given.get("deck.top_back", "plug" if stack else None)
        if not known and back in ("plug", "socket") and loose and self.given.get("deck.face_down") != 0:
            cards = [card for card in loose[::-1] if snapshots.BACKS[r.back[card]] == back]
            _require(cards, f"deck.top_back: no unseen card has a {back} on its back")
            top.append(loose.pop(loose.index(min(cards, key=r.boxable.__getitem__))))
        s.stacked = 1 + len(known)
        return top

    def take_boxed_cards(self, loose: list[int]) -> list[int]:
        r, boxed = self.r, []
        kinds = {"cards": (r.boxable, r.boxed_of_any_back)}
        for back, word in ((state.PLUG, "plug"), (state.SOCKET, "socket")):
            kinds[f"cards with a {word} on the back"] = r.boxable & (r.back == back), r.boxed[back]
        for kind, (fits, count) in kinds.items():
            cards = [card for card in loose if fits[card]][:count]
            cause = f"deck: set-up boxes {count} {kind}, but only {len(cards)} are left that nobody has seen"
            _require(len(cards) == count, cause)
            boxed += [loose.pop(loose.index(card)) for card in cards]
        return boxed

    def guess_cards_gone(self, loose: list[int], under: list[int], others: int, guesses_under: bool) -> None:
        """Take out the lowest cards as discarded, and the highest as put under the deck, one each round."""
        s, most = self.s, len(loose) + others
        if "deck.face_down" in self.given:
            gone = most - self.number("deck.face_down", None, others, most)
        elif s.shuffled and s.market_size < self.market_spaces:
            gone = len(loose)
        else:
            passed = sum(card < s.market[0] for card in loose) + guesses_under * int(s.round_number - 1)
            gone = 0 if self.is_untouched else min(passed, max(len(loose) - 1, 0))
        plants = [card for card in loose if card < STEP_3]
        if guesses_under and not s.shuffled:
            for card in plants[::-1][: min(s.round_number - 1, gone)]:
                under.append(loose.pop(loose.index(card)))
                gone -= 1
        del loose[:gone]


class _ClassicReader(_Reader):
    decisions: ClassVar = {
        "setup": ("trust", "mark"),
        "auctions": ("offer", "bid", "scrap", "drop", "attach"),
        "resources": ("buy",),
        "building": ("build", "trust", "bid", "attach"),
        "bureaucracy": ("run", "bid", "attach"),
    }

    def read_table(self) -> None:
        s, r = self.s, self.r
        s.zone = r.zones.tolist().index(s.areas)
        self.write("blocked", _REQUIRED if r.blocked.any() else [])
        marked = self.cities("marked:", self.take("marked", []))
        _require(
            len(marked) <= self.players * r.starting_cities, "marked: starting_cities gives each seat one"
        )
        s.owners[marked], s.mark_count = state.MARKED, len(marked)
        plants = [self.cards(where, names) for _, where, names in self.by_seat("plants", [])]
        self.read_promos(plants)
        self.read_houses(r.trust_houses)
        self.read_step(s.theme_park > 0)
        self.read_turn(plants)
        self.read_plants(plants)
        self.read_fuel()
        self.read_market()
        self.read_pending()

    def read_promos(self, plants: list[list[int]]) -> None:
        s, name = self.s, self.take("transformer_on", None)
        if name is not None:
            self.cards("transformer_on:", ["transformer"], promos=True)
            s.transformed = self.named(card_named, "transformer_on:", [name])[0]
            is_owned = any(s.transformed in plants[seat] for seat in self.seats)
            _require(is_owned, f"transformer_on: no player owns plant {name}")
        for seat, where, names in self.by_seat("promos", []):
            for card in self.named(card_named, where, names):
                name = self.setup.card_names[card]
                if card == state.TRANSFORMER:
                    _require(s.transformed in plants[seat], f"{where} transformer_on must name its plant")
                    continue
                is_kept = card in (state.WAREHOUSE, state.THEME_PARK, state.SUPPLY_CONTRACT)
                _require(is_kept and seat in self.seats, f"{where} {name} is no promo card that it can keep")
                self.cards(where, [name], promos=True)
                s[name] = 1 << seat
                s.cities[seat] += card == state.THEME_PARK
        s.contract_due = self.flag("contract_due")
        may_wait = s.supply_contract and self.phase == BUILDING
        _require(may_wait or not s.contract_due, "contract_due: no Supply Contract waits for building to end")

    def read_plants(self, plants: list[list[int]]) -> None:
        s, r = self.s, self.r
        is_bought = r.phase_out_card in [card for seat in self.seats for card in plants[seat]]
        s.phased_out = self.flag("uranium_phased_out", is_bought)
        cause = "uranium_phased_out: is true once a player has bought the plant that ends uranium's refill"
        _require(is_bought <= s.phased_out <= (r.phase_out_card > 0), cause)
        if s.decision == state.SCRAP:
            s.lot, held = self.named(card_named, "new_plant:", [self.take("new_plant")])[0], plants[s.seat]
            must_scrap = s.lot in held and len(held) > classic.MAX_PLANTS and s.lot != s.transformed
            _require(must_scrap, f"new_plant: must be one of four plants of seat {s.seat}")
            held.remove(s.lot)
        for seat, held in enumerate(plants):
            _require(len(held) <= classic.MAX_PLANTS, f"plants of {self.who(seat)}: may be three at most")
            s.plants[seat, : len(held)], s.plant_count[seat] = sorted(held), len(held)
            np.add.at(s.burned[seat], r.fuel_of[held], r.burns[held])
        if s.decision == state.DROP:
            s.scrapped = self.cards("scrapped:", [self.take("scrapped")])[0]
            s.drops_left = self.number("drops_left", 2 * r.burns[s.scrapped], 0, 2 * r.burns[s.scrapped])
        if s.decision == state.RUN:
            for card in set(self.named(card_named, "ran:", self.take("ran", []))):
                _require(
                    card in plants[s.seat], f"ran: seat {s.seat} has no plant {self.setup.card_names[card]}"
                )
                s.ran |= 1 << sorted(plants[s.seat]).index(card)
                s.output += r.powers[card] + (card == s.transformed)

    def tokens(self, where: str, counts: object, most: Sequence[int]) -> list[int]:
        fuels, counts = self.setup.fuel_names, check_list(where, counts, LONGEST_LIST)
        _require(len(counts) == len(fuels), f"{where} must count each of {', '.join(fuels)}")
        return [check_int(f"{where} {fuel}", counts[i], 0, most[i]) for i, fuel in enumerate(fuels)]

    def read_fuel(self) -> None:
        s, r, count = self.s, self.r, self.r.fuel_count
        for seat, where, counts in self.by_seat("fuel", [0] * count):
            s.fuel[seat, :count] = self.tokens(where, counts, r.tokens)
            room = 2 * s.burned[seat]
            room[r.fuel_of[s.scrapped]] += 2 * r.burns[s.scrapped] * (seat == s.seat)
            spilled = np.maximum(s.fuel[seat] - room[: classic.HYBRID], 0)
            left = spilled.sum() - min(spilled @ r.hybrid, room[classic.HYBRID]) - room[classic.ANY_FUEL]
            _require(
                left <= WAREHOUSE_STORAGE * (s.warehouse >> seat & 1),
                f"{where} is more than its plants store",
            )
        held = s.fuel.sum(axis=0)
        usual = np.clip(r.tokens - held, 0, r.start)[:count]
        s.fuel_market[:count] = self.tokens("fuel_market:", self.take("fuel_market", usual), r.slots)
        s.supply[:] = r.tokens - held - s.fuel_market
        for i, fuel in enumerate(self.setup.fuel_names):
            found = f"the players and the market have {r.tokens[i] - s.supply[i]} {fuel}"
            _require(s.supply[i] >= 0, f"fuel: {found}, but the box holds {r.tokens[i]}")

    def read_market(self) -> None:
        s, r = self.s, self.r
        market = sorted(self.cards("market:", self.take("market")))
        _require(len(market) <= r.market_size, f"market: has only {r.market_size} spaces")
        s.market[: len(market)], s.market_size = market, len(market)
        self.market_spaces -= r.step2_shrinks_market and self.past_step_1
        if r.next_ecological_on_sale:
            s.sale_slots += r.fuel_of[s.market[r.current_market]] == classic.ECOLOGICAL
        has_token = r.discount and s.phase == AUCTIONS and market
        name = self.take(
            "discounted", self.setup.card_names[market[0]] if has_token and not self.has_begun else None
        )
        if name is not None:
            s.discounted = self.named(card_named, "discounted:", [name])[0]
            cause = (
                "discounted: under rules that have the token, it lies on the lowest plant during the auctions"
            )
            _require(has_token and s.discounted == market[0], cause)
        s.sold, s.opted_out = self.flag("sold", self.has_begun), self.flag("opted_out")
        s.discount_expired = self.flag("discount_expired")
        if r.staged_deck:
            s.market_open = self.flag("whole_market_on_sale")

    def read_pending(self) -> None:
        """Read the work that waits. Only a draw, which may turn up a promo card, leaves it in doubt."""
        s, r, decision = self.s, self.r, self.decision
        lot = self.lot() if decision == BID else state.TRANSFORMER * (decision == state.ATTACH)
        is_drawing = lot >= STEP_3 or (decision == state.PLACE_TRUST and s.phase == BUILDING)
        amid_a_draw = {
            AUCTIONS: [
                ["trust_takes_plant", "next_offer"],
                ["next_offer"],
                ["resolve_step_3", "start_resources"],
            ],
            BUILDING: [["keep_building", "next_builder"]],
            BUREAUCRACY: [["end_round"], ["next_producer"]],
        }
        otherwise = {
            state.PLACE_TRUST: ["set_up_trust", "mark_cities", "start_auctions"],
            state.MARK: ["mark_cities", "start_auctions"],
            state.OFFER: ["next_offer"],
            BID: ["next_offer"],
            state.SCRAP: ["draw", "trust_takes_plant", "next_offer"],
            state.DROP: ["drop_fuel", "draw", "trust_takes_plant", "next_offer"],
            state.BUY: ["next_buyer"],
            BUILD: ["next_builder"],
            state.RUN: ["next_producer"],
        }
        pending = otherwise.get(decision, [])
        if is_drawing:
            endings = amid_a_draw[s.phase]
            draws = ["draw"] * min(self.market_spaces - s.market_size, MAX_DRAWS)
            usual = draws + ["replace_too_small"] * (lot == state.THEME_PARK) + endings[0]
            pending = check_list("pending:", _folded(self.take("pending", usual)), MAX_DRAWS + 3)
            rest = [*dropwhile(("draw", "replace_too_small").__contains__, pending)]
            fits = rest in endings and not (s.in_phase and "start_resources" in rest)
            _require(fits, "pending: cannot follow in this position; leave it out")
        self.push(*(snapshots.CLASSIC_TASKS.index(name) for name in pending[::-1]))
        self.market_spaces -= pending.count("draw")
        if r.remove_too_small and s.market_size and "replace_too_small" not in pending:
            cause = (
                f"market: a plant leaves it once a player has as many cities as its number, here {self.most}"
            )
            _require(r.number[s.market[0]] > self.most, cause)
        if s.phase == AUCTIONS:
            s.turn = self.players if s.round_number > 1 or r.starting_cities else 0
        elif "end_round" in pending or self.is_truncated:
            s.turn = self.players
        elif lot and s.phase == BUILDING:
            s.turn = self.number("turn", _REQUIRED, 0, self.players - 1)
        self.read_decision(lot)

    def read_decision(self, lot: int) -> None:
        s, r = self.s, self.r
        if lot >= STEP_3:
            name = self.setup.card_names[lot]
            _require(state.TRANSFORMER <= lot <= state.SUPPLY_CONTRACT, f"auction.card: {name} is never sold")
            self.cards("the auction:", [name], promos=True)
            allowed = [seat for seat in self.seats if lot != state.TRANSFORMER or s.plant_count[seat]]
            if s.decision == BID:
                s.lot, s.seat = lot, s.order[0]
                self.read_auction(LOWEST_BID, allowed)
            else:
                s.seat = self.number("to_move", _REQUIRED, 0, self.players - 1)
                _require(
                    s.seat in allowed, f"to_move: seat {s.seat} has no plant for the Transformer Station"
                )
        elif lot:
            self.put_on_sale(lot)
            allowed = s.in_phase & (
                s.uranium_buyers if r.bars_uranium and r.fuel_of[lot] == r.uranium else -1
            )
            lowest = DISCOUNTED_BID if lot == s.discounted else int(r.number[lot])
            self.read_auction(lowest, [seat for seat in self.seats if allowed >> seat & 1])
        elif s.decision == state.DROP:
            s.task_count, s.decision = s.task_count - 1, state.NO_DECISION
            self.run(classic.DROP_FUEL)
            _require(s.decision == state.DROP, f"decision: seat {s.seat} has no fuel that it may drop")
        elif s.decision == state.PLACE_TRUST and s.phase == BUILDING:
            may_follow = r.trust_builds_by_cost and s.trust_houses
            _require(may_follow, "decision: the Trust has no house for a player to place")
            s.trust_cost = self.number("built_cost", _REQUIRED, 0, 999)
        elif self.is_over:
            self.run(classic.END_ROUND if self.is_truncated else classic.NEXT_BUILDER)

    def read_deck(self, seed: int) -> None:
        s = self.s
        super().read_deck(seed)
        if self.r.staged_deck:
            s.depleted_twice = s.shuffled and s.pile_size == 1 and not s.under_size
            _require(
                s.depleted_twice or not s.market_open, "whole_market_on_sale: the deck has not run out twice"
            )


class _OutpostReader(_Reader):
    decisions: ClassVar = {
        "setup": ("trust",),
        "auctions": ("offer", "bid"),
        "building": ("build", "moon", "install", "hire", "trust"),
    }

    def read_table(self) -> None:
        s, r = self.s, self.r
        self.write("link_costs")
        cards = [self.cards(where, names) for _, where, names in self.by_seat("cards", [])]
        for seat, held in enumerate(cards):
            np.add.at(s.cards[seat], held, 1)
            np.add.at(s.card_counts[seat], r.kind[held], 1)
            s.plants_owned[seat] = np.bitwise_or.reduce(r.plant_bit[held])
        self.savings = [DATA_LIBRARY_SAVING * self.uses(seat, outpost.DATA_LIBRARY) for seat in self.seats]
        self.read_sites()
        self.read_houses(r.trust_houses - s.on_outposts[TRUST, HOUSE] * r.trust)
        self.read_step()
        self.read_turn(cards)
        self.read_market()
        self.read_boards()
        self.read_workers()
        self.read_decision()

    def uses(self, seat: int, technology: int) -> bool:
        return bool(self.s.cards[seat, self.r.technology[technology]]) and seat in self.seats

    def read_sites(self) -> None:
        s, r = self.s, self.r
        s.site_owner[:] = state.BLOCKED
        s.site_owner[np.flatnonzero(s.areas >> r.area[: r.city_count] & 1)] = 0
        for seat, where, counts in self.by_seat("on_outposts", {}):
            kinds, room = snapshots.STRUCTURES, s.cards[seat, r.technology[outpost.OUTPOST]]
            _require(isinstance(counts, Mapping) and counts.keys() <= {*kinds}, f"{where} must count {kinds}")
            s.on_outposts[seat] = [
                check_int(f"{where} {kind}", counts.get(kind, 0), 0, room) for kind in kinds
            ]
            s.sites[seat], s.cities[seat] = (
                s.on_outposts[seat, :HOUSE],
                s.on_outposts[seat, HOUSE] * (seat in self.seats),
            )
        for seat, where, names in self.by_seat("site_cities", []):
            for city in self.cities(where, names):
                _require(
                    not s.site_owner[city], f"{where} the site in {self.setup.city_names[city]} is taken"
                )
                if seat in self.seats:
                    self.place(seat, state.PLANT_SITE + int(r.site[city]), city)
                else:
                    s.site_owner[city] = 1 << seat
                    s.sites[seat, r.site[city]] += 1
            fits = 0 <= s.sites[seat].min() <= s.sites[seat].max() <= outpost.COMPANY_SPACES
            _require(fits, f"{where} a company has only {outpost.COMPANY_SPACES} plants and as many shelters")

    def read_market(self) -> None:
        s = self.s
        stacks = []
        for entry in check_list("market:", self.take("market"), self.r.market_size):
            entry = entry if isinstance(entry, list | tuple) else [entry, 1, 0]
            _require(len(entry) == 3, "market: each entry is a card's number, or [number, copies, discount]")
            copies = check_int("market: a stack's copies", entry[1], 1, MAX_CARDS)
            discount = check_int("market: a discount", entry[2], 0, MAX_DISCOUNTS)
            stacks.append((self.cards("market:", [entry[0]] * copies)[0], copies, discount))
        _require(sum(stack[2] for stack in stacks) <= MAX_DISCOUNTS, "market: has too many discount tiles")
        for slot, stack in enumerate(sorted(stacks, key=itemgetter(0))):
            s.market[slot], s.copies[slot], s.discount[slot] = stack
            s.was_current[slot] = s.market_open or slot < state.CURRENT_MARKET
            is_apart = slot and s.was_current[slot] and s.market[slot - 1] == s.market[slot]
            _require(not is_apart, "market: equal cards in the current market lie in one stack")
        s.market_size, s.market_spaces = len(stacks), self.market_spaces

    def read_moon_base(self) -> list[int | None]:
        """Return for each company the kind of space that its Moon Base takes."""
        s, spaces = self.s, list[int | None]()
        s.moon_space = outpost.NOT_PLACED
        for seat, where, name in self.by_seat("moon_base_on", None):
            if name is not None:
                s.moon_space = snapshots.STRUCTURES.index(check_choice("space", name, ("plant", "shelter")))
                fits = self.uses(seat, outpost.MOON_BASE) and s.sites[seat, s.moon_space]
                _require(fits, f"{where} takes the Moon Base and an unlocked {name} space")
            spaces.append(None if name is None else int(s.moon_space))
        return spaces

    def read_boards(self) -> None:
        """Read what lies on each company board. By default those are its best cards."""
        s, r, moon_base = self.s, self.r, self.r.technology[outpost.MOON_BASE]
        best_first, moon_spaces = [moon_base, *r.plants[: r.plant_count]], self.read_moon_base()
        in_order, beds = self.by_seat("installed_in_order", None), self.by_seat("beds", None)
        for seat, where, names in self.by_seat("installed", None):
            moon = [] if moon_spaces[seat] is None else [moon_base]
            spaces = [s.sites[seat, kind] - (moon_spaces[seat] == kind) for kind in (PLANT, SHELTER)]
            plants = [card for card in best_first[1:] for _ in range(s.cards[seat, card])]
            decision = self.decision if s.seat == seat else None
            placed = moon + ([] if decision == state.INSTALL else plants[: spaces[PLANT]])
            ordered = in_order[seat][2]
            if names is not None or ordered is not None:
                placed = self.named(card_named, where, ordered if names is None else names)
                owned = Counter(plants) + Counter({moon_base: self.uses(seat, outpost.MOON_BASE)})
                _require(Counter(placed) <= owned, f"{where} must be plant cards that it owns")
                placed.sort(key=best_first.index)
            if ordered is not None:
                ordered = self.named(card_named, *in_order[seat][1:])
                _require(sorted(ordered) == sorted(placed), f"{where} differ from installed_in_order")
            agrees = (moon_base in placed) == bool(moon) or decision == state.MOON
            _require(agrees, f"{where} include the Moon Base exactly if moon_base_on names its space")
            needed = len(placed) - (moon_base in placed) + (decision == state.INSTALL)
            _require(needed <= spaces[PLANT], f"{where} need more than its {spaces[PLANT]} plant spaces")
            s.placed[seat, : len(placed)], s.placed_count[seat] = ordered or placed, len(placed)
            s.placed_workers[seat] = r.workers[placed].sum()
            shelters = [card for card in r.shelters[: r.shelter_count] for _ in range(s.cards[seat, card])]
            homes = shelters[: spaces[SHELTER]] + [card for card in placed if card == moon_base]
            most = r.beds[homes].sum() + len(homes) * self.uses(seat, outpost.NODULE)
            s.beds[seat] = most if beds[seat][2] is None else check_int(*beds[seat][1:], 0, most)

    def read_workers(self) -> None:
        s, r = self.s, self.r
        if s.decision == state.HIRE:
            s.hired = self.number("hired", 0, 0, r.worker_count)
        for seat, where, count in self.by_seat("workers", None):
            usual = s.beds[seat] + s.hired * (seat == s.seat)
            s.workers[seat] = usual if count is None else check_int(where, count, 0, r.worker_count)
        s.labor_market = r.worker_count - s.workers.sum()
        _require(s.labor_market >= 0, f"workers: the companies have more than the game's {r.worker_count}")
        for seat, where, count in self.by_seat("robots", 0):
            s.robots[seat] = check_int(where, count, 0, MAX_ROBOTS * self.uses(seat, outpost.ROBOTS))
        for seat, where, flag in self.by_seat("making_robot", False):
            s.making_robot[seat] = check_flag(where, flag)
            _require(not flag or (s.robots[seat] and s.phase == BUILDING), f"{where} it has no new robot")

    def read_decision(self) -> None:
        s, r, seat = self.s, self.r, int(self.s.seat)
        if self.is_over:
            if self.is_truncated:  # The workers who powered these cities have left since.
                powered = check_list("powered:", self.given.get("powered"), self.players)
                for i, count in enumerate(powered):
                    s.powered[i] = check_int(f"powered of seat {i}:", count, 0, s.cities[i])
            self.run(outpost.END_ROUND if self.is_truncated else outpost.BUREAUCRACY_BEGINS)
        elif s.phase == SETTING_UP:
            self.push(outpost.START_AUCTIONS, state.SET_UP_TRUST)
        elif s.phase == AUCTIONS:
            self.push(state.NEXT_OFFER)
            s.second_auction = s.round_number == 1 and self.flag("second_auction")
        else:
            self.push(outpost.NEXT_EXPANDER)
        if s.decision == BID:
            self.put_on_sale(self.lot())
            lowest = max(int(r.number[s.lot] - s.discount[s.lot_slot]), 1)
            self.read_auction(lowest, [other for other in self.seats if s.in_phase >> other & 1])
        elif s.decision == state.MOON:
            is_free = self.uses(seat, outpost.MOON_BASE) and s.moon_space == outpost.NOT_PLACED
            _require(is_free, f"decision: seat {seat} has no Moon Base that waits for a space")
        elif s.decision == state.HIRE:
            wage = r.wages[s.labor_market] - ECOPLANTS_SAVING * self.uses(seat, outpost.ECOPLANTS)
            _require(s.labor_market and wage <= s.money[seat], f"decision: seat {seat} can pay for no worker")
            needed = max(
                s.placed_workers[seat], self.uses(seat, outpost.ROBOTS) and s.robots[seat] < MAX_ROBOTS
            )
            _require(
                needed > s.beds[seat] + s.robots[seat] + s.hired, f"decision: seat {seat} lacks no worker"
            )
        elif s.decision == state.PLACE_TRUST and s.phase == BUILDING:
            self.push(outpost.EXPAND)
            s.trust_site = self.given.get("trust_site") == "shelter"
            s.turn, s.decision = 0, state.NO_DECISION
            self.run(outpost.TRUST_EXPANDS)
            fits = s.decision == state.PLACE_TRUST and s.seat == seat
            _require(fits, f"decision: the Trust wants no site, or seat {seat} is not the last player")
