"""The rows of keeps: what the kept dice make sure of, and each cell's odds with the rerolls left."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from gamenight.envs.kit import Floats, Ints, Record, Records, compiled, dtype_of, field, fraction, has, size

from ..actions import FIRST_MARK
from ..dice import FIRST_ROLL, HAND_SIZES, SHOWING
from ..marks import HAND_MARKS, HAND_MARKS_START, MARKS
from ..odds import REACH_ODDS, failure_odds
from ..outlook import lead
from ..position import CELLS, DICE, FACES, JOLLY, REROLLS, SIDE, Position, Setup
from ..rules import apply_action
from ..sheets import COLUMNS, ROWS, cell_at, column_points, in_column, penks, row_points
from .row import Row, per_point, per_value
from .stops import POSITION, blocking, live_cells

# A column's odds go by its stance: the dice rerolled, those kept of its face, and if a jolly is kept.
_STANCES = [stance for stance in product(range(1, DICE + 1), range(DICE), range(2)) if sum(stance) <= DICE]
_STANCE_COUNT = len(_STANCES)
_STANCE_OF = np.zeros((DICE + 1, DICE, 2), np.uint8)
_STANCE_OF[*np.transpose(_STANCES)] = range(len(_STANCES))
_KEPT = SHOWING[:FIRST_ROLL]
_KEPT_STANCES = _STANCE_OF[DICE - _KEPT.sum(1, keepdims=True), _KEPT[:, :SIDE], _KEPT[:, JOLLY:].clip(0, 1)]
_ANY_KEEP = 511  # as a mask it changes no keep, and shows the compiler that it is safe as an index
_KEPT_DICE = (_KEPT * (1 / DICE)).astype(np.float32)
# [rerolls - 1, row, stance]: the chance of just the dice for that row's cell, and of those or more.
_EXACTLY = REACH_ODDS[:, *np.transpose(_STANCES), 1:].transpose(0, 2, 1).copy()
_AT_LEAST = _EXACTLY[:, ::-1].cumsum(1)[:, ::-1].copy()

# A row's best chance is in the clear cell whose face has the most kept dice. To find them all at once,
# each row gets a byte, with a bit for having a clear cell, and one more for each such die.
_ROW_BYTES = np.array([sum(has(rows, row) << 8 * row for row in range(SIDE)) for rows in range(2**SIDE)])
_KEPT_TALLIES = (2 << _KEPT[:, :SIDE].astype(np.uint8)) - 1
_ROW_ODDS = np.zeros(
    (REROLLS, DICE + 1, 2, DICE + 2, SIDE), np.float32
)  # [.., rerolled, jolly, those bits, row]
for _stance, (_rerolled, _showing, _jolly) in enumerate(_STANCES):
    _ROW_ODDS[:, _rerolled, _jolly, _showing + 1] = _AT_LEAST[:, :, _stance]


class Decisive(Record):
    """A cell whose mark would be a Penk or close a column."""

    column: int = field(np.uint8)
    row: int = field(np.uint8)
    blocks: float = field(np.float64)
    ends: float = field(np.float64)
    closes: float = field(np.float64)


class Prospects(Record):
    """What the mover's clear cells would do if marked alone, scaled as in a `Row`."""

    value: Floats = field(np.float32, SIDE, _STANCE_COUNT)  # these two: expected, of a column's best cell
    points: Floats = field(np.float32, SIDE, _STANCE_COUNT)
    cell_values: Floats = field(np.float64, SIDE)  # these two: room for one column's
    cell_points: Floats = field(np.float64, SIDE)
    wanted: Ints = field(np.int64, SIDE)  # the dice that all of a column's clear cells need
    ample: Ints = field(np.uint8, SIDE)  # the columns for which the roll has more than that
    ample_count: int = field(np.int64)
    decisive: Sequence[Decisive] = field(Decisive, CELLS)
    decisive_count: int = field(np.int64)
    row_of_mark: Ints = field(np.uint16, len(MARKS))  # for a mark that is not legal, that of the empty keep


_PROSPECTS = dtype_of(Prospects)


@compiled
def _note_decisive(
    position: Position, setup: Setup, row: int, column: int, scratch: Records, out: Decisive
) -> None:
    scratch[0] = position
    after = scratch[0]
    apply_action(after, setup, FIRST_MARK + SIDE * row + column)  # the mark of that cell alone
    out.column, out.row = column, row
    out.blocks = blocking(position, setup, penks(after.sheets[position.turn].marked))
    out.ends = after.last_round and not position.last_round
    out.closes = (in_column(position.sheets[position.turn].clear, column) == 1 << row) / 2


