"""Boards made from a seed, for training on many maps and testing on others.

A seed gives the same board in every release, so nothing here may change what is drawn or in which order.
For the same reason there are no floats, and no generator of Python's or NumPy's.
"""

import hashlib
import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from pg_env.components.board import Board
from pg_env.components.built_in import built_in_board
from pg_env.components.limits import FEWEST_CITIES, MAX_CITIES, USUAL_CITIES
from pg_env.support.checks import check_int
from pg_env.support.structs import Array

Point = tuple[int, int]
Pair = tuple[int, int]
Item = TypeVar("Item")

_AREA_SIZE = 7
_AREAS = "green yellow blue red purple brown cyan orange pink grey olive teal"
_NAME_STARTS = "Alder Ash Birch Cedar Elm Fern Hazel Holly Larch Maple Oak Pine Reed Rowan Thorn Yew"
_NAME_ENDS = "bridge bury dale field ford gate haven mouth port ton"
_COMPASS = ((5, 0), (4, 3), (3, 4), (0, 5), (-3, 4), (-4, 3))
_RADIUS = 1000
_TRIES = 8  # Of so many places, a city takes the one with the most room.

# Whose refills on Germany coal, oil and garbage get: as on most maps, as on Benelux, and as on Brazil.
_SUPPLIES = (
    *[("coal", "oil", "garbage")] * 4,
    ("oil", "coal", "garbage"),
    ("garbage", "coal", "oil"),
)
_OPENING_FUEL = {
    "coal": (18, 21, 24, 24, 24),
    "oil": (15, 18, 18, 18, 21, 24),
    "garbage": (0, 6, 6, 9, 9, 9, 12),
    "uranium": (2, 2, 2, 2, 5, 7, 8),
}


class _Dice:
    def __init__(self, seed: int, cities: int) -> None:
        self._prefix = b"%d %d " % (seed, cities)
        self._rolls = itertools.count()

    def between(self, low: int, high: int) -> int:
        digest = hashlib.sha256(b"%b%d" % (self._prefix, next(self._rolls))).digest()
        return low + int.from_bytes(digest[:8]) % (high - low + 1)

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.between(0, len(items) - 1)]

    def sample(self, items: Sequence[Item], count: int) -> list[Item]:
        left = list(items)
        return [left.pop(self.between(0, len(left) - 1)) for _ in range(count)]

    def near(self, centre: Point, least: int, most: int) -> Point:
        while True:
            across = self.between(-most, most)
            down = self.between(-most, most)
            if least * least <= across * across + down * down <= most * most:
                return centre[0] + across, centre[1] + down


