"""Level 1: what a number scores now, and how it narrows the empty cells in its row and column."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import (
    Encoding,
    Ints,
    Record,
    compiled,
    dtype_of,
    feature,
    field,
    fraction,
    has,
    lowest,
    size,
)

from ..grid import cells, split_take
from ..position import FIRST_COLUMN, MAX_LINES, NUMBERS, PENS, Position, Setup, Sheet
from ..sheets import FREE_SUM, barred, empty_cells, fitting_pens
from .draft import DraftRow, drafting

_PAIRS = NUMBERS * PENS
_ALL_POINTS = int(FREE_SUM[0]) * PENS  # of the pens that fit an open cell
_WHOLE = 3600  # which any number of fitting pens divides


class Row(DraftRow):
    gain: float = feature("Points gained now / 12, clipped. This is also the fit.")
    clean: float = feature("1 if nothing clashes.")
    opens_row: float = feature("1 if these are the row's first points.")
    room: float = feature("The share of the 30 possible pens that fit this cell.")
    room_points: float = feature("The same, with each pen weighted by its number.")
    neighbours: float = feature("Empty cells in the same row or column / the most there can be.")
    number_bars: float = feature("Those where this number is newly barred, on the same scale.")
    colour_bars: float = feature("Those where this colour is newly barred.")
    room_lost: float = feature("The room that they lose, summed / 4.")
    points_lost: float = feature("The room_points that they lose, summed / 4.")
    narrowing: float = feature("The share of its room that each loses, summed / the most neighbours.")
    blocks: float = feature("Those where no pen would fit any more / 3, clipped.")
    exposure: float = feature(
        "If clean: the number / 6, times their shares of pens that will clash, summed / the most."
    )
    tight: float = feature("If clean: the number / 6, times those with at most 4 fitting pens / 3, clipped.")


class Survey(Record):
    """A sheet's uncrossed cells. A line has at most one of each number and of each colour."""

    number: Ints = field(np.int8, MAX_LINES, PENS)  # by line and colour, or 0
    numbers: Ints = field(np.int8, MAX_LINES)  # as bits
    empty: int = field(np.int64)  # the cells, as bits
    narrowed: Ints = field(np.int64, MAX_LINES)  # room for the sums of one pen's `_NARROWED`


_SURVEY = dtype_of(Survey)

# What a pen does to an empty cell in the same line, as counts side by side in one integer, so that a line's
# are summed at once. Each is given as its first bit and its width.
_NEIGHBOURS, _NUMBER_BARS, _COLOUR_BARS, _BLOCKS, _TIGHT = ((first, 4) for first in range(0, 20, 4))
_ROOM_LEFT, _ROOM_LOST, _POINTS_LOST, _NARROWING = (20, 8), (28, 7), (35, 10), (45, 16)


def _narrowed() -> Ints:
    """[number - 1, 1 if its colour is newly barred, colours that fitted, numbers that were barred]."""
    number, is_new, colours, bars = np.ogrid[:NUMBERS, :2, : PENS + 1, : 1 << NUMBERS]
    bars_after, colours_after = bars | 1 << number, np.maximum(colours - is_new, 0)
    before = colours * (NUMBERS - np.bitwise_count(bars))
    after = colours_after * (NUMBERS - np.bitwise_count(bars_after))
    counts = {
        _NEIGHBOURS: np.ones_like(after),
        _NUMBER_BARS: bars != bars_after,
        _COLOUR_BARS: is_new,
        _BLOCKS: (before > 0) & (after == 0),
        _TIGHT: after <= 4,
        _ROOM_LEFT: after,
        _ROOM_LOST: before - after,
        _POINTS_LOST: colours * FREE_SUM[bars] - colours_after * FREE_SUM[bars_after],
        _NARROWING: _WHOLE * (before - after) // np.maximum(before, 1),
    }
    return np.asarray(sum(count.astype(np.int64) << first for (first, _), count in counts.items()))


_NARROWED = _narrowed()


@compiled
def _count(counts: int, which: tuple[int, int]) -> int:
    return counts >> which[0] & (1 << which[1]) - 1


@compiled
def _narrowing(sheet: Sheet, row: int, column: int, number: int, colour: int) -> int:
    numbers, colours = barred(sheet, row, column)
    is_new = 1 - has(colours, colour)
    return int(_NARROWED[number - 1, is_new, PENS - size(colours), np.uint8(numbers)])


