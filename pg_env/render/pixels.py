"""Shapes as pixels, with Pillow. It needs the plot extra."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from pg_env.render.shapes import Box, Layer, Line, Polygon, Scene, Text
from pg_env.support.extras import require

require("plot", "PIL", "matplotlib")

from PIL import Image, ImageDraw, ImageFont  # noqa: E402

SCALE = 2  # Pillow does not smooth the edges of shapes, so they are drawn large and then reduced


def to_image(scene: Scene) -> Image.Image:
    image = _ground(scene.width, scene.height, scene.layers[0]).copy()
    for layer in scene.layers[1:]:
        _draw(image, layer)
    return image.reduce(SCALE)


@lru_cache(maxsize=2)
def _ground(width: int, height: int, layer: Layer) -> Image.Image:
    image = Image.new("RGB", (width * SCALE, height * SCALE))
    _draw(image, layer)
    return image


def _draw(image: Image.Image, layer: Layer) -> None:
    pen = ImageDraw.Draw(image)
    for shape in layer:
        if isinstance(shape, Box):
            edges = (shape.x, shape.y, shape.x + shape.width, shape.y + shape.height)
            left, top, right, bottom = (round(SCALE * edge) for edge in edges)
            corners = (left, top, max(right - 1, left), bottom - 1)
            weight = round(SCALE * shape.weight)
            pen.rounded_rectangle(corners, int(SCALE * shape.radius), shape.fill, shape.outline, weight)
        elif isinstance(shape, Line):
            pen.line([SCALE * x for x in shape.start + shape.end], shape.color, round(SCALE * shape.weight))
        elif isinstance(shape, Polygon):
            points = [(SCALE * x, SCALE * y) for x, y in shape.points]
            pen.polygon(points, shape.fill)
            if shape.outline:
                pen.line([*points, points[0]], shape.outline, SCALE)
        else:
            stamp, corner = stamp_of(shape)
            image.paste(shape.color, corner, stamp)


def stamp_of(text: Text) -> tuple[Image.Image, tuple[int, int]]:
    """Return a text's ink, and where its top left corner goes on the enlarged image."""
    stamp, left, top = _stamp(text.words, text.size, text.anchor, text.bold)
    return stamp, (round(SCALE * text.x) + left, round(SCALE * text.baseline) + top)


@lru_cache(maxsize=4096)
def _stamp(words: str, size: float, anchor: str, bold: bool) -> tuple[Image.Image, int, int]:
    font = _font(size, bold)
    code = {"start": "ls", "middle": "ms", "end": "rs"}[anchor]
    left, top, right, bottom = map(round, font.getbbox(words, anchor=code))
    stamp = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(stamp).text((-left, -top), words, 255, font, code)
    return stamp, left, top


@cache
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    """Pillow's own font lacks accents. Matplotlib ships DejaVu, and need not be imported for it."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path(spec.origin).parent / "mpl-data/fonts/ttf" / name
    return ImageFont.truetype(str(path), SCALE * size)
