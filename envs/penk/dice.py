"""Tables of Penk!'s dice: every hand, and what may be kept of it."""

from itertools import combinations_with_replacement

import numpy as np

from gamenight.envs.kit import Flags, Ints

from .position import DICE, FACES

# A hand is up to six dice in ascending order, since equal dice are interchangeable. Smaller hands come
# first: those before FIRST_ROLL can be kept, and the rest are whole rolls.
HANDS = [hand for dice in range(DICE + 1) for hand in combinations_with_replacement(range(FACES), dice)]
NO_DICE = 0
FIRST_ROLL = sum(len(hand) < DICE for hand in HANDS)
NUM_HANDS = len(HANDS)
HAND_SIZES = np.array([len(hand) for hand in HANDS], np.int8)
SHOWING = np.array([[hand.count(face) for face in range(FACES)] for hand in HANDS], np.int8)


def _with_die() -> Ints:
    index = {hand: number for number, hand in enumerate(HANDS)}
    grown = [[index[tuple(sorted((*hand, face)))] for face in range(FACES)] for hand in HANDS[:FIRST_ROLL]]
    return np.array(grown, np.int16)


def _without_die() -> Ints:
    shrunk = np.arange(NUM_HANDS, dtype=np.uint16).repeat(FACES).reshape(NUM_HANDS, FACES)
    shrunk[WITH_DIE, np.arange(FACES)] = np.arange(FIRST_ROLL)[:, None]
    return shrunk


WITH_DIE = _with_die()  # [hand, face]: the hand with one more die
WITHOUT_DIE = _without_die()  # and with one fewer, or itself if it shows no such face


def _can_keep() -> Flags:
    """[hand, kept hand]. Only whole rolls have any."""
    table = np.zeros((NUM_HANDS, FIRST_ROLL), np.bool_)
    table[FIRST_ROLL:] = True
    for showing in SHOWING.T:
        table &= showing[:FIRST_ROLL] <= showing[:, None]
    return table


def true_columns(table: Flags) -> tuple[Ints, Ints]:
    """Each row's true columns, end to end, and where each row's begin."""
    starts = np.concatenate([[0], table.sum(1).cumsum()])
    return table.nonzero()[1].astype(np.int16), starts.astype(np.int16)


CAN_KEEP = _can_keep()
