"""Rating an action by the best way to finish its effect."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gamenight.envs.kit import Floats, Ints, Records, compiled
from gamenight.envs.super_hack_override.foresight.endings import Ending, begin, list_endings, workspace
from gamenight.envs.super_hack_override.foresight.outlook import OUTLOOK, survey
from gamenight.envs.super_hack_override.position import Position, Setup

# An appraisal is given outlooks from which to copy the one at BEGUN into the one at TRIED.
_NOW, BEGUN, TRIED = range(3)

Appraise = Callable[[Position, Setup, int, Records, Ending, float, Any], float]


def planner(appraise: Appraise) -> Callable[[Position, Setup, Ints, Floats, Any], None]:
    """`appraise(position, setup, action, outlooks, ending, best, tables)` may stop early below `best`."""

    @compiled
    def plan(position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Any) -> None:
        if len(actions) == 1:
            return
        outlooks, room = np.zeros(3, OUTLOOK), workspace()
        survey(position, setup, position.player, outlooks[_NOW])
        for index in range(len(actions)):
            outlooks[BEGUN] = outlooks[_NOW]
            begin(position, setup, actions[index], outlooks[BEGUN])
            best = -np.inf
            for way in range(list_endings(position, setup, actions[index], room)):
                ending = room.endings[way]
                best = max(best, appraise(position, setup, actions[index], outlooks, ending, best, tables))
            action_values[index] = best

    return plan
