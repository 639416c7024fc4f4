"""`expert`'s tables: what a line will score, if each clear cell is marked by odds that grow with time."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from gamenight.envs.kit import Floats, Ints, Record, Records, dtype_of, field
from gamenight.envs.penk.options import PenkOptions
from gamenight.envs.penk.position import MARKS_TO_SCORE, SIDE


class Weights(NamedTuple):
    """Tuned by self-play at 2 to 4 players, with the default row values."""

    # How often a turn marks a given clear cell of each row.
    rates: tuple[float, ...] = (0.11, 0.115, 0.11, 0.063, 0.03)
    # Those rates grow by this share as the sheet fills, since fewer cells compete for the dice.
    focus: float = 1.4
    # Turns until a sheet ends the game: for each open column and for each clear cell by row, summed over
    # the two quickest columns, plus a share of the sum over all five.
    column_turns: float = 0.16
    cell_turns: tuple[float, ...] = (0.5, 0.42, 0.47, 0.35, 0.45)
    all_columns: float = 0.38
    # The share of a line's prospects that is lost to a rival's Penk; divided by the root of the rivals.
    threat: float = 0.75
    # The scale of doubt about a lead, in mean cell values, with one turn left for each seat.
    spread: float = 2.0


_TUNED = Weights()
STEPS_A_TURN, STEPS = 8, 160
_SETS = 2**SIDE
# A line's state is a column's marked and clear rows, or a row's index and its counts of both.
COLUMN_STATES = np.arange(_SETS * _SETS).reshape(_SETS, _SETS)
ROW_STATES = COLUMN_STATES.size + np.arange(SIDE * (SIDE + 1) ** 2).reshape(SIDE, SIDE + 1, SIDE + 1)
GAIN, PENK = 0, 1


class Tables(Record):
    # By state and time left: the points that a line is still expected to gain, and its chance of a Penk.
    lines: Floats = field(np.float32, COLUMN_STATES.size + ROW_STATES.size, STEPS, 2)
    closing_turns: Floats = field(np.float64, _SETS)  # by a column's clear rows
    focus: float = field(np.float64)
    all_columns: float = field(np.float64)
    threat: float = field(np.float64)
    spread: float = field(np.float64)


_MEMBERS = np.array([[cells >> cell & 1 for cell in range(SIDE)] for cells in range(_SETS)])


def _forecast(values: Floats, rates: Floats, marked: Ints, clear: Ints) -> Floats:
    """[state, step, GAIN or PENK] for a line of five cells with these values and rates."""
    chance = 1 - np.exp(-np.outer(np.arange(STEPS) / STEPS_A_TURN, rates))[:, None]
    set_odds = np.where(_MEMBERS, chance, 1 - chance).prod(2).T
    points = (_MEMBERS.sum(1) >= MARKS_TO_SCORE) * (_MEMBERS @ values)
    final = marked[:, None] | clear[:, None] & np.arange(_SETS)
    gain, penk = points[final] - points[marked, None], (final == _SETS - 1).astype(np.float64)
    return np.stack([gain @ set_odds, penk @ set_odds], axis=2)


def prepare(options: PenkOptions, weights: Weights = _TUNED) -> Records:
    values, rates = np.array(options.row_values, np.float64), np.array(weights.rates)
    tables = np.zeros(1, dtype_of(Tables))
    made: Tables = tables[0]
    marked, clear = np.divmod(COLUMN_STATES.ravel(), _SETS)
    made.lines[COLUMN_STATES.ravel()] = _forecast(values, rates, marked, clear)
    # A row's cells are alike, so its marks may as well come first and its clear cells last.
    marks, clears = np.array(list(product(range(SIDE + 1), repeat=2))).T
    marked, clear = 2**marks - 1, _SETS - 2 ** (SIDE - clears)
    for row in range(SIDE):
        alike = np.full(SIDE, values[row]), np.full(SIDE, rates[row])
        made.lines[ROW_STATES[row].ravel()] = _forecast(*alike, marked, clear)
    made.closing_turns[:] = weights.column_turns * _MEMBERS.any(1) + _MEMBERS @ weights.cell_turns
    made.focus, made.all_columns = weights.focus, weights.all_columns
    made.threat = weights.threat / math.sqrt(options.players - 1)
    made.spread = weights.spread * float(values.mean())
    return tables
