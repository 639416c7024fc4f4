"""The rows of keeps: what the kept dice make sure of, and each cell's odds with the rerolls left."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from gamenight.envs.kit import Floats, Ints, Record, Records, compiled, dtype_of, field, has, size

from ..dice import FIRST_ROLL, HAND_SIZES, SHOWING
from ..marks import HAND_MARKS, HAND_MARKS_START, MARKS
from ..odds import REACH_ODDS, failure_odds
from ..outlook import lead
from ..position import CELLS, DICE, FACES, JOLLY, REROLLS, SIDE, Position, Setup
from ..rules import FIRST_MARK, apply_action
from ..sheets import COLUMNS, ROWS, cell_at, column_points, in_column, penks, row_points
from .row import Row, per_point, per_value
from .stops import POSITION, blocking, live_cells

# A column's odds depend only on its stance: the dice rerolled, those kept of its face, and if a jolly is kept.
_STANCES = [stance for stance in product(range(1, DICE + 1), range(DICE), range(2)) if sum(stance) <= DICE]
_STANCE_COUNT = len(_STANCES)
_STANCE_OF = np.zeros((DICE + 1, DICE, 2), np.uint8)
_STANCE_OF[*np.transpose(_STANCES)] = range(len(_STANCES))
_KEPT = SHOWING[:FIRST_ROLL]
_KEPT_STANCES = _STANCE_OF[DICE - _KEPT.sum(1, keepdims=True), _KEPT[:, :SIDE], _KEPT[:, JOLLY:].clip(0, 1)]
_KEPT_DICE = (_KEPT * (1 / DICE)).astype(np.float32)
# [rerolls - 1, row, stance]: the chance of just the dice for that row's cell, and of those or more.
_EXACTLY = REACH_ODDS[:, *np.transpose(_STANCES), 1:].transpose(0, 2, 1).copy()
_AT_LEAST = _EXACTLY[:, ::-1].cumsum(1)[:, ::-1].copy()


class Decisive(Record):
    """A cell whose mark would be a Penk or close a column."""

    column: int = field(np.uint8)
    row: int = field(np.uint8)
    blocks: float = field(np.float64)
    ends: float = field(np.float64)
    closes: float = field(np.float64)


class Prospects(Record):
    """What the mover's clear cells would do if marked alone, scaled as in a `Row`."""

    value: Floats = field(np.float64, SIDE, _STANCE_COUNT)  # these two: expected, of a column's best cell
    points: Floats = field(np.float64, SIDE, _STANCE_COUNT)
    wanted: Ints = field(np.int64, SIDE)  # the dice that all of a column's clear cells need
    decisive: Sequence[Decisive] = field(Decisive, CELLS)
    decisive_count: int = field(np.int64)
    row_of_mark: Ints = field(np.uint16, len(MARKS))  # for a mark that is not legal, that of the empty keep


_PROSPECTS = dtype_of(Prospects)


@compiled
def _note_decisive(position: Position, setup: Setup, row: int, column: int, scratch: Records, out: Decisive) -> None:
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
            _add_odds(exactly[row], min(1.0, value * a_value), out.value[column])
            _add_odds(exactly[row], min(1.0, points * a_point), out.points[column])


@compiled
def _add_odds(odds: Floats, amount: float, sums: Floats) -> None:
    if amount:
        for stance in range(_STANCE_COUNT):
            sums[stance] += odds[stance] * amount


@compiled
def _two_best(by_column: Floats, stances: Ints, out: Floats) -> None:
    best = second = 0.0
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
    for row in range(SIDE):
        best = -1  # of one keep's stances, a later one has more dice of the face
        for column in range(SIDE):
            best = max(best, stances[column] if has(clear, SIDE * column + row) else -1)
        out.rows[row] = at_least[row, best] * (best >= 0)
    idle = np.float32(0)
    for column in range(SIDE):
        idle = np.float32(idle + max(0, SHOWING[kept, column] - prospects.wanted[column]) * (1 / DICE))
    out.idle = idle
    for index in range(prospects.decisive_count):
        cell = prospects.decisive[index]
        chance = at_least[cell.row, stances[cell.column]]
        out.blocks = max(out.blocks, chance * cell.blocks)
        out.ends = max(out.ends, chance * cell.ends)
        out.closes = max(out.closes, chance * cell.closes)


@compiled
def _describe_certain(prospects: Prospects, kept: int, rows: Sequence[Row], out: Row) -> None:
    value = points = np.float32(0)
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
    fails, ahead = failure_odds(clear), lead(position, setup, position.turn)
    for index in range(keeps):
        row, kept = rows[index], actions[index]
        row.keep, row.rerolls, row.lead = 1, position.rerolls_left / REROLLS, ahead
        row.spare, row.fails = (DICE - HAND_SIZES[kept]) * (1 / DICE), fails[kept]
        for face in range(FACES):
            row.dice[face] = _KEPT_DICE[kept, face]
        _describe_certain(prospects[0], kept, rows, row)
        _describe_odds(position, prospects[0], kept, row)
