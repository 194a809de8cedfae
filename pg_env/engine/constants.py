"""Filling in the constants that kernels call `r`, from a board and the options."""

from itertools import combinations_with_replacement

import numpy as np

from pg_env.components.board import TECHNOLOGIES, Board
from pg_env.components.zones import zones
from pg_env.engine.cards import FLUX_NUMBER, CardName
from pg_env.engine.classic import state as classic
from pg_env.engine.moves import so_many
from pg_env.engine.options import Options
from pg_env.engine.outpost import state as outpost
from pg_env.engine.state import (
    FAR,
    LOOSE,
    MAX_RAISE,
    NEVER,
    NO_CARD,
    OPENING_PLUG,
    OUTSIDE,
    PLACED,
    PLUG,
    SET_ASIDE,
    SOCKET,
    STEP_3,
    STEP_3_BACK,
    WORD,
    Rules,
)
from pg_env.support.files import fold
from pg_env.support.structs import Array

BID_LADDER = (0, 1, 2, 5, 10)
FLUX_BURNS, FLUX_POWERS = 3, 6

Cards = dict[CardName, int]


def build_rules(board: Board, players: int, options: Options, cards: Cards, revision: int) -> Array:
    rules = np.zeros(1, outpost.RULES if board.rule_set.is_outpost else classic.RULES)
    r = rules[0]
    _fill_table(r, board, players, options)
    _fill_deck(r, board, players, cards)
    _fill_opening(r, board, players, cards)
    edges = _fill_map(r, board, players, options)
    if board.rule_set.is_outpost:
        _fill_outpost(r, board, players, cards)
        r.edge_slot[: len(edges)] = [link for _, _, link in edges]
    else:
        _fill_fuels(r, board, players)
        _fill_plants(r, board, cards)
        _fill_classic(r, board, players, options, edges)
        r.burns_any_held_mix = revision == 1
        r.drops_any_fuel = r.fills_warehouse = revision <= 2
        r.step2_cards_stay_on_top = r.contract_acts_in_phase_4 = revision <= 2
    return rules


def area_bits(board: Board, areas: tuple[str, ...]) -> int:
    return sum(1 << i for i, area in enumerate(board.areas) if area in areas)


def _fill_table(r: Rules, board: Board, players: int, options: Options) -> None:
    rule_set, table = board.rule_set, board.table(players)
    r.is_outpost, r.hidden_money = rule_set.is_outpost, options.hidden_money
    r.players, r.money, r.max_rounds = players, board.money, options.max_rounds
    r.step2_cities, r.end_cities = table.step2_cities or NEVER, table.end_cities
    r.houses, r.market_size = rule_set.houses, rule_set.market_size
    r.current_market, r.cities_break_ties = rule_set.current_market, rule_set.cities_break_ties
    if players == 2:
        r.trust, r.trust_builds_by_cost = True, rule_set.trust_builds_by_cost
        r.trust_houses, r.trust_setup_houses = rule_set.trust_houses, rule_set.trust_setup_houses
    r.payments[:] = board.payments[-1]
    r.payments[: len(board.payments)] = board.payments
    raises = BID_LADDER if options.bids == "ladder" else range(MAX_RAISE + 1)
    r.raise_count = len(raises)
    r.raises[: len(raises)] = raises


def _fill_deck(r: Rules, board: Board, players: int, cards: Cards) -> None:
    table, copies = board.table(players), board.copies(players)
    r.card_count = sum(card < STEP_3 for card in cards.values())
    r.has_step3_card = "step3" in cards
    r.boxed[PLUG], r.boxed[SOCKET] = table.boxed_plugs, table.boxed_sockets
    for name, card in cards.items():
        if isinstance(name, int):
            r.number[card], r.copies[card] = name, copies[name]
            r.back[card] = PLUG if name <= board.largest_plug else SOCKET
        else:
            r.copies[card], r.promo[card] = 1, card != STEP_3
            r.back[card] = STEP_3_BACK if card == STEP_3 else SOCKET


def _fill_opening(r: Rules, board: Board, players: int, cards: Cards) -> None:
    rule_set = board.rule_set
    r.random_plugs, r.boxed_of_any_back = rule_set.random_plugs, board.table(players).boxed
    for number in board.copies(players):
        may_open = number <= board.largest_plug and number in (rule_set.opening_plugs or [number])
        r.dealt_as[cards[number]] = OPENING_PLUG if may_open else LOOSE
        r.boxable[cards[number]] = number not in rule_set.never_boxed + rule_set.placed_cards
    for stack, numbers, role in (
        (r.market_cards, rule_set.market_cards, PLACED),
        (r.top_cards, rule_set.top_cards, PLACED),
        (r.step2_cards, rule_set.step2_cards, SET_ASIDE),
    ):
        for i, number in enumerate(numbers):
            stack[i], r.dealt_as[cards[number]] = cards[number], role
    if rule_set.plugs_on_top > 1 or rule_set.top_cards or rule_set.opening_plugs or rule_set.step2_cards:
        r.stacked = rule_set.market_size + rule_set.plugs_on_top + len(rule_set.top_cards)


