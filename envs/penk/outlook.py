"""Measures of a sheet and of the standings, which observations and action features share."""

from typing import NamedTuple

import numpy as np

from gamenight.envs.kit import compiled, seat_after, size

from .position import MARKS_TO_SCORE, SIDE, Position, Setup, Sheet
from .sheets import ROWS, in_column, points_of


class Outlook(NamedTuple):
    """Sums over the lines that can still have three marks."""

    one_short: int  # the marked value in lines with two marks
    two_short: int  # and in lines with one
    unlocked: int  # the clear value in lines with two marks or more, where any further mark scores
    ceiling: int  # all their value: the score if every clear cell were marked


_LANE = 16  # bits. An `Outlook` is summed as one integer, with a lane for each field.


def _packed(outlook: Outlook) -> int:
    return sum(part << _LANE * lane for lane, part in enumerate(outlook))


def _weights(marks: int, clear: int) -> tuple[int, int]:
    """What a point in a marked cell of such a line adds to the outlook, and a point in a clear one."""
    alive, short = marks + clear >= MARKS_TO_SCORE, MARKS_TO_SCORE - marks
    marked = Outlook(alive and short == 1, alive and short == 2, 0, alive)
    return _packed(marked), _packed(Outlook(0, 0, short <= 1, alive))


_WEIGHTS = np.array([[_weights(marks, clear) for clear in range(SIDE + 1)] for marks in range(SIDE + 1)])
# A row's cells have one value, so its weights can be summed beforehand.
_ROW_WEIGHTS = (_WEIGHTS * np.moveaxis(np.indices((SIDE + 1, SIDE + 1)), 0, -1)).sum(-1)


@compiled
def outlook_of(sheet: Sheet, setup: Setup) -> Outlook:
    sums = 0
    for line in range(SIDE):
        marks, clears = size(sheet.marked & ROWS[line]), size(sheet.clear & ROWS[line])
        sums += _ROW_WEIGHTS[marks, clears] * setup.row_values[line]
        marked, clear = in_column(sheet.marked, line), in_column(sheet.clear, line)
        sums += _WEIGHTS[size(marked), size(clear), 0] * setup.column_values[marked]
        sums += _WEIGHTS[size(marked), size(clear), 1] * setup.column_values[clear]
    lane = (1 << _LANE) - 1
    return Outlook(sums & lane, sums >> _LANE & lane, sums >> 2 * _LANE & lane, sums >> 3 * _LANE)


@compiled
def ceiling(sheet: Sheet, setup: Setup) -> int:
    """The score if every clear cell were marked."""
    return points_of(sheet.marked | sheet.clear, setup)


@compiled
def cells_to_close(clear: int) -> int:
    """How many clear cells the two columns with the fewest have: when 0, the game ends."""
    fewest = second = SIDE
    for column in range(SIDE):
        cells = size(in_column(clear, column))
        fewest, second = min(fewest, cells), min(second, max(fewest, cells))
    return fewest + second


@compiled
def clipped(value: float) -> float:
    return max(-1.0, min(1.0, value))


@compiled
def best_other_score(position: Position, setup: Setup, seat: int) -> int:
    best = 0
    for place in range(1, setup.players):
        best = max(best, position.sheets[seat_after(seat, place, setup.players)].points)
    return best


@compiled
def lead(position: Position, setup: Setup, seat: int) -> float:
    """The seat's lead over the best other score, in units of five top cells, within [-1, 1]."""
    return clipped(
        (position.sheets[seat].points - best_other_score(position, setup, seat)) / (SIDE * setup.top_value)
    )
