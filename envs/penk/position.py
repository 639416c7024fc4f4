"""Penk!'s components, and the records that hold a game of it."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import BasePosition, BaseSetup, Ints, Record, field

MAX_PLAYERS = 4
DICE = 6
FACES = 6  # the numbers 1 to 5 are faces 0 to 4, each with the column of that index
JOLLY = 5
REROLLS = 2
SIDE = 5  # row 0 needs one die, and row 4 five
CELLS = SIDE * SIDE
MOST_MARKS = 3  # in a turn
MARKS_TO_SCORE = 3  # in a line
CLOSED_TO_END = 2  # columns of one sheet


class Sheet(Record):
    """Sets of cells are bits, column after column. A cell in neither set is crossed out."""

    marked: int = field(np.int32)
    clear: int = field(np.int32)
    points: int = field(np.int16)


class Position(BasePosition):
    turn: int = field(np.int8)  # the seat whose turn it is, also while it rolls
    rerolls_left: int = field(np.int8)
    last_round: bool = field(np.bool_)
    hand: int = field(np.int32)  # the dice on the table, as an index of `dice.HANDS`
    sheets: Sequence[Sheet] = field(Sheet, MAX_PLAYERS)


class Setup(BaseSetup):
    row_values: Ints = field(np.int8, SIDE)
    top_value: int = field(np.int8)
    column_values: Ints = field(np.int16, 2**SIDE)  # the sum of each set of one column's cells
