"""Shapes, or pixels, as SVG that needs no style sheet and no font of its own."""

import base64
import io
from collections.abc import Iterable
from xml.etree.ElementTree import Element, tostring

from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.drawing.shapes import HALF_A_CAPITAL, Disc, Line, Point, Polygon, Rectangle, Shape, Text
from gamenight.envs.drawing.style import TABLE
from gamenight.envs.support.errors import printable
from gamenight.envs.support.extras import from_render_extra

_ANCHORS = {"left": "start", "centre": "middle", "right": "end"}
_FITTED_FROM = 8  # characters. A longer line is given its measured length, since fonts differ.


def svg_of_shapes(width: int, height: int, shapes: Iterable[Shape]) -> str:
    table = _element("rect", width=width, height=height, fill=TABLE)
    return _document(width, height, [table, *map(_drawn, shapes)])


def svg_of_pixels(pixels: Pixels) -> str:
    height, width, _ = pixels.shape
    file = io.BytesIO()
    from_render_extra("PIL.Image").fromarray(pixels).save(file, "PNG")
    address = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
    return _document(width, height, [_element("image", width=width, height=height, href=address)])


def _document(width: int, height: int, elements: list[Element]) -> str:
    root = _element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        font_family="Helvetica, Arial, sans-serif",
        stroke_linecap="round",
        stroke_linejoin="round",
    )
    root.extend(elements)
    return tostring(root, "unicode")


def _drawn(shape: Shape) -> Element:
    match shape:
        case Rectangle(box, fill, edge, width, radius):
            inward = width / 2 if edge else 0
            sizes = box.inset(inward)._asdict()
            return _element("rect", **sizes, rx=max(0, radius - inward), **_paint(fill, edge, width))
        case Disc(x, y, radius, fill, edge, width):
            inward = width / 2 if edge else 0
            return _element("circle", cx=x, cy=y, r=radius - inward, **_paint(fill, edge, width))
        case Polygon(points, fill):
            return _element("polygon", points=_listed(points), fill=fill)
        case Line(points, colour, width):
            return _element("polyline", points=_listed(points), **_paint(None, colour, width))
        case Text():
            return _text(shape)


def _text(shape: Text) -> Element:
    element = _element(
        "text",
        x=shape.x,
        y=shape.y + shape.size * HALF_A_CAPITAL,
        font_size=shape.size,
        fill=shape.colour,
        text_anchor=_ANCHORS[shape.align],
    )
    if shape.bold:
        element.set("font-weight", "bold")
    if len(shape.text) >= _FITTED_FROM:
        element.attrib.update(textLength=f"{shape.length:.1f}", lengthAdjust="spacingAndGlyphs")
    element.text = printable(shape.text)
    return element


def _paint(fill: str | None, edge: str | None, width: float) -> dict[str, str | float]:
    return (
        {"fill": fill or "none", "stroke": edge, "stroke_width": width} if edge else {"fill": fill or "none"}
    )


def _listed(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _element(tag: str, /, **attributes: str | float) -> Element:
    return Element(
        tag,
        {
            name.replace("_", "-"): value if isinstance(value, str) else f"{value:.5g}"
            for name, value in attributes.items()
        },
    )
