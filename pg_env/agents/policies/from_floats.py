"""Games rebuilt from their floats, so that the trainer's network can answer `act(observations, masks)`.

They have only what the network's inputs read, and cannot be played on. The observer is seat 0.
"""

from typing import Any

import numpy as np

from pg_env.encoding.encoder import Encoder
from pg_env.encoding.floats import state as scales
from pg_env.engine import state as kinds
from pg_env.engine.classic.state import ECOLOGICAL
from pg_env.engine.classic.state import Rules as ClassicRules
from pg_env.engine.classic.state import State as ClassicState
from pg_env.engine.moves import argument_of, kind_of
from pg_env.engine.network import connect, open_spaces
from pg_env.engine.outpost.state import NOT_PLACED
from pg_env.engine.outpost.state import Rules as OutpostRules
from pg_env.engine.outpost.state import State as OutpostState
from pg_env.engine.outpost.structures import close_sites_outside_zone
from pg_env.engine.state import has
from pg_env.games.batch import RawBatch
from pg_env.engine.families import by_family
from pg_env.support.jit import entry, kernel
from pg_env.support.structs import Array


class _Floats:
    def __init__(self, encoder: Encoder, observations: Array) -> None:
        self._layout, self.blocks = encoder.layout, encoder.layout.split(observations)
        self._features = encoder.lookups[0]["features"][: encoder.rules[0]["card_count"] + 1]

    def __call__(self, block: str, column: str | None = None, scale: float = 1) -> Array:
        """Return a block, or one of its columns, as the whole numbers that it was made from."""
        values = self.blocks[block]
        values = values if column is None else values[..., self._layout.columns[block].index(column)]
        return np.rint(values / scale).astype(np.int64)

    def cards(self, block: str, width: int) -> Array:
        """Return the cards whose first features are nearest to those of a block's rows."""
        gaps = np.abs(self.blocks[block][..., None, :width] - self._features[:, :width])
        return (gaps.sum(axis=-1) + 100 * gaps[..., 0]).argmin(axis=-1)


def games_of(encoder: Encoder, observations: Array, masks: Array) -> RawBatch:
    batch, floats = RawBatch.empty([encoder.setup], len(masks)), _Floats(encoder, observations)
    s, r = batch.states, batch.rules[0]
    _read_progress(s, floats, encoder, masks)
    _read_players(s, r, floats)
    _read_deck(s, r, floats)
    (_read_outpost if encoder.setup.is_outpost else _read_classic)(s, r, floats)
    _connect_networks(s, batch.rules)
    return batch


def _put(field: Array, values: Array, first: int = 0) -> None:
    field[
        (slice(None), *(slice(size) for size in values.shape[1:-1]), slice(first, first + values.shape[-1]))
    ] = values


def _bits(flags: Array, axis: int = 1) -> Array:
    return np.moveaxis(flags, axis, -1) @ (1 << np.arange(flags.shape[axis]))


def _read_progress(s: Array, floats: _Floats, encoder: Encoder, masks: Array) -> None:
    moves: Any = np.array(encoder.moves)
    decisions = np.setdiff1d(kind_of(moves), [kinds.PASS, kinds.PLANT_SITE, kinds.SHELTER_SITE])
    s["decision"], s["move_count"] = decisions[floats("decision").argmax(axis=1)], masks.sum(axis=1)
    _put(s["moves"], moves[np.argsort(~masks, axis=1, kind="stable")[:, : s["move_count"].max()]])
    s["phase"], s["step"] = floats("phase").argmax(axis=1), 1 + floats("step").argmax(axis=1)
    s["round_number"], s["turn"] = (
        floats("progress", "round", scales.ROUNDS),
        floats("progress", "turn", scales.TURNS),
    )
    s["step3_card"] = floats("progress", "step3_drawn") + kinds.RESOLVED * floats(
        "progress", "step3_resolved"
    )
    s["market_open"], s["areas"] = floats("progress", "market_open"), _bits(floats("areas"))
    s["lowest_bid"] = floats("lowest_bid", scale=scales.PRICE)[:, 0]
    s["high_bid"], s["sale_slots"] = s["lowest_bid"] - 1, (floats.blocks["market"][..., -1] > 0).sum(axis=1)


def _read_players(s: Array, r: Any, floats: _Floats) -> None:
    _put(s["money"], floats("players", "money", scales.MONEY))
    _put(s["cities"], floats("players", "cities", scales.CITIES))
    _put(s["order"], floats("players", "order", 1 / (r.players - 1)).argsort(axis=1))
    s["in_phase"], s["bidders"] = _bits(floats("players", "in_phase")), _bits(floats("players", "bidding"))
    high = floats("players", "high_bidder")
    s["high_bidder"] = np.where(high.any(axis=1), high.argmax(axis=1), kinds.NOBODY)
    owners = _bits(floats("houses"))
    for block, bit in (("marked", kinds.MARKED), ("blocked", kinds.BLOCKED)):
        owners += floats(block) * bit if block in floats.blocks else 0
    _put(s["owners"], owners)
    if r.trust:
        s["trust_houses"], s["trust_served"] = (
            floats("trust", "houses", scales.HOUSES),
            floats("trust", "served"),
        )


