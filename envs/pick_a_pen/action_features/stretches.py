"""Tables of a level 3 line, by sets of its places as bits.

A stretch could still become one run: its written cells have one symbol, and it takes in the empty cells on
both sides of them. So the written places, and which of them begin a stretch, say all there is to know.
"""

import numpy as np

from gamenight.envs.kit import Ints

from ..position import MAX_SIDE

_SETS = range(1 << MAX_SIDE)

LONGEST = np.array(
    [max(map(len, f"{places:b}".split("0"))) for places in _SETS], np.int8
)  # run of neighbours
BEFORE = np.array([1 << places.bit_length() >> 1 for places in _SETS], np.int8)  # the last place, as a set


def _firsts() -> Ints:
    """[written places, those with one symbol]: where that symbol's stretches begin."""
    written, alike = np.ogrid[: len(_SETS), : len(_SETS)]
    begins = (
        alike & (1 << place) * (alike & BEFORE[written % (1 << place)] == 0) for place in range(MAX_SIDE)
    )
    return np.asarray(sum(begins), np.int8)


def _stretches() -> Ints:
    """[line's length, written places, those that begin a stretch].

    It holds the longest stretch's length and written cells, then for each written place those of its own.
    """
    written, firsts = np.indices((len(_SETS), len(_SETS)))
    table = np.zeros((MAX_SIDE + 1, *written.shape, 2 + MAX_SIDE), np.int8)
    start, after_last, count, best = np.zeros((4, *written.shape), int)
    own = np.zeros((*written.shape, MAX_SIDE), int)
    for place in range(MAX_SIDE):
        is_written, begins = written >> place & 1, firsts >> place & 1
        start, count = np.where(begins, after_last, start), np.where(begins, 0, count) + is_written
        after_last = np.where(is_written, place + 1, after_last)
        best = np.maximum(best, (place + 1 - start) * (MAX_SIDE + 1) + count)  # the longest, then the fullest
        is_within = (start[..., None] <= np.arange(MAX_SIDE)) & (np.arange(MAX_SIDE) <= place)
        own = np.where(is_within, count[..., None], own)
        table[place + 1] = np.dstack([*divmod(best, MAX_SIDE + 1), own])
    return table


FIRSTS = _firsts()
STRETCHES = _stretches()
