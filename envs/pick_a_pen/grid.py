"""A sheet's cells and lines, and the action ids that point at them."""

import numpy as np

from gamenight.envs.kit import compiled

from .position import FIRST_COLUMN, PENS, Setup, Sheet

# The lines that a level 2 player may score, as bits. Action `takes + bits` scores them.
ROW, COLUMN = 1, 2
SCORING_CHOICES = 4


@compiled
def cells(setup: Setup) -> int:
    return int(setup.rows) * int(setup.columns)


@compiled
def takes(setup: Setup) -> int:
    """How many action ids take a pen. They run through the pens, then rows, then columns."""
    return PENS * cells(setup)


@compiled
def split_take(setup: Setup, action: int) -> tuple[int, int, int]:
    """The pen, row and column of a taking action."""
    taking = setup.takings[np.uint8(action)]
    # The masks change no value. They show the compiler that these are safe as indices.
    return int(taking[0]) & 7, int(taking[1]) & 7, int(taking[2]) & 7


@compiled
def length(setup: Setup, line: int) -> int:
    """How many cells a line has; 0 for a line that this sheet lacks."""
    if line < FIRST_COLUMN:
        return setup.columns if line < setup.rows else 0
    return setup.rows if line - FIRST_COLUMN < setup.columns else 0


@compiled
def cell_of(line: int, index: int) -> tuple[int, int]:
    return (line, index) if line < FIRST_COLUMN else (index, line - FIRST_COLUMN)


@compiled
def empty_in(sheet: Sheet, setup: Setup, line: int) -> int:
    return int(length(setup, line) - sheet.filled_in[line])
