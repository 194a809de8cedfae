"""The entities of any edition but Outpost."""

from pg_env.components.limits import MAX_FUELS
from pg_env.encoding.entities.shared import (
    clear_rows,
    row_of_card,
    seat_and_row,
    write_card_rows,
    write_cities,
    write_deck,
    write_game,
    write_player,
)
from pg_env.encoding.entities.state import (
    ClassicCard,
    ClassicCity,
    ClassicGame,
    ClassicPlayer,
    ClassicSlot,
    EntityLookups,
    Fuel,
)
from pg_env.encoding.intrinsics import Tables, row_at, sheet, write_rows
from pg_env.encoding.lookups import company_at
from pg_env.engine.bidding import current_market_size
from pg_env.engine.classic.jumps import may_use_links
from pg_env.engine.classic.market import minimum_bid
from pg_env.engine.classic.plants import capacity, tokens_missing
from pg_env.engine.classic.prices import price_for
from pg_env.engine.classic.state import MAX_PLANTS, Rules, State
from pg_env.engine.classic.trust import trust_cost_range
from pg_env.engine.state import (
    BLOCKED,
    FAR,
    MARKED,
    MARKET_SLOTS,
    NO_CARD,
    PLACE_TRUST,
    RUN,
    SELL_URANIUM,
    SUPPLY_CONTRACT,
    SURPLUS,
    THEME_PARK,
    TRANSFORMER,
    WAREHOUSE,
    WORD,
    has,
)
from pg_env.support.intrinsics import clear
from pg_env.support.jit import inlined, kernel
from pg_env.support.structs import Array

_FIRST_FUEL = list(ClassicPlayer.declared).index("coal")


@inlined
def write_classic(s: State, r: Rules, lookups: EntityLookups, observer: int, tables: Tables) -> None:
    """Write a seat's entities."""
    game, players, market, card_table, city_table, fuels = tables
    cards = sheet(ClassicCard)
    clear(cards)
    write_deck(s, r, lookups, cards)
    _write_players(s, r, lookups, observer, players, cards)
    _write_market(s, r, market, cards)
    if r.mine_count:
        _write_mines(s, r, observer, cards)
    if lookups.card_rows > r.card_count:
        _write_promos(s, r, lookups, observer, cards)
    _write_game(s, r, lookups, observer, row_at(ClassicGame, game, 0, 0))
    _write_fuels(s, r, lookups, observer, fuels)
    _write_cities(s, r, lookups, observer, city_table)
    write_card_rows(cards, card_table)


@inlined
def _write_game(s: State, r: Rules, lookups: EntityLookups, observer: int, game: ClassicGame) -> None:
    write_game(s, r, lookups, observer, game)
    game.output = s.output
    game.sold = s.sold
    game.opted_out = s.opted_out
    game.discount_expired = s.discount_expired
    game.phased_out = s.phased_out
    game.depleted_twice = s.depleted_twice
    game.stacked = max(s.stacked - s.drawn, 0)
    game.set_aside = (r.step2_cards[0] != NO_CARD) & (s.step2_cards_at == 0)
    game.transformed = s.transformed
    game.trust_lowest_cost = game.trust_highest_cost = 0
    if r.trust_builds_by_cost and s.decision == PLACE_TRUST:
        game.trust_lowest_cost, game.trust_highest_cost = trust_cost_range(s)


@kernel
def _write_players(
    s: State, r: Rules, lookups: EntityLookups, observer: int, table: Array, cards: ClassicCard
) -> None:
    for turn in range(r.players + r.trust):
        seat, row = seat_and_row(s, r, observer, turn)
        player = row_at(ClassicPlayer, table, 0, row)
        plants = s.plants[seat]
        clear(player)
        write_player(s, r, lookups, observer, seat, turn, player)
        player.plant_0 = plants[0]
        player.plant_1 = plants[1]
        player.plant_2 = plants[2]
        player.capacity = r.powers[plants[0]] + r.powers[plants[1]] + r.powers[plants[2]]
        for slot in range(MAX_PLANTS):
            cards.owner[row_of_card(plants[slot])] = row + 1
        for fuel in range(MAX_FUELS):
            table[row, _FIRST_FUEL + lookups.fuel_row[fuel]] = s.fuel[seat, fuel]
        if r.bars_uranium | s.transformed:
            player.barred = r.bars_uranium and turn < r.players and not has(s.uranium_buyers, seat)
            player.capacity = capacity(s, r, seat)
    if s.decision == RUN:
        for slot in range(MAX_PLANTS):
            cards.ran[row_of_card(s.plants[s.seat, slot])] = has(s.ran, slot)
    for row in range(r.players + r.trust, len(table)):
        clear(row_at(ClassicPlayer, table, 0, row))


