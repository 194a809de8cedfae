"""Which sets of areas can be played on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import TypeVar

from pg_env.components.board import Board

Node = TypeVar("Node", bound=Hashable)
Zone = tuple[str, ...]
Links = tuple[tuple[int, int], ...]


def zones(board: Board, players: int) -> list[Zone]:
    """Return every set of areas whose cities can all be reached, with room enough for a whole game."""
    size = min(board.table(players).areas, len(board.areas))
    roomy = _with_room(board, players, combinations(board.areas, size))
    if board.rule_set.link_cost_limit:
        return roomy
    area_of = tuple(city.area for city in board.cities)
    return list(_joined(area_of, board.linked_cities(), tuple(roomy)))


def islands(board: Board) -> list[list[int]]:
    """Return the cities of each part of the map that links join, the largest part first."""
    return _islands(len(board.cities), board.linked_cities())


@lru_cache(maxsize=64)
def _islands(cities: int, links: Links) -> list[list[int]]:
    return sorted(parts(range(cities), links), key=len, reverse=True)


def _with_room(board: Board, players: int, candidates: Iterable[Zone]) -> list[Zone]:
    """Keep the zones with the required areas, a first house for everybody, and cities to end the game."""
    table = board.table(players)
    rules = board.rule_set
    sizes = Counter(city.area for city in board.cities)
    needed = table.end_cities + sum(table.blocked.values())
    if players == 2 and rules.trust_builds_by_cost:
        needed += rules.trust_houses
    first_spaces = _first_spaces(board)
    return [
        zone
        for zone in candidates
        if set(board.required_areas) <= set(zone)
        and sum(sizes[area] for area in zone) >= needed
        and (not first_spaces or sum(first_spaces[area] for area in zone) >= players)
    ]


def _first_spaces(board: Board) -> Counter[str]:
    """Count by area the spaces that can take a first house in Step 1, if the rules restrict those."""
    rules = board.rule_set
    if not (rules.first_cities or rules.foreign_cities):
        return Counter()
    first = {board.city_index(name) for name in rules.first_cities}
    foreign = {board.city_index(name) for name in rules.foreign_cities}
    spaces = Counter(dict.fromkeys(board.areas, 0))
    for i, city in enumerate(board.cities):
        if i in first or not (first or i in foreign):
            spaces[city.area] += city.opening_steps.count(1)
    return spaces


@lru_cache(maxsize=64)
def _joined(area_of: tuple[str, ...], links: Links, candidates: tuple[Zone, ...]) -> list[Zone]:
    """Keep the zones whose own links join all their cities on each island."""
    # An area may lie in several pieces, which only links through other areas join.
    pieces = parts(range(len(area_of)), [(a, b) for a, b in links if area_of[a] == area_of[b]])
    piece_of = {city: piece[0] for piece in pieces for city in piece}
    borders = {(piece_of[a], piece_of[b]) for a, b in links if area_of[a] != area_of[b]}
    every_piece = [piece[0] for piece in pieces]
    island_of = {piece: island[0] for island in parts(every_piece, borders) for piece in island}
    joined = []
    for zone in candidates:
        inside = [piece for piece in every_piece if area_of[piece] in zone]
        if len(parts(inside, borders)) == len({island_of[piece] for piece in inside}):
            joined.append(zone)
    return joined


def parts(nodes: Sequence[Node], edges: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """Split the nodes into the parts that the edges between them join."""
    part = {node: [node] for node in nodes}
    for a, b in edges:
        if a in part and b in part and part[a] is not part[b]:
            merged = part[a] + part[b]
            part.update(dict.fromkeys(merged, merged))
    return [part[node] for node in nodes if part[node][0] == node]
