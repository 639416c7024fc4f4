"""Playing by a learned estimate of each board's final score, in games where every seat fills its own.

A module named after the game says how to read its boards and how to plan with their values, in `BOARDS`.
"""

from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from gamenight.envs.support.arrays import Floats, Ints

FINISHED = -1  # in place of a stage


class Boards(NamedTuple):
    """All but `kinds` and `planner` are `@compiled`."""

    version: int
    # Pattern ids lie below kinds(options), a board shows at most `slots`, and its stage lies below `stages`.
    kinds: Callable[[Any], int]
    slots: int
    stages: int
    board: Callable[[Any, int], Any]  # of a position and a seat
    between_turns: Callable[[Any], bool]  # of a position
    stage: Callable[[Any, Any], int]  # of a board and the setup
    points: Callable[[Any, Any], int]
    # patterns(board, setup, out) writes the ids of what the board shows, and returns their count.
    patterns: Callable[[Any, Any, Ints], int]
    # From appraise(board, setup, tables), a board's final score, to a function that rates actions in points:
    # plan(position, setup, actions, worth, tables, breadth). It may look further at `breadth` of them.
    planner: Callable[[Callable[[Any, Any, Any], float]], Callable[[Any, Any, Ints, Floats, Any, int], None]]


def boards_of(game: str) -> Boards | None:
    module = f"{__name__}.{game}"
    return import_module(module).BOARDS if find_spec(module) else None
