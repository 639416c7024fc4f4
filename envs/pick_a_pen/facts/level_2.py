"""Level 2: the open lines and the colours that lead them, the empty cells where they cross, and the ticks."""

import numpy as np

from gamenight.envs.kit import Floats, Ints, compiled, has, size

from ..position import FIRST_COLUMN, NUMBERS, PENS, Sheet
from ..sheets import ALL_COLOURS, leading_colour
from .layout import SYMBOLS, SheetReader, blocks, clear, put

_NUMBER, _COLOUR, _USED, _SUMS, _LEADER, _CELL, _CROSSING, _ALONE, _TICKS, _SPARE, _KINDS = blocks(
    0,
    (6, 6),  # a number: the empty cells where it repeats nothing
    (2, 16, 3, 3),  # a colour: whether it lacks a tick, its best sum, and the rows and columns that it leads
    (64, 16),  # an open line: its numbers, and its largest sum of one colour
    (7, 16, 7),  # its empty cells, and its two largest sums
    (2, 7, 2, 16),  # whether it is a column, its empty cells, whether its leader is ticked, and that sum
    (64, 4),  # an empty cell: the numbers that would repeat, and which of its lines are open
    (6, 6, 2, 4, 4),  # if both are: their empty cells, whether one colour leads both, and their sums / 4
    (2, 6, 4),  # if one is: which, its empty cells, and its sum / 4
    (6, 13, 6),  # the ticks lacking, the open lines, and the lacking colours that lead one
    (8, 13),  # the empty cells with no open line, and the open lines
)
_OF_SHEET, _OF_LINES = SYMBOLS, SYMBOLS + 2  # first slots
_ALL_NUMBERS = (1 << NUMBERS) - 1
_MOST = 15  # points that a sum counts for; more are rare in an open line
# For a set of numbers, a byte for each number, which is 1 for those not in the set.
_UNUSED = (~np.arange(1 << NUMBERS)[:, None] >> np.arange(NUMBERS) & 1) @ (1 << 8 * np.arange(NUMBERS))
_GRADES = np.array(
    [min(3, (cells + 1) // 2) for _, cells in np.ndindex(6, 6)]
    + [min(3, (best + 3 * lacks) // 4) for lacks, best, _, _ in np.ndindex(2, 16, 3, 3)]
)


@compiled
def _lines(
    sheet: Sheet, first: int, count: int, length: int, facts: Ints, amounts: Floats
) -> tuple[int, int, int]:
    """Writes three facts for each row, or for each column. It returns three numbers made of bytes.

    By line: its leading colour, and above that its sum / 4. By colour: the lines led, and the best sum there.
    """
    leads = led = sums = 0
    for index in range(count):
        line, slot = first + index, 3 * index
        if sheet.closed[line]:
            clear(facts, amounts, slot, 3)
            continue
        leader, best, second = leading_colour(sheet, line, length)
        best, second = min(_MOST, best), min(6, second)
        empty = length - sheet.filled_in[line]
        shape = (first != 0) * 7 + empty
        put(facts, amounts, slot, _USED + sheet.numbers_in[line] * 16 + best)
        put(facts, amounts, slot + 1, _SUMS + (empty * 16 + best) * 7 + second)
        put(facts, amounts, slot + 2, _LEADER + (shape * 2 + has(sheet.ticked, leader)) * 16 + best)
        leads |= (leader | min(3, (best + 1) // 4) << 3) << 8 * index
        led += (best > 2) << 8 * leader
        sums += max(0, best - (sums >> 8 * leader & 255)) << 8 * leader
    return leads, led, sums


def reader(rows: int, columns: int) -> SheetReader:
    of_columns = _OF_LINES + 3 * rows
    of_cells = of_columns + 3 * columns

    @compiled
    def empty_cells(
        sheet: Sheet, row_leads: int, column_leads: int, facts: Ints, amounts: Floats
    ) -> tuple[int, int]:
        """Returns how many are safe for each number, in a byte each, and how many have no open line."""
        safe = spare = 0
        for row in range(rows):
            for column in range(columns):
                slot, line = of_cells + 2 * (row * columns + column), FIRST_COLUMN + column
                clear(facts, amounts, slot, 2)
                if sheet.number[row, column]:
                    continue
                row_open, column_open = not sheet.closed[row], not sheet.closed[line]
                used = (
                    sheet.numbers_in[row] * row_open | sheet.numbers_in[line] * column_open
                ) & _ALL_NUMBERS
                across, down = row_leads >> 8 * row & 31, column_leads >> 8 * column & 31
                left, below = columns - 1 - sheet.filled_in[row], rows - 1 - sheet.filled_in[line]
                put(facts, amounts, slot, _CELL + used * 4 + row_open + 2 * column_open)
                if row_open and column_open:
                    shape = (left * 6 + below) * 2 + (across & 7 == down & 7)
                    put(facts, amounts, slot + 1, _CROSSING + (shape * 4 + (across >> 3)) * 4 + (down >> 3))
                elif row_open or column_open:
                    shape = left if row_open else 6 + below
                    put(facts, amounts, slot + 1, _ALONE + shape * 4 + ((across | down) >> 3))
                spare += not (row_open or column_open)
                safe += _UNUSED[used]
        return safe, spare

    @compiled
    def describe(sheet: Sheet, facts: Ints, amounts: Floats) -> None:
        row_leads, rows_led, row_sums = _lines(
            sheet, 0, rows, columns, facts[_OF_LINES:], amounts[_OF_LINES:]
        )
        column_leads, columns_led, column_sums = _lines(
            sheet, FIRST_COLUMN, columns, rows, facts[of_columns:], amounts[of_columns:]
        )
        safe, spare = empty_cells(sheet, row_leads, column_leads, facts, amounts)
        for number in range(NUMBERS):
            put(facts, amounts, number, _NUMBER + number * 6 + min(5, safe >> 8 * number & 255))
        lacking, leading = ALL_COLOURS & ~sheet.ticked, 0
        for colour in range(PENS):
            best = max(row_sums >> 8 * colour & 255, column_sums >> 8 * colour & 255)
            led = min(2, rows_led >> 8 * colour & 255) * 3 + min(2, columns_led >> 8 * colour & 255)
            put(facts, amounts, NUMBERS + colour, _COLOUR + (has(lacking, colour) * 16 + best) * 9 + led)
            leading |= (led != 0) << colour
        still_open = rows + columns
        for closed in sheet.closed:
            still_open -= closed
        put(
            facts,
            amounts,
            _OF_SHEET,
            _TICKS + (size(lacking) * 13 + still_open) * 6 + size(lacking & leading),
        )
        put(facts, amounts, _OF_SHEET + 1, _SPARE + min(7, spare) * 13 + still_open)

    return SheetReader(_KINDS, of_cells + 2 * rows * columns, describe, _GRADES)
