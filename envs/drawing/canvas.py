"""Smooth shapes and text, on Pillow, which is imported only once something is drawn."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from gamenight.envs.drawing.style import INK, TABLE, Box
from gamenight.envs.support.extras import from_render_extra

Pixels = NDArray[np.uint8]
Point = tuple[float, float]

_FINE = 3  # Pillow smooths no shapes, so they are drawn this many times as large, and then reduced
_ALIGNMENTS = {"left": 0.0, "centre": 0.5, "right": 1.0}
_HALF_A_CAPITAL = 0.35  # of the type's size


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self._image = from_render_extra("PIL.Image").new("RGB", (width * _FINE, height * _FINE), TABLE)
        self._pen = from_render_extra("PIL.ImageDraw").Draw(self._image)

    def box(
        self, box: Box, fill: str | None, edge: str | None = None, width: float = 1, radius: float = 6
    ) -> None:
        left, top, right, bottom = (round(side * _FINE) for side in (box.x, box.y, box.right, box.bottom))
        corners = left, top, max(left, right - 1), max(top, bottom - 1)
        self._pen.rounded_rectangle(corners, round(radius * _FINE), fill, edge, round(width * _FINE))

    def disc(
        self, x: float, y: float, radius: float, fill: str | None, edge: str | None = None, width: float = 1
    ) -> None:
        corners = _enlarged([(x - radius, y - radius), (x + radius, y + radius)])
        self._pen.ellipse(corners, fill, edge, round(width * _FINE))

    def polygon(self, points: Iterable[Point], fill: str) -> None:
        self._pen.polygon(_enlarged(points), fill)

    def line(self, points: list[Point], colour: str, width: float) -> None:
        self._pen.line(_enlarged(points), colour, round(width * _FINE))
        for x, y in points:
            self.disc(x, y, width / 2 - 0.5 / _FINE, colour)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str = INK,
        *,
        align: Literal["left", "centre", "right"] = "left",
        bold: bool = False,
        room: float | None = None,
    ) -> float:
        """Writes a line with its capitals centred on `y`, shrunk to fit any `room`. Returns its width."""
        if not text:
            return 0
        if room is not None and (wanted := text_width(text, size)) > room:
            size *= room / wanted
        mask, left, top, width = _lettering(text, max(1, int(size * _FINE)), bold)
        x, y = x * _FINE - width * _ALIGNMENTS[align], (y + size * _HALF_A_CAPITAL) * _FINE
        self._image.paste(colour, (round(x) + left, round(y) + top), mask)
        return width / _FINE

    def pixels(self) -> Pixels:
        return np.array(self._image.reduce(_FINE))


def text_width(text: str, size: float) -> float:
    return _lettering(text, max(1, int(size * _FINE)), False)[3] / _FINE


def _enlarged(points: Iterable[Point]) -> list[tuple[int, int]]:
    return [(round(x * _FINE), round(y * _FINE)) for x, y in points]


@lru_cache(64)
def _font(size: int) -> Any:
    """The font that comes with Pillow, so that no system font is needed. It has little beyond ASCII."""
    return from_render_extra("PIL.ImageFont").load_default(size)


@lru_cache(512)
def _lettering(text: str, size: int, bold: bool) -> tuple[Any, int, int, float]:
    """A line's mask, its corner from the start of the baseline, and its width. Type is slow to set."""
    font, stroke = _font(size), size / 48 if bold else 0
    left, top, right, bottom = map(round, font.getbbox(text, anchor="ls", stroke_width=stroke + 1))
    mask = from_render_extra("PIL.Image").new("L", (right - left, bottom - top))
    pen = from_render_extra("PIL.ImageDraw").Draw(mask)
    pen.text((-left, -top), text, 255, font, anchor="ls", stroke_width=stroke)
    return mask, left, top, font.getlength(text)
