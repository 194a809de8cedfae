"""Where the cities and the link costs of a map go, so that none covers another."""

from typing import NamedTuple

import numpy as np

from pg_env.support.structs import Array

BADGE = np.array([24.0, 17.0])  # the room for a link's cost
MARGIN = 22.0

_GAP = 12.0
_LINKED_GAP = 20.0
_LINK_CLEARANCE = 7.0
_GROWTH = 1.12  # Each attempt's sheet is so much larger than the last.
_ATTEMPTS = 7
_STEPS = 160
_ELBOW_ROOM = 72
_SMALLEST_SHEET = 520_000
_MOST_STRETCH = 1.3
# The spots to try along a link, the middle first.
_SPOTS = np.array(sorted(np.linspace(0.06, 0.94, 45), key=lambda t: abs(t - 0.5)))


class Placement(NamedTuple):
    size: Array
    cities: Array  # centres
    badges: Array  # one centre for each link


def place(at: Array | None, boxes: Array, links: Array, priced: bool, height: float) -> Placement:
    """Start from the board's positions and push cities apart. If they still crowd, take a larger sheet.

    Args:
        at: The board's own positions, if it has any.
        boxes: Each city's width and height.
        links: Pairs of cities.
        priced: Whether each link needs room for its cost.
        height: The sheet is at least this high.
    """
    if at is None or _is_one_heap(at):
        at = _positions_from_links(len(boxes), links)
    span = np.maximum(np.ptp(at, axis=0), 1e-6)
    unit = (at - (at.min(axis=0) + at.max(axis=0)) / 2) / span
    room = (boxes + (_ELBOW_ROOM if priced else 0.8 * _ELBOW_ROOM)).prod(axis=1).sum()
    aspect = np.clip(span[0] / span[1], 0.6, 1.6)
    size = np.sqrt(max(room, _SMALLEST_SHEET) * np.array([aspect, 1 / aspect]))
    for attempt in range(_ATTEMPTS):
        sheet = size * _GROWTH**attempt
        sheet[1] = max(sheet[1], min(height, sheet[1] * _MOST_STRETCH))
        start = sheet / 2 + unit * (sheet - 2 * MARGIN - boxes.mean(axis=0))
        cities = _spread(start, boxes, links, priced, sheet)
        badges, clear = _badges(cities, boxes, links) if priced else (cities[links].mean(axis=1), True)
        clear = clear and _overlaps(cities, boxes + 2, cities, boxes).sum() == len(boxes)
        # On a tangled map no sheet is large enough to keep every link off every city.
        if clear and (attempt >= _ATTEMPTS // 2 or not links_under_cities(cities, boxes, links)):
            break
    shift = np.array([0, max(height - sheet[1], 0) / 2])
    return Placement(sheet + 2 * shift, (cities + shift).round(), (badges + shift).round())


def _is_one_heap(at: Array) -> bool:
    """Tell whether most cities are all but on one spot, which says nothing of where they belong."""
    return bool(np.median(np.abs(at - np.median(at, axis=0)).max(axis=1)) <= 0.01 * np.ptp(at, axis=0).max())


def _positions_from_links(count: int, links: Array) -> Array:
    """Distances on the sheet follow those along the links: classical scaling, then stress majorization."""
    if count < 3:
        return np.array([[i, 0.0] for i in range(count)])
    hops = np.full((count, count), float(count))
    hops[links[:, 0], links[:, 1]] = hops[links[:, 1], links[:, 0]] = 1
    np.fill_diagonal(hops, 0)
    for via in range(count):
        hops = np.minimum(hops, hops[:, via, None] + hops[via])
    centring = np.eye(count) - 1 / count
    values, vectors = np.linalg.eigh(-centring @ hops**2 @ centring / 2)
    at = vectors[:, [-1, -2]] * np.sqrt(np.maximum(values[[-1, -2]], 0)) + 0.1 * _nudges(count)
    weights = (hops > 0) / np.maximum(hops, 1) ** 2
    for _ in range(_STEPS):
        apart = at[:, None] - at
        wanted = at + apart * (hops / np.maximum(np.linalg.norm(apart, axis=2), 1e-9))[..., None]
        at = (weights[..., None] * wanted).sum(axis=1) / weights.sum(axis=1)[:, None]
    return at


def _nudges(count: int) -> Array:
    """Return a different direction for each city, which separates those that share a position."""
    angles = np.arange(count) * np.pi * (3 - 5**0.5)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _spread(start: Array, boxes: Array, links: Array, priced: bool, sheet: Array) -> Array:
    gaps = np.full((len(boxes), len(boxes), 2), _GAP)
    gaps[links[:, 0], links[:, 1]] = gaps[links[:, 1], links[:, 0]] = BADGE + 8 if priced else _LINKED_GAP
    reach = (boxes[:, None] + boxes) / 2 + gaps
    cities = start + 0.01 * _nudges(len(boxes))
    for step in range(_STEPS):
        early = max(1 - step / (0.8 * _STEPS), 0)  # at the end only overlaps count
        push = _from_cities(cities, reach) + min(4 * early, 1) * _from_links(cities, boxes, links, priced)
        cities += np.clip(push, -12, 12) + 0.04 * early * (start - cities)
        cities = np.clip(cities, MARGIN + boxes / 2, sheet - MARGIN - boxes / 2)
    return cities


def _from_cities(cities: Array, reach: Array) -> Array:
    apart = cities[:, None] - cities
    depth = (reach - np.abs(apart)).min(axis=2).clip(0)
    direction = apart / reach
    direction /= np.maximum(np.linalg.norm(direction, axis=2, keepdims=True), 1e-9)
    return 0.5 * (depth[..., None] * direction).sum(axis=1)


def _from_links(cities: Array, boxes: Array, links: Array, priced: bool) -> Array:
    """Push cities off the links that pass under them, which would seem to end there."""
    a = cities[links[:, 0]]
    along = cities[links[:, 1]] - a
    length = np.maximum(np.linalg.norm(along, axis=1), 1e-9)
    normal = along[:, ::-1] * [-1, 1] / length[:, None]
    share = (cities @ along.T - (a * along).sum(axis=1)) / length**2
    side = cities @ normal.T - (a * normal).sum(axis=1)
    clearance = 2 * _LINK_CLEARANCE if priced else _LINK_CLEARANCE
    depth = (boxes / 2 @ np.abs(normal).T + clearance - np.abs(side)).clip(0)
    force = 0.2 * depth * np.where(side < 0, -1, 1) * ((share > 0.02) & (share < 0.98))
    push = force @ normal
    for end, weight in enumerate((1 - share, share)):
        np.subtract.at(push, links[:, end], (force * weight).sum(axis=0)[:, None] * normal)
    return push


def _overlaps(centres: Array, sizes: Array, others: Array, other_sizes: Array) -> Array:
    reach = (np.broadcast_to(sizes, centres.shape)[:, None] + other_sizes) / 2
    return (np.abs(centres[:, None] - others) < reach).all(axis=2)


def links_under_cities(cities: Array, boxes: Array, links: Array) -> int:
    count = 0
    for a, b in links:
        spots = cities[a] + _SPOTS[:, None] * (cities[b] - cities[a])
        count += bool(np.delete(_overlaps(spots, np.zeros(2), cities, boxes), [a, b], axis=1).any())
    return count


def _badges(cities: Array, boxes: Array, links: Array) -> tuple[Array, bool]:
    """Return a spot on each link, off every other link if possible, and whether all are uncovered."""
    a = cities[links[:, 0]]
    along = cities[links[:, 1]] - a
    lengths = np.maximum((along**2).sum(axis=1), 1e-9)
    badges = np.full((len(links), 2), -1e6)
    clear = True
    for link in np.argsort(lengths, kind="stable"):
        spots = a[link] + _SPOTS[:, None] * along[link]
        covered = _overlaps(spots, BADGE + 3, cities, boxes).sum(axis=1)
        in_the_open = spots[covered == 0]
        middle = in_the_open.mean(axis=0) if len(in_the_open) else spots[0]
        covered += _overlaps(spots, BADGE + 2, badges, BADGE).sum(axis=1)
        offsets = spots[:, None] - a
        share = ((offsets * along).sum(axis=2) / lengths).clip(0, 1)
        crossed = (np.linalg.norm(offsets - share[..., None] * along, axis=2) < BADGE[0] / 2).sum(axis=1)
        best = np.lexsort((np.linalg.norm(spots - middle, axis=1), crossed, covered))[0]
        badges[link] = spots[best]
        clear = clear and not covered[best]
    return badges, clear
