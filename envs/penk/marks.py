"""Tables of every mark, and of the hands that can make it."""

from itertools import combinations, product

import numpy as np

from gamenight.envs.kit import Flags, Ints

from .dice import SHOWING, true_columns
from .position import DICE, JOLLY, MOST_MARKS, SIDE
from .sheets import cell_at

# A mark is one to three cells, each a (row, column), that six dice could fill.
MARKS = [
    cells
    for count in range(1, MOST_MARKS + 1)
    for cells in combinations(product(range(SIDE), repeat=2), count)
    if sum(row + 1 for row, _ in cells) <= DICE
]
MARK_CELLS = np.array([sum(cell_at(*cell) for cell in cells) for cells in MARKS], np.int32)


def _needs() -> tuple[Ints, Ints]:
    """For each mark and column: the dice that its cells need, and how many of those may be jollies."""
    dice, jollies = np.zeros((2, len(MARKS), SIDE), np.int8)
    for mark, cells in enumerate(MARKS):
        for row, column in cells:
            dice[mark, column] += row + 1
            jollies[mark, column] += row > 0  # one to a cell, and never alone
    return dice, jollies


DICE_NEEDED, _JOLLIES_ALLOWED = _needs()


def _can_mark() -> Flags:
    """[hand, mark]. Jollies are shared over a mark's cells together, or some legal marks would be missed."""
    short = np.maximum(DICE_NEEDED.T[:, None, :] - SHOWING.T[:SIDE, :, None], 0, order="C")
    enough_jollies = short.sum(0, np.int8) <= SHOWING[:, JOLLY, None]
    return np.asarray((short <= _JOLLIES_ALLOWED.T[:, None, :]).all(0) & enough_jollies)


CAN_MARK = _can_mark()
HAND_MARKS, HAND_MARKS_START = true_columns(CAN_MARK)
# The cells that a hand can mark one at a time; the marks of a single cell come first.
MARKABLE = (CAN_MARK[:, : SIDE * SIDE] @ MARK_CELLS[: SIDE * SIDE]).astype(np.int32)