@compiled
def _survey(position: Position, setup: Setup, out: Prospects) -> None:
    sheet, scratch = position.sheets[position.turn], np.empty(1, POSITION)
    live, exactly = live_cells(sheet), _EXACTLY[position.rerolls_left - 1]
    a_value, a_point = per_value(setup), per_point(setup)
    values, gains = out.cell_values, out.cell_points
    for column in range(SIDE):
        value = points = 0  # the most of this cell and the easier ones
        for row in range(SIDE):
            cell = cell_at(row, column)
            if sheet.clear & cell:
                marked = sheet.marked | cell
                gain = row_points(marked, setup, row) - row_points(sheet.marked, setup, row)
                gain += column_points(marked, setup, column) - column_points(sheet.marked, setup, column)
                value = max(value, setup.row_values[row] * (size(cell & live[0]) + size(cell & live[1])))
                points = max(points, gain)
                out.wanted[column] += row + 1
                if sheet.clear & COLUMNS[column] == cell or marked & ROWS[row] == ROWS[row]:
                    _note_decisive(position, setup, row, column, scratch, out.decisive[out.decisive_count])
                    out.decisive_count += 1
            values[row], gains[row] = min(1.0, value * a_value), min(1.0, points * a_point)
        out.ample[out.ample_count] = column
        out.ample_count += SHOWING[position.hand, column] > out.wanted[column]
        _expect(exactly, values, out.value[column])
        _expect(exactly, gains, out.points[column])


@compiled
def _expect(odds: Floats, amounts: Floats, out: Floats) -> None:
    first, second, third, fourth, fifth = amounts[0], amounts[1], amounts[2], amounts[3], amounts[4]
    for stance in range(_STANCE_COUNT):
        low = odds[0, stance] * first + odds[1, stance] * second + odds[2, stance] * third
        out[stance] = fifth * odds[4, stance] + fourth * odds[3, stance] + low


@compiled
def _two_best(by_column: Floats, stances: Ints, out: Floats) -> None:
    best = second = np.float32(0)
    for column in range(SIDE):
        value = by_column[column, stances[column]]
        best, second = max(best, value), max(second, min(best, value))
    out[0], out[1] = best, second


@compiled
def _describe_odds(position: Position, prospects: Prospects, kept: int, out: Row) -> None:
    clear, stances = position.sheets[position.turn].clear, _KEPT_STANCES[kept]
    at_least = _AT_LEAST[position.rerolls_left - 1]
    _two_best(prospects.value, stances, out.value_odds)
    _two_best(prospects.points, stances, out.points_odds)
    counts = 0
    for column in range(SIDE):
        counts |= _ROW_BYTES[in_column(clear, column)] * _KEPT_TALLIES[kept, column]
    odds = _ROW_ODDS[position.rerolls_left - 1, DICE - HAND_SIZES[kept], min(1, SHOWING[kept, JOLLY])]
    for row in range(SIDE):
        out.rows[row] = odds[size(counts >> 8 * row & 0xFF) & 7, row]
    for index in range(prospects.ample_count):
        column = prospects.ample[index]
        out.idle += max(0, SHOWING[kept, column] - prospects.wanted[column]) * (1 / DICE)
    for index in range(prospects.decisive_count):
        cell = prospects.decisive[index]
        chance = at_least[cell.row, stances[cell.column]]
        out.blocks = max(out.blocks, chance * cell.blocks)
        out.ends = max(out.ends, chance * cell.ends)
        out.closes = max(out.closes, chance * cell.closes)


@compiled
def _describe_certain(prospects: Prospects, kept: int, rows: Sequence[Row], out: Row) -> None:
    value, points = rows[0].value, rows[0].points  # 0, and of the same type
    for mark in HAND_MARKS[HAND_MARKS_START[kept] : HAND_MARKS_START[kept + 1]]:
        certain = rows[prospects.row_of_mark[np.uint16(mark)]]
        value, points = max(value, certain.value), max(points, certain.points)
    out.value, out.points = value, points


@compiled
def describe_keeps(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row], keeps: int) -> None:
    """Fills the first `keeps` rows, once those of the stops are filled."""
    # A record does not keep its array alive in compiled code, so each use goes through the array.
    prospects, clear = np.zeros(1, _PROSPECTS), position.sheets[position.turn].clear
    _survey(position, setup, prospects[0])
    for index in range(keeps, len(actions)):
        if not rows[index].strike:
            prospects[0].row_of_mark[actions[index] - FIRST_MARK] = index
    ahead, rerolls = lead(position, setup, position.turn), fraction(position.rerolls_left, REROLLS)
    for index in range(keeps):
        row, kept = rows[index], actions[index] & _ANY_KEEP
        row.keep, row.rerolls, row.lead = 1, rerolls, ahead
        row.spare, row.fails = fraction(DICE - HAND_SIZES[kept], DICE), failure_odds(clear, kept)
        for face in range(FACES):
            row.dice[face] = _KEPT_DICE[kept, face]
        _describe_certain(prospects[0], kept, rows, row)
        _describe_odds(position, prospects[0], kept, row)
