"""Shapes as SVG."""

from markupsafe import escape

from pg_env.render.shapes import Box, Line, Polygon, Scene, Shape

FONT = "DejaVu Sans, Verdana, sans-serif"


def to_svg(scene: Scene) -> str:
    body = "\n".join(element(shape) for layer in scene.layers for shape in layer)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{scene.width}" height="{scene.height}" '
        f'viewBox="0 0 {scene.width} {scene.height}" style="max-width:100%;height:auto" '
        f'font-family="{FONT}" role="img">\n<title>{escape(scene.title)}</title>\n{body}\n</svg>\n'
    )


def element(shape: Shape) -> str:
    if isinstance(shape, Box):
        x, y, width, height = map(_number, shape[:4])
        stroke = f' stroke="{shape.outline}" stroke-width="{shape.weight}"' if shape.outline else ""
        return (
            f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{_number(shape.radius)}" '
            f'fill="{shape.fill or "none"}"{stroke}/>'
        )
    if isinstance(shape, Line):
        x1, y1, x2, y2 = map(_number, shape.start + shape.end)
        return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{shape.color}" stroke-width="{shape.weight}"/>'
    if isinstance(shape, Polygon):
        points = " ".join(f"{_number(x)},{_number(y)}" for x, y in shape.points)
        return f'<polygon points="{points}" fill="{shape.fill}" stroke="{shape.outline or "none"}"/>'
    bold = ' font-weight="bold"' if shape.bold else ""
    return (
        f'<text x="{_number(shape.x)}" y="{_number(shape.baseline)}" font-size="{_number(shape.size)}" '
        f'fill="{shape.color}" text-anchor="{shape.anchor}"{bold}>{escape(shape.words)}</text>'
    )


def _number(value: float) -> str:
    return f"{round(value, 1):g}"
