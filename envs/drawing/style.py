"""The pictures' colours and measures."""

from typing import NamedTuple

TABLE = "#e9e4d8"
PAPER = "#fffdf8"
SHADE = "#f2eee3"
LINE = "#d3ccbb"
FAINT = "#a7a295"
MUTED = "#6f6c66"
INK = "#232a3b"
SLATE = "#46506a"
GOLD = "#f5b921"  # the seat to move, and the winners
GLOW = "#fff0bd"  # the last move


class Hue(NamedTuple):
    strong: str
    pale: str


RED = Hue("#cf3340", "#fbdcdc")
ORANGE = Hue("#d96c06", "#fde6c8")
GREEN = Hue("#1d8a55", "#d5f0dd")
BLUE = Hue("#2268cc", "#d8e7fb")
PURPLE = Hue("#8445bd", "#ebddf7")

MARGIN = 16
GAP = 12


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, by: float) -> "Box":
        return Box(self.x + by, self.y + by, self.width - 2 * by, self.height - 2 * by)
