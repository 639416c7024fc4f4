"""Pick a Pen's components, and the records that hold a game of it."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import BasePosition, BaseSetup, Flags, Ints, Record, field

COLOURS = ("red", "orange", "green", "blue", "purple")
PENS = len(COLOURS)
NUMBERS = 6
MAX_PLAYERS = 4
MAX_SIDE = 6

# Lines are the rows from 0, then the columns from FIRST_COLUMN.
FIRST_COLUMN = MAX_SIDE
MAX_LINES = 2 * MAX_SIDE


class Sheet(Record):
    number: Ints = field(np.int8, MAX_SIDE, MAX_SIDE)  # 0 in an empty cell
    colour: Ints = field(np.int8, MAX_SIDE, MAX_SIDE)
    crossed: Flags = field(np.bool_, MAX_SIDE, MAX_SIDE)  # level 1
    # For each line: the numbers (bit 0 is a 1) and colours in it, and how many cells are filled.
    numbers_in: Ints = field(np.int8, MAX_LINES)
    colours_in: Ints = field(np.int8, MAX_LINES)
    filled_in: Ints = field(np.int8, MAX_LINES)
    box: Ints = field(np.int8, MAX_LINES)  # the line's points as it stands
    closed: Flags = field(np.bool_, MAX_LINES)  # level 2: scored, or crossed out if its box holds 0
    best_sum: Ints = field(np.int8, MAX_LINES)  # level 2: an open line's largest sum of one colour
    runs: Ints = field(np.int8, MAX_LINES, 2)  # level 3: the longest of one number, and of one colour
    ticked: int = field(np.int8)  # level 2: colours, as bits
    filled: int = field(np.int8)
    points: int = field(np.int16)  # all the boxes


class Position(BasePosition):
    turn: int = field(np.int8)  # the seat whose turn it is, also while it rolls
    pens: Ints = field(np.int8, PENS)  # the number that each pen on the table shows, else 0
    # The cell just written, and which of its lines may be scored, while a level 2 player decides.
    row: int = field(np.int8)
    column: int = field(np.int8)
    scorable: int = field(np.int8)
    sheets: Sequence[Sheet] = field(Sheet, MAX_PLAYERS)


class Setup(BaseSetup):
    level: int = field(np.int8)
    rows: int = field(np.int8)
    columns: int = field(np.int8)
    bonus: bool = field(np.bool_)
    takings: Ints = field(np.int8, PENS * MAX_SIDE * MAX_SIDE, 3)  # each taking action's pen, row and column
