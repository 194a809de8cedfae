"""Filling in the classic game's own constants."""

from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from pg_env.components.board import Board
from pg_env.components.zones import islands
from pg_env.engine.cards import FLUX_BURNS, FLUX_NUMBER, FLUX_POWERS, CardName, area_cards, plants_by_id
from pg_env.engine.classic.state import ANY_FUEL, ECOLOGICAL, HYBRID, NO_FUEL, Rules
from pg_env.engine.distances import reach_tables
from pg_env.engine.moves import so_many
from pg_env.engine.state import FAR, NO_CARD, WORD
from pg_env.support.structs import Array

Cards = dict[CardName, int]

# `Rules` has these fields just as a `RuleSet` has them.
_COPIED_RULES = (
    "discount",
    "undercutting_plant_stays",
    "second_purchase",
    "replace_lowest_if_unsold",
    "first_pass_replaces_lowest",
    "order_after_auctions",
    "next_ecological_on_sale",
    "ecological_plants_stay",
    "lowest_leaves_each_round",
    "remove_too_small",
    "staged_deck",
    "step2_shrinks_market",
    "step2_updates_twice",
    "full_map_starts_step2",
    "step3_card_starts_step2",
    "one_token_at_a_time",
    "step3_surcharge",
    "outage_penalty",
    "must_power",
    "jump",
    "round1_needs_jump",
    "link_cost_limit",
    "crossing_cost",
)


def fill(r: Rules, board: Board, players: int, cards: Cards, links: list[int]) -> None:
    """`links` has the link of each edge."""
    for name in _COPIED_RULES:
        setattr(r, name, getattr(board.rule_set, name))
    _fill_fuels(r, board, players)
    _fill_prices(r, board)
    _fill_north_market(r, board, players)
    _fill_plants(r, board, cards)
    _fill_special_plants(r, board, cards)
    _fill_mines(r, board, players, cards)
    _fill_privileges(r, board)
    _fill_special_cities(r, board, players)
    _fill_links(r, board, links)


def fill_revision(r: Rules, revision: int) -> None:
    """Switch on the rules that later revisions have corrected."""
    r.burns_any_held_mix = revision == 1
    r.drops_any_fuel = revision <= 2
    r.fills_warehouse = revision <= 2
    r.step2_cards_stay_on_top = revision <= 2
    r.contract_acts_in_phase_4 = revision <= 2


def _fill_fuels(r: Rules, board: Board, players: int) -> None:
    names = board.fuel_names
    r.fuel_count = len(names)
    r.uranium = names.index("uranium") if "uranium" in names else NO_FUEL
    for i, name in enumerate(names):
        fuel = board.fuels[name]
        r.tokens[i] = fuel.tokens
        r.start[i] = fuel.start
        r.slots[i] = len(fuel.prices)
        r.refill[:, i] = _for_players(fuel.refill, players)
        r.hybrid[i] = name in board.rule_set.hybrid_fuels
    for kind in range(ECOLOGICAL):
        kinds = {kind, ANY_FUEL}
        if kind < len(names) and r.hybrid[kind]:
            kinds.add(HYBRID)
        r.counts_as[kind] = sum(so_many(counted, 1) for counted in kinds)


def _for_players(rows: dict[Any, tuple[int, int, int]], players: int) -> tuple[int, int, int]:
    return rows[str(players)]


def _fill_prices(r: Rules, board: Board) -> None:
    rule_set = board.rule_set
    names = board.fuel_names
    r.prices[:, 0] = FAR
    for i, name in enumerate(names):
        _write_track(r.prices[i], board.fuels[name].prices)
    r.price_sums[:, 1:] = r.prices[:, 1:].cumsum(axis=1)
    if rule_set.storage_coal_price and "coal" in names:  # A board may leave its edition's rule idle.
        r.prices[names.index("coal"), 0] = rule_set.storage_coal_price
    r.price_limits[:] = rule_set.price_limits or FAR
    r.glut_fuel = NO_FUEL
    if rule_set.oil_glut:
        prices = board.fuels["oil"].prices
        r.glut_fuel = names.index("oil")
        r.most_oil_shift = len(prices) - prices.count(prices[0])
    price_rules = (rule_set.cheaper_fuel, rule_set.oil_glut, rule_set.price_limits, rule_set.step3_surcharge)
    r.plain_prices = not any(price_rules) and not board.north_fuels


def _write_track(row: Array, prices: list[int]) -> None:
    """Write a market's prices so that the number of its tokens indexes the price of the next."""
    row[1 : len(prices) + 1] = prices[::-1]


def _fill_north_market(r: Rules, board: Board, players: int) -> None:
    r.has_north_market = bool(board.north_fuels)
    r.north_prices[:, 0] = FAR
    for name, fuel in board.north_fuels.items():
        i = board.fuel_names.index(name)
        r.north_start[i] = fuel.start
        r.north_slots[i] = len(fuel.prices)
        r.north_refill[:, i] = _for_players(fuel.refill, players)
        _write_track(r.north_prices[i], fuel.prices)


