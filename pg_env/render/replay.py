"""A whole game as one HTML page that needs nothing else."""

import json
from collections.abc import Hashable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from pg_env.game import Game
from pg_env.render import palette
from pg_env.render.position import STAND_IN, Position, printable
from pg_env.render.scene import scene_of
from pg_env.render.shapes import Layer, Shape
from pg_env.render.svg import FONT, element

Item = TypeVar("Item", bound=Hashable)


def replay_page(game: Game) -> str:
    template = (Path(__file__).parent / "replay.html").read_text(encoding="utf-8")
    # With no "<" in it, nothing from a file can end the script element that holds it.
    return template.replace("$GAME", json.dumps(_data(game), separators=(",", ":")).replace("<", "\\u003c"))


def _data(game: Game) -> dict[str, Any]:
    """Most of a picture stays from move to move, so frames list layers, and layers list shapes."""
    layers: dict[Layer, int] = {}
    shapes: dict[Shape, int] = {}
    frames = []
    for position, move in _positions(game):
        scene, players = scene_of(position), position.companies[: game.players]
        frames.append(
            {
                "layers": [_number(layers, layer) for layer in scene.layers],
                "headline": scene.title,
                "round": position.table["round"],
                "seat": position.table["to_move"],
                "move": move,
                "money": [player.money for player in players],
                "cities": [player.cities for player in players],
                "capacity": [player.capacity for player in players],
            }
        )
    colors = palette.SEATS[: game.players]
    return {
        "title": printable(str(game._setup)),
        "notice": STAND_IN if position.board.stand_in else "",
        "size": [scene.width, scene.height],
        "font": FONT,
        "seats": [
            {"name": player.name, "color": color, "ink": palette.ink_on(color)}
            for player, color in zip(players, colors, strict=True)
        ],
        "frames": frames,
        "layers": [[_number(shapes, shape) for shape in layer] for layer in layers],
        "shapes": [element(shape) for shape in shapes],
    }


def _positions(game: Game) -> Iterator[tuple[Position, str | None]]:
    """Each position, and the move that was played there."""
    for earlier, move in game._replay():
        text = earlier._text(move)
        cost = 0 if text.startswith(("bid ", "offer ")) else earlier.cost(text)
        yield Position(earlier), f"{text} ({cost} Elektro)" if cost else text
    yield Position(game), None


def _number(known: dict[Item, int], item: Item) -> int:
    return known.setdefault(item, len(known))
