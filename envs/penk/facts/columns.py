"""Tables by a set of one column's cells, for every version of the facts."""

import numpy as np

from gamenight.envs.kit import compiled

from ..position import SIDE
from ..sheets import in_column

SETS = 2**SIDE
MEMBERS = np.array([[rows >> row & 1 for row in range(SIDE)] for rows in range(SETS)])
TERNARY = MEMBERS @ 3 ** np.arange(SIDE)  # a cell is crossed out, marked or clear
DICE_FOR = MEMBERS @ np.arange(1, SIDE + 1)  # the dice that the cells need
MOST_DICE = int(DICE_FOR[-1])
# How near a column is to a Penk, by its clear cells, with 0 for far or never.
COLUMN_THREAT = np.digitize(DICE_FOR, (9, 6, 4, 3, 0), right=True) % 5
COLUMN_THREATS = int(COLUMN_THREAT.max()) + 1


@compiled
def dice_to_close(clear: int) -> tuple[int, int]:
    """Each of a sheet's two nearest columns, the nearest first."""
    nearest = second = MOST_DICE
    for column in range(SIDE):
        dice = DICE_FOR[in_column(clear, column)]
        nearest, second = min(nearest, dice), min(second, max(nearest, dice))
    return nearest, second
