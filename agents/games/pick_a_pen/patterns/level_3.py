"""Level 3: the shapes of the unfinished lines, and the runs that each empty cell could lengthen."""

import math
from itertools import groupby

import numpy as np

from gamenight.envs.kit import Ints, compiled
from gamenight.envs.pick_a_pen.facts.layout import blocks
from gamenight.envs.pick_a_pen.facts.shapes import Shape, longest_run, renamed
from gamenight.envs.pick_a_pen.grid import cell_of, empty_in, length
from gamenight.envs.pick_a_pen.position import FIRST_COLUMN, MAX_LINES, MAX_SIDE, NUMBERS, PENS, Setup, Sheet

from .blocks import FIRST_OF_A_LEVEL, SLOTS


def _runs(shape: Shape) -> tuple[int, int, int]:
    """The longest run now, after one more cell, and at the very best."""
    symbols = range(1, max(shape) + 2)
    empty = [place for place, cell in enumerate(shape) if not cell]
    soon = max((longest_run((*shape[:i], s, *shape[i + 1 :])) for i in empty for s in symbols), default=0)
    best = max(longest_run(tuple(cell or symbol for cell in shape)) for symbol in symbols)
    return longest_run(shape), soon, best


def _beside(shape: Shape, place: int) -> tuple[int, int]:
    """The longest run that an empty cell could join, up to 3 cells, and where one of them is."""
    sides = ((shape[:place][::-1], place - 1), (shape[place + 1 :], place + 1))
    runs = [(len(list(next(groupby(side))[1])), at) for side, at in sides if side and side[0]]
    if len(runs) == 2 and shape[place - 1] == shape[place + 1]:
        runs = [(runs[0][0] + runs[1][0], place - 1)]
    run, at = max(runs, default=(0, 0))
    return min(3, run), at


def _tables() -> tuple[Ints, Ints, Ints, list[int]]:
    """By a line's length and code: its shape's id, the id of its `_runs`, and `_beside` for each cell."""
    ids: dict[Shape, int] = {}
    outlooks: dict[tuple[int, int, int], int] = {}
    codes = (MAX_SIDE + 1, math.factorial(MAX_SIDE + 1))
    shape_id, outlook, beside = np.zeros(codes, np.int16), np.zeros(codes, np.int8), np.zeros(codes, np.int32)
    shapes: dict[Shape, int] = {(): 0}
    totals = [0]
    for cells in range(1, MAX_SIDE + 1):
        shapes = {
            (*s, n): code * (cells + 1) + n for s, code in shapes.items() for n in range(max((0, *s)) + 2)
        }
        for shape, code in shapes.items():
            if 0 in shape:
                shape_id[cells, code] = ids.setdefault(min(shape, renamed(shape[::-1])), len(ids))
                outlook[cells, code] = outlooks.setdefault(_runs(shape), len(outlooks))
                runs = {place: _beside(shape, place) for place in range(cells) if not shape[place]}
                beside[cells, code] = sum((run | at << 2) << 5 * place for place, (run, at) in runs.items())
        totals.append(len(ids))
    return shape_id, outlook, beside, totals


_SHAPE, _OUTLOOK, _BESIDE, _SHAPES_UP_TO = _tables()
_OUTLOOKS = int(_OUTLOOK.max()) + 1
_CELL, _WANTED, _BOTH, _SHAPED = blocks(
    FIRST_OF_A_LEVEL,
    (10, 10),  # an empty cell: the runs that meet there, of numbers and of colours
    (2, 5, 5),  # a number or a colour: how many runs it could join, and how many of 2 or more
    (MAX_SIDE + 1, _OUTLOOKS, _OUTLOOKS),  # a line: its empty cells, and the outlook of each kind of run
)  # The last block, as long as the sheet needs: a line's shape in one kind, and its outlook in the other.
_NOTES = SLOTS - 2 * MAX_LINES  # the end of `out` holds each line's `_read` until the cells have used it


def kinds(longest_line: int) -> int:
    return _SHAPED + _SHAPES_UP_TO[longest_line] * 2 * _OUTLOOKS


@compiled
def _read(sheet: Sheet, setup: Setup, line: int, of_colour: int) -> tuple[int, int]:
    """A line's code, and five bits a cell: the run beside it, and above that its number or colour."""
    cells, code, symbols, names, named = length(setup, line), 0, 0, 0, 0  # three bits for each name or symbol
    for index in range(cells):
        row, column = cell_of(line, index)
        symbol = sheet.number[row, column]
        symbol = (symbol != 0) + sheet.colour[row, column] if of_colour else symbol
        new = (symbol != 0) & (names >> 3 * symbol & 7 == 0)
        named += new
        names |= new * named << 3 * symbol
        code = code * (index + 2) + (names >> 3 * symbol & 7)
        symbols |= symbol << 3 * index
    runs = 0
    for index in range(cells):
        beside = _BESIDE[cells, code] >> 5 * index & 31
        runs |= (beside & 3 | (symbols >> 3 * (beside >> 2) & 7) << 2) << 5 * index
    return code, runs


@compiled
def _meeting(across: int, down: int) -> int:
    longer, shorter = max(across & 3, down & 3), min(across & 3, down & 3)
    return longer if shorter == 0 else 4 + (longer > 1) + (shorter > 1) + 3 * (across >> 2 == down >> 2)


@compiled
def _tally(run: int) -> int:
    """Eight bits a symbol: runs to join, and above them those of 2 or more. A rare 16th only blurs."""
    return ((run & 3 > 0) + ((run & 3 > 1) << 4)) << 8 * (run >> 2)


@compiled
def patterns(sheet: Sheet, setup: Setup, out: Ints) -> int:
    count = numbers_wanted = colours_wanted = 0
    for line in range(MAX_LINES):
        empty = empty_in(sheet, setup, line)
        if empty:
            cells = length(setup, line)
            numbers, out[_NOTES + 2 * line] = _read(sheet, setup, line, 0)
            colours, out[_NOTES + 2 * line + 1] = _read(sheet, setup, line, 1)
            by_number, by_colour = _OUTLOOK[cells, numbers], _OUTLOOK[cells, colours]
            out[count] = _SHAPED + 2 * _SHAPE[cells, numbers] * _OUTLOOKS + by_colour
            out[count + 1] = _SHAPED + (2 * _SHAPE[cells, colours] + 1) * _OUTLOOKS + by_number
            out[count + 2] = _BOTH + (empty * _OUTLOOKS + by_number) * _OUTLOOKS + by_colour
            count += 3
    for row in range(setup.rows):
        for column in range(setup.columns):
            if sheet.number[row, column] == 0:
                across, down = _NOTES + 2 * row, _NOTES + 2 * (FIRST_COLUMN + column)
                by_numbers = out[across] >> 5 * column & 31, out[down] >> 5 * row & 31
                by_colours = out[across + 1] >> 5 * column & 31, out[down + 1] >> 5 * row & 31
                numbers_wanted += _tally(by_numbers[0]) + _tally(by_numbers[1])
                colours_wanted += _tally(by_colours[0]) + _tally(by_colours[1])
                meeting = _meeting(*by_numbers) * 10 + _meeting(*by_colours)
                out[count] = _CELL + meeting
                count += meeting != 0
    for kind, (wanted, symbols) in enumerate(((numbers_wanted, NUMBERS), (colours_wanted, PENS))):
        for symbol in range(1, symbols + 1):
            tally = wanted >> 8 * symbol
            out[count] = _WANTED + (kind * 5 + min(4, tally & 15)) * 5 + min(4, tally >> 4 & 15)
            count += 1
    return count
