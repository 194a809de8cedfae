"""What a saved policy computes from an observation before its network sees it.

The map is left out of the network's input. Instead each city, market slot, plant and fuel has a few
features, and the network scores them with weights that it chooses anew for every position. So "the
cheapest city" is one thing to learn, not one for each city.

Saved policies depend on every number here: a change takes a new policy format.
"""

from typing import Any, NamedTuple

import numpy as np

from pg_env.encoding.floats.layout import Layout
from pg_env.encoding.floats.state import CITIES, MONEY, OUTPUT, PRICE
from pg_env.engine import state as kinds
from pg_env.engine.moves import argument_of, kind_of, slot_and_mix
from pg_env.engine.notation import CITY_KINDS
from pg_env.engine.setup import Setup
from pg_env.support.files import fold
from pg_env.support.structs import Array

_MAP_BLOCKS = {"houses", "connection", "price", "sites", "site_price", "link_costs", "marked", "blocked"}
_PLANT_KINDS = (kinds.SCRAP, kinds.RUN, kinds.ATTACH)
_CHEAPEST = 6  # cities whose prices the network sees
_CLOSED = 4.0  # the scaled price of a city that is not for sale
_NEARBY = 8  # Elektro over which a neighbor's weight falls by a factor of e
_MARGINS = np.arange(-3, 4, dtype=np.float32)


class Group(NamedTuple):
    """Actions of one kind, and where their features and the weights of those features lie."""

    actions: slice
    objects: Array  # for each action, its city, slot or fuel
    features: slice  # of the inputs, as (feature, object)
    weights: slice  # of the network's outputs


class PolicyInputs:
    """A row of inputs has `size` numbers, of which the network reads the first `network_size`."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._closeness = layout, _closeness(layout.encoder.setup)
        self._kept = [at for name, at in layout.slices.items() if name not in _MAP_BLOCKS]
        general, tables = self._parts(np.zeros((1, layout.observation_size), np.float32))
        self.size = self.network_size = sum(part.shape[1] for part in general)
        places = {}
        for name, table in tables.items():
            width = table[0].shape[1]
            places[name] = (slice(self.size, self.size + len(table) * width), len(table), width)
            self.size += len(table) * width
        self.groups: list[Group] = []
        moves: Any = np.array(layout.encoder.moves)
        self.output_size = layout.action_count
        for kind in np.unique(kind_of(moves)).tolist():
            if (place := places.get(_table_of(kind))) is not None:
                features, count, width = place
                objects: Any = (
                    slot_and_mix(argument_of(moves))[0] if kind == kinds.RUN else argument_of(moves)
                )
                actions = np.flatnonzero((kind_of(moves) == kind) & (objects < width))
                weights = slice(self.output_size, self.output_size + count + 1)  # the last is a bias
                self.groups.append(
                    Group(slice(actions[0], actions[-1] + 1), objects[actions], features, weights)
                )
                self.output_size = weights.stop

    def __call__(self, observations: Array) -> Array:
        general, tables = self._parts(observations)
        return np.concatenate([*general, *(row for table in tables.values() for row in table)], axis=1)

    def logits(self, inputs: Array, outputs: Array) -> Array:
        logits = outputs[:, : self._layout.action_count].copy()
        for group in self.groups:
            weights = outputs[:, None, group.weights]
            features = inputs[:, group.features].reshape(len(inputs), weights.shape[2] - 1, -1)
            logits[:, group.actions] += (weights[..., :-1] @ features + weights[..., -1:])[
                :, 0, group.objects
            ]
        return logits

    def _parts(self, observations: Array) -> tuple[list[Array], dict[str, list[Array]]]:
        """The network's input, and the tables of features: a list of (position, object) arrays each."""
        blocks = self._layout.split(observations)
        prices = np.where(blocks["price"] > 0, blocks["price"], np.float32(_CLOSED))
        cheapest = np.sort(prices, axis=1)[:, :_CHEAPEST]
        rivals = blocks["houses"][:, 1:].sum(axis=1)
        output = blocks["market"][..., 1]
        tables = {
            "cities": [
                np.minimum(prices - cheapest[:, :1], 0.5) * 10,
                rivals,
                (blocks["price"] > 0).astype(np.float32) @ self._closeness,
                rivals @ self._closeness,
            ],
            "market": [*(2 * blocks["market"]).transpose(2, 0, 1), 2 * output * output],
        }
        general = [*(observations[:, at] for at in self._kept), cheapest, *_standing(blocks, cheapest)]
        if "plants" in blocks:
            own = blocks["plants"][:, 0]
            tables["plants"] = [2 * own[..., feature] for feature in (0, 1, 6)]
            tables["fuels"] = [np.sign(blocks["fuel_missing"]), blocks["fuel_market"][..., 0]]
            weakest = own[..., 1].T.copy().min(axis=0)[:, None]
            gains = np.concatenate([blocks["lot"][:, 1:2], output], axis=1) - weakest
            margin = blocks["lowest_bid"] - blocks["lot"][:, :1]
            general += [tables["fuels"][0], np.maximum(gains, 0) * np.float32(0.5 / OUTPUT), 4 * margin]
        else:
            tables["sites"] = [5 * blocks["site_price"], tables["cities"][2]]
        return general, tables


