"""A position as plain lists and numbers. Nothing here is hidden from the players."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import compress
from typing import Any

import numpy as np

from pg_env.components.board import TECHNOLOGIES
from pg_env.components.limits import MAX_FUELS, MAX_PLAYERS
from pg_env.engine import state
from pg_env.engine.classic import state as classic
from pg_env.engine.classic.prices import price_in
from pg_env.engine.classic.state import MAX_PLANTS, NORTH, SOUTH
from pg_env.engine.families import fields_marked
from pg_env.engine.outpost import state as outpost
from pg_env.engine.setup import Setup
from pg_env.engine.state import DERIVED, NOBODY, PHASES, RECENT_WIDTH, SECRET, TRUST, State
from pg_env.engine.words import VERBS
from pg_env.support.jit import entry
from pg_env.support.structs import Array
from pg_env.support.unpacking import reader

BACKS = ("plug", "socket", "step3")
STRUCTURES = ("plant", "shelter", "house")
FUEL_MARKETS = (None, "south", "north")

# For `bytes.translate`: each table keeps one bit of every byte.
_ONLY = {1 << bit: bytes(byte & 1 << bit for byte in range(256)) for bit in range(8)}
_PLACES = [tuple(place for place in range(8) if bits >> place & 1) for bits in range(1 << 8)]

Table = dict[str, Any]


def snapshot(setup: Setup, state_bytes: bytes | bytearray) -> Table:
    """Return all that is public in a position."""
    return _writer(setup).snapshot(state_bytes)


@lru_cache(maxsize=256)
def _writer(setup: Setup) -> "_Writer":
    return _OutpostWriter(setup) if setup.is_outpost else _ClassicWriter(setup)


@cache
def _reader(dtype: np.dtype[Any]) -> Callable[[bytes | bytearray], Any]:
    """Read a state's public fields. Of the secret pile, a snapshot shows only what the players know."""
    names = set(dtype.names or ())
    marked = {*fields_marked(SECRET, dtype), *fields_marked(DERIVED, dtype)}
    return reader(dtype, names - (marked - {"pile", "supply"}))


class _Writer:
    """The snapshots of one set-up. Whatever does not change in a game is looked up once."""

    def __init__(self, setup: Setup) -> None:
        r = setup.rules[0]
        self.setup = setup
        self.players = setup.players
        self.companies = range(setup.players + r.trust)
        self.cards = [setup.card_names.get(card) for card in range(state.CARD_IDS)]
        self.backs = r.back.tolist()
        is_random = r.dealt_as == state.OPENING_PLUG
        self.stacked = ["plug" if plug else name for name, plug in zip(self.cards, is_random, strict=True)]
        self.has_returned_cards = bool(r.cards_under_step3)
        rows = [slice(row * RECENT_WIDTH, (row + 1) * RECENT_WIDTH) for row in range(2 * MAX_PLAYERS)]
        self.this_round = rows[state.THIS_ROUND * MAX_PLAYERS :][: setup.players]
        self.last_round = rows[state.LAST_ROUND * MAX_PLAYERS :][: setup.players]
        self.read = _reader(setup.dtype)
        self.areas_of = cache(self.areas_in)

    def snapshot(self, raw: bytes | bytearray) -> Table:
        s: State = self.read(raw)
        players = self.players
        houses = [self.cities_with(s.owners, 1 << seat) for seat in self.companies]
        table = {
            "round": s.round_number,
            "step": s.step,
            "phase": "over" if s.ending else PHASES[s.phase],
            "to_move": None if s.ending else s.seat,
            "decision": None if s.ending else VERBS[s.decision],
            "turn": s.turn,
            "order": [*s.order[:players]],
            "money": [*s.money[:players]],
            "cities": [*s.cities[:players]],
            "areas": [*self.areas_of(s.areas)],
            "houses": houses,
            "may_buy": [*_PLACES[s.in_phase]],
            "auction": self.auction(s) if s.decision == state.BID else None,
            "current_market": s.market_size if s.market_open else min(s.market_size, s.sale_slots),
            "step3_drawn": s.step3_card != state.IN_DECK,
            "deck": self.deck(s),
            "truncated": s.ending == state.TRUNCATED,
            "powered": [*s.powered[:players]] if s.ending else None,
        }
        by_company = self.by_company(s)
        table |= by_company
        table["trust"] = None
        if players == 2:
            trust = {
                "houses": houses.pop(TRUST),
                "houses_left": s.trust_houses,
                "served": s.trust_served != 0,
            }
            table["trust"] = trust | {key: rows.pop(TRUST) for key, rows in by_company.items()}
        table |= self.rest(s, raw)
        table["recent"] = self.recent(s)
        return table

    def by_company(self, s: Any) -> dict[str, list[Any]]:
        """Return the family's keys that have an entry for each seat and for the Trust."""
        raise NotImplementedError

    def rest(self, s: Any, raw: bytes | bytearray) -> Table:
        """Return the family's other keys."""
        raise NotImplementedError

    def areas_in(self, bits: int) -> list[str]:
        return [area for i, area in enumerate(self.setup.board.areas) if bits >> i & 1]

    def cities_with(self, owners: Any, bit: int) -> list[str]:
        return [*compress(self.setup.city_names, owners.translate(_ONLY[bit]))]

    def names(self, cards: Sequence[int] | Array) -> list[Any]:
        names = self.cards
        return [names[card] for card in cards if card]

    def counted(self, copies: Any) -> list[Any]:
        """Return each card's name as often as its byte says."""
        names = compress(self.cards, copies)
        if not copies.translate(None, b"\0\1"):
            return [*names]
        repeated = []
        for name, count in zip(names, copies.replace(b"\0", b""), strict=True):
            repeated += [name] * count
        return repeated

    def auction(self, s: State) -> Table:
        opened = s.high_bidder != NOBODY
        return {
            "card": self.cards[s.lot],
            "lowest_bid": s.lowest_bid,
            "high_bid": s.high_bid if opened else None,
            "high_bidder": s.high_bidder if opened else None,
            "bidders": [*_PLACES[s.bidders]],
        }

    def deck(self, s: State) -> Table:
        face_down = s.pile[s.drawn : s.pile_size]
        under = s.under[: s.under_size]
        drawn_from = under if s.shuffled and not face_down else face_down
        deck = {
            "face_down": len(face_down),
            "top_back": BACKS[self.backs[drawn_from[0]]] if drawn_from else None,
            "on_top": [self.stacked[card] for card in s.pile[s.drawn : s.stacked]],
            "shuffled": s.shuffled != 0,
            "under": self.names(under),
            "unseen": self.counted(s.unseen),
        }
        if self.has_returned_cards:
            cards = range(1, state.STEP_3)
            deck["returned"] = self.names([c for c in cards if s.unseen[c] and s.returned >> c - 1 & 1])
        return deck

    def recent(self, s: State) -> Table:
        row_at = [*s.recent].__getitem__
        return {"this_round": [*map(row_at, self.this_round)], "last_round": [*map(row_at, self.last_round)]}


