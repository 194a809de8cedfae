"""The blocks of the observation that every variant has. Each writes into a row of zeros.

Blocks with a row for each company start with the observer and go clockwise; the Trust is last.
"""

from typing import Any

import numpy as np

from pg_env.encoding.state import CITIES, MONEY, PLAYER_FEATURES, PRICE
from pg_env.engine.deck import deck_size, top_back
from pg_env.engine.jit import Array, Rules, State, kernel
from pg_env.engine.network import connection_cost, house_price, most_cities
from pg_env.engine.state import BID, DRAWN, FAR, NO_BACK, RESOLVED, TRUST, has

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
def write_player(s: State, r: Rules, at: Codec, out: Array, row: int, seat: int, capacity: int) -> None:
    player = out[at.players + row * PLAYER_FEATURES :]
    player[0] = 0 if row and at.hidden_money else s.money[seat] * MONEY
    player[1] = s.cities[seat] * CITIES
    player[2] = capacity * CITIES
    place = 0
    for turn in range(r.players):
        place += turn * (s.order[turn] == seat)
    player[3] = place / (r.players - 1)
    player[4] = s.seat == seat
    player[5] = has(s.in_phase, seat)
    player[6] = has(s.bidders, seat)
    player[7] = (s.decision == BID) & (s.high_bidder == seat)
    player[8] = has(s.connected, seat)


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
