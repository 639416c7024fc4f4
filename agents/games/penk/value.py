"""`expert`'s hand-written value of the sheets between two turns: roughly, a seat's chance to win."""

import math

import numpy as np

from gamenight.envs.kit import TERMINAL, Floats, Record, compiled, field, size
from gamenight.envs.penk.position import CELLS, MAX_PLAYERS, SIDE, Position, Setup, Sheet
from gamenight.envs.penk.sheets import ROWS, in_column

from .forecasts import COLUMN_STATES, GAIN, PENK, ROW_STATES, STEPS, STEPS_A_TURN, Tables

_LINES = 2 * SIDE
_NO_DOUBT = 0.02  # points; so small that a finished game is won, shared or lost
_PER_POINT = 1e-6  # keeps it playing for points once the result is no longer in doubt


class Scratch(Record):
    after: Position = field(Position)
    lines: Floats = field(np.float32, MAX_PLAYERS, _LINES, 2)
    final: Floats = field(np.float64, MAX_PLAYERS)


@compiled
def _rounds_left(position: Position, setup: Setup, tables: Tables) -> float:
    """Whole rounds after this one, going by the sheet that is nearest to closing two columns."""
    if position.last_round:
        return 0.0
    soonest = math.inf
    for seat in range(setup.players):
        quickest = second = math.inf
        total = 0.0
        for column in range(SIDE):
            turns = tables.closing_turns[in_column(position.sheets[seat].clear, column)]
            quickest, second = min(quickest, turns), min(second, max(quickest, turns))
            total += turns
        soonest = min(soonest, quickest + second + tables.all_columns * total - (seat >= position.turn))
    return max(0.0, soonest)


@compiled
def _forecast(sheet: Sheet, turns: float, tables: Tables, scratch: Scratch, seat: int) -> None:
    effort = turns * (1 + tables.focus * (CELLS - size(sheet.clear)) / CELLS)
    exact = min(effort * STEPS_A_TURN, STEPS - 2)
    step = int(exact)
    beyond = np.float32(exact - step)
    for index in range(SIDE):
        row = ROW_STATES[index, size(sheet.marked & ROWS[index]), size(sheet.clear & ROWS[index])]
        column = COLUMN_STATES[in_column(sheet.marked, index), in_column(sheet.clear, index)]
        for kind in range(2):
            low, high = tables.lines[row, step, kind], tables.lines[row, step + 1, kind]
            scratch.lines[seat, index, kind] = low + beyond * (high - low)
            low, high = tables.lines[column, step, kind], tables.lines[column, step + 1, kind]
            scratch.lines[seat, SIDE + index, kind] = low + beyond * (high - low)


@compiled
def _expect_scores(position: Position, setup: Setup, tables: Tables, scratch: Scratch) -> float:
    """Writes each seat's expected final score, and returns the mean number of turns left."""
    rounds, all_turns = _rounds_left(position, setup, tables), 0.0
    for seat in range(setup.players):
        turns = rounds + (position.player != TERMINAL and seat >= position.turn)
        _forecast(position.sheets[seat], turns, tables, scratch, seat)
        scratch.final[seat] = position.sheets[seat].points
        all_turns += turns
    for line in range(_LINES):
        penks = 0.0
        for seat in range(setup.players):
            penks += scratch.lines[seat, line, PENK]
        for seat in range(setup.players):
            by_rivals = penks - scratch.lines[seat, line, PENK]
            scratch.final[seat] += scratch.lines[seat, line, GAIN] * (1 - tables.threat * by_rivals)
    return all_turns / setup.players


@compiled
def standing(position: Position, setup: Setup, seat: int, tables: Tables, scratch: Scratch) -> float:
    """Doubt shrinks with the turns left, so it pays the leader to end the game."""
    turns = _expect_scores(position, setup, tables, scratch)
    doubt = _NO_DOUBT + tables.spread * math.sqrt(turns)
    odds = margin = 0.0
    for other in range(setup.players):
        behind = scratch.final[other] - scratch.final[seat]
        odds += 1.0 if other == seat else math.exp(min(50.0, behind / doubt))
        margin -= behind
    return 1 / odds + _PER_POINT * margin
