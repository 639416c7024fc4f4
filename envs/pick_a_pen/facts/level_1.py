"""Level 1: what each empty cell bars and puts at stake, and which pens fit anywhere."""

import numpy as np

from gamenight.envs.kit import Floats, Ints, compiled, size

from ..position import FIRST_COLUMN, NUMBERS, PENS, Sheet
from ..sheets import ALL_COLOURS, FREE_SUM, barred
from .layout import SYMBOLS, SheetReader, blocks, clear, put

_NUMBER, _COLOUR, _BARRED, _CROWDED, _AT_STAKE, _EXPOSED, _FITTING, _HARMLESS, _TWICE, _LEAST, _KINDS = (
    blocks(
        0,
        (6, 6, 6),  # a number: in how many colours it fits somewhere, and in how many it crosses out nothing
        (64, 7),  # a colour: the numbers that fit, and how many cross out nothing
        (64, 6),  # an empty cell: the numbers barred, and how many colours
        (7, 6, 11),  # how many of both, and its empty neighbours
        (7, 6, 25),  # how many of both would cross out points, and the points in its lines
        (7, 11),  # an uncrossed cell: its number and its empty neighbours
        (31, 6),  # the pens that fit somewhere, and the empty cells
        (31, 6),  # the pens that cross out nothing somewhere, and the same
        (31, 6),  # the pens that fit two cells, and the same
        (25, 6),  # the fewest points in any empty cell's lines, and the same
    )
)
_OF_SHEET, _OF_CELLS = SYMBOLS, SYMBOLS + 4  # first slots
_ALL_NUMBERS = (1 << NUMBERS) - 1
_SUM = FREE_SUM[::-1].copy()  # of a set of numbers


def _free(outer: int, inner: int) -> Ints:
    """By two barred sets, the pairs of the others as bits: `inner` of them for each member of `outer`."""
    starts = (~np.arange(1 << outer)[:, None] >> np.arange(outer) & 1) @ (1 << inner * np.arange(outer))
    return np.outer(starts, ~np.arange(1 << inner) & (1 << inner) - 1)


_BY_NUMBER, _BY_COLOUR = _free(NUMBERS, PENS), _free(PENS, NUMBERS)


def _grade(fitting: int, harmless: int) -> int:
    return 2 + (fitting > 2) if fitting else int(harmless > 2)


_GRADES = np.array(
    [_grade(fitting, harmless) for _, fitting, harmless in np.ndindex(6, 6, 6)]
    + [_grade(numbers.bit_count(), harmless) for numbers, harmless in np.ndindex(64, 7)]
)


def reader(rows: int, columns: int) -> SheetReader:
    @compiled
    def uncrossed(sheet: Sheet) -> tuple[int, int, int, int]:
        """Their numbers and colours by row, then by column, as a byte of bits for each line."""
        row_numbers = row_colours = column_numbers = column_colours = 0
        for row in range(rows):
            for column in range(columns):
                number = sheet.number[row, column] * (sheet.crossed[row, column] == 0)
                number_bit, colour_bit = (1 << number) >> 1, (number != 0) << sheet.colour[row, column]
                row_numbers |= number_bit << 8 * row
                row_colours |= colour_bit << 8 * row
                column_numbers |= number_bit << 8 * column
                column_colours |= colour_bit << 8 * column
        return row_numbers, row_colours, column_numbers, column_colours

    @compiled
    def describe(sheet: Sheet, facts: Ints, amounts: Floats) -> None:
        row_numbers, row_colours, column_numbers, column_colours = uncrossed(sheet)
        fitting = twice = harmless = fitting_by_colour = harmless_by_colour = 0
        least = 24
        for row in range(rows):
            for column in range(columns):
                slot = _OF_CELLS + 3 * (row * columns + column)
                empty = rows + columns - sheet.filled_in[row] - sheet.filled_in[FIRST_COLUMN + column]
                if sheet.number[row, column]:
                    clear(facts, amounts, slot, 3)
                    if empty and not sheet.crossed[row, column]:
                        put(facts, amounts, slot, _EXPOSED + sheet.number[row, column] * 11 + empty)
                    continue
                numbers, colours = barred(sheet, row, column)
                numbers, colours = numbers & _ALL_NUMBERS, colours & ALL_COLOURS
                across, down = (
                    row_numbers >> 8 * row & _ALL_NUMBERS,
                    column_numbers >> 8 * column & _ALL_NUMBERS,
                )
                live_numbers = across | down
                live_colours = (row_colours >> 8 * row | column_colours >> 8 * column) & ALL_COLOURS
                at_stake = min(24, _SUM[across] + _SUM[down])
                risk = size(live_numbers) * 6 + size(live_colours)
                put(facts, amounts, slot, _BARRED + numbers * 6 + size(colours))
                put(facts, amounts, slot + 1, _CROWDED + (size(numbers) * 6 + size(colours)) * 11 + empty - 2)
                put(facts, amounts, slot + 2, _AT_STAKE + risk * 25 + at_stake)
                least = min(least, at_stake)
                twice |= fitting & _BY_NUMBER[numbers, colours]
                fitting |= _BY_NUMBER[numbers, colours]
                harmless |= _BY_NUMBER[live_numbers, live_colours]
                fitting_by_colour |= _BY_COLOUR[colours, numbers]
                harmless_by_colour |= _BY_COLOUR[live_colours, live_numbers]
        for number in range(NUMBERS):
            fits, spares = fitting >> PENS * number & ALL_COLOURS, harmless >> PENS * number & ALL_COLOURS
            put(facts, amounts, number, _NUMBER + (number * 6 + size(fits)) * 6 + size(spares))
        for colour in range(PENS):
            fits = fitting_by_colour >> NUMBERS * colour & _ALL_NUMBERS
            spares = harmless_by_colour >> NUMBERS * colour & _ALL_NUMBERS
            put(facts, amounts, NUMBERS + colour, _COLOUR + fits * 7 + size(spares))
        room = min(5, (rows * columns - sheet.filled + 1) // 2)
        put(facts, amounts, _OF_SHEET, _FITTING + size(fitting) * 6 + room)
        put(facts, amounts, _OF_SHEET + 1, _HARMLESS + size(harmless) * 6 + room)
        put(facts, amounts, _OF_SHEET + 2, _TWICE + size(twice) * 6 + room)
        put(facts, amounts, _OF_SHEET + 3, _LEAST + least * 6 + room)

    return SheetReader(_KINDS, _OF_CELLS + 3 * rows * columns, describe, _GRADES)
