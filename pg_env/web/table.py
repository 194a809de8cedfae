"""What play, review and the editor all send to the page: the table, and a position on it."""

from collections.abc import Iterable, Sequence
from typing import Any

from pg_env.engine.setup import Setup
from pg_env.games.events import Event
from pg_env.render.map import Map, ground_of, map_of
from pg_env.render.position import STAND_IN
from pg_env.render.rules_text import rules_sections
from pg_env.render.svg import FONT, element
from pg_env.render.words import printable
from pg_env.web.drawings import tag
from pg_env.web.panel import parts_of
from pg_env.web.table_view import TableView

_ZONE_MARGIN = 22


def sheet_of(setup: Setup) -> Map:
    """Return the page's map, which need not be as high as a picture's panel."""
    return map_of(setup, 0)


def table_of(positions: Sequence[TableView]) -> dict[str, Any]:
    """Describe what the page shows of a game whatever the move: its title, players, rules and map."""
    last = positions[-1]
    notices = [STAND_IN] if last.board.stand_in else []
    return {
        "title": _title(last.setup),
        "notice": " ".join([*notices, *last.forfeit_notes]),
        "players": [player._asdict() for player in last.players],
        "rules": [*rules_sections(last.setup).items()],
        "map": _map(positions[0]),
    }


def frame_of(position: TableView) -> dict[str, Any]:
    """Draw a position: the pieces on the map, and the markup of the page's other parts."""
    pieces = sheet_of(position.setup).pieces(position)
    return {"pieces": "".join(map(element, pieces)), "parts": sections_of(position)}


def sections_of(position: TableView) -> dict[str, list[str]]:
    legend = tag("p", "note", ". ".join(sheet_of(position.setup).notes(position)))
    return {
        name: [*map(str, sections)] for name, sections in (parts_of(position) | {"legend": [legend]}).items()
    }


def pieces_placed(setup: Setup, events: Iterable[Event]) -> list[dict[str, int | None]]:
    """Return the city and the seat of each house and site that these events put on the map."""
    placed = []
    for event in events:
        city = setup.board.city_index(event.get("city", ""))
        if city is not None and event["kind"] != "mark":
            placed.append(
                {"city": city, "seat": None if event["kind"].startswith("trust") else event["seat"]}
            )
    return placed


def _map(position: TableView) -> dict[str, Any]:
    """Describe the map. Its `box` holds the cities in play."""
    sheet = sheet_of(position.setup)
    in_play = [city.area in position.snapshot["areas"] for city in sheet.board.cities]
    centres = sheet.placement.cities[in_play]
    half = sheet.boxes[in_play] / 2 + _ZONE_MARGIN
    low = (centres - half).min(axis=0)
    high = (centres + half).max(axis=0)
    return {
        "box": [*low.tolist(), *(high - low).tolist()],
        "font": FONT,
        "ground": "".join(map(element, ground_of(sheet, position))),
        "cities": [[*centre, *box] for centre, box in zip(sheet.centres, sheet.boxes.tolist(), strict=True)],
        "names": position.setup.city_names,
    }


def _title(setup: Setup) -> str:
    parts = [f"{setup.board.name}, {setup.players} players"]
    for name, value in setup.changed_options().items():
        parts.append(_plain(name) if value is True else f"{_plain(name)}: {_plain(value)}")
    return printable("; ".join(parts))


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_plain(key)} {_plain(inner)}" for key, inner in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    if isinstance(value, bool):
        return "on" if value else "off"
    return str(value).replace("_", " ")
