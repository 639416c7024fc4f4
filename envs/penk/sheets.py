"""Penk!'s sheet: its lines, what they score, and when they are complete."""

import numpy as np

from gamenight.envs.kit import compiled, size

from .position import CELLS, MARKS_TO_SCORE, SIDE, Setup

ALL_CELLS = 2**CELLS - 1


@compiled
def cell_at(row: int, column: int) -> int:
    """The set of that one cell."""
    return 1 << (SIDE * column + row)


ROWS = np.array([sum(cell_at(row, column) for column in range(SIDE)) for row in range(SIDE)])
COLUMNS = np.array([sum(cell_at(row, column) for row in range(SIDE)) for column in range(SIDE)])
LINES = np.concatenate([ROWS, COLUMNS])


@compiled
def in_column(cells: int, column: int) -> int:
    """The rows, as bits, in which a column has one of `cells`."""
    return cells >> (SIDE * column) & ((1 << SIDE) - 1)


@compiled
def value_of(cells: int, setup: Setup) -> int:
    """The sum of the numbers printed in some cells."""
    total = 0
    for column in range(SIDE):
        total += setup.column_values[in_column(cells, column)]
    return total


@compiled
def points_of(marked: int, setup: Setup) -> int:
    """Each row and each column with three marks scores them, so a cell can count twice."""
    points = 0
    for row in range(SIDE):
        marks = size(marked & ROWS[row])
        points += (marks >= MARKS_TO_SCORE) * marks * setup.row_values[row]
    for column in range(SIDE):
        rows = in_column(marked, column)
        points += (size(rows) >= MARKS_TO_SCORE) * setup.column_values[rows]
    return points


@compiled
def penks(marked: int) -> int:
    """The cells of every line whose five cells are marked."""
    cells = 0
    for line in range(len(LINES)):
        cells |= LINES[line] * (marked & LINES[line] == LINES[line])
    return cells


@compiled
def closed_columns(clear: int) -> int:
    closed = 0
    for column in range(SIDE):
        closed += in_column(clear, column) == 0
    return closed
