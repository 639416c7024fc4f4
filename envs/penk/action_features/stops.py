"""The rows of marks and strikes, read from the position that each would leave."""

from collections.abc import Sequence

import numpy as np

from gamenight.envs.kit import Ints, compiled, dtype_of, fraction, size

from ..actions import FIRST_MARK, FIRST_STRIKE
from ..dice import SHOWING
from ..marks import DICE_NEEDED
from ..outlook import best_other_score, ceiling, cells_to_close, clipped, outlook_of
from ..position import DICE, JOLLY, MARKS_TO_SCORE, REROLLS, SIDE, Position, Setup, Sheet
from ..rules import apply_action
from ..sheets import COLUMNS, FIRST_COLUMN, FIRST_ROW, ROWS, closed_columns, penks, points_of, value_of
from .row import Row, per_point, per_value

POSITION = dtype_of(Position)


@compiled
def live_cells(sheet: Sheet) -> tuple[int, int]:
    """The cells of the rows, and of the columns, that can still have three marks."""
    usable, in_rows, in_columns = sheet.marked | sheet.clear, 0, 0
    for index in range(SIDE):
        in_rows |= ROWS[index] * (size(usable & ROWS[index]) >= MARKS_TO_SCORE)
        in_columns |= COLUMNS[index] * (size(usable & COLUMNS[index]) >= MARKS_TO_SCORE)
    return in_rows, in_columns


@compiled
def live_value(cells: int, live: tuple[int, int], setup: Setup) -> float:
    """The `value` of marking these cells."""
    return min(1.0, (value_of(cells & live[0], setup) + value_of(cells & live[1], setup)) * per_value(setup))


@compiled
def blocking(position: Position, setup: Setup, blocked: int) -> float:
    """The `blocks` of a Penk on these cells."""
    if not blocked:
        return 0.0
    fall = 0
    for seat in range(setup.players):
        sheet = position.sheets[seat]
        if seat != position.turn and sheet.clear & blocked:
            fall += ceiling(sheet, setup) - points_of(sheet.marked | sheet.clear & ~blocked, setup)
    return min(1.0, fall * per_point(setup) / (setup.players - 1))


@compiled
def _nearly_whole(sheet: Sheet, step: int, first_cells: int) -> tuple[int, int]:
    """The first cells of the uncrossed lines with one clear cell, and with two. `step` is along a line."""
    once = twice = thrice = 0
    for place in range(SIDE):
        clear = sheet.clear >> step * place
        once, twice, thrice = once | clear, twice | once & clear, thrice | twice & clear
        first_cells &= (sheet.marked | sheet.clear) >> step * place
    return first_cells & once & ~twice, first_cells & twice & ~thrice


@compiled
def _threat(position: Position, setup: Setup, mover: int) -> int:
    """Twice the sum over the other sheets."""
    rows = _nearly_whole(position.sheets[mover], SIDE, FIRST_COLUMN)
    columns = _nearly_whole(position.sheets[mover], 1, FIRST_ROW)
    one_away = rows[0] * FIRST_ROW | columns[0] * FIRST_COLUMN
    two_away = rows[1] * FIRST_ROW | columns[1] * FIRST_COLUMN
    exposed = 0
    for seat in range(setup.players):
        clear = position.sheets[seat].clear
        if seat != mover and clear & (one_away | two_away):
            exposed += 2 * value_of(clear & one_away, setup) + value_of(clear & two_away, setup)
    return exposed


@compiled
def _describe_dice(position: Position, action: int, row: Row) -> None:
    used = 0
    if action >= FIRST_STRIKE:
        row.strike = row.dice[action - FIRST_STRIKE] = 1
    else:
        jollies = 0
        for face in range(SIDE):
            needed = DICE_NEEDED[action - FIRST_MARK, face]
            row.dice[face] = fraction(needed, DICE)
            jollies += max(0, needed - SHOWING[position.hand, face])
            used += needed
        row.dice[JOLLY] = fraction(jollies, DICE)
    row.rerolls = fraction(position.rerolls_left, REROLLS)
    row.spare = fraction((position.rerolls_left > 0) * (DICE - used), DICE)


@compiled
def describe_stops(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row], first: int) -> None:
    """Fills the rows from `first` on."""
    mover, scratch = position.turn, np.empty(1, POSITION)
    sheet, after = position.sheets[mover], scratch[0]
    outlook, threat = outlook_of(sheet, setup), _threat(position, setup, mover)
    closed, to_close = closed_columns(sheet.clear), cells_to_close(sheet.clear)
    live = live_cells(sheet)
    a_value, a_point = per_value(setup), per_point(setup)
    best_other, a_lead = best_other_score(position, setup, mover), 1 / (SIDE * setup.top_value)
    a_threat = a_value / (2 * (setup.players - 1))
    for index in range(first, len(actions)):
        scratch[0] = position
        apply_action(after, setup, actions[index])
        row, changed = rows[index], after.sheets[mover]
        cells, new_outlook = changed.marked & ~sheet.marked, outlook_of(changed, setup)
        _describe_dice(position, actions[index], row)
        for count in range(SIDE):
            row.rows[count] = fraction(size(cells & ROWS[count]), 2)
        row.value = live_value(cells, live, setup)
        row.points = min(1.0, (changed.points - sheet.points) * a_point)
        row.blocks = blocking(position, setup, penks(changed.marked))
        row.closes = fraction(closed_columns(changed.clear) - closed, 2)
        row.ends = after.last_round and not position.last_round
        row.lead = clipped((changed.points - best_other) * a_lead)
        row.result = after.last_round * ((row.lead > 0) - (row.lead < 0))
        row.one_short = clipped((new_outlook.one_short - outlook.one_short) * a_value)
        row.two_short = clipped((new_outlook.two_short - outlook.two_short) * a_value)
        row.unlocked = clipped((new_outlook.unlocked - outlook.unlocked) * a_point)
        if row.strike:
            row.forfeits = min(1.0, (outlook.ceiling - new_outlook.ceiling) * a_point)
        row.threat = clipped((_threat(after, setup, mover) - threat) * a_threat)
        row.to_close = (cells_to_close(changed.clear) - to_close) * (1 / SIDE)
