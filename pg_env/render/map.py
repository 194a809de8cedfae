"""The map: areas, links, cities and houses."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from pg_env.components.board import Board, City
from pg_env.engine.setup import Setup
from pg_env.render import palette
from pg_env.render.palette import FAINT, INK, MUTED, RULE, WHITE, house
from pg_env.render.placement import BADGE, Placement, place
from pg_env.render.position import STAND_IN, PositionView, Space
from pg_env.render.shapes import Box, Layer, Line, Point, Polygon, Shape, Text, fitted, text_width
from pg_env.render.words import printable
from pg_env.support.structs import Array

LEGEND_HEIGHT = 52

_LEGEND_LINES = 3
_NAME_SIZE = 11.5
_WIDEST_NAME = 116
_CELL = 21
_SITE_WIDTH = 61
_SITE_ROW = 19  # A city with a site is so much higher.
_CITY_HEIGHT = 40
_NAME_DROP = 9  # how far below a city's top its name is
_ROW_DROP = 28  # and its spaces
_LAND_REACH = 115  # how far an area spreads from a city


class Map:
    """A map, laid out once for all its games."""

    def __init__(self, board: Board, height: int) -> None:
        self.board = board
        self.names = [fitted(printable(city.name), _WIDEST_NAME, _NAME_SIZE) for city in board.cities]
        widths = [
            max(text_width(name, _NAME_SIZE) + 8, _row_width(city) + 5, _SITE_WIDTH + 6 if city.site else 0)
            for name, city in zip(self.names, board.cities, strict=True)
        ]
        heights = [_CITY_HEIGHT + _SITE_ROW if city.site else _CITY_HEIGHT for city in board.cities]
        self.boxes = np.array([[2 * round(width / 2) for width in widths], heights], float).T
        self.links = np.array(board.linked_cities(), int).reshape(-1, 2)
        at = None if board.cities[0].at is None else np.array([city.at for city in board.cities])
        priced = board.rule_set.is_outpost or any(cost is not None for _, _, cost in board.links)
        if at is not None and board.stand_in:  # No real place is distorted if it is drawn square.
            at = at / np.maximum(np.ptp(at, axis=0), 1)
        self.placement: Placement = place(at, self.boxes, self.links, priced, height - LEGEND_HEIGHT)
        self.centres: list[Point] = [(x, y) for x, y in self.placement.cities.tolist()]
        self.width = round(self.placement.size[0])
        self.height = round(self.placement.size[1]) + LEGEND_HEIGHT

    def pieces(self, position: PositionView) -> Iterator[Shape]:
        """Draw what stands on each space of the cities in play, or else its cost."""
        for i, city in enumerate(self.board.cities):
            if city.area not in position.snapshot["areas"]:
                continue
            for space, (x, y) in zip(position.spaces(city), self._space_centres(i), strict=True):
                yield from _space(position, space, x, y)
            if city.district_cost is not None:
                x = self.centres[i][0] - _row_width(city) / 2 + sum(map(_cell_width, city.spaces))
                yield Text(
                    x + 3, self._top(i) + _ROW_DROP + 0.5, f"+{city.district_cost}", 10, INK, bold=True
                )
            if city.site:
                yield from _site(position, city, *self._site_centre(i))

    def _space_centres(self, i: int) -> Iterator[Point]:
        """Yield the centre of each space of a city."""
        city = self.board.cities[i]
        x = self.centres[i][0] - _row_width(city) / 2
        for width in map(_cell_width, city.spaces):
            yield x + width / 2, self._top(i) + _ROW_DROP
            x += width

    def _site_centre(self, i: int) -> Point:
        return self.centres[i][0], self._top(i) + _ROW_DROP + _SITE_ROW

    def _top(self, i: int) -> float:
        return self.centres[i][1] - float(self.boxes[i, 1]) / 2

    def ground(self, areas: tuple[str, ...], costs: tuple[int | None, ...]) -> Iterator[Shape]:
        """Draw the land, the links and the cities' frames and names."""
        in_play = [city.area in areas for city in self.board.cities]
        colors = palette.area_colors(self.board.areas)
        for i, city in enumerate(self.board.cities):
            fill = colors[city.area] if in_play[i] else palette.OUT_OF_PLAY
            yield Polygon(self._land(i), fill, fill)
        usable = [in_play[a] and in_play[b] for a, b in self.links]
        for (a, b), used in zip(self.links, usable, strict=True):
            yield Line(self.centres[a], self.centres[b], palette.LINK if used else RULE, 2 if used else 1)
        for (x, y), cost, used in zip(self.placement.badges.tolist(), costs, usable, strict=True):
            if used and cost is not None:
                width = 19 if cost < 100 else BADGE[0]
                yield Box(x - width / 2, y - 8, width, 16, MUTED, 8)
                yield Text(x, y, str(cost), 10 if cost < 100 else 9, WHITE, "middle", True)
        for i, used in enumerate(in_play):
            yield from self._frame(i, used)

    def _frame(self, i: int, is_in_play: bool) -> Iterator[Shape]:
        x, y = self.centres[i]
        width, height = self.boxes[i].tolist()
        if not is_in_play:
            yield Box(x - width / 2, y - 10, width, 20, palette.PAPER, 6, RULE)
            yield Text(x, y, self.names[i], _NAME_SIZE, FAINT, "middle")
            return
        is_first = i in map(self.board.city_index, self.board.rule_set.first_cities)
        fill = palette.HIGHLIGHT if is_first else WHITE
        yield Box(x - width / 2, y - height / 2, width, height, fill, 6, MUTED)
        yield Text(x, self._top(i) + _NAME_DROP, self.names[i], _NAME_SIZE, INK, "middle")

    def notes(self, position: PositionView) -> list[str]:
        """Explain the signs on the map, and the rules that differ from place to place."""
        rules = self.board.rule_set
        notes = []
        if rules.district_costs:
            notes.append("+N: the cost of entering a district")
        if rules.transit_cost:
            notes.append(f"Each space passed through costs {rules.transit_cost}")
        if rules.is_outpost:
            notes.append("Under a city's spaces is its plant site or its shelter site")
        if position.snapshot.get("blocked"):
            notes.append("Crossed out: blocked")
        if position.snapshot.get("marked"):
            notes.append("Diamond: a default starting city")
        return notes + position.local_rules

    def legend(self, position: PositionView) -> Iterator[Shape]:
        lines = []
        if len(self.board.areas) > 1:
            lines.append(printable(f"Areas in play: {', '.join(position.snapshot['areas'])}"))
        for note in self.notes(position):
            if lines and text_width(f"{lines[-1]}. {note}", 12) <= self.width - 30:
                lines[-1] += f". {note}"
            else:
                lines.append(note)
        stand_in = [STAND_IN] if self.board.stand_in else []
        for i, line in enumerate(lines[: _LEGEND_LINES - len(stand_in)] + stand_in):
            y = self.height - LEGEND_HEIGHT + 8 + 16 * i
            bold = line == STAND_IN
            yield Text(20, y, fitted(line, self.width - 30, 12, bold), 12, INK if bold else MUTED, bold=bold)

    def _land(self, city: int) -> tuple[Point, ...]:
        """Return the outline of the land that is nearest to a city, less a border between areas."""
        centres = self.placement.cities
        areas = [city.area for city in self.board.cities]
        angles = np.linspace(0, 2 * np.pi, 40, endpoint=False)
        outline = centres[city] + _LAND_REACH * np.stack([np.cos(angles), np.sin(angles)], axis=1)
        for other, offset in enumerate(centres - centres[city]):
            if 0 < (distance := np.hypot(*offset)) < 2 * _LAND_REACH + 8:
                border = 0 if areas[other] == areas[city] else 2
                limit = distance / 2 - border
                outline = _clipped(outline, (outline - centres[city]) @ offset / distance - limit)
        for axis in (0, 1):
            outline = _clipped(outline, 8 - outline[:, axis])
            outline = _clipped(outline, outline[:, axis] - self.placement.size[axis] + 8)
        return tuple((x, y) for x, y in outline.round(1).tolist())


