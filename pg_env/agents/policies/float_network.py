"""The network of `ppo` and of the first trainer, which reads the floats of one game.

The map is left out of the perceptron's input. Instead each city, market slot, plant and fuel has a few
features, and the network scores them with weights that it chooses anew for every position. So "the
cheapest city" is one thing to learn, not one for each city.

Saved policies depend on every number here.
"""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from pg_env.agents.policies.network import Graph, Network, Session, Value, check_weights, read_layers
from pg_env.encoding.encoder import Encoder
from pg_env.encoding.encoders import layout_of
from pg_env.encoding.floats.state import CITIES, MONEY, OUTPUT, PRICE
from pg_env.engine import state as kinds
from pg_env.engine.moves import argument_of, kind_of, slot_and_mix
from pg_env.engine.setup import Setup
from pg_env.engine.words import CITY_KINDS
from pg_env.support.folding import fold
from pg_env.support.structs import Array

_MAP_BLOCKS = {"houses", "connection", "price", "sites", "site_price", "link_costs", "marked", "blocked"}
_TABLES = {  # What each kind of move is about.
    **dict.fromkeys(CITY_KINDS, "cities"),
    **dict.fromkeys((kinds.PLANT_SITE, kinds.SHELTER_SITE), "sites"),
    **dict.fromkeys((kinds.SCRAP, kinds.RUN, kinds.ATTACH), "plants"),
    **dict.fromkeys((kinds.BUY, kinds.DROP), "fuels"),
    kinds.OFFER: "market",
}
_CHEAPEST = 6  # cities whose prices the network sees
_CLOSED = 4.0  # the scaled price of a city that is not for sale
_NEARBY = 8  # Elektro over which a neighbor's weight falls by a factor of e
_MARGINS = np.arange(-3, 4, dtype=np.float32)


class Group(NamedTuple):
    """The actions of one kind, which score the objects of a table by weights among the outputs."""

    table: str
    start: int  # of the weights, one for each feature
    bias: int  # which follows them


class Features:
    """What the network computes from the floats before its perceptron reads them.

    Attributes:
        size: The number of the perceptron's inputs.
        output_size: The number of its outputs: a score for each action, and then each group's weights.
        score_of: Each action's place among the scores of all groups. One that has none points past them.
    """

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._layout = layout_of(setup)
        g = Graph()
        general, tables = self.add_to(g, g.input("observations", self._layout.observation_size))
        self._tables = list(tables)
        self._session = Session(g.model(general=general, **{k: g.Flatten(v) for k, v in tables.items()}))
        shapes = self._layout.shapes
        self._objects = {
            "cities": shapes["price"][0],
            "sites": shapes["price"][0],
            "market": shapes["market"][0],
        }
        if "plants" in shapes:
            self._objects |= {"plants": shapes["plants"][1], "fuels": shapes["fuel_market"][0]}
        inputs, features = self(np.zeros((1, self._layout.observation_size), np.float32))
        self.size = inputs.size
        self._group_actions({name: table.shape[1] for name, table in features.items()})

    def _group_actions(self, feature_counts: Mapping[str, int]) -> None:
        moves: Any = np.array(self._layout.encoder.moves)
        self.groups: list[Group] = []
        self.output_size = len(moves)
        self.score_of = np.full(len(moves), -1)
        scores = 0
        for kind in np.unique(kind_of(moves)).tolist():
            table = _TABLES.get(kind, "")
            if table not in feature_counts:
                continue
            objects: Any = argument_of(moves)
            if kind == kinds.RUN:
                objects, _ = slot_and_mix(objects)
            actions = (kind_of(moves) == kind) & (objects < self._objects[table])
            self.score_of[actions] = scores + objects[actions]
            self.groups.append(Group(table, self.output_size, self.output_size + feature_counts[table]))
            self.output_size = self.groups[-1].bias + 1
            scores += self._objects[table]
        self.score_of[self.score_of < 0] = scores

    def __reduce__(self) -> tuple[Any, ...]:
        return features_of, (self._setup,)

    def __call__(self, observations: Array) -> tuple[Array, dict[str, Array]]:
        """Return the perceptron's input, and each table as games x features x objects."""
        general, *tables = self._run(observations)
        named = zip(self._tables, tables, strict=True)
        return general, {name: one.reshape(len(one), -1, self._objects[name]) for name, one in named}

    def _run(self, observations: Array) -> list[Array]:
        return self._session.run(observations=observations)

    def add_to(self, g: Graph, floats: Value) -> tuple[Value, dict[str, Value]]:
        """Compute in a graph what a call returns."""
        at = self._layout.split(np.arange(self._layout.observation_size))
        closeness = _closeness(self._setup)

        def take(places: Array) -> Value:
            return g.Gather(floats, places, axis=1)

        def block(name: str) -> Value:
            return floats.columns(self._layout.slices[name].start, self._layout.slices[name].stop)

        for_sale = block("price") > 0
        prices = g.Where(for_sale, block("price"), _CLOSED)
        cheapest = g.TopK(prices, [min(_CHEAPEST, len(closeness))], largest=0)
        rivals = g.Sum(*(floats.columns(seat[0], seat[-1] + 1) for seat in at["houses"][1:]))
        output = take(at["market"][:, 1])
        tables = {
            "cities": [
                g.Min(prices - cheapest.columns(0, 1), 0.5) * 10,
                rivals,
                g.CastLike(for_sale, 0.0) @ closeness,
                rivals @ closeness,
            ],
            "market": [*(take(feature) * 2 for feature in at["market"].T), output * 2 * output],
        }
        general = [block(name) for name in at if name not in _MAP_BLOCKS]
        general += [cheapest, *_standing(g, take, at, cheapest)]
        if "plants" in at:
            own = at["plants"][0]
            tables["plants"] = [take(own[:, feature]) * 2 for feature in (0, 1, 6)]
            tables["fuels"] = [g.Sign(block("fuel_missing")), take(at["fuel_market"][:, 0])]
            gains = g.Concat(take(at["lot"][1:2]), output, axis=1) - g.ReduceMin(take(own[:, 1]), [1])
            margin = block("lowest_bid") - take(at["lot"][:1])
            general += [tables["fuels"][0], g.Relu(gains) * (0.5 / OUTPUT), margin * 4]
        else:
            tables["sites"] = [block("site_price") * 5, tables["cities"][2]]
        return g.Concat(*general, axis=1), {
            name: g.Reshape(g.Concat(*features, axis=1), [0, len(features), -1])
            for name, features in tables.items()
        }


