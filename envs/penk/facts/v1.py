"""`facts-v1`: it also tells how easily a sheet's cells are marked, and what each would do to the lead."""

from itertools import combinations_with_replacement

import numpy as np

from gamenight.envs.kit import Facts, Floats, Ints, compiled, size

from ..position import CELLS, MAX_PLAYERS, SIDE, Position, Setup, Sheet
from ..sheets import ROWS, cell_at, column_points, in_column, row_points
from .columns import COLUMN_THREAT, COLUMN_THREATS, MEMBERS, MOST_DICE, SETS, TERNARY, dice_to_close

_NEAR, _FAR = 12, 24  # points. Greater leads are not told apart: after a mark, and as things stand.
_LEADS_AFTER, _LEADS = 2 * _NEAR + 2, 2 * _FAR + 1  # the first has one more, for no such cell
_NO_CELL = -(2**15)
_COUNTS = 4  # that a sheet's profile tells apart in each of four rows


def _pairs(limit: int) -> Ints:
    """An id for each [low, high], with low <= high <= limit."""
    low, high = np.ogrid[: limit + 1, : limit + 1]
    return np.asarray(high * (high + 1) // 2 + low)


def _reaches() -> tuple[Ints, Ints]:
    """How easily one of some cells is marked goes by each column's easiest, in any order.

    So this gives a term for a column's rows, and an id for each sum of five terms.
    """
    terms = np.append((SIDE + 1) ** np.arange(SIDE), 0)
    sums = [sum(five) for five in combinations_with_replacement(terms, SIDE)]
    ids = np.zeros(max(sums) + 1, np.int16)
    ids[sums] = np.arange(len(sums))
    return terms[np.where(MEMBERS.any(1), MEMBERS.argmax(1), SIDE)], ids


_ROW_STATE, _CLOSING_PAIR = _pairs(SIDE), _pairs(MOST_DICE)
_ROW_STATES = int(_ROW_STATE[-1, -1]) + 1
_REACH_TERM, _REACH_ID = _reaches()
_REACHES = int(_REACH_ID.max()) + 1

_KINDS_AND_SLOTS = (
    (3**SIDE, SIDE),  # a column's cells
    (SETS * COLUMN_THREATS, SIDE),  # its clear cells, and how near a rival is to a Penk there
    (
        SIDE * _ROW_STATES * SIDE,
        SIDE,
    ),  # a row, its marked and clear cells, and a rival's marks towards a Penk
    (SIDE * _LEADS_AFTER, SIDE),  # a row, and the lead after marking its best cell
    (SIDE * _LEADS_AFTER, SIDE),  # and after its best cell that closes a column
    (3 * _REACHES, 3),  # the reach of all the clear cells, of those that would catch up, and that would lead
    (2 * _COUNTS**4, 2),  # the profile: the four easiest rows' clear cells, and the four hardest rows' marks
    (int(_CLOSING_PAIR[-1, -1]) + 1, 1),  # the dice that would close each of the two nearest columns
    (2 * MOST_DICE + 1, 1),  # the least sum of those on any sheet
    (CELLS + 1, 1),  # the fewest clear cells on any sheet
    (2 * MAX_PLAYERS**3, 1),  # the last round, the players, the seat and whose turn is next
    (2 * _LEADS, 1),  # the last round, and the lead over the best other score
    (2, 2),  # that lead and the score, as amounts
)
# Where each of those begins, among the ids and among the slots.
_FIRST, _SLOT = np.cumsum([(0, 0), *_KINDS_AND_SLOTS], 0).T.copy()
(
    _COLUMN,
    _RIVALS_COLUMN,
    _ROW,
    _BEST_CELL,
    _CLOSING_CELL,
    _REACH,
    _PROFILE,
    _CLOSING,
    _SOONEST,
    _FULLEST,
    _ORDER,
    _LEAD,
    _AMOUNTS,
) = range(len(_KINDS_AND_SLOTS))


@compiled
def _put(facts: Ints, seat: int, kind: int, place: int, value: int) -> None:
    facts[seat, _SLOT[kind] + place] = _FIRST[kind] + value


@compiled
def _describe_lines(position: Position, setup: Setup, seat: int, facts: Ints) -> None:
    own = position.sheets[seat]
    for line in range(SIDE):
        threat = rival_marks = 0
        for rival in range(setup.players):
            if rival != seat:
                sheet = position.sheets[rival]
                intact = sheet.marked | sheet.clear
                if in_column(intact, line) == SETS - 1:
                    threat = max(threat, COLUMN_THREAT[in_column(sheet.clear, line)])
                if intact & ROWS[line] == ROWS[line]:
                    rival_marks = max(rival_marks, size(sheet.marked & ROWS[line]) % SIDE)
        marked, clear = in_column(own.marked, line), in_column(own.clear, line)
        _put(facts, seat, _COLUMN, line, TERNARY[marked] + 2 * TERNARY[clear])
        _put(facts, seat, _RIVALS_COLUMN, line, clear * COLUMN_THREATS + threat)
        marks, clears = size(own.marked & ROWS[line]), size(own.clear & ROWS[line])
        row = line * _ROW_STATES + _ROW_STATE[marks, marks + clears]
        _put(facts, seat, _ROW, line, row * SIDE + rival_marks)


@compiled
def _reach(cells: int) -> int:
    total = 0
    for column in range(SIDE):
        total += _REACH_TERM[in_column(cells, column)]
    return int(_REACH_ID[total])


@compiled
def _lead_after(row: int, lead: int) -> int:
    return row * _LEADS_AFTER + (lead != _NO_CELL) * (1 + _NEAR + max(-_NEAR, min(_NEAR, lead)))


@compiled
def _describe_cells(sheet: Sheet, setup: Setup, lead: int, seat: int, facts: Ints) -> None:
    """What one more mark would do to the lead. Late in a game, the value turns on a point or two of it."""
    catching_up = leading = 0
    for row in range(SIDE):
        best = best_closing = _NO_CELL
        for column in range(SIDE):
            cell = cell_at(row, column)
            if sheet.clear & cell:
                marked = sheet.marked | cell
                after = lead + row_points(marked, setup, row) - row_points(sheet.marked, setup, row)
                after += column_points(marked, setup, column) - column_points(sheet.marked, setup, column)
                best = max(best, after)
                if size(in_column(sheet.clear, column)) == 1:
                    best_closing = max(best_closing, after)
                catching_up |= cell * (after >= 0)
                leading |= cell * (after > 0)
        _put(facts, seat, _BEST_CELL, row, _lead_after(row, best))
        _put(facts, seat, _CLOSING_CELL, row, _lead_after(row, best_closing))
    _put(facts, seat, _REACH, 0, _reach(sheet.clear))
    _put(facts, seat, _REACH, 1, _REACHES + _reach(catching_up))
    _put(facts, seat, _REACH, 2, 2 * _REACHES + _reach(leading))


@compiled
def _describe_profile(sheet: Sheet, seat: int, facts: Ints) -> None:
    clears = marks = 0
    for row in range(SIDE - 1):
        clears = clears * _COUNTS + min(_COUNTS - 1, size(sheet.clear & ROWS[row]))
        marks = marks * _COUNTS + min(_COUNTS - 1, max(0, size(sheet.marked & ROWS[row + 1]) - 1))
    _put(facts, seat, _PROFILE, 0, clears)
    _put(facts, seat, _PROFILE, 1, _COUNTS**4 + marks)


@compiled
def _describe(position: Position, setup: Setup, facts: Ints, amounts: Floats) -> None:
    soonest, fullest = 2 * MOST_DICE, CELLS
    best = runner_up = 0
    for seat in range(setup.players):
        sheet = position.sheets[seat]
        nearest, second = dice_to_close(sheet.clear)
        _put(facts, seat, _CLOSING, 0, _CLOSING_PAIR[nearest, second])
        soonest = min(soonest, nearest + second)
        fullest = min(fullest, size(sheet.clear))
        best, runner_up = max(best, sheet.points), max(runner_up, min(best, sheet.points))
    table = position.last_round * MAX_PLAYERS + setup.players - 1
    per_point = 1 / (2 * setup.top_value)
    for seat in range(setup.players):
        sheet = position.sheets[seat]
        lead = sheet.points - (runner_up if sheet.points == best else best)
        _describe_lines(position, setup, seat, facts)
        _describe_cells(sheet, setup, lead, seat, facts)
        _describe_profile(sheet, seat, facts)
        _put(facts, seat, _SOONEST, 0, soonest)
        _put(facts, seat, _FULLEST, 0, fullest)
        _put(facts, seat, _ORDER, 0, (table * MAX_PLAYERS + seat) * MAX_PLAYERS + position.turn)
        _put(facts, seat, _LEAD, 0, position.last_round * _LEADS + _FAR + max(-_FAR, min(_FAR, lead)))
        _put(facts, seat, _AMOUNTS, 0, 0)
        _put(facts, seat, _AMOUNTS, 1, 1)
        amounts[seat, _SLOT[_AMOUNTS]] = 2 * lead * per_point
        amounts[seat, _SLOT[_AMOUNTS] + 1] = sheet.points * per_point / 2


FACTS = Facts(1, int(_FIRST[-1]), int(_SLOT[-1]), _describe)
