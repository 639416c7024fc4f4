"""Penk!'s action ids, and sets of them as words of bits, by [..., word]."""

import numpy as np

from gamenight.envs.kit import Flags, Ints, as_words

from .dice import CAN_KEEP, FIRST_ROLL
from .marks import CAN_MARK, MARK_CELLS, MARKS
from .position import SIDE

# A keep's id is the hand kept; then come the marks, and the strikes.
FIRST_MARK = FIRST_ROLL
FIRST_STRIKE = FIRST_MARK + len(MARKS)
ACTIONS = FIRST_STRIKE + SIDE


def _placed(block: Flags, first: int) -> Ints:
    flags = np.zeros((*block.shape[:-1], ACTIONS), np.bool_)
    flags[..., first : first + block.shape[-1]] = block
    return as_words(flags)


_COLUMNS, _SETS = np.arange(SIDE), np.arange(2**SIDE)[:, None]
_ROWS_MARKED = MARK_CELLS >> SIDE * _COLUMNS[:, None, None] & 2**SIDE - 1

KEEPS_OF = _placed(CAN_KEEP, 0)  # by hand
MARKS_OF = _placed(CAN_MARK, FIRST_MARK)  # by hand
MARKS_WITHIN = _placed(_ROWS_MARKED & ~_SETS == 0, FIRST_MARK)  # by column, and the rows that are clear there
STRIKES_OF = _placed(_SETS >> _COLUMNS & 1 == 1, FIRST_STRIKE)  # by a set of columns
