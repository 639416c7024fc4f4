"""Level 1: what each empty cell bars and puts at stake, and which pens fit anywhere."""

import numpy as np

from gamenight.envs.kit import Ints, compiled, size
from gamenight.envs.pick_a_pen.facts.layout import blocks
from gamenight.envs.pick_a_pen.grid import cells, empty_in
from gamenight.envs.pick_a_pen.position import FIRST_COLUMN, NUMBERS, PENS, Setup, Sheet
from gamenight.envs.pick_a_pen.sheets import ALL_COLOURS, barred, live_in

from .blocks import FIRST_OF_A_LEVEL

_BARRED, _CROWDED, _AT_STAKE, _EXPOSED, _FITTING, _HARMLESS, _FITTING_TWICE, KINDS = blocks(
    FIRST_OF_A_LEVEL,
    (64, 6),  # an empty cell: the numbers barred, and how many colours
    (7, 6, 11),  # how many of both, and its empty neighbours
    (7, 6, 25),  # how many of both would cross out points, and the points in its lines
    (7, 11),  # an uncrossed cell: its number and its empty neighbours
    (6, 6, 4),  # a number: in how many colours it fits somewhere, and how full the sheet is
    (31, 4),  # the pens that cross out nothing somewhere, and the same
    (31,),  # the pens that fit two cells
)
# By the numbers and the colours barred: the pens that fit, with five bits for each number.
_FITS = np.array(
    [
        [
            sum((ALL_COLOURS & ~colours) << PENS * n for n in range(NUMBERS) if not numbers >> n & 1)
            for colours in range(1 << PENS)
        ]
        for numbers in range(1 << NUMBERS)
    ]
)


@compiled
def patterns(sheet: Sheet, setup: Setup, out: Ints) -> int:
    count = fitting = twice = harmless = 0
    for row in range(setup.rows):
        across = live_in(sheet, setup, row)
        for column in range(setup.columns):
            empty = empty_in(sheet, setup, row) + empty_in(sheet, setup, FIRST_COLUMN + column)
            if sheet.number[row, column] == 0:
                down = live_in(sheet, setup, FIRST_COLUMN + column)
                numbers, colours = barred(sheet, row, column)
                live_numbers, live_colours = across[0] | down[0], across[1] | down[1]
                at_stake = min(24, across[2] + down[2])
                out[count] = _BARRED + numbers * 6 + size(colours)
                out[count + 1] = _CROWDED + (size(numbers) * 6 + size(colours)) * 11 + empty - 2
                out[count + 2] = _AT_STAKE + (size(live_numbers) * 6 + size(live_colours)) * 25 + at_stake
                count += 3
                twice |= fitting & _FITS[numbers, colours]
                fitting |= _FITS[numbers, colours]
                harmless |= _FITS[live_numbers, live_colours]
            elif empty and not sheet.crossed[row, column]:
                out[count] = _EXPOSED + sheet.number[row, column] * 11 + empty
                count += 1
    room = min(3, (cells(setup) - sheet.filled - 1) // 2)
    for number in range(NUMBERS):
        out[count + number] = (
            _FITTING + (number * 6 + size(fitting >> PENS * number & ALL_COLOURS)) * 4 + room
        )
    out[count + NUMBERS] = _HARMLESS + size(harmless) * 4 + room
    out[count + NUMBERS + 1] = _FITTING_TWICE + size(twice)
    return count + NUMBERS + 2
