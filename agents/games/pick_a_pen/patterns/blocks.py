"""Pattern ids come in blocks, each a small table laid out row by row."""

import math
from itertools import accumulate

from gamenight.envs.pick_a_pen.position import MAX_PLAYERS, MAX_SIDE

SLOTS = 160  # above what any level needs on the largest sheet


def blocks(first: int, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Where each block starts, and then where the last one ends."""
    return tuple(accumulate(map(math.prod, shapes), initial=first))


# The player count; and, with the optional bonus, the empty cells of a line that has no point yet.
PLAYERS, SCORELESS, FIRST_OF_A_LEVEL = blocks(0, (MAX_PLAYERS + 1,), (MAX_SIDE + 1,))
