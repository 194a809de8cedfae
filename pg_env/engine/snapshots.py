"""A position, and a result, as plain lists and numbers. Nothing here is hidden from the players."""

from typing import Any

from pg_env.components.board import TECHNOLOGIES
from pg_env.engine import state
from pg_env.engine.cards import CardName
from pg_env.engine.deals import areas_in_play, cities_where
from pg_env.engine.jit import State
from pg_env.engine.notation import VERBS
from pg_env.engine.outpost.state import MOON_BASE
from pg_env.engine.setup import Setup
from pg_env.engine.state import CURRENT_MARKET, NOBODY, TRUST

PHASES = ("setup", "auctions", "resources", "building", "bureaucracy")
_BACKS = ("plug", "socket", "step3")


def snapshot(setup: Setup, s: State) -> dict[str, Any]:
    seats = range(setup.players)
    shared = {
        "round": int(s.round_number),
        "step": int(s.step),
        "phase": "over" if s.ending else PHASES[s.phase],
        "to_move": None if s.ending else int(s.seat),
        "decision": None if s.ending else VERBS[s.decision],
        "order": s.order[: setup.players].tolist(),
        "money": s.money[: setup.players].tolist(),
        "cities": s.cities[: setup.players].tolist(),
        "areas": areas_in_play(setup, s),
        "houses": [cities_where(setup, s.owners >> seat & 1) for seat in seats],
        "may_buy": _seats(setup, s.in_phase),
        "auction": _auction(setup, s),
        "current_market": int(s.market_size if s.market_open else min(s.market_size, CURRENT_MARKET)),
        "step3_drawn": bool(s.step3_card),
        "deck": _deck(setup, s),
    }
    company = _outpost_company if setup.labor else _classic_company
    companies = [company(setup, s, seat) for seat in seats]
    shared |= {key: [row[key] for row in companies] for key in companies[0]}
    shared["trust"] = None
    if setup.players == 2:
        houses = {"houses": cities_where(setup, s.owners >> TRUST & 1), "houses_left": int(s.trust_houses)}
        shared["trust"] = houses | company(setup, s, TRUST)
    return shared | (_outpost_table(setup, s) if setup.labor else _classic_table(setup, s))


def result(setup: Setup, s: State) -> dict[str, Any] | None:
    if not s.ending:
        return None
    powered, money = s.powered[: setup.players].tolist(), s.money[: setup.players].tolist()
    standings = list(zip(powered, money, strict=True))
    ranks = [1 + sum(other > standing for other in standings) for standing in standings]
    return {
        "powered": powered,
        "money": money,
        "cities": s.cities[: setup.players].tolist(),
        "winners": [seat for seat, rank in enumerate(ranks) if rank == 1],
        "ranks": ranks,
        "rounds": int(s.round_number),
        "truncated": bool(s.ending == state.TRUNCATED),
    }


def _seats(setup: Setup, bits: int) -> list[int]:
    return [seat for seat in range(setup.players) if bits >> seat & 1]


def _names(setup: Setup, cards: Any) -> list[CardName]:
    return [setup.card_names[card] for card in cards if card]


def _auction(setup: Setup, s: State) -> dict[str, Any] | None:
    if s.decision != state.BID:
        return None
    opened = s.high_bidder != NOBODY
    return {
        "card": setup.card_names[s.lot],
        "lowest_bid": int(s.lowest_bid),
        "high_bid": int(s.high_bid) if opened else None,
        "high_bidder": int(s.high_bidder) if opened else None,
        "bidders": _seats(setup, s.bidders),
    }


def _deck(setup: Setup, s: State) -> dict[str, Any]:
    cards = s.pile[s.drawn : s.pile_size].tolist()
    under = s.under[: s.under_size].tolist()
    top = (cards or under * int(s.shuffled))[:1]
    return {
        "face_down": len(cards),
        "top_back": _BACKS[setup.rules[0].back[top[0]]] if top else None,
        "under": _names(setup, under),
        "unseen": [name for card, name in setup.card_names.items() for _ in range(s.unseen[card])],
    }


def _classic_company(setup: Setup, s: State, seat: int) -> dict[str, Any]:
    plants = s.plants[seat].tolist()
    if s.decision == state.SCRAP and s.seat == seat:
        plants.append(int(s.lot))
    promos = [name for name in ("warehouse", "theme_park", "supply_contract") if s[name] >> seat & 1]
    if s.transformed and s.transformed in plants:
        promos.append("transformer")
    return {
        "plants": _names(setup, sorted(plants)),
        "fuel": s.fuel[seat, : len(setup.fuel_names)].tolist(),
        "promos": promos,
    }


def _classic_table(setup: Setup, s: State) -> dict[str, Any]:
    r, fuels = setup.rules[0], len(setup.fuel_names)
    tokens = s.fuel_market[:fuels].tolist()
    storage = [int(r.storage_price[i]) if r.storage_price[i] < state.FAR else None for i in range(fuels)]
    return {
        "market": _names(setup, s.market[: s.market_size]),
        "discounted": setup.card_names.get(s.discounted),
        "transformer_on": setup.card_names.get(s.transformed),
        "fuels": list(setup.fuel_names),
        "fuel_market": tokens,
        "fuel_supply": s.supply[:fuels].tolist(),
        "fuel_prices": [
            int(r.prices[i, count]) if count else storage[i] if s.supply[i] else None
            for i, count in enumerate(tokens)
        ],
        "uranium_phased_out": bool(s.phased_out),
        "marked": cities_where(setup, s.owners & state.MARKED),
        "blocked": cities_where(setup, s.owners & state.BLOCKED),
    }


def _outpost_company(setup: Setup, s: State, seat: int) -> dict[str, Any]:
    technology = setup.rules[0].technology
    owned = [card for card, copies in enumerate(s.cards[seat]) for _ in range(copies)]
    has_moon_space = technology[MOON_BASE] in s.placed[seat, : s.placed_count[seat]]
    return {
        "cards": _names(setup, owned),
        "technologies": [name for name, card in zip(TECHNOLOGIES, technology, strict=True) if card in owned],
        "installed": _names(setup, sorted(s.placed[seat])),
        "moon_base_on": (None, "plant", "shelter")[s.moon_space + 1] if has_moon_space else None,
        "sites": s.sites[seat].tolist(),
        "site_cities": cities_where(setup, s.site_owner >> seat & 1),
        "on_outposts": dict(zip(("plant", "shelter", "house"), s.on_outposts[seat].tolist(), strict=True)),
        "beds": int(s.beds[seat]),
        "workers": int(s.workers[seat]),
        "robots": int(s.robots[seat]),
    }


def _outpost_table(setup: Setup, s: State) -> dict[str, Any]:
    return {
        "market": [
            [setup.card_names[s.market[slot]], int(s.copies[slot]), int(s.discount[slot])]
            for slot in range(s.market_size)
        ],
        "labor_market": int(s.labor_market),
        "wage": int(setup.rules[0].wages[s.labor_market]) if s.labor_market else None,
        "link_costs": s.link_cost[: len(setup.board.links)].tolist(),
    }
