"""What a picture is made of. One list of shapes is drawn both as SVG and as pixels."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

Point = tuple[float, float]


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    fill: str | None
    radius: float = 0
    outline: str | None = None
    weight: float = 1


class Line(NamedTuple):
    start: Point
    end: Point
    color: str
    weight: float = 1


class Polygon(NamedTuple):
    points: tuple[Point, ...]
    fill: str
    outline: str | None = None


class Text(NamedTuple):
    """Its capitals are centred on `y`, and `anchor` is "start", "middle" or "end"."""

    x: float
    y: float
    words: str
    size: float
    color: str
    anchor: str = "start"
    bold: bool = False

    @property
    def baseline(self) -> float:
        return self.y + 0.36 * self.size


Shape = Box | Line | Polygon | Text
Layer = tuple[Shape, ...]


class Scene(NamedTuple):
    """The first layer is the same throughout a game."""

    width: int
    height: int
    title: str
    layers: tuple[Layer, ...]


# Upper bounds on DejaVu Sans, in ems, so that laying out needs no font. Most other fonts are narrower.
_WIDTH_GROUPS = {
    0.32: " ijlIJ.,'",
    0.42: "frt-/():;!|[]",
    0.56: "cszL?",
    0.64: "abdeghknopquvxyEFPTY0123456789ß_",
    0.79: "ABCDGHKNOQRSUVXZ&",
    0.87: "wM+=<>→·",
}
_WIDTHS = {letter: width for width, letters in _WIDTH_GROUPS.items() for letter in letters}
_UNKNOWN_WIDTH = 1.0
_BOLD_FACTOR = 1.14


@lru_cache(maxsize=4096)
def text_width(words: str, size: float, bold: bool = False) -> float:
    letters = (c for c in unicodedata.normalize("NFD", words) if not unicodedata.combining(c))
    return sum(_WIDTHS.get(c, _UNKNOWN_WIDTH) for c in letters) * size * (_BOLD_FACTOR if bold else 1)


@lru_cache(maxsize=4096)
def fitted(words: str, width: float, size: float, bold: bool = False) -> str:
    """Return the words, cut short with an ellipsis if they are wider."""
    if text_width(words, size, bold) <= width:
        return words
    words = words[: int(width)]
    while words and text_width(words + "…", size, bold) > width:
        words = words[:-1]
    return words.rstrip() + "…"