@kernel
def _write_mines(s: State, r: Rules, observer: int, cards: ClassicCard) -> None:
    for mine in range(r.mine_count):
        card_row = row_of_card(r.mines[mine])
        cards.ran[card_row] = s.decision == SELL_URANIUM and has(s.ran, mine)
        for row in range(r.players):
            if has(s.mines[company_at(r, observer, row)], mine):
                cards.owner[card_row] = row + 1


@kernel
def _write_market(s: State, r: Rules, table: Array, cards: ClassicCard) -> None:
    current = current_market_size(s)
    for slot in range(min(len(table), MARKET_SLOTS)):
        row = row_at(ClassicSlot, table, 0, slot)
        card = s.market[slot]
        clear(row)
        row.card = card
        cards.market_slot[row_of_card(card)] = slot + 1
    for slot in range(current):
        row = row_at(ClassicSlot, table, 0, slot)
        card = s.market[slot]
        cards.on_sale[row_of_card(card)] = 1
        row.on_sale = 1
        row.minimum_bid = minimum_bid(s, r, slot)
        row.discounted = card == s.discounted


@inlined
def _write_promos(s: State, r: Rules, lookups: EntityLookups, observer: int, cards: ClassicCard) -> None:
    for card in range(TRANSFORMER, SURPLUS + 1):
        cards.unseen[row_of_card(lookups.card_row[card])] = s.unseen[card]
    if s.transformed:
        cards.owner[row_of_card(lookups.card_row[TRANSFORMER])] = cards.owner[row_of_card(s.transformed)]
    for card, owners in (
        (WAREHOUSE, s.warehouse),
        (THEME_PARK, s.theme_park),
        (SUPPLY_CONTRACT, s.supply_contract),
    ):
        for row in range(r.players):
            if has(owners, company_at(r, observer, row)):
                cards.owner[row_of_card(lookups.card_row[card])] = row + 1


@kernel
def _write_fuels(s: State, r: Rules, lookups: EntityLookups, observer: int, table: Array) -> None:
    for kind in range(MAX_FUELS + 1):
        clear(row_at(Fuel, table, 0, kind))
    for fuel in range(MAX_FUELS):  # A loop of fixed length is unrolled.
        if fuel < r.fuel_count:
            row = row_at(Fuel, table, 0, lookups.fuel_row[fuel])
            price = price_for(s, r, observer, fuel)
            row.real = 1
            row.price = price if price < FAR else 0
            row.on_market = s.fuel_market[fuel]
            row.supply = s.supply[fuel]
            row.missing = tokens_missing(s, r, observer, fuel)


@kernel
def _write_cities(s: State, r: Rules, lookups: EntityLookups, observer: int, table: Array) -> None:
    cities = sheet(ClassicCity)
    for first in range(0, len(table), WORD):
        if first >= r.city_count:
            clear_rows(table, first)
            return
        write_cities(s, r, lookups, observer, cities, first)
        for i in range(WORD):
            city = first + i
            houses = cities.house_0[city] + cities.house_1[city] + cities.house_2[city] + cities.house_3[city]
            cities.houses[city] = (
                houses + cities.house_4[city] + cities.house_5[city] + cities.house_trust[city]
            )
            cities.marked[city] = s.owners[city] & MARKED != 0
            cities.blocked[city] = s.owners[city] & BLOCKED != 0
        if not may_use_links(s, r, observer):
            for i in range(WORD):
                cities.price[first + i] = 0
                cities.affordable[first + i] = 0
        write_rows(cities, table, first)
