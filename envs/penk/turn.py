"""The exact expectation over a turn's rerolls, given a value for each way to stop."""

import numpy as np

from gamenight.envs.kit import Floats, Ints, TurnTable, compiled

from .actions import FIRST_MARK, FIRST_STRIKE
from .dice import FIRST_ROLL, HAND_SIZES, NO_DICE, NUM_HANDS, WITH_DIE, WITHOUT_DIE, true_columns
from .marks import CAN_MARK, DICE_NEEDED, MARK_CELLS, MARKABLE
from .odds import after_a_die
from .position import FACES, REROLLS, SIDE, Position, Setup
from .sheets import COLUMNS

NUM_ACTIONS = FIRST_STRIKE + SIDE
# For each mark, the hands that make it with no die to spare.
_EXACT, _EXACT_START = true_columns(CAN_MARK.T & (DICE_NEEDED.sum(1, keepdims=True) == HAND_SIZES))


@compiled
def stops(position: Position, setup: Setup, actions: Ints) -> int:
    """Lists the marks and strikes that the mover's sheet allows, whatever the dice."""
    clear, count = position.sheets[position.turn].clear, 0
    for mark in range(len(MARK_CELLS)):
        actions[count] = FIRST_MARK + mark  # kept only if all clear; this avoids a branch
        count += MARK_CELLS[mark] & ~clear == 0
    for column in range(SIDE):
        if clear & COLUMNS[column]:
            actions[count] = FIRST_STRIKE + column
            count += 1
    return count


@compiled
def _inherit(best: Floats, choice: Ints) -> None:
    """Gives each hand the best choice of any hand within it."""
    for hand in range(NUM_HANDS):
        value, source = best[hand], np.uint16(hand)
        for face in range(FACES):
            within = WITHOUT_DIE[hand, face]
            source = within if best[within] > value else source
            value = max(value, best[within])
        best[hand], choice[hand] = value, choice[source]


@compiled
def _best_stops(clear: int, action_values: Floats, best: Floats, choice: Ints) -> None:
    for hand in range(NUM_HANDS):
        best[hand], choice[hand] = -np.inf, FIRST_STRIKE
    for mark in range(len(MARK_CELLS)):
        if MARK_CELLS[mark] & ~clear == 0:
            for entry in range(_EXACT_START[mark], _EXACT_START[mark + 1]):
                hand, action = _EXACT[entry], FIRST_MARK + mark
                choice[hand] = action if action_values[action] > best[hand] else choice[hand]
                best[hand] = max(best[hand], action_values[action])
    _inherit(best, choice)
    for roll in range(FIRST_ROLL, NUM_HANDS):
        if not MARKABLE[roll] & clear:
            for column in range(SIDE):
                if clear & COLUMNS[column] and action_values[FIRST_STRIKE + column] > best[roll]:
                    best[roll], choice[roll] = action_values[FIRST_STRIKE + column], FIRST_STRIKE + column


@compiled
def rate_keeps(position: Position, action_values: Floats) -> Ints:
    """Writes each keep's expected value, by action id, from that of the `stops`.

    Returns the best action by [rerolls left, roll].
    """
    best, choices = np.empty(NUM_HANDS), np.empty((position.rerolls_left + 1, NUM_HANDS), np.int32)
    _best_stops(position.sheets[position.turn].clear, action_values, best, choices[0])
    stopping = best.copy()
    for left in range(1, position.rerolls_left + 1):
        for hand in range(FIRST_ROLL - 1, -1, -1):
            best[hand] = action_values[hand] = after_a_die(best, hand)
            choices[left, hand] = hand
        for roll in range(FIRST_ROLL, NUM_HANDS):
            best[roll], choices[left, roll] = stopping[roll], choices[0, roll]
        _inherit(best, choices[left])
    return choices


@compiled
def back_up(position: Position, setup: Setup, action_values: Floats, probs: Floats, whole_turn: bool) -> None:
    choices, held = rate_keeps(position, action_values), np.zeros(NUM_HANDS)
    held[NO_DICE if whole_turn and position.rerolls_left == REROLLS else position.hand] = 1
    for left in range(position.rerolls_left, -1, -1):
        for hand in range(FIRST_ROLL):
            share, held[hand] = held[hand] * (1 / FACES), 0
            for face in range(FACES if share else 0):
                held[WITH_DIE[hand, face]] += share
        for roll in range(FIRST_ROLL, NUM_HANDS):
            probs[choices[left, roll]] += held[roll]
            held[roll] = 0
        for kept in range(FIRST_ROLL):
            held[kept], probs[kept] = probs[kept], 0


@compiled
def _table_row(position: Position, setup: Setup) -> int:
    return int(position.rerolls_left * NUM_HANDS + position.hand)


@compiled
def _fill_table(
    position: Position, setup: Setup, action_values: Floats, stop_values: Floats, table: Floats
) -> None:
    choices = rate_keeps(position, action_values)
    for left in range(position.rerolls_left + 1):
        for seat in range(setup.players):
            values = table[left * NUM_HANDS : (left + 1) * NUM_HANDS, seat]
            for roll in range(FIRST_ROLL, NUM_HANDS):
                choice = choices[left, roll]
                is_keep = choice < FIRST_MARK
                values[roll] = (
                    table[(left - 1) * NUM_HANDS + choice, seat] if is_keep else stop_values[choice, seat]
                )
            for hand in range(FIRST_ROLL - 1, -1, -1):
                values[hand] = after_a_die(values, hand)


TABLE = TurnTable((REROLLS + 1) * NUM_HANDS, _table_row, _fill_table)
