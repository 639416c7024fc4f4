"""Measures of a sheet and of the standings, which observations and action features share."""

from typing import NamedTuple

from gamenight.envs.core.bits import size
from gamenight.envs.core.jit import compiled
from gamenight.envs.core.seats import seat_after
from gamenight.envs.penk.position import MARKS_TO_SCORE, SIDE, Position, Setup, Sheet
from gamenight.envs.penk.sheets import ROWS, in_column, points_of


class Outlook(NamedTuple):
    """Sums over the lines that can still have three marks."""

    one_short: int  # the marked value in lines with two marks
    two_short: int  # and in lines with one
    unlocked: int  # the clear value in lines with two marks or more, where any further mark scores


@compiled
def _with_line(sums: Outlook, marks: int, clear: int, marked_value: int, clear_value: int) -> Outlook:
    alive = marks + clear >= MARKS_TO_SCORE
    return Outlook(
        sums.one_short + (alive & (marks == MARKS_TO_SCORE - 1)) * marked_value,
        sums.two_short + (alive & (marks == MARKS_TO_SCORE - 2)) * marked_value,
        sums.unlocked + (marks >= MARKS_TO_SCORE - 1) * clear_value,
    )


@compiled
def outlook_of(sheet: Sheet, setup: Setup) -> Outlook:
    sums = Outlook(0, 0, 0)
    for row in range(SIDE):
        marks, clear = size(sheet.marked & ROWS[row]), size(sheet.clear & ROWS[row])
        sums = _with_line(sums, marks, clear, marks * setup.row_values[row], clear * setup.row_values[row])
    for column in range(SIDE):
        marked, clear = in_column(sheet.marked, column), in_column(sheet.clear, column)
        sums = _with_line(
            sums, size(marked), size(clear), setup.column_values[marked], setup.column_values[clear]
        )
    return sums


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
def lead(position: Position, setup: Setup, seat: int) -> float:
    """The seat's lead over the best other score, in units of five top cells, within [-1, 1]."""
    best = 0
    for place in range(1, setup.players):
        best = max(best, position.sheets[seat_after(seat, place, setup.players)].points)
    return clipped((position.sheets[seat].points - best) / (SIDE * setup.top_value))
