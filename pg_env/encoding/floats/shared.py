"""The blocks of floats that every variant has. Each is written into a row of zeros."""

import numpy as np

from pg_env.encoding.floats.state import (
    CITIES,
    DECK,
    HOUSES,
    MONEY,
    PRICE,
    ROUNDS,
    TURNS,
    Deck,
    FloatLookups,
    Player,
    Progress,
    Trust,
)
from pg_env.encoding.intrinsics import row_at
from pg_env.encoding.lookups import company_at, row_of_seat
from pg_env.engine.deck import deck_size, top_back
from pg_env.engine.network import connection_cost, house_price, most_cities
from pg_env.engine.state import (
    BID,
    DRAWN,
    FAR,
    NOBODY,
    PLUG,
    RESOLVED,
    SOCKET,
    STEP_3,
    STEP_3_BACK,
    Rules,
    State,
    has,
)
from pg_env.support.jit import kernel
from pg_env.support.lowering import many
from pg_env.support.structs import Array


@kernel
def write_shared(s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array) -> None:
    """Clear the row, and write all that the families share but the players' capacities."""
    for i in range(len(out)):
        out[i] = 0
    _write_progress(s, r, lookups, out)
    _write_players(s, r, lookups, observer, out)
    _write_deck(s, r, lookups, out)
    _write_map(s, r, lookups, observer, out)


@kernel
def _write_progress(s: State, r: Rules, lookups: FloatLookups, out: Array) -> None:
    out[lookups.decision + lookups.decision_index[s.decision]] = not s.ending
    out[lookups.phase + s.phase] = 1
    out[lookups.step + s.step - 1] = 1
    progress = row_at(Progress, out, lookups.progress, 0)
    progress.first_round = s.round_number == 1
    progress.round = s.round_number * ROUNDS
    progress.share_of_rounds = s.round_number / r.max_rounds
    progress.cities_to_end = max(r.end_cities - most_cities(s, r), 0) * CITIES
    progress.step3_drawn = s.step3_card == DRAWN
    progress.step3_resolved = s.step3_card == RESOLVED
    progress.market_open = s.market_open
    progress.turn = s.turn * TURNS
    areas = out[lookups.areas :]
    for area in range(lookups.area_count):
        areas[area] = has(s.areas, area)
    out[lookups.lowest_bid] = s.lowest_bid * PRICE
    if r.trust:
        trust = row_at(Trust, out, lookups.trust, 0)
        trust.houses = s.trust_houses * HOUSES
        trust.served = s.trust_served


@kernel
def _write_players(s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array) -> None:
    players = r.players
    to_move = s.seat
    high_bidder = s.high_bidder if s.decision == BID else NOBODY
    in_phase = s.in_phase
    bidders = s.bidders
    connected = s.connected
    for turn in range(players):
        seat = s.order[turn]
        player = row_at(Player, out, lookups.players, row_of_seat(r, observer, seat))
        player.money = s.money[seat] * MONEY if seat == observer or not r.hidden_money else 0
        player.cities = s.cities[seat] * CITIES
        player.order = turn / (players - 1)
        player.to_move = seat == to_move
        player.in_phase = in_phase >> seat & 1
        player.bidding = bidders >> seat & 1
        player.high_bidder = seat == high_bidder
        player.connected = connected >> seat & 1


@kernel
def write_capacity(r: Rules, lookups: FloatLookups, out: Array, row: int, capacity: int) -> None:
    """Write a company's capacity, unless it is the Trust."""
    if row < r.players:
        row_at(Player, out, lookups.players, row).capacity = capacity * CITIES


@kernel
def _write_deck(s: State, r: Rules, lookups: FloatLookups, out: Array) -> None:
    deck = row_at(Deck, out, lookups.deck, 0)
    back = top_back(s, r)
    deck.plug = back == PLUG
    deck.socket = back == SOCKET
    deck.step3 = back == STEP_3_BACK
    deck.size = deck_size(s) * DECK
    deck.shuffled = s.shuffled
    write_counts(s.unseen[1:], r.card_count, out[lookups.unseen :])
    # Before the shuffle their order is lost anyway; after it, they come back in this order.
    for i in range(s.under_size):
        if s.under[i] != STEP_3:
            out[lookups.under + s.under[i] - 1] += 1 / (i + 1) if s.shuffled else 1


@kernel
def write_counts(counts: Array, size: int, out: Array) -> None:
    """Write the first so many counts as floats."""
    for i in range(many(size)):
        out[i] = counts[i]


@kernel
def write_bit(sets: Array, bit: int, size: int, out: Array) -> None:
    """Write, for the first so many sets, whether each has this bit."""
    for i in range(many(size)):
        out[i] = np.float32(sets[i] & bit != 0)


@kernel
def _write_map(s: State, r: Rules, lookups: FloatLookups, observer: int, out: Array) -> None:
    cities = r.city_count
    for row in range(r.players + r.trust):
        write_bit(s.owners, 1 << company_at(r, observer, row), cities, out[lookups.houses + row * cities :])
    connection = out[lookups.connection :]
    price = out[lookups.price :]
    for city in range(many(cities)):
        connection[city] = scaled_price(connection_cost(s, observer, city))
    for city in range(many(cities)):
        price[city] = scaled_price(house_price(s, observer, city))


@kernel
def scaled_price(price: int) -> np.float32:
    """Scale a price. What cannot be bought gets zero."""
    return np.float32(np.int32(price if price < FAR else 0)) * np.float32(PRICE)
