"""`facts-v0`: each sheet's lines, rivals' threats, how near the end is, the turn order and the scores."""

import numpy as np

from gamenight.envs.kit import Facts, Floats, Ints, compiled, size

from ..position import CELLS, MAX_PLAYERS, SIDE, Position, Setup
from ..sheets import ROWS, in_column
from .columns import COLUMN_THREAT, COLUMN_THREATS, MOST_DICE, SETS, TERNARY, dice_to_close

_ALL_DICE = MOST_DICE + 1
# How near a row is to a Penk, by its count of clear cells, with 0 for far or never.
_ROW_THREAT = np.array([0, 3, 2, 1, 0, 0])
_ROW_THREATS = int(_ROW_THREAT.max()) + 1
_FAR_AHEAD = 24  # points
_LEADS = 2 * _FAR_AHEAD + 1

_SIZES = (
    3**SIDE * COLUMN_THREATS,  # a column's cells, and the nearest rival's threat to it
    SIDE * (SIDE + 1) ** 2 * _ROW_THREATS,  # a row, its marked and clear cells, and likewise
    _ALL_DICE**2,  # the dice that would close each of the sheet's two nearest columns
    2 * _ALL_DICE,  # the least sum of those on any sheet
    CELLS + 1,  # the fewest clear cells on any sheet
    2 * MAX_PLAYERS**3,  # the last round, the players, the seat and whose turn is next
    2 * _LEADS,  # the last round, and the lead over the best other score
    1,  # that lead as an amount
    1,  # and the score
)
_COLUMN, _ROW, _CLOSING, _SOONEST, _FULLEST, _ORDER, _LEAD, _LEAD_AMOUNT, _POINTS, _KINDS = np.cumsum(
    [0, *_SIZES]
).tolist()
_FIRST_OF_SHEET = 2 * SIDE  # the lines take the first slots
_SLOTS = _FIRST_OF_SHEET + len(_SIZES) - 2


@compiled
def _describe_lines(position: Position, setup: Setup, facts: Ints) -> None:
    for line in range(SIDE):
        # Each line's two greatest threats: a seat faces the greatest, unless that is its own.
        column_first = column_second = row_first = row_second = 0
        for seat in range(setup.players):
            sheet = position.sheets[seat]
            marked, clear = in_column(sheet.marked, line), in_column(sheet.clear, line)
            threat = COLUMN_THREAT[clear] * (marked | clear == SETS - 1)
            column_second = max(column_second, min(column_first, threat))
            column_first = max(column_first, threat)
            facts[seat, line] = (TERNARY[marked] + 2 * TERNARY[clear]) * COLUMN_THREATS + threat
            marks, clears = size(sheet.marked & ROWS[line]), size(sheet.clear & ROWS[line])
            threat = _ROW_THREAT[clears] * (marks + clears == SIDE)
            row_first, row_second = max(row_first, threat), max(row_second, min(row_first, threat))
            facts[seat, SIDE + line] = (
                (line * (SIDE + 1) + marks) * (SIDE + 1) + clears
            ) * _ROW_THREATS + threat
        for seat in range(setup.players):
            own = facts[seat, line] % COLUMN_THREATS
            facts[seat, line] += _COLUMN - own + (column_second if own == column_first else column_first)
            own = facts[seat, SIDE + line] % _ROW_THREATS
            facts[seat, SIDE + line] += _ROW - own + (row_second if own == row_first else row_first)


@compiled
def _describe(position: Position, setup: Setup, facts: Ints, amounts: Floats) -> None:
    _describe_lines(position, setup, facts)
    soonest, fullest, best, runner_up = 2 * _ALL_DICE, CELLS, 0, 0
    for seat in range(setup.players):
        sheet = position.sheets[seat]
        nearest, second = dice_to_close(sheet.clear)
        facts[seat, _FIRST_OF_SHEET] = _CLOSING + nearest * _ALL_DICE + second
        soonest, fullest = min(soonest, nearest + second), min(fullest, size(sheet.clear))
        best, runner_up = max(best, sheet.points), max(runner_up, min(best, sheet.points))
    table = position.last_round * MAX_PLAYERS + setup.players - 1
    per_point = 1 / (2 * setup.top_value)
    for seat in range(setup.players):
        points = position.sheets[seat].points
        lead = points - (runner_up if points == best else best)
        near_lead = max(-_FAR_AHEAD, min(_FAR_AHEAD, lead))
        facts[seat, _FIRST_OF_SHEET + 1] = _SOONEST + soonest
        facts[seat, _FIRST_OF_SHEET + 2] = _FULLEST + fullest
        facts[seat, _FIRST_OF_SHEET + 3] = _ORDER + (table * MAX_PLAYERS + seat) * MAX_PLAYERS + position.turn
        facts[seat, _FIRST_OF_SHEET + 4] = _LEAD + position.last_round * _LEADS + _FAR_AHEAD + near_lead
        facts[seat, _SLOTS - 2], amounts[seat, _SLOTS - 2] = _LEAD_AMOUNT, 2 * lead * per_point
        facts[seat, _SLOTS - 1], amounts[seat, _SLOTS - 1] = _POINTS, points * per_point / 2


FACTS = Facts(0, _KINDS, _SLOTS, _describe)
