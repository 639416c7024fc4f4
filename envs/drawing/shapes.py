"""What a drawing is made of. Pixels and SVG are both painted from these."""

from typing import Literal, NamedTuple

from gamenight.envs.drawing.style import Box

Point = tuple[float, float]
Alignment = Literal["left", "centre", "right"]

HALF_A_CAPITAL = 0.35  # of the type's size


class Rectangle(NamedTuple):
    box: Box
    fill: str | None
    edge: str | None  # lies inside the box
    width: float
    radius: float


class Disc(NamedTuple):
    x: float
    y: float
    radius: float
    fill: str | None
    edge: str | None  # lies inside the radius
    width: float


class Polygon(NamedTuple):
    points: list[Point]
    fill: str


class Line(NamedTuple):
    points: list[Point]
    colour: str
    width: float


class Text(NamedTuple):
    x: float
    y: float  # of the middle of a capital
    text: str
    size: float
    colour: str
    align: Alignment
    bold: bool
    length: float


Shape = Rectangle | Disc | Polygon | Line | Text
