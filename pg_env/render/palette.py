"""Colours. None carries a meaning alone: houses bear a number or a letter, and fuels their name."""

from collections.abc import Iterator

from pg_env.render.shapes import Polygon, Shape, Text

PAPER = "#fbfaf6"
PANEL = "#f1eee6"
WHITE = "#ffffff"
INK = "#1f2933"
MUTED = "#59626d"
FAINT = "#9a9c9c"
RULE = "#d5d1c6"
OUT_OF_PLAY = "#eeece6"
LINK = "#7b838c"
HIGHLIGHT = "#fff3c4"
TAG = "#b03a00"

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
SEATS = ("#0072b2", "#d55e00", "#009e73", "#f0e442", "#cc79a7", "#56b4e9")
SEAT_NAMES = ("Blue", "Orange", "Green", "Yellow", "Pink", "Sky")
TRUST = "#30343a"

AREAS = {
    "green": "#d7e8c8",
    "yellow": "#f5ecb9",
    "blue": "#cddff2",
    "red": "#f3cfc6",
    "purple": "#ded3ec",
    "brown": "#e3d3bd",
    "cyan": "#c9e8e6",
    "orange": "#f8dcb8",
    "pink": "#f6d6e4",
}

KINDS = {
    "coal": "#7a5230",
    "gas": "#56b4e9",
    "oil": "#23272e",
    "garbage": "#e8c532",
    "uranium": "#d1432b",
    "none": "#009e73",
    "any": "#8a6bbe",
    "promo": "#8a6bbe",
    "mine": "#9c3a66",
    "plant": "#e69f00",
    "shelter": "#56b4e9",
    "technology": "#8a6bbe",
    "workers": "#0f7c8a",
}

_HOUSE_SIZE = 18


def seat_color(seat: int | None) -> str:
    return TRUST if seat is None else SEATS[seat]


def ink_on(fill: str) -> str:
    red, green, blue = bytes.fromhex(fill[1:])
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 140 else WHITE


def area_colors(areas: list[str]) -> dict[str, str]:
    """An area that is named after a colour gets it."""
    free = [color for name, color in AREAS.items() if name not in areas] or [*AREAS.values()]
    return {area: AREAS.get(area) or free[i % len(free)] for i, area in enumerate(areas)}


def house(x: float, y: float, seat: int | None, sign: str) -> Iterator[Shape]:
    """Draw a seat's house, or the Trust's, centred on a point."""
    half = _HOUSE_SIZE / 2
    fill = seat_color(seat)
    corners = ((-1, 1), (-1, -0.35), (0, -1.1), (1, -0.35), (1, 1))
    yield Polygon(tuple((x + dx * half, y + dy * half) for dx, dy in corners), fill, INK)
    yield Text(x, y + _HOUSE_SIZE * 0.1, sign, _HOUSE_SIZE * 0.62, ink_on(fill), "middle", True)
