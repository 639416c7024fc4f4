"""The part of a taking action's row that all levels share: the pen, and what taking it leaves."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gamenight.envs.kit import Record, Records, compiled, feature, seat_after

from ..grid import cells
from ..position import NUMBERS, PENS, Position, Setup, Sheet
from ..rules import pens_left


class DraftRow(Record):
    number: float = feature("The pen's number / 6.")
    next_fit: float = feature("The pen's best fit on the next seat's sheet.")
    next_left: float = feature("The best fit there among the pens left behind; 0 if none is.")
    own_left: float = feature(
        "The best fit on the mover's sheet among those, if the mover picks again from them."
    )
    pens_left: float = feature("Pens on the table / 5.")
    progress: float = feature("The share of the mover's cells that are filled.")


BestFit = Callable[[Sheet, Any, Setup, int, int], float]


def drafting(survey: Callable[[Sheet, Setup, Any], None], best_fit: BestFit) -> Callable[..., None]:
    """`survey(sheet, setup, out)` notes in a zeroed record what all the rows of a sheet share.

    `best_fit(sheet, that record, setup, number, colour)` rates a pen in its best empty cell, from -1 to 1.
    """

    @compiled
    def fill(position: Position, setup: Setup, surveys: Records, rows: Sequence[DraftRow]) -> None:
        """Of the two zeroed `surveys`, it leaves the mover's in the first."""
        own = position.sheets[position.turn]
        following = position.sheets[seat_after(position.turn, 1, setup.players)]
        survey(own, setup, surveys[0])
        survey(following, setup, surveys[1])
        on_table = pens_left(position)
        next_picks, picks_again = following.filled < cells(setup), on_table > setup.players
        theirs, mine = np.zeros((2, PENS), np.float32)
        for pen in range(PENS):
            if position.pens[pen] and next_picks:
                theirs[pen] = best_fit(following, surveys[1], setup, position.pens[pen], pen)
            if position.pens[pen] and picks_again:
                mine[pen] = best_fit(own, surveys[0], setup, position.pens[pen], pen)
        first, empty = 0, cells(setup) - own.filled
        for pen in range(PENS):
            if not position.pens[pen]:
                continue
            next_left = own_left = -1.0 if on_table > 1 else 0.0
            for other in range(PENS):
                if other != pen and position.pens[other]:
                    next_left, own_left = max(next_left, theirs[other]), max(own_left, mine[other])
            number, next_fit = position.pens[pen] / NUMBERS, theirs[pen]
            share_left, progress = on_table / PENS, own.filled / cells(setup)
            for row in rows[first : first + empty]:
                row.number, row.next_fit = number, next_fit
                row.next_left, row.own_left = next_left, own_left
                row.pens_left, row.progress = share_left, progress
            first += empty

    return fill
