"""Level 1: what a number scores now, and how it narrows the empty cells in its row and column."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import Encoding, Ints, compiled, feature, has

from ..grid import cell_of, length, split_take
from ..position import FIRST_COLUMN, NUMBERS, PENS, Position, Setup, Sheet
from ..sheets import FREE_SUM, barred, fitting_pens, gain_by_level_1
from .draft import DraftRow, drafting

_PAIRS = NUMBERS * PENS
# Looking these up is quicker than dividing. [numbers barred, colours barred], and [part, whole]:
_ROOM_POINTS = np.outer(FREE_SUM, [fitting_pens(0, bits) for bits in range(1 << PENS)]) / (
    FREE_SUM[0] * _PAIRS
)
_SHARES = np.arange(_PAIRS + 1)[:, None] / np.maximum(np.arange(_PAIRS + 1), 1)


class Row(DraftRow):
    gain: float = feature("Points gained now / 12, clipped. This is also the fit.")
    clean: float = feature("1 if nothing clashes.")
    opens_row: float = feature("1 if these are the row's first points.")
    room: float = feature("The share of the 30 possible pens that fit this cell.")
    room_points: float = feature("The same, with each pen weighted by its number.")
    neighbours: float = feature("Empty cells in the same row or column / the most there can be.")
    number_bars: float = feature("Those where this number is newly barred, on the same scale.")
    colour_bars: float = feature("Those where this colour is newly barred.")
    room_lost: float = feature("The room that they lose, summed / 4.")
    points_lost: float = feature("The room_points that they lose, summed / 4.")
    narrowing: float = feature("The share of its room that each loses, summed / the most neighbours.")
    blocks: float = feature("Those where no pen would fit any more / 3, clipped.")
    exposure: float = feature(
        "If clean: the number / 6, times their shares of pens that will clash, summed / the most."
    )
    tight: float = feature("If clean: the number / 6, times those with at most 4 fitting pens / 3, clipped.")


@compiled
def _fit(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> float:
    return max(-1.0, gain_by_level_1(sheet, setup, row, column, number, colour) / 12)


_fill_draft = drafting(_fit, ideal=1 / 12)  # every cell with no clash gains the same, and only those gain


@compiled
def _fitting_points(numbers: int, colours: int) -> float:
    return float(_ROOM_POINTS[np.uint8(numbers), np.uint8(colours)])


@compiled
def _narrow(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int, out: Row) -> None:
    neighbours = number_bars = colour_bars = room_lost = room_left = blocks = tight = 0
    points_lost = narrowing = 0.0
    for line in (row, FIRST_COLUMN + column):
        for index in range(length(setup, line)):
            r, c = cell_of(line, index)
            if sheet.number[r, c] or (r == row and c == column):
                continue
            numbers, colours = barred(sheet, r, c)
            numbers_after, colours_after = numbers | 1 << (number - 1), colours | 1 << colour
            before, after = fitting_pens(numbers, colours), fitting_pens(numbers_after, colours_after)
            neighbours += 1
            number_bars += not has(numbers, number - 1)
            colour_bars += not has(colours, colour)
            room_lost += before - after
            room_left += after
            points_lost += _fitting_points(numbers, colours) - _fitting_points(numbers_after, colours_after)
            narrowing += _SHARES[np.uint8(before - after), np.uint8(before)]
            blocks += (before > 0) & (after == 0)
            tight += after <= 4
    most = setup.rows + setup.columns - 2
    out.neighbours, out.narrowing = neighbours / most, narrowing / most
    out.number_bars, out.colour_bars = number_bars / most, colour_bars / most
    out.room_lost, out.points_lost = min(1, room_lost / (4 * _PAIRS)), min(1, points_lost / 4)
    out.blocks = min(1, blocks / 3)
    at_stake = out.clean * number / NUMBERS
    out.exposure = at_stake * (neighbours - room_left / _PAIRS) / most
    out.tight = at_stake * min(1, tight / 3)


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    _fill_draft(position, setup, actions, rows)
    sheet = position.sheets[position.turn]
    for index in range(len(actions)):
        out = rows[index]
        pen, row, column = split_take(setup, actions[index])
        number = position.pens[pen]
        numbers, colours = barred(sheet, row, column)
        out.gain = _fit(sheet, setup, row, column, number, pen)
        out.clean = out.gain > 0
        out.opens_row = out.gain > 0 and sheet.box[row] == 0
        out.room = fitting_pens(numbers, colours) / _PAIRS
        out.room_points = _fitting_points(numbers, colours)
        _narrow(sheet, setup, row, column, number, pen, out)


ENCODING = Encoding(0, Row, _fill)
