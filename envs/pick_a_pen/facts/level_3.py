"""Level 3: the shapes of the unfinished lines, and the runs that each empty cell could lengthen."""

from collections.abc import Callable

import numpy as np

from gamenight.envs.kit import Floats, Ints, compiled, size

from ..grid import cell_of
from ..position import FIRST_COLUMN, NUMBERS, PENS, Sheet
from .layout import SYMBOLS, SheetReader, blocks, clear, put
from .shapes import BASE, STAKES, line_tables

_SIDES = STAKES**2  # what one line has at stake in a cell: of a number, and of a colour
_SYMBOL, _CELL, _LINE = blocks(
    0,
    (2, STAKES, 12),  # a number or a colour: its highest stake, and the sum of its stakes above 1
    (_SIDES * (_SIDES + 1) // 2, 2, 2),  # an empty cell: its lines' stakes, and whether they want the same
)  # The last blocks are as long as the sheet needs: a line's shapes, of numbers and of colours together.
_GRADES = np.array([(0, 0, 1, 2, 3, 3)[highest] for _, highest, _ in np.ndindex(2, STAKES, 12)])


def _line_reader(
    length: int, first_id: int
) -> Callable[[Sheet, int, Ints, Floats, int], tuple[int, int, int]]:
    first, rank, wanted, ids, stakes = line_tables(length)

    @compiled
    def read_line(sheet: Sheet, line: int, facts: Ints, amounts: Floats, slot: int) -> tuple[int, int, int]:
        """Writes its fact. Returns its cells' stakes, wanted numbers and wanted colours, as in its tables."""
        if sheet.filled_in[line] == length:
            clear(facts, amounts, slot, 1)
            return 0, 0, 0
        numbers = colours = 0
        for index in range(length):
            row, column = cell_of(line, index)
            numbers = numbers * BASE + sheet.number[row, column]
            colours = colours * BASE + (sheet.number[row, column] != 0) + sheet.colour[row, column]
        pair = first[numbers] + rank[colours]
        put(facts, amounts, slot, first_id + ids[pair])
        return stakes[pair], wanted[numbers] + 0, wanted[colours] + 0

    return read_line


@compiled
def _wish(stakes: int, numbers: int, colours: int, place: int) -> int:
    """What a line asks of one cell. From the lowest, 3 bits each: two stakes, the number, and the colour."""
    return stakes >> 6 * place & 63 | (numbers >> 3 * place & 7) << 6 | (colours >> 3 * place & 7) << 9


@compiled
def _cell_fact(across: int, down: int) -> int:
    one, other = (across >> 3 & 7) * STAKES + (across & 7), (down >> 3 & 7) * STAKES + (down & 7)
    high, low = max(one, other), min(one, other)
    same_number = ((across ^ down) >> 6 & 7 == 0) & (across & 7 != 0)
    same_colour = ((across ^ down) >> 9 == 0) & (across >> 9 != 0)
    return _CELL + (high * (high + 1) // 2 + low) * 4 + 2 * same_number + same_colour


@compiled
def _tallied(highest: int, sums: int, wish: int, kind: int) -> tuple[int, int]:
    """Both have a byte for each symbol from 1. `highest` has as many bits set as that stake."""
    stake, byte = wish >> 3 * kind & 7, 8 * (wish >> 6 + 3 * kind & 7)
    return highest | (1 << stake) - 1 << byte, sums + (max(0, stake - 1) << byte)


@compiled
def _symbol_fact(highest: int, sums: int, kind: int, symbol: int) -> int:
    stake = size(highest >> 8 * symbol & 255)
    return _SYMBOL + (kind * STAKES + stake) * 12 + min(11, sums >> 8 * symbol & 255)


def reader(rows: int, columns: int) -> SheetReader:
    lengths = sorted({rows, columns})
    *starts, kinds = blocks(_LINE, *((int(line_tables(length).ids.max()) + 1,) for length in lengths))
    readers = dict(zip(lengths, map(_line_reader, lengths, starts), strict=True))
    read_row, read_column = readers[columns], readers[rows]
    of_columns = SYMBOLS + rows
    of_cells = of_columns + columns

    @compiled
    def describe(sheet: Sheet, facts: Ints, amounts: Floats) -> None:
        """Each row leaves its wishes in its cells' slots, where the columns find them."""
        for row in range(rows):
            stakes, numbers, colours = read_row(sheet, row, facts, amounts, SYMBOLS + row)
            for column in range(columns):
                facts[of_cells + row * columns + column] = _wish(stakes, numbers, colours, column)
        top_numbers = top_colours = number_sums = colour_sums = 0
        for column in range(columns):
            line = FIRST_COLUMN + column
            stakes, numbers, colours = read_column(sheet, line, facts, amounts, of_columns + column)
            for row in range(rows):
                slot = of_cells + row * columns + column
                if sheet.number[row, column]:
                    clear(facts, amounts, slot, 1)
                    continue
                across, down = facts[slot] + 0, _wish(stakes, numbers, colours, row)
                put(facts, amounts, slot, _cell_fact(across, down))
                for wish in (across, down):
                    top_numbers, number_sums = _tallied(top_numbers, number_sums, wish, 0)
                    top_colours, colour_sums = _tallied(top_colours, colour_sums, wish, 1)
        for number in range(NUMBERS):
            put(facts, amounts, number, _symbol_fact(top_numbers, number_sums, 0, number + 1))
        for colour in range(PENS):
            put(facts, amounts, NUMBERS + colour, _symbol_fact(top_colours, colour_sums, 1, colour + 1))

    return SheetReader(kinds, of_cells + rows * columns, describe, _GRADES)
