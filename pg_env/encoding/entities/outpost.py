"""The entities of Outpost."""

import numpy as np

from pg_env.components.limits import MAX_CARD_NUMBERS
from pg_env.encoding.entities.shared import (
    clear_rows,
    row_of_card,
    seat_and_row,
    shown_price,
    write_card_rows,
    write_cities,
    write_deck,
    write_game,
    write_player,
)
from pg_env.encoding.entities.state import (
    EntityLookups,
    Link,
    OutpostCard,
    OutpostCity,
    OutpostGame,
    OutpostPlayer,
    OutpostSlot,
)
from pg_env.encoding.intrinsics import Tables, row_at, sheet, write_rows
from pg_env.encoding.lookups import company_at
from pg_env.engine.bidding import current_market_size
from pg_env.engine.moves import argument_of
from pg_env.engine.network import budget
from pg_env.engine.outpost import company
from pg_env.engine.outpost.market import minimum_bid
from pg_env.engine.outpost.state import COMPANY_SPACES, HOUSE, PLANT, SHELTER, Rules, State
from pg_env.engine.outpost.structures import site_price
from pg_env.engine.state import BID, INSTALL, TRUST, WORD
from pg_env.support.intrinsics import clear, copy_into
from pg_env.support.jit import inlined, kernel
from pg_env.support.structs import Array


@inlined
def write_outpost(s: State, r: Rules, lookups: EntityLookups, observer: int, tables: Tables) -> None:
    """Write a seat's entities."""
    game, players, market, card_table, city_table, links = tables
    cards = sheet(OutpostCard)
    clear(cards)
    write_deck(s, r, lookups, cards)
    _write_holdings(s, r, observer, cards)
    _write_market(s, r, market, cards)
    _write_game(s, r, lookups, observer, row_at(OutpostGame, game, 0, 0))
    for turn in range(r.players + r.trust):
        seat, row = seat_and_row(s, r, observer, turn)
        player = row_at(OutpostPlayer, players, 0, row)
        write_player(s, r, lookups, observer, seat, turn, player)
        _write_company(s, r, seat, player)
    clear_rows(players, r.players + r.trust)
    _write_cities(s, r, lookups, observer, city_table)
    real_links = r.first_edge[r.city_count] // 2
    for link in range(len(links)):
        entry = row_at(Link, links, 0, link)
        entry.real = link < real_links
        entry.cost = s.link_cost[link]
    write_card_rows(cards, card_table)


@inlined
def _write_game(s: State, r: Rules, lookups: EntityLookups, observer: int, game: OutpostGame) -> None:
    write_game(s, r, lookups, observer, game)
    game.for_hire = s.labor_market
    game.wage = company.wage(s, r, observer)
    game.hired = s.hired
    game.second_auction = s.second_auction
    game.trust_wants_shelter = s.trust_site == SHELTER


@inlined
def _write_company(s: State, r: Rules, seat: int, player: OutpostPlayer) -> None:
    player.capacity = company.capacity(s, r, seat)
    player.workers = s.workers[seat]
    player.robots = s.robots[seat]
    player.beds = s.beds[seat]
    player.workers_needed = company.workers_needed(s, r, seat)
    player.plant_spaces = s.sites[seat, PLANT]
    player.shelter_spaces = s.sites[seat, SHELTER]
    player.plant_cards = s.card_counts[seat, PLANT]
    player.shelter_cards = s.card_counts[seat, SHELTER]
    player.outpost_plants = s.on_outposts[seat, PLANT]
    player.outpost_shelters = s.on_outposts[seat, SHELTER]
    player.outpost_houses = s.on_outposts[seat, HOUSE]
    player.moon_base = company.has_placed_moon_base(s, r, seat) * (1 + s.moon_space)
    placed = s.placed[seat]
    player.installed_0 = placed[0]
    player.installed_1 = placed[1]
    player.installed_2 = placed[2]
    player.installed_3 = placed[3]
    player.installed_4 = placed[4]


@inlined
def _write_holdings(s: State, r: Rules, observer: int, cards: OutpostCard) -> None:
    for row, held in enumerate(
        (cards.held_0, cards.held_1, cards.held_2, cards.held_3, cards.held_4, cards.held_5)
    ):
        if row < r.players:
            copy_into(held, s.cards[company_at(r, observer, row), 1 : MAX_CARD_NUMBERS + 1])
    if r.trust:
        copy_into(cards.held_trust, s.cards[TRUST, 1 : MAX_CARD_NUMBERS + 1])
    for space in range(COMPANY_SPACES + 1):
        cards.installed[row_of_card(s.placed[observer, space])] += 1
    if s.decision == INSTALL:
        for i in range(s.move_count):
            card = argument_of(s.moves[i])
            cards.to_install[row_of_card(card)] = company.in_supply(s, s.seat, card)


@kernel
def _write_market(s: State, r: Rules, table: Array, cards: OutpostCard) -> None:
    current = current_market_size(s)
    for slot in range(len(table) - 1, -1, -1):
        row = row_at(OutpostSlot, table, 0, slot)
        card = s.market[slot]
        on_sale = slot < current
        row.card = card
        row.on_sale = on_sale
        row.minimum_bid = minimum_bid(s, r, slot) if on_sale else 0
        row.copies = s.copies[slot]
        row.discount = s.discount[slot]
        row.at_auction = (s.decision == BID) & (slot == s.lot_slot)
        cards.market_slot[row_of_card(card)] = slot + 1
        cards.on_sale[row_of_card(card)] = on_sale
        cards.in_market[row_of_card(card)] += s.copies[slot]


@kernel
def _write_cities(s: State, r: Rules, lookups: EntityLookups, observer: int, table: Array) -> None:
    cities = sheet(OutpostCity)
    funds = np.int32(budget(s, observer))
    for first in range(0, len(table), WORD):
        if first >= r.city_count:
            clear_rows(table, first)
            return
        write_cities(s, r, lookups, observer, cities, first)
        for i in range(WORD):
            price = np.int32(site_price(s, r, observer, first + i))
            cities.site_price[first + i] = shown_price(price)
            cities.site_affordable[first + i] = price <= funds
            cities.site_owner[first + i] = 0
        for row in range(r.players + r.trust):
            holder = np.int8(1 << company_at(r, observer, row))
            for i in range(WORD):
                cities.site_owner[first + i] |= np.uint8(row + 1) * (s.site_owner[first + i] == holder)
        write_rows(cities, table, first)