def _fill_plants(r: Rules, board: Board, cards: Cards) -> None:
    kinds: dict[str, int] = {name: i for i, name in enumerate(board.fuel_names)}
    kinds |= {"hybrid": HYBRID, "none": ECOLOGICAL}
    mines = board.mines
    rows = {
        card: (ECOLOGICAL, 0, 0, 0)
        if plant.number in mines
        else (kinds[plant.fuel], plant.burns, plant.storage, plant.powers)
        for card, plant in plants_by_id(board, cards).items()
    }
    if "flux" in cards:
        r.flux = cards["flux"]
        r.number[r.flux] = FLUX_NUMBER
        rows[cards["flux"]] = (ANY_FUEL, FLUX_BURNS, 2 * FLUX_BURNS, FLUX_POWERS)
    r.fuel_of[:] = ECOLOGICAL
    columns = (r.fuel_of, r.burns, r.stores, r.powers)
    for column, values in zip(columns, zip(*rows.values(), strict=True), strict=True):
        column[list(rows)] = values
    _fill_mixes(r, {card: row[:2] for card, row in rows.items()})


def _fill_mixes(r: Rules, plants: dict[int, tuple[int, int]]) -> None:
    """List the sets of tokens that each plant runs on, from its kind of fuel and what it burns."""
    flexible = {HYBRID: np.flatnonzero(r.hybrid).tolist(), ANY_FUEL: list(range(r.fuel_count))}
    mixes = r.mixes
    mix_count = r.mix_count
    for card, (kind, burns) in plants.items():
        choices = list(combinations_with_replacement(flexible.get(kind, [kind]), burns))
        mix_count[card] = len(choices)
        for mix, tokens in enumerate(choices):
            for fuel in set(tokens):
                mixes[card, mix, fuel] = tokens.count(fuel)


def _fill_special_plants(r: Rules, board: Board, cards: Cards) -> None:
    rule_set = board.rule_set
    r.phase_out_card = cards.get(rule_set.phase_out_plant, NO_CARD)
    r.step1_barred_fuels = sum(1 << board.fuel_names.index(name) for name in set(rule_set.step1_barred_fuels))
    r.boxed_when_barred[[cards[number] for number in rule_set.boxed_when_barred if number in cards]] = True
    for card, area, _ in area_cards(board, cards):
        r.has_area_plants = True
        r.card_area[card] = area


def _fill_mines(r: Rules, board: Board, players: int, cards: Cards) -> None:
    market = board.uranium_market
    if not market:
        return
    plants = plants_by_id(board, cards)
    mines = [cards[number] for number in board.mines if number in cards]
    r.mine_count = len(mines)
    for place, card in enumerate(mines):
        r.mines[place] = card
        r.mine_bit[card] = 1 << place
        r.mine_output[card] = plants[card].powers
    r.uranium_start = market.start
    r.uranium_slots = len(market.prices)
    r.uranium_removed[:] = _for_players(market.removed, players)
    r.uranium_prices[: len(market.prices)] = market.prices[::-1]


def _fill_privileges(r: Rules, board: Board) -> None:
    """Fill in what a house in each city entitles its owner to."""
    rule_set = board.rule_set
    r.bars_uranium = bool(rule_set.uranium_areas)
    r.allows_uranium[: len(board.cities)] = [city.area in rule_set.uranium_areas for city in board.cities]
    for fuel, name in rule_set.cheaper_fuel.items():
        r.cheaper_fuels[board.city_index(name)] |= 1 << board.fuel_names.index(fuel)


def _fill_special_cities(r: Rules, board: Board, players: int) -> None:
    rule_set = board.rule_set
    r.limits_first_house = bool(rule_set.foreign_cities or rule_set.first_cities)
    r.first_city[: len(board.cities)] = not rule_set.first_cities
    for name in rule_set.first_cities:
        r.first_city[board.city_index(name)] = True
    for name in rule_set.foreign_cities:
        r.first_city[board.city_index(name)] = False
        r.foreign[board.city_index(name)] = True
    if rule_set.crossing_cost:
        for island, cities in enumerate(islands(board)):
            r.island[cities] = island
    costs = [city.spaces[0] for city in board.cities]
    for cost, count in board.table(players).blocked.items():
        if count:
            r.blocked[costs.index(cost)] = count


def _fill_links(r: Rules, board: Board, links: list[int]) -> None:
    """Fill in the cost of each edge, and the cheapest paths inside each zone if there is room for them."""
    transit_cost = board.rule_set.transit_cost
    cities = len(board.cities)
    starts = np.repeat(range(cities), np.diff(r.first_edge[: cities + 1])).tolist()
    ends = r.edge_to[: len(links)].tolist()
    costs = [
        board.links[link][2] or board.cities[end].district_cost or transit_cost
        for link, end in zip(links, ends, strict=True)
    ]
    r.edge_slot[: len(links)] = range(len(links))
    r.edge_cost[: len(links)] = costs
    zones = tuple(r.zones[: r.zone_count].tolist())
    words = -(-cities // WORD)
    rows = len(zones) * cities * words
    if rows <= len(r.distances):
        edges = tuple(zip(starts, ends, costs, strict=True))
        tables = r.distances[:rows].reshape(len(zones), cities, -1)
        tables[:, :, :cities] = reach_tables(edges, tuple(r.area[:cities].tolist()), zones, transit_cost)
        r.distance_words = words
