"""A position as shapes, as SVG, as an array or as a file."""

import os
from pathlib import Path

import numpy as np

from pg_env.games.game import Game
from pg_env.render import palette, panel
from pg_env.render.map import ground_of, map_of
from pg_env.render.position import PositionView
from pg_env.render.shapes import Box, Scene
from pg_env.render.svg import to_svg
from pg_env.support.files import replacing, write_text
from pg_env.support.structs import Array

_VIDEO_BLOCK = 16  # encoders resize frames whose sides are not multiples of this


def position_svg(game: Game) -> str:
    return to_svg(scene_of(PositionView(game)))


def position_pixels(game: Game) -> Array:
    from pg_env.render.pixels import to_image

    return np.array(to_image(scene_of(PositionView(game))))


def save_picture(game: Game, path: str | os.PathLike[str]) -> None:
    suffix = Path(path).suffix.lower()
    if suffix == ".svg":
        write_text(path, position_svg(game))
    elif suffix == ".png":
        from pg_env.render.pixels import to_image

        with replacing(path) as file:
            to_image(scene_of(PositionView(game))).save(file, "png")
    else:
        raise ValueError(f"{path}: a picture's name must end in .svg or .png")


def scene_of(position: PositionView) -> Scene:
    """Draw a position. The picture's size depends only on the board and the number of players."""
    sheet = map_of(position.setup, panel.panel_height(position.setup))
    width = _whole_blocks(sheet.width + panel.WIDTH)
    height = _whole_blocks(sheet.height)
    left = width - panel.WIDTH
    paper = Box(0, 0, width, height, palette.PAPER), Box(left, 0, panel.WIDTH, height, palette.PANEL)
    ground = ground_of(sheet, position)
    layers = (paper + ground, tuple(sheet.pieces(position)), tuple(sheet.legend(position)))
    return Scene(width, height, position.headline, (*layers, *panel.panel(position, left)))


def _whole_blocks(length: int) -> int:
    return -(-length // _VIDEO_BLOCK) * _VIDEO_BLOCK
