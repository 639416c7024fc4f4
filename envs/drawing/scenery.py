"""What the games' pictures have in common: the frame, the seats' panels, and small marks."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.drawing.raster import text_width
from gamenight.envs.drawing.style import GAP, GLOW, GOLD, INK, LINE, MARGIN, MUTED, PAPER, Box

_HEADER, _FOOTER = 72, 32
_PANEL_HEADING, _PADDING = 44, 14
_SIZES_DIVIDE_BY = 16  # or video encoders would scale the frames
_LEAST_WIDTH, _LEAST_NARROW_WIDTH = 640, 400


class Table(Canvas):
    """From the top: a header, a tray for what is shared, a panel for each seat, and the last move.

    `needs` is the width and the height of what goes inside one panel. A `narrow` table has its panels one
    below the other, from that of the `first` seat.
    """

    def __init__(
        self,
        players: int,
        across: int,
        needs: tuple[int, int],
        tray_height: int,
        narrow: bool = False,
        first: int | None = None,
    ) -> None:
        self.narrow = narrow
        across = 1 if narrow else across
        down = math.ceil(players / across)
        wanted = 2 * MARGIN + across * (needs[0] + 2 * _PADDING + GAP) - GAP
        width = _rounded_up(max(wanted, _LEAST_NARROW_WIDTH if narrow else _LEAST_WIDTH))
        panel_height = _PANEL_HEADING + needs[1] + _PADDING
        top = _HEADER + tray_height + GAP
        height = _rounded_up(top + down * (panel_height + GAP) + _FOOTER + MARGIN)
        super().__init__(width, height)

        self._inner = inner = Box(0, 0, width, height).inset(MARGIN)
        self.tray = Box(inner.x, _HEADER, inner.width, tray_height)
        self.box(self.tray, PAPER, radius=12)
        step_x, step_y = (inner.width + GAP) / across, (inner.bottom - _FOOTER - top) // down
        places = [(seat - narrow * (first or 0)) % players for seat in range(players)]
        corners = [(int(place % across * step_x), place // across * step_y) for place in places]
        self._panels = [Box(inner.x + x, top + y, step_x - GAP, step_y - GAP) for x, y in corners]

    def caption(self, title: str, detail: str, status: str, seat: int | None, last_move: str) -> None:
        inner = self._inner
        viewer = "All-seeing view" if seat is None else f"As seat {seat} sees it"
        taken = 0 if self.narrow else self.text(inner.right, 27, viewer, 13, MUTED, align="right")
        x = inner.x + 2 + self.text(inner.x + 2, 26, title, 22, bold=True) + GAP
        self.text(x, 28, detail, 14, MUTED, room=inner.right - taken - GAP - x)
        self.text(inner.x + 2, 53, status, 15, room=inner.width - 4)
        footer = Box(inner.x, inner.bottom - _FOOTER, inner.width, _FOOTER)
        self.box(footer, GLOW, radius=10)
        x, y = footer.x + _PADDING, footer.centre[1]
        x += self.text(x, y, "Last move", 13, bold=True) + GAP
        self.text(x, y, last_move or "none seen", 14, room=footer.right - _PADDING - x)

    def heading(self, seat: int) -> Box:
        """The strip of a seat's panel that holds its name and score."""
        return self._panels[seat]._replace(height=_PANEL_HEADING).inset(5)

    def panel(self, seat: int, name: str, score: str, mover: int, winners: Collection[int]) -> Box:
        """Draws a seat's panel with its heading, and returns the room inside."""
        panel, marked = self._panels[seat], seat == mover or seat in winners
        self.box(panel, PAPER, GOLD if marked else None, 3, radius=12)
        x, y = panel.x + _PADDING, panel.y + _PANEL_HEADING / 2 + 1
        x += self.text(x, y, name, 16, bold=True) + 8
        if marked:
            label = "to move" if seat not in winners else "wins" if len(winners) == 1 else "ties"
            self.box(Box(x, y - 10, text_width(label, 12) + 30, 20), GOLD, radius=10)
            if seat in winners:
                star(self, x + 12, y, 6.5, INK)
            else:
                self.polygon([(x + 9, y - 4.5), (x + 17, y), (x + 9, y + 4.5)], INK)
            self.text(x + 22, y, label, 12)
        self.text(panel.right - _PADDING, y, score, 16, align="right", bold=True)
        inner = panel.inset(_PADDING)
        return Box(inner.x, panel.y + _PANEL_HEADING, inner.width, inner.bottom - panel.y - _PANEL_HEADING)


def _rounded_up(size: int) -> int:
    return math.ceil(size / _SIZES_DIVIDE_BY) * _SIZES_DIVIDE_BY


def seat_name(owner: int, seat: int | None) -> str:
    return f"Seat {owner}{' (you)' * (owner == seat)}"


def points(count: int) -> str:
    return f"{count} point{'s' * (count != 1)}"


def best_of(standings: Sequence[Any]) -> list[int]:
    return [seat for seat, standing in enumerate(standings) if standing == max(standings)]


def score_box(canvas: Canvas, box: Box, value: int | None) -> None:
    """A line's points beside a sheet. None leaves it blank."""
    canvas.box(box, INK if value else None, None if value else LINE, 1.5, radius=box.height / 2)
    text = "" if value is None else str(value)
    colour = PAPER if value else MUTED
    canvas.text(*box.centre, text, 14, colour, align="centre", bold=bool(value), room=box.width - 8)


def last_move_ring(canvas: Canvas, box: Box) -> None:
    canvas.box(box.inset(-2), None, INK, 2.5, radius=8)


def cross(canvas: Canvas, box: Box, colour: str, width: float) -> None:
    canvas.line([(box.x, box.y), (box.right, box.bottom)], colour, width)
    canvas.line([(box.right, box.y), (box.x, box.bottom)], colour, width)


def star(canvas: Canvas, x: float, y: float, radius: float, colour: str) -> None:
    corners = ((radius * (0.45 if index % 2 else 1), index * math.pi / 5) for index in range(10))
    canvas.polygon(((x + r * math.sin(angle), y - r * math.cos(angle)) for r, angle in corners), colour)
