"""Which sets of areas can be played on."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

from pg_env.components.board import Board

Node = TypeVar("Node", bound=Hashable)


def zones(board: Board, players: int) -> list[tuple[str, ...]]:
    """Return every set of areas whose own links join all its cities, with room enough to end the game."""
    table, rules = board.table(players), board.rule_set
    area_of, links = [city.area for city in board.cities], board.linked_cities()
    # An area may lie in several pieces, which only links through other areas join.
    pieces = parts(range(len(area_of)), [(a, b) for a, b in links if area_of[a] == area_of[b]])
    piece_of = {city: piece[0] for piece in pieces for city in piece}
    borders = {(piece_of[a], piece_of[b]) for a, b in links if area_of[a] != area_of[b]}
    sizes = Counter(area_of)
    needed = table.end_cities + sum(table.blocked.values())
    if players == 2 and rules.trust_builds_by_cost:
        needed += rules.trust_houses
    return [
        zone
        for zone in combinations(board.areas, min(table.areas, len(sizes)))
        if set(board.required_areas) <= set(zone)
        and sum(sizes[area] for area in zone) >= needed
        and len(parts([piece[0] for piece in pieces if area_of[piece[0]] in zone], borders)) == 1
    ]


def parts(nodes: Sequence[Node], edges: Iterable[tuple[Node, Node]]) -> list[list[Node]]:
    """Split the nodes into the parts that the edges between them join."""
    part = {node: [node] for node in nodes}
    for a, b in edges:
        if a in part and b in part and part[a] is not part[b]:
            merged = part[a] + part[b]
            part.update(dict.fromkeys(merged, merged))
    return [part[node] for node in nodes if part[node][0] == node]