@lru_cache(maxsize=16)
def map_of(setup: Setup, height: int) -> Map:
    return Map(setup.board, height)


def ground_of(sheet: Map, position: PositionView) -> Layer:
    """Return all of the map that stays the same throughout a game."""
    return _ground(sheet, tuple(position.snapshot["areas"]), tuple(cost for _, _, cost in position.links))


@lru_cache(maxsize=16)
def _ground(sheet: Map, areas: tuple[str, ...], costs: tuple[int | None, ...]) -> Layer:
    return tuple(sheet.ground(areas, costs))


def _clipped(outline: Array, excess: Array) -> Array:
    """Keep the part of a convex polygon where a linear function, given at its corners, is not positive."""
    kept = []
    for i in range(len(outline)):
        if (excess[i - 1] > 0) != (excess[i] > 0):
            kept.append(outline[i] + (outline[i - 1] - outline[i]) * excess[i] / (excess[i] - excess[i - 1]))
        if excess[i] <= 0:
            kept.append(outline[i])
    return np.array(kept).reshape(-1, 2)


def _cell_width(cost: int) -> int:
    return _CELL if cost < 100 else _CELL + 4


def _row_width(city: City) -> float:
    district = 0 if city.district_cost is None else text_width(f"+{city.district_cost}", 10, True) + 5
    return sum(map(_cell_width, city.spaces)) + district


def _space(position: PositionView, space: Space, x: float, y: float) -> Iterator[Shape]:
    if space.state == "house":
        yield from house(x, y, space.owner, position.sign(space.owner))
    elif space.state == "blocked":
        yield from _cross(x, y)
    elif space.state == "marked":
        yield _diamond(x, y)
    else:
        is_open = space.state == "open"
        width = _cell_width(space.cost)
        yield Box(x - width / 2 + 1, y - 8, width - 2, 17, palette.PANEL if is_open else None, 3)
        yield Text(x, y + 0.5, str(space.cost), 10, INK if is_open else FAINT, "middle")


def _cross(x: float, y: float) -> Iterator[Shape]:
    yield Line((x - 6, y - 6), (x + 6, y + 6), FAINT, 2)
    yield Line((x - 6, y + 6), (x + 6, y - 6), FAINT, 2)


def _diamond(x: float, y: float) -> Shape:
    return Polygon(((x - 8, y), (x, y - 9), (x + 8, y), (x, y + 9)), palette.KINDS["plant"], INK)


def _site(position: PositionView, city: City, x: float, y: float) -> Iterator[Shape]:
    builders = [company.seat for company in position.companies if city.name in company.sites]
    fill = palette.seat_color(builders[0]) if builders else WHITE
    words = " ".join([str(city.site), *map(position.sign, builders)])
    radius = 1 if city.site == "plant" else 8
    yield Box(x - _SITE_WIDTH / 2, y - 8, _SITE_WIDTH, 17, fill, radius, INK if builders else MUTED)
    yield Text(x, y + 0.5, words, 10, palette.ink_on(fill), "middle", bool(builders))
