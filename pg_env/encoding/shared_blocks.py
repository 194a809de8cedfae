"""The blocks of the observation that every variant has. Each writes into a row of zeros.

Blocks with a row for each company start with the observer and go clockwise; the Trust is last.
"""

from typing import Any

import numpy as np

from pg_env.encoding.state import CITIES, MONEY, PLAYER_FEATURES, PRICE
from pg_env.engine.deck import deck_size, top_back
from pg_env.engine.jit import Array, Rules, State, kernel
from pg_env.engine.network import connection_cost, house_price, most_cities
from pg_env.engine.state import BID, DRAWN, FAR, NO_BACK, NOBODY, RESOLVED, TRUST, has

Codec = Any


@kernel
def company_at(r: Rules, observer: int, row: int) -> int:
    if row == r.players:
        return TRUST
    return observer + row - r.players * (observer + row >= r.players)


@kernel
def write_progress(s: State, r: Rules, at: Codec, out: Array) -> None:
    out[at.decision + at.decision_index[s.decision]] = not s.ending
    out[at.phase + s.phase] = 1
    out[at.step + s.step - 1] = 1
    progress = out[at.progress :]
    progress[0] = s.round_number == 1
    progress[1] = s.round_number * CITIES
    progress[2] = s.round_number / r.max_rounds
    progress[3] = max(r.end_cities - most_cities(s, r), 0) * CITIES
    progress[4] = s.step3_card == DRAWN
    progress[5] = s.step3_card == RESOLVED
    progress[6] = s.market_open
    progress[7] = s.turn * CITIES
    areas = out[at.areas :]
    for area in range(at.area_count):
        areas[area] = has(s.areas, area)
    out[at.lowest_bid] = s.lowest_bid * PRICE
    if r.trust:
        out[at.trust] = s.trust_houses * CITIES
        out[at.trust + 1] = s.trust_served


@kernel
def write_players(s: State, r: Rules, at: Codec, out: Array, observer: int) -> None:
    """All but each one's capacity, which the families work out differently."""
    players, to_move, high_bidder = r.players, s.seat, s.high_bidder if s.decision == BID else NOBODY
    in_phase, bidders, connected = s.in_phase, s.bidders, s.connected
    for turn in range(players):
        seat = s.order[turn]
        row = seat - observer + players * (seat < observer)
        player = out[at.players + row * PLAYER_FEATURES :]
        player[0] = s.money[seat] * MONEY * (row == 0 or not at.hidden_money)
        player[1] = s.cities[seat] * CITIES
        player[3] = turn / (players - 1)
        player[4] = seat == to_move
        player[5] = in_phase >> seat & 1
        player[6] = bidders >> seat & 1
        player[7] = seat == high_bidder
        player[8] = connected >> seat & 1


@kernel
def write_capacity(r: Rules, at: Codec, out: Array, row: int, capacity: int) -> None:
    if row < r.players:
        out[at.players + row * PLAYER_FEATURES + 2] = capacity * CITIES


@kernel
def write_deck(s: State, r: Rules, at: Codec, out: Array) -> None:
    back = top_back(s, r)
    if back != NO_BACK:
        out[at.deck + back] = 1
    out[at.deck + 3] = deck_size(s) * PRICE
    out[at.deck + 4] = s.shuffled
    write_counts(s.unseen[1:], r.card_count, out[at.unseen :])
    # Before the shuffle their order is lost anyway; after it, they come back in this order.
    for i in range(s.under_size):
        out[at.under + s.under[i] - 1] += 1 / (i + 1) if s.shuffled else 1


@kernel
def write_counts(counts: Array, size: int, out: Array) -> None:
    for i in range(size):
        out[i] = counts[i]


@kernel
def write_bit(sets: Array, bit: int, size: int, out: Array) -> None:
    for i in range(size):
        out[i] = np.float32(sets[i] & bit != 0)


@kernel
def write_map(s: State, r: Rules, at: Codec, out: Array, observer: int) -> None:
    cities = r.city_count
    for row in range(r.players + r.trust):
        write_bit(s.owners, 1 << company_at(r, observer, row), cities, out[at.houses + row * cities :])
    connection, price = out[at.connection :], out[at.price :]
    for city in range(cities):
        connection[city] = np.float32(connection_cost(s, observer, city)) * np.float32(PRICE)
    for city in range(cities):
        price[city] = scaled_price(house_price(s, observer, city))


@kernel
def scaled_price(price: int) -> np.float32:
    """Zero for what cannot be bought."""
    return np.float32(np.int32(price if price < FAR else 0)) * np.float32(PRICE)
