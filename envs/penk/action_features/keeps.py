"""The rows of keeps: what the kept dice make sure of, and each cell's odds with the rerolls left."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import Floats, Ints, Record, compiled, dtype_of, field, has

from ..dice import HAND_SIZES, SHOWING
from ..marks import HAND_MARKS, HAND_MARKS_START, MARK_CELLS, MARKS
from ..odds import REACH_ODDS, failure_odds
from ..outlook import lead
from ..position import DICE, FACES, JOLLY, REROLLS, SIDE, Position, Setup
from ..rules import FIRST_MARK, apply_action
from ..sheets import cell_at, in_column, penks
from .row import Row, per_point
from .stops import POSITION, blocking, live_cells, live_value


class Prospects(Record):
    """What the mover's clear cells would do if marked alone, by column and row, scaled as in a `Row`."""

    value: Floats = field(np.float64, SIDE, SIDE)  # these two: the most of this cell and the easier ones
    points: Floats = field(np.float64, SIDE, SIDE)
    blocks: Floats = field(np.float64, SIDE, SIDE)
    ends: Floats = field(np.float64, SIDE, SIDE)
    wanted: Ints = field(np.int64, SIDE)  # the dice that all of a column's clear cells need
    row_of_mark: Ints = field(np.int16, len(MARKS))  # for the legal marks only


_PROSPECTS = dtype_of(Prospects)


@compiled
def _survey(position: Position, setup: Setup, out: Prospects) -> None:
    sheet, scratch = position.sheets[position.turn], np.empty(1, POSITION)
    after, live = scratch[0], live_cells(sheet)
    for column in range(SIDE):
        value = points = 0.0
        for row in range(SIDE):
            if sheet.clear & cell_at(row, column):
                scratch[0] = position
                apply_action(after, setup, FIRST_MARK + SIDE * row + column)  # the mark of that cell alone
                changed = after.sheets[position.turn]
                value = max(value, live_value(cell_at(row, column), live, setup))
                points = max(points, min(1.0, (changed.points - sheet.points) * per_point(setup)))
                out.blocks[column, row] = blocking(position, setup, penks(changed.marked))
                out.ends[column, row] = after.last_round and not position.last_round
                out.wanted[column] += row + 1
            out.value[column, row], out.points[column, row] = value, points


@compiled
def _two_best(so_far: tuple[float, float], value: float) -> tuple[float, float]:
    return max(so_far[0], value), max(so_far[1], min(so_far[0], value))


@compiled
def _describe_odds(position: Position, prospects: Prospects, kept: int, out: Row) -> None:
    clear = position.sheets[position.turn].clear
    later, rerolled, jolly = position.rerolls_left - 1, DICE - HAND_SIZES[kept], min(1, SHOWING[kept, JOLLY])
    blocks = ends = closes = 0.0
    values = gains = (0.0, 0.0)
    for column in range(SIDE):
        rows, showing = in_column(clear, column), SHOWING[kept, column]
        out.idle += max(0, showing - prospects.wanted[column]) * (1 / DICE)
        chance = value = points = 0.0
        for row in range(SIDE - 1, -1, -1):
            exactly = REACH_ODDS[later, rerolled, showing, jolly, row + 1]
            chance += exactly
            value += exactly * prospects.value[column, row]
            points += exactly * prospects.points[column, row]
            out.rows[row] = max(out.rows[row], chance * has(rows, row))
            blocks = max(blocks, chance * prospects.blocks[column, row])
            ends = max(ends, chance * prospects.ends[column, row])
            closes = max(closes, chance * (rows == 1 << row))
        values, gains = _two_best(values, value), _two_best(gains, points)
    out.value_odds[0], out.value_odds[1] = values
    out.points_odds[0], out.points_odds[1] = gains
    out.blocks, out.ends, out.closes = blocks, ends, closes / 2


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
            row.dice[face] = SHOWING[kept, face] * (1 / DICE)
        for entry in range(HAND_MARKS_START[kept], HAND_MARKS_START[kept + 1]):
            if MARK_CELLS[HAND_MARKS[entry]] & ~clear == 0:
                certain = rows[prospects[0].row_of_mark[HAND_MARKS[entry]]]
                row.value, row.points = max(row.value, certain.value), max(row.points, certain.points)
        _describe_odds(position, prospects[0], kept, row)
