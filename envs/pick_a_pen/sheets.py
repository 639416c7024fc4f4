"""Writing on a sheet, and how each of the three levels scores it."""

import numpy as np

from gamenight.envs.kit import compiled, has

from .grid import COLUMN, ROW, cell_of, empty_in, length
from .position import FIRST_COLUMN, MAX_LINES, MAX_SIDE, NUMBERS, PENS, Setup, Sheet

ALL_COLOURS = (1 << PENS) - 1
ALL_COLOURS_POINTS = 20
# For each set of numbers, as bits, the sum of the others.
FREE_SUM = np.array([sum(n + 1 for n in range(NUMBERS) if not has(bits, n)) for bits in range(1 << NUMBERS)])
_ALL_NUMBERS = (1 << NUMBERS) - 1
# For each set of colours and each set of numbers, the pairs of the others.
_FITTING = np.outer(
    PENS - np.bitwise_count(range(1 << PENS)), NUMBERS - np.bitwise_count(range(1 << NUMBERS))
).astype(np.int8)


@compiled
def write(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> int:
    """Fills a cell and scores what must be scored. Returns the lines that may be scored by choice."""
    repeats_in_row = repeats(sheet, row, number)
    repeats_in_column = repeats(sheet, FIRST_COLUMN + column, number)
    sheet.number[row, column] = number
    sheet.colour[row, column] = colour
    sheet.filled += 1
    for line in (row, FIRST_COLUMN + column):
        sheet.numbers_in[line] |= 1 << (number - 1)
        sheet.colours_in[line] |= 1 << colour
        sheet.filled_in[line] += 1
    if setup.level == 1:
        _set_box(sheet, row, sheet.box[row] + number)
        _cross_clashes(sheet, setup, row, column)
        return 0
    if setup.level == 2:
        may_score_row = _check_line(sheet, setup, row, repeats_in_row, colour)
        may_score_column = _check_line(sheet, setup, FIRST_COLUMN + column, repeats_in_column, colour)
        return ROW * may_score_row + COLUMN * may_score_column
    for line in (row, FIRST_COLUMN + column):
        numbers, colours = longest_runs(sheet, setup, line, 0, 0, 0)
        sheet.runs[line, 0], sheet.runs[line, 1] = numbers, colours
        _set_box(sheet, line, combination(numbers, colours))
    return 0


@compiled
def empty_cells(sheet: Sheet, setup: Setup) -> int:
    """As bits, row after row."""
    empty = 0
    for row in range(setup.rows):
        in_row = 0
        for column in range(MAX_SIDE):
            in_row |= (sheet.number[row, column] == 0) << column
        empty |= (in_row & (1 << setup.columns) - 1) << row * setup.columns
    return empty


@compiled
def total(sheet: Sheet) -> int:
    """The sheet's score, without the optional bonus."""
    return sheet.points + (ALL_COLOURS_POINTS if sheet.ticked == ALL_COLOURS else 0)


@compiled
def optional_bonus(sheet: Sheet, setup: Setup) -> int:
    """For a point in every score box. Level 1 has boxes for its rows only."""
    for line in range(FIRST_COLUMN if setup.level == 1 else MAX_LINES):
        if length(setup, line) and not sheet.box[line]:
            return 0
    return bonus_points(setup)


@compiled
def bonus_points(setup: Setup) -> int:
    return 20 if setup.level == 3 else 10


@compiled
def repeats(sheet: Sheet, line: int, number: int) -> bool:
    return has(sheet.numbers_in[line], number - 1)


@compiled
def _set_box(sheet: Sheet, line: int, points: int) -> None:
    sheet.points += points - sheet.box[line]
    sheet.box[line] = points


# Level 1


@compiled
def clashes(sheet: Sheet, row: int, column: int, number: int, colour: int) -> bool:
    """Whether this cell shares the number or the colour. A crossed cell still does."""
    written = sheet.number[row, column]
    return bool((written != 0) & ((written == number) | (sheet.colour[row, column] == colour)))


@compiled
def _cross_clashes(sheet: Sheet, setup: Setup, row: int, column: int) -> None:
    number, colour, found = sheet.number[row, column], sheet.colour[row, column], False
    for c in range(setup.columns):
        found |= _cross_if(sheet, row, c, (c != column) & clashes(sheet, row, c, number, colour))
    for r in range(setup.rows):
        found |= _cross_if(sheet, r, column, (r != row) & clashes(sheet, r, column, number, colour))
    _cross_if(sheet, row, column, found)


@compiled
def _cross_if(sheet: Sheet, row: int, column: int, clash: bool) -> bool:
    """Returns `clash`. It does not branch on it, since no processor could predict that."""
    _set_box(sheet, row, sheet.box[row] - sheet.number[row, column] * (clash > sheet.crossed[row, column]))
    sheet.crossed[row, column] |= clash
    return clash


@compiled
def points_crossed(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> int:
    """The points already on the sheet that writing in this empty cell would cross out."""
    lost = 0
    for c in range(setup.columns):
        lost += sheet.number[row, c] * (clashes(sheet, row, c, number, colour) > sheet.crossed[row, c])
    for r in range(setup.rows):
        lost += sheet.number[r, column] * (
            clashes(sheet, r, column, number, colour) > sheet.crossed[r, column]
        )
    return lost


@compiled
def barred(sheet: Sheet, row: int, column: int) -> tuple[int, int]:
    """The numbers and the colours that would clash in this cell, as bits."""
    line = FIRST_COLUMN + column
    return int(sheet.numbers_in[row] | sheet.numbers_in[line]), int(
        sheet.colours_in[row] | sheet.colours_in[line]
    )


@compiled
def fitting_pens(numbers_barred: int, colours_barred: int) -> int:
    """How many of the 30 pairs of a number and a colour fit a level 1 cell."""
    return int(_FITTING[colours_barred & ALL_COLOURS, numbers_barred & _ALL_NUMBERS])


@compiled
def live_in(sheet: Sheet, setup: Setup, line: int) -> tuple[int, int, int, int]:
    """A line's uncrossed cells: their numbers and colours as bits, their sum and their count."""
    numbers = colours = points = count = 0
    for index in range(length(setup, line)):
        row, column = cell_of(line, index)
        number = sheet.number[row, column] * (sheet.crossed[row, column] == 0)
        numbers |= (1 << number) >> 1
        colours |= (number != 0) << sheet.colour[row, column]
        points += number
        count += number != 0
    return numbers, colours, points, count


@compiled
def gain_by_level_1(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> int:
    numbers, colours = barred(sheet, row, column)
    if has(numbers, number - 1) or has(colours, colour):
        return -points_crossed(sheet, setup, row, column, number, colour)
    return number


# Level 2


@compiled
def _check_line(sheet: Sheet, setup: Setup, line: int, repeated: bool, colour: int) -> bool:
    """Crosses out or scores the line if it must; returns whether the player has the choice instead."""
    if sheet.closed[line]:
        return False
    sheet.best_sum[line] = max(sheet.best_sum[line], colour_sum(sheet, setup, line, colour))
    if repeated:
        sheet.closed[line] = True
    elif empty_in(sheet, setup, line) == 0:
        _score_line(sheet, setup, line, colour)
    return not sheet.closed[line]


@compiled
def score_through(sheet: Sheet, setup: Setup, row: int, column: int, lines: int) -> None:
    """Scores the chosen lines through a cell, in that cell's colour."""
    if lines & ROW:
        _score_line(sheet, setup, row, sheet.colour[row, column])
    if lines & COLUMN:
        _score_line(sheet, setup, FIRST_COLUMN + column, sheet.colour[row, column])


@compiled
def _score_line(sheet: Sheet, setup: Setup, line: int, colour: int) -> None:
    _set_box(sheet, line, colour_sum(sheet, setup, line, colour))
    sheet.closed[line] = True
    sheet.ticked |= 1 << colour


@compiled
def colour_sum(sheet: Sheet, setup: Setup, line: int, colour: int) -> int:
    points = 0
    for index in range(length(setup, line)):
        row, column = cell_of(line, index)
        points += sheet.number[row, column] * (sheet.colour[row, column] == colour)
    return points


# Level 3


@compiled
def longest_runs(
    sheet: Sheet, setup: Setup, line: int, place: int, number: int, colour: int
) -> tuple[int, int]:
    """A line's longest runs of one number and of one colour, with `number` at `place` unless it is 0."""
    longest_numbers = longest_colours = numbers = colours = 0
    last_number, last_colour = 0, -1
    for index in range(length(setup, line)):
        row, column = cell_of(line, index)
        tried = number != 0 and index == place
        this_number = number if tried else sheet.number[row, column]
        this_colour = colour if tried else sheet.colour[row, column]
        written = this_number != 0
        numbers = written * (1 + numbers * (this_number == last_number))
        colours = written * (1 + colours * (this_colour == last_colour))
        longest_numbers, longest_colours = max(longest_numbers, numbers), max(longest_colours, colours)
        last_number, last_colour = this_number, this_colour
    return longest_numbers, longest_colours


@compiled
def combination(numbers: int, colours: int) -> int:
    return numbers * colours if numbers >= 2 and colours >= 2 else 0


@compiled
def leading_colour(sheet: Sheet, line: int, cells: int) -> tuple[int, int, int]:
    """The colour with a line's largest sum, or 7 in an empty line; that sum; and the next largest."""
    sums = best = second = 0  # a byte for each colour
    leader = 7
    for index in range(cells):
        row, column = cell_of(line, index)
        sums += sheet.number[row, column] << 8 * sheet.colour[row, column]
    for colour in range(PENS):
        points = sums >> 8 * colour & 255
        leader = colour if points > best else leader
        best, second = max(best, points), max(second, min(best, points))
    return leader, best, second