class _ClassicWriter(_Writer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        r = setup.rules[0]
        self.fuels = setup.fuel_names
        self.plain_prices = [_prices(row) for row in r.prices] if r.plain_prices else None
        self.north_fuels = np.flatnonzero(r.north_slots).tolist()
        self.mines = self.names(r.mines)
        self.uranium_prices = r.uranium_prices.tolist()
        keys_of_rules = [
            (r.jump, self.jumps),
            (r.glut_fuel != classic.NO_FUEL, self.glut),
            (r.one_token_at_a_time, self.turns_of_one_token),
            (r.outage_penalty, self.outage),
            (r.mine_count, self.uranium),
        ]
        self.further_keys = [keys for applies, keys in keys_of_rules if applies]

    def held(self, s: classic.State, seat: int) -> list[int]:
        """Return a company's plants, among them one for which it must scrap another."""
        held = [*filter(None, s.plants[seat * MAX_PLANTS : (seat + 1) * MAX_PLANTS])]
        if s.decision == state.SCRAP and s.seat == seat:
            return sorted([*held, s.lot])
        return held

    def by_company(self, s: classic.State) -> dict[str, list[Any]]:
        plants = []
        fuel = []
        promos: list[list[str]] = []
        for seat in self.companies:
            held = self.held(s, seat)
            plants.append([*map(self.cards.__getitem__, held)])
            fuel.append([*s.fuel[seat * MAX_FUELS : seat * MAX_FUELS + len(self.fuels)]])
            promos.append(["transformer"] if s.transformed in held else [])
        for name in ("supply_contract", "theme_park", "warehouse"):
            for seat in _PLACES[getattr(s, name)]:
                promos[seat].insert(0, name)
        return {"plants": plants, "fuel": fuel, "promos": promos}

    def rest(self, s: classic.State, raw: bytes | bytearray) -> Table:
        cards = self.cards
        ran = []
        if s.ran and s.decision == state.RUN:
            ran = [cards[s.plants[s.seat * MAX_PLANTS + slot]] for slot in _PLACES[s.ran]]
        trust_follows = s.decision == state.PLACE_TRUST and s.phase == state.BUILDING
        table = {
            "market": self.names(s.market[: s.market_size]),
            "discounted": cards[s.discounted],
            "transformer_on": cards[s.transformed],
            "fuels": [*self.fuels],
            "fuel_market": [*s.fuel_market[: len(self.fuels)]],
            "fuel_supply": [*s.supply[: len(self.fuels)]],
            "fuel_prices": self.fuel_prices(s, raw),
            "uranium_phased_out": s.phased_out != 0,
            "marked": self.cities_with(s.owners, state.MARKED),
            "blocked": self.cities_with(s.owners, state.BLOCKED),
            "whole_market_on_sale": s.market_open != 0,
            "sold": s.sold != 0,
            "opted_out": s.opted_out != 0,
            "discount_expired": s.discount_expired != 0,
            "new_plant": cards[s.lot] if s.decision == state.SCRAP else None,
            "scrapped": cards[s.scrapped],
            "drops_left": s.drops_left,
            "ran": ran,
            "built_cost": s.trust_cost if trust_follows else None,
            "contract_due": s.contract_due != 0,
            "pending": [classic.TASK_NAMES[task] for task in s.tasks[: s.task_count][::-1]],
        }
        if self.north_fuels:
            table |= self.north(s, raw)
        for keys in self.further_keys:
            table |= keys(s)
        return table

    def fuel_prices(self, s: classic.State, raw: bytes | bytearray) -> list[int | None]:
        fuels = range(len(self.fuels))
        prices = self.plain_prices
        if prices is None:
            asked = self.ask_for_prices(raw, SOUTH)
            return [asked[i] if s.fuel_market[i] or s.supply[i] else None for i in fuels]
        return [prices[i][s.fuel_market[i]] if s.fuel_market[i] or s.supply[i] else None for i in fuels]

    def ask_for_prices(self, raw: bytes | bytearray, market: int) -> list[int | None]:
        prices = np.zeros(len(self.fuels), np.int64)
        _write_prices(np.frombuffer(bytearray(raw), classic.STATE), self.setup.rules, market, prices)
        return _prices(prices)

    def north(self, s: classic.State, raw: bytes | bytearray) -> Table:
        prices = self.ask_for_prices(raw, NORTH)
        return {
            "north_market": [s.north_market[fuel] for fuel in self.north_fuels],
            "north_prices": [prices[fuel] for fuel in self.north_fuels],
            "buying_in": FUEL_MARKETS[s.buying_in] if s.decision == state.BUY else None,
        }

    def jumps(self, s: classic.State) -> Table:
        return {"jumped": [s.jumped >> seat & 1 == 1 for seat in range(self.players)]}

    def glut(self, s: classic.State) -> Table:
        return {"oil_shift": s.oil_shift}

    def turns_of_one_token(self, s: classic.State) -> Table:
        return {"still_buying": [*_PLACES[s.buying]]}

    def outage(self, s: classic.State) -> Table:
        return {"houses_built": s.houses_built, "outage": s.outage != 0}

    def uranium(self, s: classic.State) -> Table:
        selling = s.ran if s.decision == state.SELL_URANIUM else 0
        return {
            "mines": [[self.mines[i] for i in _PLACES[s.mines[seat]]] for seat in range(self.players)],
            "selling": [self.mines[i] for i in _PLACES[selling]],
            "uranium_market": s.uranium_market,
            "uranium_price": self.uranium_prices[s.uranium_market] or None,
        }


def _prices(prices: Array) -> list[int | None]:
    return [price if price < state.FAR else None for price in prices.tolist()]


@entry
def _write_prices(states: Array, rules: Array, market: int, prices: Array) -> None:
    for fuel in range(len(prices)):
        prices[fuel] = price_in(states[0], rules[0], market, fuel, 0)


class _OutpostWriter(_Writer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        r = setup.rules[0]
        self.technologies = dict(zip(TECHNOLOGIES, r.technology.tolist(), strict=True))
        self.wages = r.wages.tolist()
        self.links = len(setup.board.links)

    def by_company(self, s: outpost.State) -> dict[str, list[Any]]:
        seats = len(self.companies)
        cards = s.cards[:seats]
        placed = s.placed[:seats]
        technologies = self.technologies.items()
        moon_base = self.technologies["moon_base"]
        moon_space = STRUCTURES[s.moon_space] if moon_base and s.moon_space >= 0 else None
        return {
            "cards": [self.counted(copies) for copies in cards],
            "technologies": [[name for name, card in technologies if copies[card]] for copies in cards],
            "installed": [self.names(sorted(row)) for row in placed],
            "installed_in_order": [*map(self.names, placed)],
            "moon_base_on": [moon_space if moon_base in row else None for row in placed],
            "sites": [[*row] for row in s.sites[:seats]],
            "site_cities": [self.cities_with(s.site_owner, 1 << seat) for seat in self.companies],
            "on_outposts": [{"plant": a, "shelter": b, "house": c} for a, b, c in s.on_outposts[:seats]],
            "beds": [*s.beds[:seats]],
            "workers": [*s.workers[:seats]],
            "robots": [*s.robots[:seats]],
            "making_robot": [*map(bool, s.making_robot[:seats])],
        }

    def rest(self, s: outpost.State, raw: bytes | bytearray) -> Table:
        trust_expands = s.decision == state.PLACE_TRUST and s.phase == state.BUILDING
        return {
            "market": [[self.cards[s.market[i]], s.copies[i], s.discount[i]] for i in range(s.market_size)],
            "labor_market": s.labor_market,
            "wage": self.wages[s.labor_market] if s.labor_market else None,
            "link_costs": [*s.link_cost[: self.links]],
            "second_auction": s.second_auction != 0,
            "hired": s.hired,
            "trust_site": STRUCTURES[s.trust_site] if trust_expands else None,
        }
