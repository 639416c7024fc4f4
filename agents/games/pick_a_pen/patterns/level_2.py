"""Level 2: the open lines and the colours that lead them, the empty cells where they cross, and the ticks."""

from gamenight.envs.kit import Ints, compiled, has, size
from gamenight.envs.pick_a_pen.facts.layout import blocks
from gamenight.envs.pick_a_pen.grid import empty_in, length
from gamenight.envs.pick_a_pen.position import FIRST_COLUMN, MAX_LINES, PENS, Setup, Sheet
from gamenight.envs.pick_a_pen.sheets import ALL_COLOURS, leading_colour

from .blocks import FIRST_OF_A_LEVEL

_USED, _SUMS, _LEADER, _CELL, _CROSSING, _ALONE, _COLOUR, _TICKS, _SAFE, _SPARE, KINDS = blocks(
    FIRST_OF_A_LEVEL,
    (2, 64, 22),  # an open row or column: its numbers, and its largest sum of one colour
    (2, 7, 22, 7),  # its empty cells, and its two largest sums
    (2, 7, 2, 8),  # its empty cells, whether the leading colour is ticked, and that sum / 3
    (64, 4),  # an empty cell: the numbers that would repeat, and which of its lines are open
    (6, 6, 2, 4, 4),  # if both are: their empty cells, whether one colour leads both, and their sums / 5
    (2, 6, 4),  # if one is: which, its empty cells, and its sum / 5
    (2, 4, 4),  # a colour: whether it lacks a tick, and how many rows and columns it leads
    (6, 13, 6),  # the ticks lacking, the open lines, and the lacking colours that lead one
    (64,),  # the numbers that repeat nothing in some cell
    (8, 13),  # the empty cells with no open line, and the open lines
)


@compiled
def _empty_cells(sheet: Sheet, setup: Setup, leads: int, still_open: int, out: Ints, count: int) -> int:
    """`leads` has five bits a line: three for its leading colour, and above them its sum / 5."""
    safe = spare = 0
    for row in range(setup.rows):
        for column in range(setup.columns):
            if sheet.number[row, column] == 0:
                line = FIRST_COLUMN + column
                row_open, column_open = not sheet.closed[row], not sheet.closed[line]
                used = sheet.numbers_in[row] * row_open | sheet.numbers_in[line] * column_open
                across, down = leads >> 5 * row & 31, leads >> 5 * line & 31
                left, below = empty_in(sheet, setup, row) - 1, empty_in(sheet, setup, line) - 1
                out[count] = _CELL + used * 4 + row_open + 2 * column_open
                if row_open and column_open:
                    shape = (left * 6 + below) * 2 + (across & 7 == down & 7)
                    out[count + 1] = _CROSSING + (shape * 4 + (across >> 3)) * 4 + (down >> 3)
                else:
                    out[count + 1] = _ALONE + (left if row_open else 6 + below) * 4 + ((across | down) >> 3)
                count += 1 + (row_open or column_open)
                spare += not (row_open or column_open)
                safe |= 63 & ~used
    out[count], out[count + 1] = _SAFE + safe, _SPARE + min(7, spare) * 13 + still_open
    return count + 2


@compiled
def patterns(sheet: Sheet, setup: Setup, out: Ints) -> int:
    count = still_open = leads = leading = lines_led = (
        0  # the last has 4 bits a colour, for rows, then columns
    )
    for line in range(MAX_LINES):
        if length(setup, line) and not sheet.closed[line]:
            leader, best, second = leading_colour(sheet, line, length(setup, line))
            side = int(line >= FIRST_COLUMN)
            shape = side * 7 + empty_in(sheet, setup, line)
            out[count] = _USED + (side * 64 + sheet.numbers_in[line]) * 22 + best
            out[count + 1] = _SUMS + (shape * 22 + best) * 7 + min(6, second)
            out[count + 2] = _LEADER + (shape * 2 + has(sheet.ticked, leader)) * 8 + (best + 2) // 3
            count += 3
            still_open += 1
            leads |= (leader | min(3, (best + 3) // 5) << 3) << 5 * line
            if best > 2:
                leading |= 1 << leader
                lines_led += 1 << 4 * (side * PENS + leader)
    lacking = ALL_COLOURS & ~sheet.ticked
    for colour in range(PENS):
        rows, columns = lines_led >> 4 * colour & 15, lines_led >> 4 * (PENS + colour) & 15
        out[count + colour] = _COLOUR + (has(lacking, colour) * 4 + min(3, rows)) * 4 + min(3, columns)
    out[count + PENS] = _TICKS + (size(lacking) * 13 + still_open) * 6 + size(lacking & leading)
    return _empty_cells(sheet, setup, leads, still_open, out, count + PENS + 1)