def _table_of(kind: int) -> str:
    if kind in (kinds.PLANT_SITE, kinds.SHELTER_SITE):
        return "sites"
    if kind in CITY_KINDS:
        return "cities"
    if kind in _PLANT_KINDS:
        return "plants"
    return {kinds.OFFER: "market", kinds.BUY: "fuels", kinds.DROP: "fuels"}.get(kind, "")


def _standing(blocks: dict[str, Array], cheapest: Array) -> list[Array]:
    """The differences of a city or two that decide a game, which a network is slow to find by itself."""
    money, cities, capacity = np.ascontiguousarray(blocks["players"][..., :3].T) / np.float32(CITIES)
    money = money * np.float32(CITIES / MONEY * PRICE)
    left = money[0] - np.ascontiguousarray(cheapest.T).cumsum(axis=0)
    reach = cities[0] + (left > -1e-4).sum(axis=0, dtype=np.float32)
    end = blocks["progress"][:, 3] / np.float32(CITIES) + cities.max(axis=0)
    powered = np.minimum(cities, capacity)
    margins = [
        capacity[0] - cities[0],
        capacity[0] - reach,
        capacity[0] - end,
        reach - end,
        cities[1:].max(axis=0) - end + 3,
        cities[0] - cities[1:].max(axis=0),
        powered[0] - powered[1:].max(axis=0),
        capacity[0] - capacity[1:].max(axis=0),
    ]
    if "status" in blocks:
        margins.append(cities[0] - blocks["status"][:, 0] / np.float32(CITIES))
    steps = np.clip(np.stack(margins)[:, None] - _MARGINS[:, None], 0, 1).reshape(-1, len(cheapest))
    return [steps.T, np.clip(left, -1, 1).T, np.clip(money[0] - money[1:], -2, 2).T]


def _closeness(setup: Setup) -> Array:
    """For each pair of different cities, a weight that falls with the cost of connecting them."""
    r, count = setup.rules[0], len(setup.city_names)
    costs = np.full((count, count), np.inf)
    for link in setup.board.links:
        a, b = (setup.city_ids[fold(name)] for name in link[:2])
        costs[a, b] = costs[b, a] = (link[2] or 0) + r.transit_cost + 1
    for via in range(count):
        costs = np.minimum(costs, costs[:, via, None] + costs[via])
    closeness = np.exp(-costs / _NEARBY) * (1 - np.eye(count))
    return (2 * closeness / max(closeness.sum(axis=0).mean(), 1e-9)).astype(np.float32)
