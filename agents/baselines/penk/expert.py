"""`expert` takes the exact expectation, over the turn's rerolls, of the value of its best stop."""

import numpy as np

from gamenight.agents.baselines.penk.forecasts import Tables
from gamenight.agents.baselines.penk.value import Scratch, standing
from gamenight.envs.core.fields import Floats, Ints, Records, dtype_of
from gamenight.envs.core.jit import compiled
from gamenight.envs.core.streams import Stream
from gamenight.envs.penk.dice import (
    CAN_MARK,
    DICE_NEEDED,
    FIRST_ROLL,
    HAND_SIZES,
    MARK_CELLS,
    MARKABLE,
    NUM_HANDS,
    WITH_DIE,
    listed,
)
from gamenight.envs.penk.odds import after_a_die
from gamenight.envs.penk.position import FACES, SIDE, Position, Setup
from gamenight.envs.penk.rules import FIRST_MARK, FIRST_STRIKE, apply_action
from gamenight.envs.penk.sheets import COLUMNS

_SCRATCH = dtype_of(Scratch)
# For each mark, the hands that make it with no die to spare.
_EXACT, _EXACT_START = listed(CAN_MARK.T & (DICE_NEEDED.sum(1, keepdims=True) == HAND_SIZES))


@compiled
def _stop_worth(position: Position, setup: Setup, action: int, tables: Tables, scratch: Scratch) -> float:
    scratch.after = position
    apply_action(scratch.after, setup, action)
    return standing(scratch.after, setup, position.turn, tables, scratch)


@compiled
def _inherit(worth: Floats) -> None:
    """Raises each hand's worth to the best of any hand within it."""
    for hand in range(FIRST_ROLL):
        own = worth[hand]
        for face in range(FACES):
            worth[WITH_DIE[hand, face]] = max(worth[WITH_DIE[hand, face]], own)


@compiled
def _best_stops(position: Position, setup: Setup, tables: Tables, scratch: Scratch) -> Floats:
    """For each whole roll, the worth of stopping with it."""
    worth, clear = np.empty(NUM_HANDS), position.sheets[position.turn].clear
    for hand in range(NUM_HANDS):
        worth[hand] = -np.inf
    for mark in range(len(MARK_CELLS)):
        if MARK_CELLS[mark] & ~clear == 0:
            marking = _stop_worth(position, setup, FIRST_MARK + mark, tables, scratch)
            for entry in range(_EXACT_START[mark], _EXACT_START[mark + 1]):
                worth[_EXACT[entry]] = max(worth[_EXACT[entry]], marking)
    _inherit(worth)
    striking = -np.inf
    for column in range(SIDE):
        if clear & COLUMNS[column]:
            striking = max(striking, _stop_worth(position, setup, FIRST_STRIKE + column, tables, scratch))
    for roll in range(FIRST_ROLL, NUM_HANDS):
        if not MARKABLE[roll] & clear:
            worth[roll] = striking
    return worth


@compiled
def _expectations(position: Position, setup: Setup, tables: Tables, scratch: Scratch) -> Floats:
    """For each hand that can be kept, the expected worth of rerolling the rest and playing on at best."""
    worth = _best_stops(position, setup, tables, scratch)
    for reroll in range(position.rerolls_left):
        if reroll:
            _inherit(worth)  # a roll is now worth its stop or its best keep
        for hand in range(FIRST_ROLL - 1, -1, -1):
            worth[hand] = after_a_die(worth, hand)
    return worth


@compiled
def rate(
    position: Position, setup: Setup, actions: Ints, worth: Floats, tables: Records, stream: Stream
) -> None:
    scratch = np.empty(1, _SCRATCH)
    keeping = _expectations(position, setup, tables[0], scratch[0]) if position.rerolls_left else worth
    for index in range(len(actions)):
        if actions[index] < FIRST_MARK:
            worth[index] = keeping[actions[index]]
        else:
            worth[index] = _stop_worth(position, setup, actions[index], tables[0], scratch[0])
