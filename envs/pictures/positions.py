"""Handing a game's own drawing and text just what a seat knows."""

from collections.abc import Sequence

from gamenight.envs.core.state import State
from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.drawing.style import MARGIN, PAPER, Box
from gamenight.envs.support.errors import GamenightError, quote, whole_number

_PAGE = 800, 600
_LARGEST_TYPE = 22
_PITCH, _LEADING = 0.7, 1.35  # a character's width and height, for type of size 1


def picture(state: State, seat: int | None) -> Pixels:
    """The position and the last move as `seat` knows them, or with every secret for `seat=None`.

    The array is uint8, of rows by columns by RGB. Its shape is the same throughout a game.
    """
    seat = _checked_seat(state, seat)
    drawing = state.known_drawing(seat)
    if drawing is None:
        return _typed_out(state.known_text(seat))
    return drawing.pixels() if isinstance(drawing, Canvas) else drawing


def position_legend(state: State, seat: int | None) -> Sequence[str]:
    legend = state.game.definition.legend
    return legend(state.known_position(seat), state.game.setup[0], seat) if legend else ()


def position_text(state: State, seat: int | None) -> str:
    """`state.view(seat).text`, or the position with every secret for `seat=None`."""
    seat = _checked_seat(state, seat)
    return state.known_text(seat)


def _checked_seat(state: object, seat: object) -> int | None:
    if not isinstance(state, State):
        raise GamenightError(f"expected a State, such as env.unwrapped.game_state, not {quote(state)}")
    return None if seat is None else whole_number("the seat", seat, 0, state.game.players - 1)


def _typed_out(text: str) -> Pixels:
    """A character to a cell, since the text may be a board and the font is not monospaced."""
    canvas, lines = Canvas(*_PAGE), text.expandtabs().splitlines() or [""]
    page = Box(0, 0, *_PAGE).inset(MARGIN)
    canvas.box(page, PAPER, radius=12)
    page = page.inset(MARGIN)
    size = min(_LARGEST_TYPE, page.height / len(lines) / _LEADING)
    size = min(size, page.width / max(1, *map(len, lines)) / _PITCH)
    for row, line in enumerate(lines):
        for column, character in enumerate(line):
            x, y = page.x + (column + 0.5) * size * _PITCH, page.y + (row + 0.5) * size * _LEADING
            canvas.text(x, y, character.strip(), size, align="centre")
    return canvas.pixels()
