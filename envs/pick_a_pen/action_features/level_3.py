"""Level 3: what a number does to the runs in its row and column."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import (
    Encoding,
    Floats,
    Ints,
    Record,
    Records,
    compiled,
    dtype_of,
    feature,
    field,
    fraction,
    lowest,
    size,
)

from ..grid import empty_in, length, split_take
from ..position import FIRST_COLUMN, MAX_LINES, MAX_SIDE, NUMBERS, Position, Setup, Sheet
from ..sheets import combination, empty_cells
from .draft import DraftRow, drafting
from .stretches import BEFORE, FIRSTS, LONGEST, STRETCHES


class Row(DraftRow):
    gain: Floats = feature("For the row, then the column: points gained now / 12, clipped.", 2)
    empty: Floats = feature("Its empty cells afterwards / 5.", 2)
    longest: Floats = feature("Its longest run afterwards / 6: of a number, then of a colour.", 2, 2)
    grown: Floats = feature(
        "By how much that run grows beyond 1 / 3, clipped. All four growths / 4 are the fit.", 2, 2
    )
    reach: Floats = feature("The longest run that the line could still get / 6.", 2, 2)
    cut: Floats = feature("By how much that shrinks / 3, clipped.", 2, 2)
    backing: Floats = feature(
        "The most cells already written within a run that could be that long / 6.", 2, 2
    )
    joined: Floats = feature("Matching cells that this one could still join in a run / 3, clipped.", 2, 2)
    corners: Floats = feature("Diagonal neighbours with the same number, and colour, / 4.", 2)


class Survey(Record):
    """A line's sets of places are bits. A symbol is a number less 1 (kind 0), or a colour (kind 1)."""

    empty: int = field(np.int64)  # the sheet's cells
    written: Ints = field(np.uint8, MAX_LINES)
    holding: Ints = field(np.uint8, 2, NUMBERS, MAX_LINES)  # by kind, symbol and line
    firsts: Ints = field(np.uint8, 2, MAX_LINES)  # where each stretch has its first written cell
    reach: Ints = field(np.uint8, 2, MAX_LINES)


_SURVEY = dtype_of(Survey)


@compiled
def _survey(sheet: Sheet, setup: Setup, out: Survey) -> None:
    out.empty = empty_cells(sheet, setup)
    written = ~out.empty & (1 << setup.rows * setup.columns) - 1
    while written:
        _, row, column = split_take(setup, lowest(written))
        for line, place in ((row, column), (FIRST_COLUMN + column, row)):
            out.written[line] |= 1 << place
            out.holding[0, sheet.number[row, column] - 1, line] |= 1 << place
            out.holding[1, sheet.colour[row, column], line] |= 1 << place
        written &= written - 1


@compiled
def _find_stretches(setup: Setup, survey: Survey) -> None:
    for line in range(MAX_LINES):
        written = survey.written[line]
        for kind in range(2):
            firsts = 0
            for symbol in range(NUMBERS):
                firsts |= FIRSTS[written, survey.holding[kind, symbol, line]]
            survey.firsts[kind, line] = firsts
            survey.reach[kind, line] = STRETCHES[length(setup, line), written, firsts, 0]


@compiled
def _run_after(sheet: Sheet, survey: Survey, line: int, place: int, kind: int, symbol: int) -> int:
    """The line's longest run of that kind, with the symbol at `place`."""
    return max(
        int(sheet.runs[line, kind]), int(LONGEST[np.uint8(survey.holding[kind, symbol, line] | 1 << place)])
    )


@compiled
def _best_fit(sheet: Sheet, survey: Survey, setup: Setup, number: int, colour: int) -> float:
    best, empty = 0, survey.empty
    while empty:
        _, row, column = split_take(setup, lowest(empty))
        grown = 0
        for kind, symbol in ((0, number - 1), (1, colour)):
            for line, place in ((row, column), (FIRST_COLUMN + column, row)):
                grown += _run_after(sheet, survey, line, place, kind, symbol) - max(sheet.runs[line, kind], 1)
        best = max(best, grown)
        empty &= empty - 1
    return min(best, 4) / 4


_fill_draft = drafting(_survey, _best_fit)


@compiled
def _fill_kind(
    sheet: Sheet, survey: Survey, setup: Setup, line: int, place: int, kind: int, symbol: int, out: Row
) -> int:
    """Returns the longest run afterwards."""
    side, here = int(line >= FIRST_COLUMN), 1 << place
    written, alike = int(survey.written[line]), int(survey.holding[kind, symbol, line])
    before, after = BEFORE[np.uint8(written & here - 1)], written & -here & -(written & -here)
    firsts = survey.firsts[kind, line] & ~after | here * (alike & before == 0) | after & ~alike
    stretches = STRETCHES[length(setup, line), np.uint8(written | here), np.uint8(firsts)]
    run = _run_after(sheet, survey, line, place, kind, symbol)
    out.longest[side, kind] = fraction(run, MAX_SIDE)
    out.grown[side, kind] = fraction(run - max(sheet.runs[line, kind], 1), 3)
    out.reach[side, kind] = fraction(stretches[0], MAX_SIDE)
    out.cut[side, kind] = fraction(survey.reach[kind, line] - stretches[0], 3)
    out.backing[side, kind] = fraction(stretches[1], MAX_SIDE)
    out.joined[side, kind] = fraction(stretches[2 + place] - 1, 3)
    return run


@compiled
def _fill_line(
    sheet: Sheet, survey: Survey, setup: Setup, line: int, place: int, number: int, colour: int, out: Row
) -> None:
    side = int(line >= FIRST_COLUMN)
    numbers = _fill_kind(sheet, survey, setup, line, place, 0, number - 1, out)
    colours = _fill_kind(sheet, survey, setup, line, place, 1, colour, out)
    out.gain[side] = fraction(combination(numbers, colours) - sheet.box[line], 12)
    out.empty[side] = fraction(empty_in(sheet, setup, line) - 1, MAX_SIDE - 1)


@compiled
def _corners(survey: Survey, row: int, column: int, kind: int, symbol: int) -> float:
    holding, beside = survey.holding[kind, symbol], (0b101 << column) >> 1
    above = holding[row - 1] if row else 0
    below = holding[row + 1] if row + 1 < FIRST_COLUMN else 0
    return fraction(size(above & beside) + size(below & beside), 4)


@compiled
def _fill_rows(
    position: Position, surveys: Records, setup: Setup, actions: Ints, rows: Sequence[Row]
) -> None:
    sheet, survey = position.sheets[position.turn], surveys[0]
    _find_stretches(setup, survey)
    for index in range(len(actions)):
        out = rows[index]
        pen, row, column = split_take(setup, actions[index])
        number = position.pens[pen]
        _fill_line(sheet, survey, setup, row, column, number, pen, out)
        _fill_line(sheet, survey, setup, FIRST_COLUMN + column, row, number, pen, out)
        out.corners[0] = _corners(survey, row, column, 0, number - 1)
        out.corners[1] = _corners(survey, row, column, 1, pen)


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    surveys = np.zeros(2, _SURVEY)
    _fill_draft(position, setup, surveys, rows)
    _fill_rows(position, surveys, setup, actions, rows)


ENCODING = Encoding(0, Row, _fill)
