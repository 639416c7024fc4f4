"""The expert's tables: what an empty cell or an unfinished line is likely to bring.

Each rests on one model. A cell gets the best of a few random pens, whose number changes as the sheet fills.
The constants were tuned in matches of the expert against itself.
"""

from typing import NamedTuple

import numpy as np

from gamenight.envs.kit import Floats
from gamenight.envs.pick_a_pen.position import MAX_SIDE, NUMBERS, PENS

PAIRS = NUMBERS * PENS
_LARGEST_SUM = 21


class Offers(NamedTuple):
    """How many pens a cell is the best of: on an empty sheet, for the last cell, and the bend between."""

    first: float
    last: float
    bend: float = 1.0

    def by_empty_cells(self, cells: int) -> Floats:
        share = np.clip((np.arange(cells + 1) - 1) / (cells - 1), 0, 1)
        offers: Floats = self.last + (self.first - self.last) * share**self.bend
        return offers


def best_of(values: Floats, offers: Floats | float) -> Floats:
    """The expected best of `offers` draws, a number that need not be whole, from along the last axis."""
    below = np.linspace(0, 1, values.shape[-1] + 1) ** np.asarray(offers)[..., None]
    expected: Floats = (np.sort(values) * np.diff(below)).sum(-1)
    return expected


def misses(cells: int, offers: Offers, narrowing: float) -> Floats:
    """Level 1: the chance that no pen fits a cell, by [empty cells, its empty neighbours, pens that fit]."""
    fits = narrowing ** np.arange(2 * MAX_SIDE - 1)[:, None] * np.arange(PAIRS + 1) / PAIRS
    chances: Floats = (1 - fits) ** offers.by_empty_cells(cells)[:, None, None]
    return chances


def open_lines(cells: int, length: int, offers: Offers) -> Floats:
    """Level 2: an open line's final box, by [empty cells, its numbers as bits, its sum in one colour]."""
    boxes = np.zeros((cells + 1, 1 << NUMBERS, _LARGEST_SUM + 1))
    sums, draws = np.arange(_LARGEST_SUM + 1), offers.by_empty_cells(cells)[:, None]
    for used in reversed(range(1 << NUMBERS)):
        if used.bit_count() < length:
            outcomes = np.zeros((cells + 1, len(sums), NUMBERS, PENS))  # a repeat stays at 0
            for number in range(1, NUMBERS + 1):
                if not used >> (number - 1) & 1:
                    later, grown = boxes[:, used | 1 << (number - 1)], np.minimum(sums + number, _LARGEST_SUM)
                    outcomes[..., number - 1, 0] = np.maximum(grown, later[:, grown])
                    switching = np.maximum(number, later[:, number, None])
                    outcomes[..., number - 1, 1:] = np.maximum(switching, later)[..., None]
            boxes[:, used] = best_of(outcomes.reshape(cells + 1, len(sums), PAIRS), draws)
    return boxes


def runs(length: int, symbols: int, offers: float, freedom: float) -> Floats:
    """Level 3: a line's final longest run, or 0 for one below 2, by its cells as digits; 0 is an empty one.

    `freedom` is the chance that the player may choose which empty cell of the line a pen goes in.
    """
    places = (symbols + 1) ** np.arange(length)
    digits = np.arange((symbols + 1) ** length)[:, None] // places % (symbols + 1)
    longest = run = np.ones(len(digits))
    for index in range(1, length):
        run = 1 + run * (digits[:, index] == digits[:, index - 1])
        longest = np.maximum(longest, run)
    expected = longest * (longest >= 2)
    for count in range(1, length + 1):
        lines = np.flatnonzero((digits == 0).sum(1) == count)
        empty = places[np.nonzero(digits[lines] == 0)[1].reshape(-1, count)]
        after = expected[lines[:, None, None] + empty[..., None] * np.arange(1, symbols + 1)]
        expected[lines] = freedom * best_of(after.max(1), offers) + (1 - freedom) * best_of(
            after, offers
        ).mean(1)
    return expected