def _fill_map(r: Rules, board: Board, players: int, options: Options) -> list[tuple[int, int, int]]:
    """Return the edges, as (from, to, link)."""
    r.city_count, r.transit_cost = len(board.cities), board.rule_set.transit_cost
    r.spaces[:] = FAR
    areas = board.areas
    for i, city in enumerate(board.cities):
        r.area[i], r.space_count[i] = areas.index(city.area), len(city.spaces)
        r.spaces[i, : len(city.spaces)] = city.spaces
        r.opens[i, : len(city.spaces)] = city.opening_steps
    r.cheapest_space = r.spaces.min()
    choices = [options.areas] if options.areas else zones(board, players)
    r.zone_count = len(choices)
    r.zones[: len(choices)] = [area_bits(board, zone) for zone in choices]
    links = enumerate(board.linked_cities())
    edges = sorted(edge for link, (a, b) in links for edge in ((a, b, link), (b, a, link)))
    r.first_edge[:] = np.searchsorted([a for a, _, _ in edges], np.arange(len(r.first_edge)))
    r.edge_to[: len(edges)] = [b for _, b, _ in edges]
    return edges


def _fill_classic(
    r: classic.Rules, board: Board, players: int, options: Options, edges: list[tuple[int, int, int]]
) -> None:
    rule_set = board.rule_set
    r.discount, r.undercutting_plant_stays = rule_set.discount, rule_set.undercutting_plant_stays
    r.second_purchase, r.staged_deck = rule_set.second_purchase, rule_set.staged_deck
    r.replace_lowest_if_unsold = rule_set.replace_lowest_if_unsold
    r.order_after_auctions = rule_set.order_after_auctions
    r.first_pass_replaces_lowest = rule_set.first_pass_replaces_lowest
    r.next_ecological_on_sale = rule_set.next_ecological_on_sale
    r.ecological_plants_stay = rule_set.ecological_plants_stay
    r.lowest_leaves_each_round = rule_set.lowest_leaves_each_round
    _fill_privileges(r, board)
    r.remove_too_small, r.step2_shrinks_market = rule_set.remove_too_small, rule_set.step2_shrinks_market
    r.starting_cities = options.starting_cities
    for edge, (_, city, link) in enumerate(edges):
        r.edge_slot[edge] = edge
        r.edge_cost[edge] = board.links[link][2] or board.cities[city].district_cost or rule_set.transit_cost
    _fill_distances(r, edges)
    costs = [city.spaces[0] for city in board.cities]
    for cost, count in board.table(players).blocked.items():
        if count:
            r.blocked[costs.index(cost)] = count


def _fill_privileges(r: classic.Rules, board: Board) -> None:
    """Fill in what a house in each city entitles its owner to."""
    rule_set = board.rule_set
    r.bars_uranium, r.has_cheaper_fuel = bool(rule_set.uranium_areas), bool(rule_set.cheaper_fuel)
    for i, city in enumerate(board.cities):
        r.allows_uranium[i] = city.area in rule_set.uranium_areas
        for fuel, name in rule_set.cheaper_fuel.items():
            r.cheaper_fuels[i] |= (fold(name) == fold(city.name)) << board.fuel_names.index(fuel)


def cheapest_paths(cities: int, edges: Array, costs: Array) -> Array:
    """Return the cost between any two cities over these (from, to) edges. It is FAR where no path leads."""
    from scipy.sparse import csgraph, csr_matrix

    graph = csr_matrix((costs.astype(float), tuple(edges.T)), (cities, cities))
    return np.minimum(csgraph.floyd_warshall(graph), FAR).astype(np.int32)


