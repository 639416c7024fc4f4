"""The numbers by which an agent tells one game from another. They are counted out, so they hold no seed."""

import itertools
from typing import Any

import numpy as np

from gamenight.envs.support.arrays import Ints

_unused = itertools.count()


def new_game_id() -> int:
    """One that no other game of this process has had."""
    return next(_unused)


def reserve(game_id: int) -> None:
    """For a game from another process, whose id no later game here may have."""
    global _unused
    if game_id >= new_game_id():
        _unused = itertools.count(game_id + 1)


class GameIds:
    """Of each environment's present game and the one before. A game gets its id when it is first seen."""

    def __init__(self, count: int) -> None:
        self._ids = np.zeros(2 * count, np.int64)
        self._numbers = np.full(2 * count, -1)

    def of(self, envs: Ints, numbers: Ints) -> Ints:
        """`numbers` says how many games each of those environments had begun."""
        slots = 2 * envs + (numbers & 1)
        is_new = self._numbers[slots] != numbers
        if len(new := slots[is_new]):
            self._ids[new] = np.fromiter(_unused, np.int64, len(new))
            self._numbers[new] = numbers[is_new]
        ids: Ints = self._ids[slots]
        return ids

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        reserve(int(self._ids.max()))
