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
# Multiplying the first cells of some lines by one of these gives the whole lines.
FIRST_ROW, FIRST_COLUMN = int(ROWS[0]), int(COLUMNS[0])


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
def row_points(marked: int, setup: Setup, row: int) -> int:
    marks = size(marked & ROWS[row])
    return int((marks >= MARKS_TO_SCORE) * marks * setup.row_values[row])


@compiled
def column_points(marked: int, setup: Setup, column: int) -> int:
    rows = in_column(marked, column)
    return int((size(rows) >= MARKS_TO_SCORE) * setup.column_values[rows])


@compiled
def points_of(marked: int, setup: Setup) -> int:
    """Each row and each column with three marks scores them, so a cell can count twice."""
    points = 0
    for line in range(SIDE):
        points += row_points(marked, setup, line) + column_points(marked, setup, line)
    return points


@compiled
def _whole_lines(cells: int, step: int, first_cells: int) -> int:
    """Of the lines that begin at `first_cells` and go on by `step` bits, those that lie in `cells`."""
    for place in range(SIDE):
        first_cells &= cells >> step * place
    return first_cells


@compiled
def penks(marked: int) -> int:
    """The cells of every line whose five cells are marked."""
    rows, columns = _whole_lines(marked, SIDE, FIRST_COLUMN), _whole_lines(marked, 1, FIRST_ROW)
    return rows * FIRST_ROW | columns * FIRST_COLUMN


@compiled
def closed_columns(clear: int) -> int:
    return size(_whole_lines(~clear, 1, FIRST_ROW))