def _fill_distances(r: classic.Rules, edges: list[tuple[int, int, int]]) -> None:
    """Find the cheapest paths inside each zone."""
    cities, zones = int(r.city_count), r.zones[: r.zone_count]
    words = -(-cities // WORD)
    if len(zones) * cities * words > len(r.distances):
        return
    r.distance_words, ends = words, np.array([edge[:2] for edge in edges], np.int64).reshape(-1, 2)
    tables = r.distances[: len(zones) * cities * words].reshape(len(zones), cities, -1)
    for table, zone in zip(tables, zones, strict=True):
        inside = zone >> r.area[:cities] & 1 == 1
        used = np.flatnonzero(inside[ends].all(axis=1))
        paths = cheapest_paths(cities, ends[used], r.edge_cost[used])
        table[:, :cities] = np.where(inside, paths - r.transit_cost, OUTSIDE)


def _fill_fuels(r: classic.Rules, board: Board, players: int) -> None:
    names = board.fuel_names
    r.fuel_count = len(names)
    r.uranium = names.index("uranium") if "uranium" in names else classic.NO_FUEL
    r.prices[:, 0] = FAR
    for i, name in enumerate(names):
        fuel = board.fuels[name]
        r.tokens[i], r.start[i], r.slots[i] = fuel.tokens, fuel.start, len(fuel.prices)
        r.prices[i, 1 : len(fuel.prices) + 1] = fuel.prices[::-1]
        r.price_sums[i, 1:] = r.prices[i, 1:].cumsum()
        r.refill[:, i] = {int(count): row for count, row in fuel.refill.items()}[players]
        r.hybrid[i] = name in board.rule_set.hybrid_fuels
        if name == "coal" and board.rule_set.storage_coal_price:
            r.prices[i, 0] = board.rule_set.storage_coal_price
    for kind in range(classic.ECOLOGICAL):
        kinds = {kind, classic.ANY_FUEL, classic.HYBRID if kind < len(names) and r.hybrid[kind] else kind}
        r.counts_as[kind] = sum(so_many(counted, 1) for counted in kinds)


def _fill_plants(r: classic.Rules, board: Board, cards: Cards) -> None:
    kinds: dict[str, int] = {name: i for i, name in enumerate(board.fuel_names)}
    kinds |= {"hybrid": classic.HYBRID, "none": classic.ECOLOGICAL}
    r.fuel_of[:] = classic.ECOLOGICAL
    for plant in board.plants:
        if plant.number in cards:
            _fill_plant(r, cards[plant.number], kinds[plant.fuel], plant.burns, plant.powers)
    if "flux" in cards:
        r.flux = cards["flux"]
        r.number[r.flux] = FLUX_NUMBER
        _fill_plant(r, r.flux, classic.ANY_FUEL, FLUX_BURNS, FLUX_POWERS)
    r.phase_out_card = cards.get(board.rule_set.phase_out_plant, NO_CARD)


def _fill_plant(r: classic.Rules, card: int, kind: int, burns: int, powers: int) -> None:
    r.fuel_of[card], r.burns[card], r.powers[card] = kind, burns, powers
    flexible = {classic.HYBRID: np.flatnonzero(r.hybrid).tolist(), classic.ANY_FUEL: [*range(r.fuel_count)]}
    fuels = flexible.get(kind, [kind])
    for mix, tokens in enumerate(combinations_with_replacement(fuels, burns)):
        r.mix_count[card] += 1
        for fuel in tokens:
            r.mixes[card, mix, fuel] += 1


def _fill_outpost(r: outpost.Rules, board: Board, players: int, cards: Cards) -> None:
    kinds = {"plant": outpost.PLANT, "shelter": outpost.SHELTER, "technology": outpost.TECHNOLOGY}
    in_play = [card for card in board.cards if card.number in cards]
    for card in in_play:
        i = cards[card.number]
        r.kind[i] = kinds[card.kind]
        r.workers[i], r.powers[i], r.beds[i] = card.workers, card.powers, card.beds
        if card.name:
            r.technology[TECHNOLOGIES.index(card.name)] = i
    best_first = sorted(in_play, key=lambda card: (-card.powers, card.workers, -card.beds, card.number))
    plants = [cards[card.number] for card in best_first if card.kind == "plant"]
    shelters = [cards[card.number] for card in best_first if card.kind == "shelter"]
    r.plant_count, r.shelter_count = len(plants), len(shelters)
    r.plants[: len(plants)], r.shelters[: len(shelters)] = plants, shelters
    r.plant_bit[plants] = 1 << np.arange(len(plants), dtype=np.int64)
    r.site[: len(board.cities)] = [kinds[str(city.site)] for city in board.cities]
    r.tile_count = len(board.link_cost_tiles)
    r.tiles[: r.tile_count] = sorted(board.link_cost_tiles)
    wages = np.repeat(board.wages[::-1], board.table(players).workers_per_wage or 0)
    r.worker_count = len(wages)
    r.wages[1 : len(wages) + 1] = wages
