"""A drawing, which becomes pixels or SVG, and the places on it that a player can point at."""

from collections.abc import Iterable
from typing import NamedTuple

from gamenight.envs.drawing.raster import Pixels, painted, text_width
from gamenight.envs.drawing.shapes import Alignment, Disc, Line, Point, Polygon, Rectangle, Shape, Text
from gamenight.envs.drawing.style import INK, Box
from gamenight.envs.drawing.svg import svg_of_shapes


class Target(NamedTuple):
    name: str
    box: Box
    label: str


class Canvas:
    def __init__(self, width: int, height: int) -> None:
        self.width = width
        self.height = height
        self.targets: list[Target] = []
        self._shapes: list[Shape] = []

    def box(
        self, box: Box, fill: str | None, edge: str | None = None, width: float = 1, radius: float = 6
    ) -> None:
        self._shapes.append(Rectangle(box, fill, edge, width, radius))

    def disc(
        self, x: float, y: float, radius: float, fill: str | None, edge: str | None = None, width: float = 1
    ) -> None:
        self._shapes.append(Disc(x, y, radius, fill, edge, width))

    def polygon(self, points: Iterable[Point], fill: str) -> None:
        self._shapes.append(Polygon(list(points), fill))

    def line(self, points: list[Point], colour: str, width: float) -> None:
        self._shapes.append(Line(list(points), colour, width))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        colour: str = INK,
        *,
        align: Alignment = "left",
        bold: bool = False,
        room: float | None = None,
    ) -> float:
        """Writes a line with its capitals centred on `y`, shrunk to fit any `room`. Returns its width."""
        if not text:
            return 0
        if room is not None and (wanted := text_width(text, size)) > room:
            size *= room / wanted
        length = text_width(text, size)
        self._shapes.append(Text(x, y, text, size, colour, align, bold, length))
        return length

    def target(self, name: str, box: Box, label: str = "") -> None:
        """Names a place for `Gesture`s. Those of one name are interchangeable. `label` is its tooltip."""
        self.targets.append(Target(name, box, label or name))

    def pixels(self) -> Pixels:
        return painted(self.width, self.height, self._shapes)

    def svg(self) -> str:
        return svg_of_shapes(self.width, self.height, self._shapes)
