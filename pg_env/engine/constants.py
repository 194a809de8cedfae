"""Filling in the constants that kernels call `r`, from a board and the options.

This module has those that both families share. Each family has a module like it for its own.
"""

import numpy as np

from pg_env.components.board import Board
from pg_env.components.zones import zones
from pg_env.engine.cards import CardName, area_cards
from pg_env.engine.classic import constants as classic_constants
from pg_env.engine.classic import state as classic
from pg_env.engine.options import Options
from pg_env.engine.outpost import constants as outpost_constants
from pg_env.engine.outpost import state as outpost
from pg_env.engine.state import (
    FAR,
    LOOSE,
    MAX_RAISE,
    NEVER,
    OPENING_PLUG,
    PLACED,
    PLUG,
    SET_ASIDE,
    SOCKET,
    STEP_3,
    STEP_3_BACK,
    Rules,
)
from pg_env.support.structs import Array

BID_LADDER = (0, 1, 2, 5, 10)

Cards = dict[CardName, int]


def build_rules(board: Board, players: int, options: Options, cards: Cards, revision: int) -> Array:
    rules = np.zeros(1, outpost.RULES if board.rule_set.is_outpost else classic.RULES)
    r = rules[0]
    _fill_table(r, board, players, options)
    _fill_deck(r, board, players, cards)
    _fill_opening(r, board, players, cards)
    _fill_planned_deck(r, board, players, cards)
    _fill_area_cards(r, board, cards)
    _fill_cities(r, board)
    _fill_zones(r, board, players, options)
    links = _fill_edges(r, board)
    if board.rule_set.is_outpost:
        outpost_constants.fill(r, board, players, cards, links)
    else:
        classic_constants.fill(r, board, players, cards, links)
        classic_constants.fill_revision(r, revision)
        r.starting_cities = options.starting_cities
    return rules


def area_bits(board: Board, areas: tuple[str, ...]) -> int:
    return _zone_bits(board.areas, areas)


def _zone_bits(all_areas: list[str], zone: tuple[str, ...]) -> int:
    return sum(1 << i for i, area in enumerate(all_areas) if area in zone)


def _fill_table(r: Rules, board: Board, players: int, options: Options) -> None:
    rule_set = board.rule_set
    table = board.table(players)
    r.is_outpost = rule_set.is_outpost
    r.hidden_money = options.hidden_money
    r.max_rounds = options.max_rounds
    r.players = players
    r.money = board.money
    r.step2_cities = table.step2_cities or NEVER
    r.end_cities = table.end_cities
    r.houses = rule_set.houses
    r.market_size = rule_set.market_size
    r.current_market = rule_set.current_market
    r.cities_break_ties = rule_set.cities_break_ties
    if players == 2:
        r.trust = True
        r.trust_builds_by_cost = rule_set.trust_builds_by_cost
        r.trust_houses = rule_set.trust_houses
        r.trust_setup_houses = rule_set.trust_setup_houses
    r.payments[:] = board.payments[-1]
    r.payments[: len(board.payments)] = board.payments
    raises = BID_LADDER if options.bids == "ladder" else range(MAX_RAISE + 1)
    r.raise_count = len(raises)
    r.raises[: len(raises)] = raises


def _fill_deck(r: Rules, board: Board, players: int, cards: Cards) -> None:
    table = board.table(players)
    copies = board.copies(players)
    numbered = [cards[number] for number in copies]
    r.card_count = max(card for card in cards.values() if card < STEP_3)
    r.has_step3_card = "step3" in cards
    r.cards_under_step3 = board.rule_set.cards_under_step3
    r.boxed[PLUG] = table.boxed_plugs
    r.boxed[SOCKET] = table.boxed_sockets
    r.boxed_of_any_back = table.boxed
    r.number[numbered] = list(copies)
    r.copies[numbered] = list(copies.values())
    r.back[numbered] = [PLUG if number <= board.largest_plug else SOCKET for number in copies]
    for name, card in cards.items():
        if isinstance(name, str):
            r.copies[card] = 1
            r.promo[card] = card != STEP_3
            r.back[card] = STEP_3_BACK if card == STEP_3 else SOCKET


