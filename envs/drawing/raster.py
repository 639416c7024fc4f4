"""Shapes as smooth pixels, by Pillow, which is imported only once something is drawn."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamenight.envs.drawing.shapes import HALF_A_CAPITAL, Disc, Line, Point, Polygon, Rectangle, Shape, Text
from gamenight.envs.drawing.style import TABLE
from gamenight.envs.support.extras import from_render_extra

Pixels = NDArray[np.uint8]

_FINE = 3  # Pillow smooths no shapes, so they are drawn this many times as large, and then reduced
_ALIGNMENTS = {"left": 0.0, "centre": 0.5, "right": 1.0}


def painted(width: int, height: int, shapes: Iterable[Shape]) -> Pixels:
    image = from_render_extra("PIL.Image").new("RGB", (width * _FINE, height * _FINE), TABLE)
    pen = from_render_extra("PIL.ImageDraw").Draw(image)
    for shape in shapes:
        match shape:
            case Rectangle():
                _rectangle(pen, shape)
            case Disc():
                _disc(pen, shape)
            case Polygon():
                pen.polygon(_enlarged(shape.points), shape.fill)
            case Line():
                _line(pen, shape)
            case Text():
                _text(image, shape)
    return np.array(image.reduce(_FINE))


@lru_cache(4096)
def text_width(text: str, size: float) -> float:
    return float(_font(_fine_size(size)).getlength(text) / _FINE)


def _rectangle(pen: Any, shape: Rectangle) -> None:
    box = shape.box
    left, top, right, bottom = (round(side * _FINE) for side in (box.x, box.y, box.right, box.bottom))
    corners = left, top, max(left, right - 1), max(top, bottom - 1)
    pen.rounded_rectangle(
        corners, round(shape.radius * _FINE), shape.fill, shape.edge, round(shape.width * _FINE)
    )


def _disc(pen: Any, shape: Disc) -> None:
    x, y, radius, fill, edge, width = shape
    corners = _enlarged([(x - radius, y - radius), (x + radius, y + radius)])
    pen.ellipse(corners, fill, edge, round(width * _FINE))


def _line(pen: Any, shape: Line) -> None:
    pen.line(_enlarged(shape.points), shape.colour, round(shape.width * _FINE))
    for x, y in shape.points:
        _disc(pen, Disc(x, y, shape.width / 2 - 0.5 / _FINE, shape.colour, None, 1))


def _text(image: Any, shape: Text) -> None:
    mask, left, top = _lettering(shape.text, _fine_size(shape.size), shape.bold)
    x = (shape.x - shape.length * _ALIGNMENTS[shape.align]) * _FINE
    y = (shape.y + shape.size * HALF_A_CAPITAL) * _FINE
    image.paste(shape.colour, (round(x) + left, round(y) + top), mask)


def _enlarged(points: Iterable[Point]) -> list[tuple[int, int]]:
    return [(round(x * _FINE), round(y * _FINE)) for x, y in points]


def _fine_size(size: float) -> int:
    return max(1, int(size * _FINE))


@lru_cache(64)
def _font(size: int) -> Any:
    """The font that comes with Pillow, so that no system font is needed. It has little beyond ASCII."""
    return from_render_extra("PIL.ImageFont").load_default(size)


@lru_cache(512)
def _lettering(text: str, size: int, bold: bool) -> tuple[Any, int, int]:
    """A line's mask, and its corner from the start of the baseline. Type is slow to set."""
    font, stroke = _font(size), size / 48 if bold else 0
    left, top, right, bottom = map(round, font.getbbox(text, anchor="ls", stroke_width=stroke + 1))
    mask = from_render_extra("PIL.Image").new("L", (right - left, bottom - top))
    pen = from_render_extra("PIL.ImageDraw").Draw(mask)
    pen.text((-left, -top), text, 255, font, anchor="ls", stroke_width=stroke)
    return mask, left, top
