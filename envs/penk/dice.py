"""Tables of Penk!'s dice: every hand, what may be kept of it, and what it can mark."""

from itertools import combinations, combinations_with_replacement, product

import numpy as np

from gamenight.envs.kit import Flags, Ints

from .position import DICE, FACES, JOLLY, MOST_MARKS, SIDE
from .sheets import cell_at

# A hand is up to six dice in ascending order, since equal dice are interchangeable. Smaller hands come
# first: those before FIRST_ROLL can be kept, and the rest are whole rolls.
HANDS = [hand for dice in range(DICE + 1) for hand in combinations_with_replacement(range(FACES), dice)]
NO_DICE = 0
FIRST_ROLL = sum(len(hand) < DICE for hand in HANDS)
NUM_HANDS = len(HANDS)
HAND_SIZES = np.array([len(hand) for hand in HANDS], np.int8)
SHOWING = np.array([[hand.count(face) for face in range(FACES)] for hand in HANDS], np.int8)

# A mark is one to three cells, each a (row, column), that six dice could fill.
MARKS = [
    cells
    for count in range(1, MOST_MARKS + 1)
    for cells in combinations(product(range(SIDE), repeat=2), count)
    if sum(row + 1 for row, _ in cells) <= DICE
]
MARK_CELLS = np.array([sum(cell_at(*cell) for cell in cells) for cells in MARKS], np.int32)


def _with_die() -> Ints:
    index = {hand: number for number, hand in enumerate(HANDS)}
    grown = [[index[tuple(sorted((*hand, face)))] for face in range(FACES)] for hand in HANDS[:FIRST_ROLL]]
    return np.array(grown, np.int16)


def _without_die() -> Ints:
    shrunk = np.arange(NUM_HANDS, dtype=np.uint16).repeat(FACES).reshape(NUM_HANDS, FACES)
    shrunk[WITH_DIE, np.arange(FACES)] = np.arange(FIRST_ROLL)[:, None]
    return shrunk


def _needs() -> tuple[Ints, Ints]:
    """For each mark and column: the dice that its cells need, and how many of those may be jollies."""
    dice, jollies = np.zeros((2, len(MARKS), SIDE), np.int8)
    for mark, cells in enumerate(MARKS):
        for row, column in cells:
            dice[mark, column] += row + 1
            jollies[mark, column] += row > 0  # one to a cell, and never alone
    return dice, jollies


WITH_DIE = _with_die()  # [hand, face]: the hand with one more die
WITHOUT_DIE = _without_die()  # and with one fewer, or itself if it shows no such face
DICE_NEEDED, _JOLLIES_ALLOWED = _needs()


def _can_mark() -> Flags:
    """[hand, mark]. Jollies are shared over a mark's cells together, or some legal marks would be missed."""
    short = np.maximum(DICE_NEEDED.T[:, None, :] - SHOWING.T[:SIDE, :, None], 0, order="C")
    enough_jollies = short.sum(0, np.int8) <= SHOWING[:, JOLLY, None]
    return np.asarray((short <= _JOLLIES_ALLOWED.T[:, None, :]).all(0) & enough_jollies)


def _can_keep() -> Flags:
    """[hand, kept hand]. Only whole rolls have any."""
    table = np.zeros((NUM_HANDS, FIRST_ROLL), np.bool_)
    table[FIRST_ROLL:] = True
    for showing in SHOWING.T:
        table &= showing[:FIRST_ROLL] <= showing[:, None]
    return table


def listed(table: Flags) -> tuple[Ints, Ints]:
    """Each row's true columns, end to end, and where each row's begin."""
    starts = np.concatenate([[0], table.sum(1).cumsum()])
    return table.nonzero()[1].astype(np.int16), starts.astype(np.int16)


CAN_MARK = _can_mark()
HAND_MARKS, HAND_MARKS_START = listed(CAN_MARK)
HAND_KEEPS, HAND_KEEPS_START = listed(_can_keep())
# The cells that a hand can mark one at a time; the marks of a single cell come first.
MARKABLE = (CAN_MARK[:, : SIDE * SIDE] @ MARK_CELLS[: SIDE * SIDE]).astype(np.int32)