def _fill_opening(r: Rules, board: Board, players: int, cards: Cards) -> None:
    rule_set = board.rule_set
    numbers = list(board.copies(players))
    plugs = [number for number in rule_set.opening_plugs or numbers if number <= board.largest_plug]
    kept = rule_set.never_boxed + rule_set.placed_cards
    r.random_plugs = rule_set.random_plugs
    r.dealt_as[[cards[number] for number in plugs if number in cards]] = OPENING_PLUG
    r.boxable[[cards[number] for number in numbers if number not in kept]] = True
    for stack, placed, role in (
        (r.market_cards, rule_set.market_cards, PLACED),
        (r.top_cards, rule_set.top_cards, PLACED),
        (r.step2_cards, rule_set.step2_cards, SET_ASIDE),
    ):
        for i, number in enumerate(placed):
            stack[i] = cards[number]
            r.dealt_as[cards[number]] = role
    if rule_set.plugs_on_top > 1 or rule_set.top_cards or rule_set.opening_plugs or rule_set.step2_cards:
        r.stacked = rule_set.market_size + rule_set.plugs_on_top + len(rule_set.top_cards)


def _fill_planned_deck(r: Rules, board: Board, players: int, cards: Cards) -> None:
    plan = board.rule_set.planned_market
    if not plan:
        return
    numbers = list(board.copies(players))
    in_order = [cards[number] for number in numbers if number <= plan.in_order_to]
    later = [cards[number] for number in numbers if number > plan.in_order_to]
    last = [cards[number] for number in numbers if number > plan.with_step3_to]
    r.planned_market = True
    r.market_size = players
    r.stacked = len(in_order)
    r.in_order_to = later[0] - 1 if later else STEP_3 - 1
    r.with_step3_to = last[0] - 1 if last else STEP_3 - 1
    r.boxable[:] = False
    r.dealt_as[in_order] = PLACED
    r.dealt_as[later] = LOOSE


def _fill_area_cards(r: Rules, board: Board, cards: Cards) -> None:
    """An area's plant is dealt as the one that it replaces would be."""
    for card, _, plant in area_cards(board, cards):
        usual = cards[plant.number]
        r.replaces[card] = usual
        r.card_count = max(r.card_count, card)
        for column in (r.number, r.copies, r.back, r.dealt_as, r.boxable):
            column[card] = column[usual]


def _fill_cities(r: Rules, board: Board) -> None:
    count = len(board.cities)
    room = r.spaces.shape[1]
    areas = board.areas
    r.city_count = count
    r.transit_cost = board.rule_set.transit_cost
    r.area[:count] = [areas.index(city.area) for city in board.cities]
    r.space_count[:count] = [len(city.spaces) for city in board.cities]
    r.spaces[:] = FAR
    r.spaces[:count] = [_padded(city.spaces, room, FAR) for city in board.cities]
    r.opens[:count] = [_padded(city.opening_steps, room, 0) for city in board.cities]
    r.cheapest_space = r.spaces.min()


def _padded(values: list[int], size: int, filler: int) -> list[int]:
    return values + [filler] * (size - len(values))


def _fill_zones(r: Rules, board: Board, players: int, options: Options) -> None:
    areas = board.areas
    choices = [options.areas] if options.areas else zones(board, players)
    r.zone_count = len(choices)
    r.zones[: len(choices)] = [_zone_bits(areas, zone) for zone in choices]


def _fill_edges(r: Rules, board: Board) -> list[int]:
    """Return the link of each edge."""
    links = enumerate(board.linked_cities())
    edges = sorted(edge for link, (a, b) in links for edge in ((a, b, link), (b, a, link)))
    r.first_edge[:] = np.searchsorted([a for a, _, _ in edges], np.arange(len(r.first_edge)))
    r.edge_to[: len(edges)] = [b for _, b, _ in edges]
    return [link for _, _, link in edges]
