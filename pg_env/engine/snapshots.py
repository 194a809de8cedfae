"""A position, and a result, as plain lists and numbers. Nothing here is hidden from the players."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple, cast

import numpy as np

from pg_env.components.board import TECHNOLOGIES
from pg_env.components.limits import MAX_FUELS, MAX_PLAYERS
from pg_env.engine import state
from pg_env.engine.classic import state as classic
from pg_env.engine.classic.state import MAX_PLANTS
from pg_env.engine.notation import VERBS
from pg_env.engine.outpost import state as outpost
from pg_env.engine.setup import Setup
from pg_env.engine.state import NOBODY, TRUST, State
from pg_env.support.unpacking import reader

PHASES = ("setup", "auctions", "resources", "building", "bureaucracy")
BACKS = ("plug", "socket", "step3")
STRUCTURES = ("plant", "shelter", "house")
CLASSIC_TASKS = (
    *("set_up", "next_offer", "sell", "set_up_trust", "mark_cities", "start_auctions", "drop_fuel"),
    *("trust_takes_plant", "end_auctions", "next_buyer", "next_builder", "keep_building", "next_producer"),
    *("end_round", "draw", "resolve_step_3", "remove_lowest", "start_resources", "replace_too_small"),
)

# For `bytes.translate`: each table keeps one bit of every byte.
_ONLY = {1 << bit: bytes(byte & 1 << bit for byte in range(256)) for bit in range(8)}
_SEATS = [tuple(seat for seat in range(MAX_PLAYERS) if bits >> seat & 1) for bits in range(1 << MAX_PLAYERS)]

Numbers = tuple[int, ...]
Rows = tuple[bytes, ...]


class _Shared(NamedTuple):
    round_number: int
    step: int
    phase: int
    ending: int
    seat: int
    decision: int
    turn: int
    powered: bytes
    order: Numbers
    money: Numbers
    cities: Numbers
    areas: int
    owners: bytes
    in_phase: int
    lot: int
    lowest_bid: int
    high_bid: int
    high_bidder: int
    bidders: int
    market: Numbers
    market_size: int
    sale_slots: int
    market_open: int
    step3_card: int
    trust_houses: int
    trust_served: int
    tasks: bytes
    task_count: int
    stacked: int
    pile: bytes
    drawn: int
    pile_size: int
    under: bytes
    under_size: int
    shuffled: int
    unseen: bytes


class _Classic(NamedTuple):
    plants: Numbers
    plant_count: Numbers
    fuel: Numbers
    fuel_market: Numbers
    supply: Numbers
    discounted: int
    phased_out: int
    transformed: int
    warehouse: int
    theme_park: int
    supply_contract: int
    contract_due: int
    sold: int
    opted_out: int
    discount_expired: int
    ran: int
    scrapped: int
    drops_left: int
    trust_cost: int


class _Outpost(NamedTuple):
    cards: Rows
    placed: Rows
    sites: Rows
    on_outposts: Rows
    site_owner: bytes
    moon_space: int
    beds: Numbers
    workers: Numbers
    robots: bytes
    copies: bytes
    discount: bytes
    labor_market: int
    link_cost: bytes
    making_robot: bytes
    second_auction: int
    hired: int
    trust_site: int


def snapshot(setup: Setup, s: State) -> dict[str, Any]:
    """Return all that is public in a position."""
    return _writer(setup).snapshot(cast(np.record, s).tobytes())


@lru_cache(maxsize=256)
def _writer(setup: Setup) -> "_Writer":
    return _OutpostWriter(setup) if setup.is_outpost else _ClassicWriter(setup)


class _Writer:
    """The snapshots of one set-up. Whatever does not change in a game is looked up once."""

    def __init__(self, setup: Setup) -> None:
        self.players, self.city_names, self.areas = setup.players, setup.city_names, setup.board.areas
        self.companies = range(setup.players + (setup.players == 2))
        self.cards = [setup.card_names.get(card) for card in range(state.CARD_IDS)]
        self.backs = setup.rules[0].back.tolist()
        is_random = setup.rules[0].dealt_as == state.OPENING_PLUG
        self.stacked = ["plug" if plug else name for name, plug in zip(self.cards, is_random, strict=True)]
        self.read_shared = reader(_Shared, setup.dtype)

    def snapshot(self, raw: bytes) -> dict[str, Any]:
        s, players = self.read_shared(raw), self.players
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
            "areas": [area for i, area in enumerate(self.areas) if s.areas >> i & 1],
            "houses": houses,
            "may_buy": [*_SEATS[s.in_phase]],
            "auction": self.auction(s) if s.decision == state.BID else None,
            "current_market": s.market_size if s.market_open else min(s.market_size, s.sale_slots),
            "step3_drawn": s.step3_card != state.IN_DECK,
            "deck": self.deck(s),
            "truncated": s.ending == state.TRUNCATED,
            "powered": [*s.powered[:players]] if s.ending else None,
        }
        by_seat, rest = self.family(raw, s)
        table |= by_seat
        table["trust"] = None
        if players == 2:
            trust = {
                "houses": houses.pop(TRUST),
                "houses_left": s.trust_houses,
                "served": s.trust_served != 0,
            }
            table["trust"] = trust | {key: rows.pop(TRUST) for key, rows in by_seat.items()}
        table |= rest
        return table

    def family(self, raw: bytes, s: _Shared) -> tuple[dict[str, list[Any]], dict[str, Any]]:
        """Return the family's keys that have an entry for each company, and its other keys."""
        raise NotImplementedError

    def cities_with(self, owners: bytes, bit: int) -> list[str]:
        return [*compress(self.city_names, owners.translate(_ONLY[bit]))]

    def names(self, cards: Sequence[int]) -> list[Any]:
        names = self.cards
        return [names[card] for card in cards if card]

    def counted(self, copies: bytes) -> list[Any]:
        """Return each card's name as often as there are copies of it."""
        names = compress(self.cards, copies)
        if not copies.translate(None, b"\0\1"):
            return [*names]
        repeated = []
        for name, count in zip(names, copies.replace(b"\0", b""), strict=True):
            repeated += [name] * count
        return repeated

    def auction(self, s: _Shared) -> dict[str, Any]:
        opened = s.high_bidder != NOBODY
        return {
            "card": self.cards[s.lot],
            "lowest_bid": s.lowest_bid,
            "high_bid": s.high_bid if opened else None,
            "high_bidder": s.high_bidder if opened else None,
            "bidders": [*_SEATS[s.bidders]],
        }

    def deck(self, s: _Shared) -> dict[str, Any]:
        face_down, under = s.pile[s.drawn : s.pile_size], s.under[: s.under_size]
        stack = face_down or under * s.shuffled
        return {
            "face_down": len(face_down),
            "top_back": BACKS[self.backs[stack[0]]] if stack else None,
            "on_top": [self.stacked[card] for card in s.pile[s.drawn : s.stacked]],
            "shuffled": s.shuffled != 0,
            "under": self.names(under),
            "unseen": self.counted(s.unseen),
        }


