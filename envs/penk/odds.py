"""The exact probabilities of Penk!'s dice."""

import math
from itertools import product

import numpy as np

from gamenight.envs.kit import Flags, Floats, Ints, compiled

from .dice import HAND_SIZES, SHOWING, WITH_DIE
from .marks import MARKABLE
from .position import DICE, FACES, JOLLY, REROLLS, SIDE
from .sheets import in_column


def _reach_odds() -> Floats:
    """[rerolls - 1, dice rerolled now, dice kept of a face, 1 if a jolly is kept, n]: the chance that the
    turn ends with n dice for one cell of that face, when a later reroll keeps only the face and one jolly.
    """
    probs = np.zeros((REROLLS, DICE + 1, DICE + 1, 2, SIDE + 1))
    for rerolls, dice, showing, jolly in product(range(REROLLS), range(DICE + 1), range(DICE + 1), range(2)):
        if dice + showing + jolly > DICE:
            continue
        if dice:  # the next die shows the face, a jolly, or something else
            rest = probs[rerolls, dice - 1]
            ways = rest[showing + 1, jolly] + rest[showing, 1] + (FACES - 2) * rest[showing, jolly]
            probs[rerolls, dice, showing, jolly] = ways / FACES
        elif rerolls:
            probs[rerolls, 0, showing, jolly] = probs[rerolls - 1, DICE - showing - jolly, showing, jolly]
        else:
            probs[0, 0, showing, jolly, min(SIDE, showing + jolly) if showing else 0] = 1
    return probs


REACH_ODDS = _reach_odds()


# A column's slack is how many more dice of its face leave all its cells out of reach: without a jolly, and
# with one. The last two are those of a column whose one-die cell is clear, and of a closed column.
_SLACKS = np.array([*((slack, slack - 1) for slack in range(SIDE)), (0, 0), (DICE, DICE)])
_KINDS = len(_SLACKS)


def _kind_of() -> Ints:
    """[a column's clear rows as bits, dice kept of its face], if those can mark nothing."""
    rows, kept = np.ogrid[: 2**SIDE, : DICE + 1]
    easiest = np.bitwise_count((rows & -rows) - 1).astype(int)
    kinds = np.select([rows == 0, rows & 1 == 1], [_KINDS - 1, _KINDS - 2], np.maximum(easiest - kept, 0))
    return kinds.astype(np.uint8)


def _failure_odds() -> tuple[Ints, Floats]:
    """The columns' order does not matter. So this gives an entry for each row of kinds, as digits, and then
    the odds by [entry, 1 if a jolly is kept, dice rolled].
    """
    tallies = np.zeros(1, np.int64)
    for _ in range(SIDE):
        tallies = np.add.outer(tallies, (SIDE + 1) ** np.arange(_KINDS)).ravel()
    _, firsts, entries = np.unique(tallies, return_index=True, return_inverse=True)
    slacks = _SLACKS[np.transpose(np.unravel_index(firsts, [_KINDS] * SIDE))]
    dice = np.arange(DICE + 1)
    ways = np.tile(dice == 0, (len(firsts), 2, 1)).astype(int)  # [entry, with a jolly, dice]
    for column in range(SIDE):
        ways = _with_face(ways, dice <= slacks[:, column, :, None])
    some_jolly = _with_face(ways[:, 1], dice > 0)
    return entries.astype(np.uint16), (ways + some_jolly[:, None]) / FACES**dice


def _with_face(ways: Ints, allowed: Flags) -> Ints:
    """From the rolls of each length without a face, those in which it shows an `allowed` number of times."""
    more = np.zeros_like(ways)
    for dice, shown in product(range(DICE + 1), repeat=2):
        more[..., dice] += math.comb(dice, shown) * allowed[..., shown] * ways[..., dice - shown]
    return more


_KIND_OF = _kind_of()
_ENTRIES, _FAILURE_ODDS = _failure_odds()


@compiled
def failure_odds(clear: int, kept: int) -> float:
    """The chance that a kept hand marks no cell once the other dice are rolled."""
    if MARKABLE[kept] & clear:
        return 0.0
    kinds = 0
    for column in range(SIDE):
        kinds = kinds * _KINDS + _KIND_OF[in_column(clear, column), SHOWING[kept, column]]
    return float(_FAILURE_ODDS[_ENTRIES[kinds], min(1, SHOWING[kept, JOLLY]), DICE - HAND_SIZES[kept]])


@compiled
def after_a_die(values: Floats, hand: int) -> float:
    """The mean value of the hands that one more die can make."""
    total = 0.0
    for face in range(FACES):
        total += values[np.uint16(WITH_DIE[hand, face])]
    return total * (1 / FACES)
