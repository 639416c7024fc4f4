"""`expert` takes the exact expectation, over the turn's rerolls, of the value of its best stop."""

import numpy as np

from gamenight.envs.kit import Floats, Ints, Records, Stream, compiled, dtype_of
from gamenight.envs.penk.position import Position, Setup
from gamenight.envs.penk.rules import apply_action
from gamenight.envs.penk.turn import NUM_ACTIONS, rate_keeps, stops

from .value import Scratch, standing

_SCRATCH = dtype_of(Scratch)


@compiled
def _rate_stops(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Records
) -> None:
    scratch = np.empty(1, _SCRATCH)
    for action in actions:
        scratch[0].after = position
        apply_action(scratch[0].after, setup, action)
        action_values[action] = standing(scratch[0].after, setup, position.turn, tables[0], scratch[0])


@compiled
def rate(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Records, stream: Stream
) -> None:
    by_id = np.empty(NUM_ACTIONS)
    if position.rerolls_left:
        ahead = np.empty(NUM_ACTIONS, actions.dtype)
        _rate_stops(position, setup, ahead[: stops(position, setup, ahead)], by_id, tables)
        rate_keeps(position, by_id)
    else:
        _rate_stops(position, setup, actions, by_id, tables)
    for index in range(len(actions)):
        action_values[index] = by_id[actions[index]]