class _ClassicWriter(_Writer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        r, self.fuels = setup.rules[0], setup.fuel_names
        self.prices = [[price if price < state.FAR else None for price in row] for row in r.prices.tolist()]
        self.read = reader(_Classic, classic.STATE)

    def family(self, raw: bytes, s: _Shared) -> tuple[dict[str, list[Any]], dict[str, Any]]:
        own, fuels, cards = self.read(raw), len(self.fuels), self.cards
        plants, fuel = [], []
        promos: list[list[str]] = []
        for seat in self.companies:
            held: Sequence[int] = own.plants[seat * MAX_PLANTS : seat * MAX_PLANTS + own.plant_count[seat]]
            if s.decision == state.SCRAP and s.seat == seat:
                held = sorted([*held, s.lot])
            plants.append([*map(cards.__getitem__, held)])
            fuel.append([*own.fuel[seat * MAX_FUELS : seat * MAX_FUELS + fuels]])
            promos.append(["transformer"] if own.transformed in held else [])
        for name in ("supply_contract", "theme_park", "warehouse"):
            for seat in _SEATS[getattr(own, name)]:
                promos[seat].insert(0, name)
        ran = [plants[s.seat][slot] for slot in _SEATS[own.ran]] if own.ran else []
        follows = s.decision == state.PLACE_TRUST and s.phase == state.BUILDING
        tokens = [*own.fuel_market[:fuels]]
        return {"plants": plants, "fuel": fuel, "promos": promos}, {
            "market": self.names(s.market[: s.market_size]),
            "discounted": cards[own.discounted],
            "transformer_on": cards[own.transformed],
            "fuels": [*self.fuels],
            "fuel_market": tokens,
            "fuel_supply": [*own.supply[:fuels]],
            "fuel_prices": [
                self.prices[i][count] if count or own.supply[i] else None for i, count in enumerate(tokens)
            ],
            "uranium_phased_out": own.phased_out != 0,
            "marked": self.cities_with(s.owners, state.MARKED),
            "blocked": self.cities_with(s.owners, state.BLOCKED),
            "whole_market_on_sale": s.market_open != 0,
            "sold": own.sold != 0,
            "opted_out": own.opted_out != 0,
            "discount_expired": own.discount_expired != 0,
            "new_plant": cards[s.lot] if s.decision == state.SCRAP else None,
            "scrapped": cards[own.scrapped],
            "drops_left": own.drops_left,
            "ran": ran,
            "built_cost": own.trust_cost if follows else None,
            "contract_due": own.contract_due != 0,
            "pending": [CLASSIC_TASKS[task] for task in s.tasks[: s.task_count][::-1]],
        }


class _OutpostWriter(_Writer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        r = setup.rules[0]
        self.technologies = dict(zip(TECHNOLOGIES, r.technology.tolist(), strict=True))
        self.wages, self.links = r.wages.tolist(), len(setup.board.links)
        self.read = reader(_Outpost, outpost.STATE)

    def family(self, raw: bytes, s: _Shared) -> tuple[dict[str, list[Any]], dict[str, Any]]:
        own, seats = self.read(raw), len(self.companies)
        cards, placed, technologies = own.cards[:seats], own.placed[:seats], self.technologies.items()
        moon_base = self.technologies["moon_base"]
        trust_expands = s.decision == state.PLACE_TRUST and s.phase == state.BUILDING
        moon_space = STRUCTURES[own.moon_space] if moon_base and own.moon_space >= 0 else None
        return {
            "cards": [self.counted(copies) for copies in cards],
            "technologies": [[name for name, card in technologies if copies[card]] for copies in cards],
            "installed": [self.names(sorted(row)) for row in placed],
            "installed_in_order": [*map(self.names, placed)],
            "moon_base_on": [moon_space if moon_base in row else None for row in placed],
            "sites": [[*row] for row in own.sites[:seats]],
            "site_cities": [self.cities_with(own.site_owner, 1 << seat) for seat in self.companies],
            "on_outposts": [{"plant": a, "shelter": b, "house": c} for a, b, c in own.on_outposts[:seats]],
            "beds": [*own.beds[:seats]],
            "workers": [*own.workers[:seats]],
            "robots": [*own.robots[:seats]],
            "making_robot": [*map(bool, own.making_robot[:seats])],
        }, {
            "market": [
                [self.cards[s.market[i]], own.copies[i], own.discount[i]] for i in range(s.market_size)
            ],
            "labor_market": own.labor_market,
            "wage": self.wages[own.labor_market] if own.labor_market else None,
            "link_costs": [*own.link_cost[: self.links]],
            "second_auction": own.second_auction != 0,
            "hired": own.hired,
            "trust_site": STRUCTURES[own.trust_site] if trust_expands else None,
        }
