"""A position as SVG, as an array or as a file."""

import os
from pathlib import Path

import numpy as np

from pg_env.games.game import Game
from pg_env.render.position import Position
from pg_env.render.scene import scene_of
from pg_env.render.svg import to_svg
from pg_env.support.files import replacing, write_text
from pg_env.support.structs import Array


def position_svg(game: Game) -> str:
    return to_svg(scene_of(Position(game)))


def position_pixels(game: Game) -> Array:
    from pg_env.render.pixels import to_image

    return np.array(to_image(scene_of(Position(game))))


def save_picture(game: Game, path: str | os.PathLike[str]) -> None:
    suffix = Path(path).suffix.lower()
    if suffix == ".svg":
        write_text(path, position_svg(game))
    elif suffix == ".png":
        from pg_env.render.pixels import to_image

        with replacing(path) as file:
            to_image(scene_of(Position(game))).save(file, "png")
    else:
        raise ValueError(f"{path}: a picture's name must end in .svg or .png")
