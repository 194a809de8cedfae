"""What the inputs need to know of a board, beyond its rules record."""

import numpy as np

from pg_env.agents.inputs.state import ATLAS, CLOSED
from pg_env.components.limits import MAX_FUELS
from pg_env.engine.setup import Setup
from pg_env.support.files import fold
from pg_env.support.structs import Array


def atlases_of(setups: tuple[Setup, ...]) -> Array:
    atlases = np.zeros(len(setups), ATLAS)
    for atlas, setup in zip(atlases, setups, strict=True):
        cities = len(setup.city_names)
        by_name = sorted(range(cities), key=lambda city: fold(setup.city_names[city]))
        atlas.city_of_rank[:cities], atlas.rank[by_name] = by_name, range(cities)
        atlas.hidden_money, atlas.distance = setup.options.hidden_money, CLOSED
        atlas.distance[:cities, :cities] = _distances(setup)
        atlas.fuel_row[: len(setup.fuel_names)] = _fuel_rows(setup)
        switches = _switches(setup)
        atlas.switches[: len(switches)] = switches
    return atlases


def _switches(setup: Setup) -> list[bool]:
    rules = setup.board.rule_set
    return [
        setup.options.hidden_money,
        rules.discount,
        rules.second_purchase,
        rules.replace_lowest_if_unsold > 0,
        rules.remove_too_small,
        rules.staged_deck,
        rules.phase_out_plant > 0,
        rules.storage_coal_price > 0,
        rules.district_costs,
        rules.next_ecological_on_sale,
        rules.first_pass_replaces_lowest,
        rules.order_after_auctions,
        bool(rules.uranium_areas),
        rules.lowest_leaves_each_round,
        rules.step2_shrinks_market,
    ]


def _fuel_rows(setup: Setup) -> list[int]:
    hybrid = setup.board.rule_set.hybrid_fuels
    ordered = sorted(setup.fuel_names, key=lambda name: name not in hybrid)
    return [
        MAX_FUELS - 1 if name == ordered[-1] == "uranium" else ordered.index(name)
        for name in setup.fuel_names
    ]


def _distances(setup: Setup) -> Array:
    """The cost of connecting any two cities over the whole map. Outpost's dealt links count at their mean."""
    board, transit = setup.board, setup.board.rule_set.transit_cost
    usual = round(np.mean(board.link_cost_tiles)) if setup.is_outpost else transit
    costs = np.full((len(board.cities),) * 2, CLOSED + transit)
    for (a, b), (_, _, cost) in zip(board.linked_cities(), board.links, strict=True):
        costs[a, b], costs[b, a] = (cost or board.cities[to].district_cost or usual for to in (b, a))
    for via in range(len(costs)):
        np.minimum(costs, costs[:, via, None] + costs[via], out=costs)
    np.fill_diagonal(costs, CLOSED + transit)  # A city is no neighbor of its own.
    return costs - transit