features_of = lru_cache(maxsize=16)(Features)


class FrozenFloatNetwork(Network):
    """A perceptron over the features gives a score for each action, and the weights of the groups."""

    observation = "floats"

    def __init__(self, setup: Setup, arrays: Mapping[str, Array]) -> None:
        self.made_for((setup,))
        self.arrays = {name: np.asarray(array, np.float32) for name, array in arrays.items()}
        self._features = features_of(setup)
        self.layers = read_layers(self.arrays, self._features.size, self._features.output_size)
        check_weights(self.arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenFloatNetwork, (self.setups[0], self.arrays)

    def __call__(
        self, encoder: Encoder | None, observations: Array, masks: Array
    ) -> tuple[Array, Array | None]:
        return self._session(observations, masks)

    def graph(self) -> bytes:
        g = Graph()
        features = self._features
        hidden, tables = features.add_to(g, g.input("observations", self.forms["floats"][0][0]))
        for weight, bias in self.layers[:-1]:
            hidden = g.Relu(g.Gemm(hidden, weight, bias))
        outputs = g.Gemm(hidden, *self.layers[-1])
        scores = [
            g.Flatten(g.Unsqueeze(outputs.columns(start, bias), [1]) @ tables[table])
            + outputs.columns(bias, bias + 1)
            for table, start, bias in features.groups
        ]
        by_action = g.Gather(g.Pad(g.Concat(*scores, axis=1), [0, 0, 0, 1]), features.score_of, axis=1)
        masks = g.input("masks", self.action_count, np.bool_)
        return g.model(logits=g.Where(masks, outputs.columns(0, self.action_count) + by_action, -np.inf))

    def contents(self) -> tuple[dict[str, Any], dict[str, Array]]:
        return {"kind": "floats"}, self.arrays

    @cached_property
    def _session(self) -> Session:
        return Session(self.graph())


def _standing(g: Graph, take: Any, at: dict[str, Array], cheapest: Value) -> list[Value]:
    """The differences of a city or two that decide a game, which a network is slow to find by itself."""
    (money, cities, capacity), (their_money, their_cities, their_capacity) = (
        [take(seats[:, column]) / CITIES for column in range(3)] for seats in np.split(at["players"], [1])
    )
    money, their_money = (amounts * (CITIES / MONEY * PRICE) for amounts in (money, their_money))
    left = money - g.CumSum(cheapest, 1)
    reach = cities + g.ReduceSum(g.CastLike(left > -1e-4, 0.0), [1])
    most_cities = g.ReduceMax(their_cities, [1])
    end = take(at["progress"][3:4]) / CITIES + g.Max(cities, most_cities)
    margins = [
        capacity - cities,
        capacity - reach,
        capacity - end,
        reach - end,
        most_cities - end + 3,
        cities - most_cities,
        g.Min(cities, capacity) - g.ReduceMax(g.Min(their_cities, their_capacity), [1]),
        capacity - g.ReduceMax(their_capacity, [1]),
    ]
    if "status" in at:
        margins.append(cities - take(at["status"][:1]) / CITIES)
    steps = g.Flatten(g.Clip(g.Unsqueeze(g.Concat(*margins, axis=1), [2]) - _MARGINS, 0.0, 1.0))
    return [steps, g.Clip(left, -1.0, 1.0), g.Clip(money - their_money, -2.0, 2.0)]


def _closeness(setup: Setup) -> Array:
    """For each pair of different cities, a weight that falls with the cost of connecting them."""
    from scipy.sparse.csgraph import shortest_path

    r = setup.rules[0]
    count = len(setup.city_names)
    costs = np.zeros((count, count))
    for link in setup.board.links:
        a, b = (setup.city_ids[fold(name)] for name in link[:2])
        costs[a, b] = costs[b, a] = (link[2] or 0) + r.transit_cost + 1
    closeness = np.exp(-shortest_path(costs) / _NEARBY) * (1 - np.eye(count))
    return (2 * closeness / max(closeness.sum(axis=0).mean(), 1e-9)).astype(np.float32)
