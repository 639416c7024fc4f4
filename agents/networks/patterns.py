"""How a game in which every seat fills its own board is read by an n-tuple network."""

from collections.abc import Callable
from typing import Any, NamedTuple

from gamenight.agents.games import PerGame
from gamenight.envs import Game
from gamenight.envs.support.arrays import Floats, Ints

FINISHED = -1  # in place of a stage


class Patterns(NamedTuple):
    """For `--algo lookahead`: what a seat's board shows. All but `kinds` and `planner` are `@compiled`."""

    version: int
    # Pattern ids lie below kinds(options), a board shows at most `slots`, and its stage lies below `stages`.
    kinds: Callable[[Any], int]
    slots: int
    stages: int
    board: Callable[[Any, int], Any]  # of a position and a seat
    between_turns: Callable[[Any], bool]  # of a position
    stage: Callable[[Any, Any], int]  # of a board and the setup
    points: Callable[[Any, Any], int]
    # describe(board, setup, out) writes the ids of what the board shows, and returns their count.
    describe: Callable[[Any, Any, Ints], int]
    # From appraise(board, setup, tables), a board's final score, to a function that rates actions in points:
    # plan(position, setup, actions, action_values, tables, breadth). It may follow up `breadth` of them.
    planner: Callable[[Callable[[Any, Any, Any], float]], Callable[[Any, Any, Ints, Floats, Any, int], None]]


_patterns = PerGame[Patterns]()


def register_patterns(game: str, patterns: Patterns) -> None:
    """Makes `--algo lookahead` train an n-tuple network at that game. Older versions stay for checkpoints."""
    _patterns.add(game, f"boards-v{patterns.version}", patterns)


def patterns_of(game: Game) -> dict[str, Patterns]:
    """By the name that a checkpoint gives their network, with the newest last."""
    return dict(sorted(_patterns.of(game).items(), key=lambda item: item[1].version))