@compiled
def _survey(sheet: Sheet, setup: Setup, out: Survey) -> None:
    out.empty = empty_cells(sheet, setup)
    written = ~out.empty & (1 << cells(setup)) - 1
    while written:
        _, row, column = split_take(setup, lowest(written))
        number = sheet.number[row, column] * (sheet.crossed[row, column] == 0)
        for line in (row, FIRST_COLUMN + column):
            out.number[line, sheet.colour[row, column]] += number
            out.numbers[line] |= (1 << number) >> 1
        written &= written - 1


@compiled
def _gain(sheet: Sheet, survey: Survey, row: int, column: int, number: int, colour: int) -> int:
    numbers, colours = barred(sheet, row, column)
    gain = number * (1 - (has(numbers, number - 1) | has(colours, colour)))
    for line in (row, FIRST_COLUMN + column):
        alike = survey.number[line, colour]
        gain -= alike + number * (has(survey.numbers[line], number - 1) & (alike != number))
    return gain


@compiled
def _best_fit(sheet: Sheet, survey: Survey, setup: Setup, number: int, colour: int) -> float:
    best, empty = -12, survey.empty
    while empty and best <= 0:  # every cell with no clash gains the same, and only those gain
        _, row, column = split_take(setup, lowest(empty))
        best = max(best, _gain(sheet, survey, row, column, number, colour))
        empty &= empty - 1
    return best / 12


_fill_draft = drafting(_survey, _best_fit)


@compiled
def _fill_neighbours(counts: int, most: int, at_stake: float, out: Row) -> None:
    neighbours, per_neighbour = _count(counts, _NEIGHBOURS), 1 / most
    out.neighbours = fraction(neighbours, most)
    out.number_bars = fraction(_count(counts, _NUMBER_BARS), most)
    out.colour_bars = fraction(_count(counts, _COLOUR_BARS), most)
    out.room_lost = min(_count(counts, _ROOM_LOST), 4 * _PAIRS) * (1 / (4 * _PAIRS))
    out.points_lost = min(_count(counts, _POINTS_LOST), 4 * _ALL_POINTS) * (1 / (4 * _ALL_POINTS))
    out.narrowing = _count(counts, _NARROWING) * (per_neighbour * (1 / _WHOLE))
    out.blocks = fraction(_count(counts, _BLOCKS), 3)
    out.exposure = (
        at_stake * (_PAIRS * neighbours - _count(counts, _ROOM_LEFT)) * (per_neighbour * (1 / _PAIRS))
    )
    out.tight = at_stake * min(_count(counts, _TIGHT), 3) * (1 / 3)


@compiled
def _fill_pen(
    sheet: Sheet, survey: Survey, setup: Setup, number: int, actions: Ints, rows: Sequence[Row]
) -> None:
    """The actions take one pen."""
    colour, sums = split_take(setup, actions[0])[0], survey.narrowed
    for line in range(MAX_LINES):
        sums[line] = 0
    for action in actions:
        _, row, column = split_take(setup, action)
        counts = _narrowing(sheet, row, column, number, colour)
        sums[row] += counts
        sums[FIRST_COLUMN + column] += counts
    for index in range(len(actions)):
        out = rows[index]
        _, row, column = split_take(setup, actions[index])
        numbers, colours = barred(sheet, row, column)
        gain = _gain(sheet, survey, row, column, number, colour)
        out.gain, out.clean = max(gain, -12) * (1 / 12), gain > 0
        out.opens_row = (gain > 0) & (sheet.box[row] == 0)
        out.room = fraction(fitting_pens(numbers, colours), _PAIRS)
        out.room_points = FREE_SUM[np.uint8(numbers)] * (PENS - size(colours)) * (1 / _ALL_POINTS)
        counts = sums[row] + sums[FIRST_COLUMN + column] - 2 * _narrowing(sheet, row, column, number, colour)
        _fill_neighbours(counts, setup.rows + setup.columns - 2, max(gain, 0) * (1 / NUMBERS), out)


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    sheet, surveys = position.sheets[position.turn], np.zeros(2, _SURVEY)
    _fill_draft(position, setup, surveys, rows)
    empty = cells(setup) - sheet.filled
    for first in range(0, len(actions), empty):
        number, last = position.pens[split_take(setup, actions[first])[0]], first + empty
        _fill_pen(sheet, surveys[0], setup, number, actions[first:last], rows[first:last])


ENCODING = Encoding(0, Row, _fill)
