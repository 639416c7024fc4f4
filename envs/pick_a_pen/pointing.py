"""Pick a Pen's moves as pointing: a pen and then a cell, or the score boxes to fill."""

from gamenight.envs.kit import Gesture

from .grid import COLUMN, ROW, takes
from .position import COLOURS, Position, Setup

ROW_BOX, COLUMN_BOX = "the row's score box", "the column's score box"
_SCORINGS = ("Score nothing", "Score the row", "Score the column", "Score both")


def pen_target(pen: int) -> str:
    return f"{COLOURS[pen]} pen"


def cell_target(row: int, column: int) -> str:
    return f"row {row + 1}, column {column + 1}"


def gestures(position: Position, setup: Setup, action: int) -> list[Gesture]:
    if position.scorable:
        lines = action - takes(setup)
        boxes = [box for line, box in ((ROW, ROW_BOX), (COLUMN, COLUMN_BOX)) if lines & line]
        return [Gesture(boxes, confirm=True, label=_SCORINGS[lines])]
    pen, row, column = setup.takings[action].tolist()
    return [Gesture([pen_target(pen), cell_target(row, column)])]


def instruction(position: Position, setup: Setup) -> str:
    if position.scorable:
        return "Select the score boxes to fill, if any."
    return "Choose a pen, and then a cell of your sheet."
