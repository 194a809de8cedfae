"""The columns of entities that every variant has."""

from typing import SupportsInt

import numpy as np

from pg_env.components.limits import MAX_PLAYERS
from pg_env.encoding.entities.state import (
    LARGEST_AMOUNT,
    LARGEST_BYTE,
    Card,
    City,
    EntityLookups,
    Game,
    Player,
)
from pg_env.encoding.intrinsics import SHEET_ROWS, clear_array, write_rows
from pg_env.encoding.lookups import row_of_seat
from pg_env.engine.costs import bid_limit
from pg_env.engine.deck import deck_size, top_back
from pg_env.engine.network import budget, connection_cost, house_price, most_cities
from pg_env.engine.state import BID, FAR, OPENING_PLUG, WORD, Rules, State, has
from pg_env.support.intrinsics import copy_into
from pg_env.support.jit import inlined, kernel
from pg_env.support.structs import Array


@inlined
def write_game(s: State, r: Rules, lookups: EntityLookups, observer: int, game: Game) -> None:
    """Write the columns of the game's row that every variant has."""
    game.board = lookups.board
    game.decision = s.decision
    game.phase = s.phase
    game.step = s.step
    game.round = s.round_number
    game.turn = s.turn
    game.cities_to_end = max(r.end_cities - most_cities(s, r), 0)
    game.step3_card = s.step3_card
    game.market_open = s.market_open
    game.deck_size = deck_size(s)
    game.top_back = top_back(s, r)
    game.shuffled = s.shuffled
    game.lot = lookups.card_row[s.lot]
    game.lowest_bid = min(s.lowest_bid, LARGEST_AMOUNT)
    amounts = bid_limit(s, r, observer) - s.lowest_bid + 1 if s.decision == BID else 0
    game.bids_affordable = min(max(amounts, 0), LARGEST_AMOUNT)
    game.trust_houses = s.trust_houses
    game.trust_served = s.trust_served | (not r.trust)


@inlined
def seat_and_row(s: State, r: Rules, observer: int, turn: int) -> tuple[int, int]:
    """Return the company at a place in the order, and its row. The Trust comes after the players."""
    if turn == r.players:
        return turn, turn
    return s.order[turn], row_of_seat(r, observer, s.order[turn])


@inlined
def write_player(
    s: State, r: Rules, lookups: EntityLookups, observer: int, seat: int, turn: int, player: Player
) -> None:
    """Write the columns of a company that every variant has, but its capacity."""
    is_trust = turn == r.players
    player.real = 1
    player.trust = is_trust
    player.money = min(s.money[seat], LARGEST_AMOUNT) if seat == observer or not r.hidden_money else 0
    player.cities = s.cities[seat]
    player.order = 0 if is_trust else turn + 1
    player.to_move = seat == s.seat
    player.in_phase = has(s.in_phase, seat)
    player.bidding = has(s.bidders, seat)
    player.high_bidder = (seat == s.high_bidder) & (s.decision == BID)
    player.connected = has(s.connected, seat)


@inlined
def row_of_card(card: int) -> int:
    """Return a numbered card's row. NO_CARD gets a row of the sheet that no table has, to spare a branch."""
    return card - 1 & SHEET_ROWS - 1


@inlined
def write_deck(s: State, r: Rules, lookups: EntityLookups, cards: Card) -> None:
    """Write to a sheet of zeros which cards are real, and what the players know of the deck."""
    copy_into(cards.real, lookups.is_card)
    for row in range(WORD):
        cards.unseen[row] = s.unseen[row + 1] if lookups.is_numbered[row] else 0
    for i in range(s.under_size):
        cards.under[row_of_card(s.under[i])] += 1
    if s.shuffled:
        for i in range(s.under_size - 1, -1, -1):
            cards.deck_place[row_of_card(s.under[i])] = s.pile_size - s.drawn + i + 1
    for i in range(s.drawn, s.stacked):
        if r.dealt_as[s.pile[i]] != OPENING_PLUG:
            cards.deck_place[row_of_card(s.pile[i])] = i - s.drawn + 1


@inlined
def shown_price(price: SupportsInt) -> np.uint8:
    """Return a price as a byte. What cannot be bought gets zero."""
    narrow = np.int32(price)
    return np.uint8(min(narrow, np.int32(LARGEST_BYTE)) if narrow < np.int32(FAR) else np.int32(0))


@inlined
def write_cities(s: State, r: Rules, lookups: EntityLookups, observer: int, cities: City, first: int) -> None:
    """Write to a sheet the columns that every variant has, for a word of cities.

    The casts keep the arithmetic narrow, so that a vector holds more cities.
    """
    areas = np.uint16(s.areas)
    funds = np.int32(budget(s, observer))
    for i in range(WORD):
        city = first + i
        cities.real[city] = lookups.area_bit[city] != 0
        cities.in_zone[city] = lookups.area_bit[city] & areas != 0
        cities.connection[city] = shown_price(connection_cost(s, observer, city))
        cities.space_cost[city] = shown_price(s.space_cost[city])
    for i in range(WORD):
        city = first + i
        price = np.int32(house_price(s, observer, city))
        cities.price[city] = shown_price(price)
        cities.affordable[city] = price <= funds
    bits = lookups.seat_bits[observer]
    for i in range(WORD):
        city = first + i
        owners = s.owners[city]
        cities.house_0[city] = owners & bits[0] != 0
        cities.house_1[city] = owners & bits[1] != 0
        cities.house_2[city] = owners & bits[2] != 0
        cities.house_3[city] = owners & bits[3] != 0
        cities.house_4[city] = owners & bits[4] != 0
        cities.house_5[city] = owners & bits[5] != 0
        cities.house_trust[city] = owners & bits[MAX_PLAYERS] != 0


@kernel
def write_card_rows(cards: Card, table: Array) -> None:
    """Copy a sheet of cards to their table."""
    for first in range(0, len(table), WORD):
        write_rows(cards, table, first)


@kernel
def clear_rows(table: Array, first: int) -> None:
    """Fill a table with zeros from this row on."""
    clear_array(table[first:])
