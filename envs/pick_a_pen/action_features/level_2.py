"""Level 2: what a number does to the boxes of its row and column, and what scoring them gives up."""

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
    has,
    lowest,
    size,
)

from ..grid import COLUMN, ROW, cells, length, split_take, takes
from ..position import FIRST_COLUMN, MAX_LINES, MAX_SIDE, NUMBERS, PENS, Position, Setup, Sheet
from ..sheets import FREE_SUM, empty_cells, repeats
from .draft import DraftRow, drafting

_LARGEST_SUM = 21
# For each set of numbers, as bits, the mean of the others / 6.
_UNUSED = FREE_SUM / (NUMBERS * np.maximum(NUMBERS - np.bitwise_count(range(1 << NUMBERS)), 1))


class Row(DraftRow):
    choosing: float = feature("1 for a `score` action, whose draft features but progress are 0.")
    new_tick: float = feature("1 if the colour is not ticked yet.")
    ticks_now: float = feature("1 if this action ticks it.")
    ticks: float = feature("Colours ticked so far / 5.")
    open_lines: float = feature("The share of the sheet's boxes that are open.")
    rivals: float = feature("Other open lines whose largest sum is in this colour / 4, clipped.")
    stays_open: Floats = feature("For the row, then the column: 1 if its box is still open afterwards.", 2)
    scored: Floats = feature("The points written in the box now / 21.", 2)
    spoiled: Floats = feature("If a repeat crosses the box out: (3 + its largest sum) / 24.", 2)
    building: Floats = feature(
        "If it stays open: its sum in this colour / 21. The mean of both is the fit.", 2
    )
    matched: Floats = feature("If open: what it held in this colour before / 21.", 2)
    other: Floats = feature("If open: its largest sum in another colour / 21.", 2)
    empty: Floats = feature("If open: its empty cells afterwards / 5.", 2)
    unused: Floats = feature("If open: the mean of the numbers that it lacks afterwards / 6.", 2)
    spare: Floats = feature("If open: its empty cells whose crossing line is closed / 5.", 2)
    allied: Floats = feature("If open: those whose crossing line is open and holds this colour / 5.", 2)


class Survey(Record):
    """Sets of lines and of cells are bits."""

    empty: int = field(np.int64)  # cells
    open_lines: int = field(np.int16)
    crossing: Ints = field(np.int16, MAX_LINES)  # the lines through each line's empty cells
    holding: Ints = field(np.int16, PENS)  # the lines that hold each colour
    sums: Ints = field(np.int8, PENS, MAX_LINES)  # by colour and line
    other: Ints = field(np.int8, MAX_LINES)  # room for the largest sums that are not of one colour
    fits: Ints = field(np.int8, MAX_LINES)  # and for one pen's fit in each line


_SURVEY = dtype_of(Survey)


@compiled
def _survey(sheet: Sheet, setup: Setup, out: Survey) -> None:
    out.empty = empty_cells(sheet, setup)
    for row in range(setup.rows):
        for column in range(setup.columns):
            number, colour, line = sheet.number[row, column], sheet.colour[row, column], FIRST_COLUMN + column
            out.sums[colour, row] += number
            out.sums[colour, line] += number
            out.holding[colour] |= (number != 0) * (1 << row | 1 << line)
            out.crossing[row] |= (number == 0) << line
            out.crossing[line] |= (number == 0) << row
    for line in range(MAX_LINES):
        out.open_lines |= ((length(setup, line) > 0) > sheet.closed[line]) << line


@compiled
def _best_fit(sheet: Sheet, survey: Survey, setup: Setup, number: int, colour: int) -> float:
    for line in range(MAX_LINES):
        builds = 1 - (sheet.closed[line] | repeats(sheet, line, number))
        survey.fits[line] = builds * (number + survey.sums[colour, line])
    best, empty = 0, survey.empty
    while empty:
        _, row, column = split_take(setup, lowest(empty))
        best = max(best, survey.fits[row] + survey.fits[FIRST_COLUMN + column])
        empty &= empty - 1
    return best / (2 * _LARGEST_SUM)


_fill_draft = drafting(_survey, _best_fit)


@compiled
def _weigh_colour(survey: Survey, colour: int) -> int:
    """Writes `other`, and returns the open lines whose largest sum is in this colour."""
    led = 0
    for line in range(MAX_LINES):
        best = 0
        for other in range(PENS):
            best = max(best, survey.sums[other, line] * (other != colour))
        survey.other[line] = best
        led |= (survey.sums[colour, line] >= best) << line
    return int(led & survey.open_lines & survey.holding[colour])


@compiled
def _fill_line(
    sheet: Sheet, survey: Survey, line: int, across: int, number: int, colour: int, scores: bool, out: Row
) -> None:
    """The cell is where `line` and `across` meet. `number` is 0 if it is already written."""
    if sheet.closed[line]:
        return
    side = int(line >= FIRST_COLUMN)
    held, other = survey.sums[colour, line], survey.other[line]
    crossing, bit = survey.crossing[line] & ~(1 << across), (1 << number) >> 1
    if sheet.numbers_in[line] & bit:
        out.spoiled[side] = fraction(3 + max(held, other), 3 + _LARGEST_SUM)
    elif scores or not crossing:
        out.scored[side] = fraction(held + number, _LARGEST_SUM)
        out.ticks_now = out.new_tick
    else:
        out.stays_open[side] = 1
        out.building[side] = fraction(held + number, _LARGEST_SUM)
    out.matched[side], out.other[side] = fraction(held, _LARGEST_SUM), fraction(other, _LARGEST_SUM)
    out.unused[side] = _UNUSED[np.uint8(sheet.numbers_in[line] | bit)]
    out.empty[side] = fraction(size(crossing), MAX_SIDE - 1)
    out.spare[side] = fraction(size(crossing & ~survey.open_lines), MAX_SIDE - 1)
    out.allied[side] = fraction(size(crossing & survey.open_lines & survey.holding[colour]), MAX_SIDE - 1)


@compiled
def _fill_rows(
    position: Position, surveys: Records, setup: Setup, actions: Ints, rows: Sequence[Row]
) -> None:
    sheet, survey = position.sheets[position.turn], surveys[0]
    ticks, open_lines = size(sheet.ticked) / PENS, size(survey.open_lines) / (setup.rows + setup.columns)
    last_colour, led = -1, 0
    for index in range(len(actions)):
        out = rows[index]
        if position.scorable:
            row, column, number, lines = position.row, position.column, 0, actions[index] - takes(setup)
            colour = sheet.colour[row, column]
            out.choosing, out.progress = 1, sheet.filled / cells(setup)
        else:
            colour, row, column = split_take(setup, actions[index])
            number, lines = position.pens[colour], 0
        if colour != last_colour:
            last_colour, led = colour, _weigh_colour(survey, colour)
        down = FIRST_COLUMN + column
        out.new_tick, out.ticks, out.open_lines = not has(sheet.ticked, colour), ticks, open_lines
        out.rivals = fraction(size(led & ~(1 << row | 1 << down)), 4)
        _fill_line(sheet, survey, row, down, number, colour, lines & ROW != 0, out)
        _fill_line(sheet, survey, down, row, number, colour, lines & COLUMN != 0, out)


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    surveys = np.zeros(2, _SURVEY)
    if position.scorable:
        _survey(position.sheets[position.turn], setup, surveys[0])
    else:
        _fill_draft(position, setup, surveys, rows)
    _fill_rows(position, surveys, setup, actions, rows)


ENCODING = Encoding(0, Row, _fill)
