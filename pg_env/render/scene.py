"""A position as shapes."""

from pg_env.render import palette, panel
from pg_env.render.map import ground_of, map_of
from pg_env.render.position import Position
from pg_env.render.shapes import Box, Scene

_VIDEO_BLOCK = 16  # encoders resize frames whose sides are not multiples of this


def scene_of(position: Position) -> Scene:
    """Its size depends only on the board and the number of players."""
    sheet = map_of(position.setup, panel.panel_height(position.setup))
    width, height = _whole_blocks(sheet.width + panel.WIDTH), _whole_blocks(sheet.height)
    left = width - panel.WIDTH
    paper = Box(0, 0, width, height, palette.PAPER), Box(left, 0, panel.WIDTH, height, palette.PANEL)
    ground = ground_of(sheet, position)
    layers = (paper + ground, tuple(sheet.pieces(position)), tuple(sheet.legend(position)))
    return Scene(width, height, position.headline, (*layers, *panel.panel(position, left)))


def _whole_blocks(length: int) -> int:
    return -(-length // _VIDEO_BLOCK) * _VIDEO_BLOCK