def _read_deck(s: Array, r: Any, floats: _Floats) -> None:
    _put(s["unseen"], floats("unseen"), 1)
    s["shuffled"], size = floats("deck", "shuffled"), floats("deck", "size", scales.DECK)
    for row, weights in enumerate(floats.blocks["under"]):
        cards = np.argsort(-weights, kind="stable")
        under = np.repeat(cards + 1, np.ceil(weights[cards]).astype(np.int64))
        s["under"][row, : len(under)], s["under_size"][row] = under, len(under)
    s["pile_size"] = size - s["under_size"] * s["shuffled"]
    for column, back in (("plug", kinds.PLUG), ("socket", kinds.SOCKET), ("step3", kinds.STEP_3_BACK)):
        s["pile"][floats("deck", column) > 0, 0] = (r.back[1:] == back).argmax() + 1


def _read_classic(s: Array, r: Any, floats: _Floats) -> None:
    plants, market = floats.cards("plants", 6), floats.cards("market", 6)
    _put(s["plants"], plants)
    _put(s["plant_count"], (plants > 0).sum(axis=2))
    of_kind = r.fuel_of[plants][..., None] == np.arange(ECOLOGICAL + 1)
    _put(s["burned"], (of_kind * r.burns[plants][..., None]).sum(axis=2))
    _put(s["fuel"], floats("fuel", scale=scales.TOKENS))
    _put(s["fuel_market"], floats("fuel_market", "on_market", scales.STOCK))
    _put(s["supply"], floats("fuel_market", "supply", scales.STOCK))
    _put(s["market"], market)
    s["market_size"], s["lot"] = (market > 0).sum(axis=1), floats.cards("lot", 6)
    s["ran"], s["output"] = _bits(floats("plants", "ran")[:, 0]), floats("status", "output", scales.CITIES)
    s["discounted"] = market[:, 0] * floats("status", "discounted")
    s["transformed"] = (plants * (floats("plants", "powers", scales.OUTPUT) > r.powers[plants])).max(
        axis=(1, 2)
    )
    for name in ("sold", "phased_out", "depleted_twice"):
        s[name] = floats("status", name)
    houses = floats("houses")[:, : r.players]
    s["uranium_buyers"] = _bits((houses * r.allows_uranium[: r.city_count]).max(axis=2))
    _put(s["cheaper_fuels"], np.bitwise_or.reduce(houses * r.cheaper_fuels[: r.city_count], axis=2))
    if "promos" in floats.blocks:
        for name in ("warehouse", "theme_park", "supply_contract"):
            s[name] = _bits(floats("promos", name))
        lot = floats("promo_lot")
        s["lot"] = np.where(lot.any(axis=1), kinds.TRANSFORMER + lot.argmax(axis=1), s["lot"])


def _read_outpost(s: Array, r: Any, floats: _Floats) -> None:
    cards, market = floats("cards"), floats.cards("market", 11)
    _put(s["cards"], cards, 1)
    _put(s["plants_owned"], (cards > 0) @ r.plant_bit[1 : r.card_count + 1])
    _put(s["market"], market)
    _put(s["copies"], floats("market", "copies", scales.COPIES))
    _put(s["discount"], floats("market", "discount", scales.SMALL_PRICE))
    s["market_size"], s["lot"] = (market > 0).sum(axis=1), floats.cards("lot", 11)
    for name in ("workers", "robots", "beds"):
        _put(s[name], floats("company", name, scales.WORKERS))
    for field, columns, scale in (
        ("sites", ("plant_spaces", "shelter_spaces"), scales.COPIES),
        ("card_counts", ("plant_cards", "shelter_cards"), scales.COPIES),
        ("on_outposts", ("outpost_plants", "outpost_shelters", "outpost_houses"), 1),
    ):
        _put(s[field], np.stack([floats("company", column, scale) for column in columns], axis=2))
    s["moon_space"] = NOT_PLACED + floats("company", "moon_base").max(axis=1)
    powers, workers = (
        floats("installed", "powers", scales.OUTPUT),
        floats("installed", "workers", scales.WORKERS),
    )
    alike = (powers[..., None] == r.powers) & (workers[..., None] == r.workers)
    _put(s["placed"], alike.argmax(axis=-1))
    _put(s["placed_count"], (powers > 0).sum(axis=2))
    _put(s["placed_workers"], workers.sum(axis=2))
    for row in np.flatnonzero(s["decision"] == kinds.INSTALL):  # The engine lists the best plant first.
        moves: Any = s["moves"][row, : s["move_count"][row]]
        moves[:] = moves[r.plant_bit[argument_of(moves)].argsort()]
    _put(s["site_owner"], _bits(floats("sites")))
    _put(s["link_cost"], floats("link_costs", scale=scales.PRICE))
    s["labor_market"], s["hired"] = (
        floats("labor", "for_hire", scales.LABOR),
        floats("labor", "hired", scales.WORKERS),
    )
    s["second_auction"] = floats("labor", "second_auction")


@kernel
def _connect_classic(s: ClassicState, r: ClassicRules, seat: int, city: int) -> None:
    if has(s.owners[city], seat):
        connect(s, r, r.edge_cost, seat, city)


@kernel
def _connect_outpost(s: OutpostState, r: OutpostRules, seat: int, city: int) -> None:
    if seat == city == 0:
        close_sites_outside_zone(s, r)
    if has(s.owners[city] | s.site_owner[city], seat):
        connect(s, r, s.link_cost, seat, city)


_connect_piece = by_family(_connect_classic, _connect_outpost)


@entry
def _connect_networks(states: Array, rules: Array) -> None:
    r = rules[0]
    for s in states:
        open_spaces(s, r)
        for seat in range(r.players):
            for city in range(r.city_count):
                _connect_piece(s, r, seat, city)
