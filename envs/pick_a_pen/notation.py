"""Pick a Pen's moves in words."""

from gamenight.envs.kit import CHANCE, ActionBlock

from .grid import SCORING_CHOICES
from .options import PickAPenOptions
from .position import COLOURS, PENS, Position, Setup

_SCORINGS = ("none", "row", "column", "both")


def describe(position: Position, setup: Setup, move: int) -> str:
    if position.player == CHANCE:
        return f"pen {COLOURS[position.pens.tolist().index(0)]} {move + 1}"
    if position.scorable:
        return f"score {_SCORINGS[move - PENS * int(setup.rows * setup.columns)]}"
    pen, row, column = setup.takings[move].tolist()
    return f"take {COLOURS[pen]} r{row + 1}c{column + 1}"


def actions(options: PickAPenOptions) -> list[ActionBlock]:
    rows, columns = options.rows, options.columns
    blocks = []
    for colour in COLOURS:
        meaning = f"Write the {colour} pen's number in a cell; ids run along each row."
        blocks.append(ActionBlock(rows * columns, f"take {colour} r1c1 ... r{rows}c{columns}", meaning))
    if options.level == 2:
        meaning = "Score lines through the cell just written."
        blocks.append(ActionBlock(SCORING_CHOICES, "score " + " / ".join(_SCORINGS), meaning))
    return blocks
