"""`greedy` holds dice for the best cell that it can still make, and takes the marks that sum to most."""

from typing import Any

from gamenight.envs.kit import Floats, Ints, Stream, compiled
from gamenight.envs.penk.actions import FIRST_MARK, FIRST_STRIKE
from gamenight.envs.penk.dice import HAND_SIZES, SHOWING
from gamenight.envs.penk.marks import MARK_CELLS
from gamenight.envs.penk.position import JOLLY, SIDE, Position, Setup
from gamenight.envs.penk.sheets import COLUMNS, cell_at, value_of


@compiled
def _serving(hand: int, row: int, column: int) -> int:
    """How many of a hand's dice a cell can use. A jolly is worth keeping even before its face has shown."""
    return int(min(row + 1, SHOWING[hand, column] + (row > 0 and SHOWING[hand, JOLLY] > 0)))


@compiled
def _target(position: Position, setup: Setup) -> tuple[int, int]:
    """A cell is within reach if it lacks at most one die for each reroll left. Else the nearest will do."""
    best, target = (-SIDE, 0, 0), (0, 0)
    for row in range(SIDE):
        for column in range(SIDE):
            if position.sheets[position.turn].clear & cell_at(row, column):
                lacking = row + 1 - _serving(position.hand, row, column)
                rank = (min(0, position.rerolls_left - lacking), int(setup.row_values[row]), -lacking)
                if rank > best:
                    best, target = rank, (row, column)
    return target


@compiled
def rate(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Any, stream: Stream
) -> None:
    clear = position.sheets[position.turn].clear
    row, column = _target(position, setup)
    for index in range(len(actions)):
        action = actions[index]
        if action < FIRST_MARK:
            action_values[index] = 1 + 2 * _serving(action, row, column) - HAND_SIZES[action]
        elif position.rerolls_left:
            action_values[index] = 0  # no cell takes six dice, so there is always one to reroll for free
        elif action < FIRST_STRIKE:
            action_values[index] = value_of(MARK_CELLS[action - FIRST_MARK], setup)
        else:
            action_values[index] = -value_of(clear & COLUMNS[action - FIRST_STRIKE], setup)