def generate_board(seed: int, cities: int = USUAL_CITIES) -> dict[str, Any]:
    """Make a board for 2 to 6 players, as a dict that works wherever a variant's name does.

    It has Germany's rules and plants. Its map, link costs, opening fuel and refills vary about as much as
    those of the published maps do. The same arguments give the same board in every release.

    Args:
        seed: A whole number from 0 to 2**64 - 1.
        cities: The size of the map, from 14 to 128. Where there are too few for the usual zone, the game
            takes the whole map and ends sooner.
    """
    seed = check_int("seed", seed, 0, 2**64 - 1)
    cities = check_int("cities", cities, FEWEST_CITIES, MAX_CITIES)
    dice = _Dice(seed, cities)
    germany = built_in_board("germany", 1)
    colours = _AREAS.split()[: (cities + _AREA_SIZE // 2) // _AREA_SIZE]
    at = _scatter_cities(dice, cities)
    groups = _split_into_areas(at, list(range(cities)), len(colours))
    areas = dict(zip(dice.sample(colours, len(colours)), groups, strict=True))
    area_of = {city: area for area, members in areas.items() for city in members}
    links = _draw_links(dice, at, area_of)
    names = dice.sample([a + b for a in _NAME_STARTS.split() for b in _NAME_ENDS.split()], cities)
    left, top = (min(axis) for axis in zip(*at, strict=True))
    return {
        "format": 1,
        "name": f"Generated {seed}" + (f" with {cities} cities" if cities != USUAL_CITIES else ""),
        "rules": "germany",
        "money": germany.money,
        "payments": list(germany.payments),
        "largest_plug": germany.largest_plug,
        "players": {str(players): _table(germany, players, cities, len(areas)) for players in range(2, 7)},
        "plants": "recharged-1",
        "fuels": _stock_fuels(dice, germany),
        "cities": [
            {
                "name": name,
                "area": area_of[city],
                "at": [(at[city][0] - left) // 10, (at[city][1] - top) // 10],
            }
            for name, city in sorted(zip(names, range(cities), strict=True))
        ],
        "links": sorted(
            [*sorted((names[a], names[b])), cost]
            for (a, b), cost in zip(links, _price_links(dice, at, links), strict=True)
        ),
    }


def _scatter_cities(dice: _Dice, count: int) -> list[Point]:
    """The land is a few overlapping discs, some crowded and some sparse."""
    discs = [(0, 0)]
    for _ in range(dice.between(2, 3 + count // 14)):
        discs.append(dice.near(dice.pick(discs[-2:]), _RADIUS * 6 // 10, _RADIUS * 12 // 10))
    crowding = np.array([dice.pick((2, 3, 4, 6, 9)) for _ in discs])
    tries = np.array([dice.near(dice.pick(discs), 0, _RADIUS) for _ in range(_TRIES * (count - 1))])
    weights = crowding[_squared_distances(tries, np.array(discs)).argmin(axis=1)]
    nearest = _squared_distances(tries, np.array(discs[:1]))[:, 0]
    at = [discs[0]]
    for first in range(0, len(tries), _TRIES):
        own = slice(first, first + _TRIES)
        roomiest = first + (weights[own] * nearest[own]).argmax()
        x, y = tries[roomiest].tolist()
        at.append((x, y))
        nearest = np.minimum(nearest, (tries[:, 0] - x) ** 2 + (tries[:, 1] - y) ** 2)
    return at


def _split_into_areas(at: list[Point], cities: list[int], count: int) -> list[list[int]]:
    """Cut across the longest direction again and again, which leaves compact areas of nearly equal size."""
    if count == 1:
        return [cities]
    views = [sorted((at[city][0] * x + at[city][1] * y, city) for city in cities) for x, y in _COMPASS]
    ordered = [city for _, city in max(views, key=lambda view: view[-1][0] - view[0][0])]
    half = count // 2
    cut = len(cities) * half // count
    return _split_into_areas(at, ordered[:cut], half) + _split_into_areas(at, ordered[cut:], count - half)


def _draw_links(dice: _Dice, at: list[Point], area_of: dict[int, str]) -> list[Pair]:
    """Join each area, then the areas, and then add short links. No two cross."""
    points = np.array(at)
    distances = _squared_distances(points, points)
    pairs = np.transpose(np.triu_indices(len(at), 1))
    pairs = pairs[distances[*pairs.T].argsort(kind="stable")]
    areas = np.array([area_of[city] for city in range(len(at))])
    joins_areas = areas[pairs[:, 0]] != areas[pairs[:, 1]]
    links = _spanning_tree(at, pairs[joins_areas.argsort(kind="stable")].tolist())
    wanted = len(at) * dice.pick((160, 190, 200, 205, 210, 215, 220, 230)) // 100
    # Short means short for its neighbourhood, or the crowded parts would get every link.
    spacing = np.sort(distances)[:, 3]
    lengths = 100 * distances[*pairs.T] // spacing[pairs].sum(axis=1)
    short = pairs[lengths.argsort(kind="stable")[: 6 * len(at)]]
    for a, b in short[~_graze(distances, short)].tolist():
        if len(links) < wanted and (a, b) not in links and not _crosses(at, links, a, b):
            links.append((a, b))
    return links


def _spanning_tree(at: list[Point], pairs: list[list[int]]) -> list[Pair]:
    """Link the pairs, in their order, whose cities are not yet joined."""
    links: list[Pair] = []
    network = list(range(len(at)))
    for a, b in pairs:
        kept = network[a]
        joining = network[b]
        if kept != joining and not _crosses(at, links, a, b):
            links.append((a, b))
            network = [kept if part == joining else part for part in network]
    return links


def _price_links(dice: _Dice, at: list[Point], links: list[Pair]) -> list[int]:
    """Costs grow with length, and with rough ground. The few closest pairs are twin cities, and cost 0."""
    lengths = [math.isqrt(_squared(at[a], at[b])) for a, b in links]
    weights = [length * math.isqrt(length) * dice.between(75, 125) for length in lengths]
    total = len(links) * max(dice.between(60, 125), dice.between(60, 125)) // 10
    costs = [min(max((2 * total * weight // sum(weights) + 1) // 2, 1), 31) for weight in weights]
    twins = dice.pick((0, 1, 2, 3, 3, 3, 4, 8)) * len(at) // USUAL_CITIES
    for link in sorted(range(len(links)), key=lengths.__getitem__)[:twins]:
        costs[link] = 0
    return costs


def _stock_fuels(dice: _Dice, germany: Board) -> dict[str, Any]:
    markets = {str(name): fuel for name, fuel in germany.fuels.items()}
    fuels: dict[str, Any] = {}
    for name, like in zip(_OPENING_FUEL, (*dice.pick(_SUPPLIES), "uranium"), strict=True):
        changes = [dice.pick((-1, 0, 0, 0, 0, 0, 0, 1)) for _ in range(3)]
        fuels[name] = {
            "tokens": markets[name].tokens,
            "start": dice.pick(_OPENING_FUEL[name]),
            "prices": list(markets[name].prices),
            "refill": {
                players: [max(tokens + change, 1) for tokens, change in zip(row, changes, strict=True)]
                for players, row in markets[like].refill.items()
            },
        }
    return fuels


def _table(germany: Board, players: int, cities: int, areas: int) -> dict[str, int]:
    """Germany's table, with a zone of as many cities; on a map too small for that, with a shorter game."""
    usual = germany.table(players)
    zone = usual.areas * _AREA_SIZE
    room = min(cities, zone)
    return {
        "areas": (room * areas + cities - 1) // cities,
        "step2_cities": (usual.step2_cities or 0) * room // zone,
        "end_cities": usual.end_cities * room // zone,
        "boxed_plugs": usual.boxed_plugs,
        "boxed_sockets": usual.boxed_sockets,
    }


def _squared(a: Point, b: Point) -> int:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2


def _squared_distances(points: Array, others: Array) -> Array:
    across = points[:, 0, None] - others[:, 0]
    down = points[:, 1, None] - others[:, 1]
    return across * across + down * down


def _turn(a: Point, b: Point, c: Point) -> int:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


def _crosses(at: list[Point], links: list[Pair], a: int, b: int) -> bool:
    """Tell whether a link between two cities would cross one of these."""
    (x, y), (to_x, to_y) = at[a], at[b]
    across = to_x - x
    down = to_y - y
    sides = [across * (city_y - y) - down * (city_x - x) for city_x, city_y in at]
    for c, d in links:
        if sides[c] * sides[d] < 0 and _turn(at[c], at[d], at[a]) * _turn(at[c], at[d], at[b]) < 0:
            return True
    return False


def _graze(distances: Array, pairs: Array) -> Array:
    """Tell which links would pass so near a third city that a picture could not tell the two ways apart."""
    by_way_of = distances[pairs[:, 0]] + distances[pairs[:, 1]]
    return (10 * by_way_of < 7 * distances[*pairs.T][:, None]).any(axis=1)
