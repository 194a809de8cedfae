"""A whole game as one HTML page that needs nothing else."""

import json
from collections.abc import Hashable, Sequence
from pathlib import Path
from string import Template
from typing import Any, TypeVar

from pg_env.agents.analysis import Review
from pg_env.engine.setup import Setup
from pg_env.games.events import events_of
from pg_env.games.game import Game
from pg_env.render import palette
from pg_env.render.map import Map, ground_of, map_of
from pg_env.render.panel import panel_height
from pg_env.render.position import STAND_IN, PositionView, games_so_far
from pg_env.render.shapes import Layer, Shape
from pg_env.render.svg import FONT, element
from pg_env.render.words import printable, short_names
from pg_env.web.move_list import move_list
from pg_env.web.panel import panel_sections

Item = TypeVar("Item", bound=Hashable)

_SCRIPTS = ("common.js", "replay.js", "map.js", "charts.js", "move_list.js", "controls.js")
_ZONE_MARGIN = 30


def replay_page(game: Game, analysis: Review | None = None, analyst: str = "") -> str:
    """Write the page of a game, with the analysis of the policy named `analyst` if there is one."""
    data = _data(game)
    data["analysis"] = analysis and {
        "policy": short_names((analyst,))[0],
        "chances": (100 * analysis.chances.T).round(1).tolist(),
        "slips": [
            slip._asdict() | {"loss": round(100 * slip.loss), "error": round(100 * slip.error, 1)}
            for slip in analysis.mistakes
        ],
    }
    return Template(_source("page.html")).substitute(
        style=_source("page.css"),
        script="\n".join(map(_source, _SCRIPTS)),
        # With no "<" in it, nothing from a file can end the script element that holds it.
        game=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _source(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


def _data(game: Game) -> dict[str, Any]:
    """Most of a position stays from move to move, so frames refer to their parts by number."""
    setup, events = game.raw.setup, events_of(game.raw)
    positions = [PositionView(earlier, replay=True) for earlier in games_so_far(game)]
    sheet = map_of(setup, panel_height(setup))
    layers: dict[Layer, int] = {}
    shapes: dict[Shape, int] = {}
    sections: dict[str, int] = {}
    frames = [
        {
            "pieces": _number(layers, tuple(sheet.pieces(position))),
            "panel": [_number(sections, section) for section in panel_sections(position)],
            "headline": position.headline,
            "round": position.snapshot["round"],
        }
        for position in positions
    ]
    return fixed_parts(game, sheet, positions) | {
        "frames": frames,
        "layers": [[_number(shapes, shape) for shape in layer] for layer in layers],
        "shapes": [element(shape) for shape in shapes],
        "sections": [*sections],
        "series": {
            key: [[getattr(p.companies[seat], key) for p in positions] for seat in range(game.players)]
            for key in ("money", "cities", "capacity")
        },
        "steps": [[e["move"], e["step"]] for e in events if e["kind"] == "step" and e["step"] > 1],
        "rows": move_list(setup, events, [position.snapshot["round"] for position in positions]),
    }


def fixed_parts(game: Game, sheet: Map, positions: Sequence[PositionView]) -> dict[str, Any]:
    """Describe what a page shows of a game whatever the move: its title, its seats and its map."""
    setup, names = game.raw.setup, game.names or [""] * game.players
    return {
        "title": _title(setup),
        "notice": STAND_IN if setup.board.stand_in else "",
        "seats": [
            {"name": name, "fullName": printable(full_name), "color": color, "ink": palette.ink_on(color)}
            for name, full_name, color in zip(short_names(tuple(names)), names, palette.SEATS, strict=False)
        ],
        "map": _map(sheet, positions),
    }


def _map(sheet: Map, positions: Sequence[PositionView]) -> dict[str, Any]:
    """Describe the part of the map that is in play, with every note that any position needs."""
    in_play = [city.area in positions[0].snapshot["areas"] for city in sheet.board.cities]
    centres, half = sheet.placement.cities[in_play], sheet.boxes[in_play] / 2 + _ZONE_MARGIN
    low, high = (centres - half).min(axis=0), (centres + half).max(axis=0)
    return {
        "box": [*low.tolist(), *(high - low).tolist()],
        "font": FONT,
        "ground": "".join(map(element, ground_of(sheet, positions[0]))),
        "cities": [[*centre, *box] for centre, box in zip(sheet.centres, sheet.boxes.tolist(), strict=True)],
        "names": positions[0].setup.city_names,
        "notes": [*{note: None for position in positions for note in sheet.notes(position)}],
    }


def _title(setup: Setup) -> str:
    options = (f"{name.replace('_', ' ')}{_valued(value)}" for name, value in setup.changed_options().items())
    return printable("; ".join([f"{setup.board.name}, {setup.players} players", *options]))


def _valued(value: object) -> str:
    return "" if value is True else f": {_plain(value)}"


def _plain(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{_plain(key)} {_plain(inner)}" for key, inner in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    return ("off", "on")[value] if isinstance(value, bool) else str(value).replace("_", " ")


def _number(known: dict[Item, int], item: Item) -> int:
    return known.setdefault(item, len(known))
