"""The part of a taking action's row that all levels share: the pen, and what taking it leaves."""

from collections.abc import Callable, Sequence

import numpy as np

from gamenight.envs.kit import Ints, Record, compiled, feature, seat_after

from ..grid import cells, split_take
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


Fit = Callable[[Sheet, Setup, int, int, int, int], float]


def drafting(fit: Fit, ideal: float = np.inf) -> Callable[[Position, Setup, Ints, Sequence[DraftRow]], None]:
    """`fit(sheet, setup, row, column, number, colour)` rates a pen in a cell, from -1 to 1.

    No cell fits better than one that rates `ideal` or more, so the look for the best stops there.
    """

    @compiled
    def best_fit(sheet: Sheet, setup: Setup, number: int, colour: int) -> float:
        best = -1.0
        for row in range(setup.rows):
            for column in range(setup.columns):
                if not sheet.number[row, column]:
                    best = max(best, fit(sheet, setup, row, column, number, colour))
                    if best >= ideal:
                        return best
        return best

    @compiled
    def fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[DraftRow]) -> None:
        own = position.sheets[position.turn]
        following = position.sheets[seat_after(position.turn, 1, setup.players)]
        on_table = pens_left(position)
        next_picks, picks_again = following.filled < cells(setup), on_table > setup.players
        theirs, mine = np.zeros((2, PENS))
        for pen in range(PENS):
            if position.pens[pen] and next_picks:
                theirs[pen] = best_fit(following, setup, position.pens[pen], pen)
            if position.pens[pen] and picks_again:
                mine[pen] = best_fit(own, setup, position.pens[pen], pen)
        taken, next_left, own_left = -1, 0.0, 0.0
        for index in range(len(actions)):
            pen = split_take(setup, actions[index])[0]
            if pen != taken:
                taken = pen
                next_left = own_left = -1.0 if on_table > 1 else 0.0
                for other in range(PENS):
                    if other != pen and position.pens[other]:
                        next_left, own_left = max(next_left, theirs[other]), max(own_left, mine[other])
            row = rows[index]
            row.number = position.pens[pen] / NUMBERS
            row.next_fit, row.next_left, row.own_left = theirs[pen], next_left, own_left
            row.pens_left = on_table / PENS
            row.progress = own.filled / cells(setup)

    return fill
