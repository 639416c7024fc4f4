"""What a learned value reads of the sheets after a move. They are counts and shapes; it learns their worth.

No fact names a colour, or a pen on the table. Those of the whole table stand with the seat that moved last.
"""

from functools import cache

from gamenight.envs.kit import Facts, Floats, Ints, compiled, seat_after, steps_to

from ..grid import empty_in, length
from ..options import PickAPenOptions
from ..position import FIRST_COLUMN, MAX_LINES, MAX_PLAYERS, NUMBERS, PENS, Position, Setup, Sheet
from ..sheets import total
from . import level_1, level_2, level_3
from .layout import GRADES, SYMBOLS, blocks, clear, put

_POINTS_A_UNIT = 20  # of the lead


@compiled
def _is_unfinished(position: Position, setup: Setup) -> bool:
    return position.scorable != 0


@compiled
def _scoreless(sheet: Sheet, setup: Setup) -> int:
    """The lines that keep a sheet from the optional bonus, or one more than there can be if it is lost."""
    count = 0
    for line in range(FIRST_COLUMN if setup.level == 1 else MAX_LINES):
        if length(setup, line) and not sheet.box[line]:
            if sheet.closed[line] or not empty_in(sheet, setup, line):
                return MAX_LINES + 1
            count += 1
    return count


@compiled
def _lead(position: Position, setup: Setup, seat: int) -> int:
    best = 0
    for place in range(1, setup.players):
        best = max(best, total(position.sheets[seat_after(seat, place, setup.players)]))
    return total(position.sheets[seat]) - best


@cache
def _facts(level: int, rows: int, columns: int) -> Facts:
    reader = (level_1, level_2, level_3)[level - 1].reader
    sheet_kinds, bonus_slot, describe_sheet, grades = reader(rows, columns)
    cells = rows * columns
    bonus_ids, order_ids, shared_ids, lead_id, stage_ids, kinds = blocks(
        sheet_kinds,
        (MAX_LINES + 2,),  # with the optional bonus, a sheet's `_scoreless`
        (MAX_PLAYERS - 1, MAX_PLAYERS * cells),  # the players, and the pens taken so far
        # A number or a colour: when the mover picks after the next roll, and its own and next seat's grades.
        (MAX_PLAYERS, 2, GRADES, GRADES),
        (1,),  # the mover's lead over the best other score, as an amount
        (cells + 1, PENS),  # a sheet's stage: its filled cells, and the pens that are gone at its next pick
    )
    of_table, table_slots = bonus_slot + 1, 2 + SYMBOLS
    stage_slot = of_table + table_slots

    @compiled
    def describe_seat(position: Position, setup: Setup, seat: int, facts: Ints, amounts: Floats) -> None:
        sheet = position.sheets[seat]
        describe_sheet(sheet, facts, amounts)
        clear(facts, amounts, bonus_slot, 1)
        if setup.bonus:
            put(facts, amounts, bonus_slot, bonus_ids + _scoreless(sheet, setup))
        gone = (sheet.filled * setup.players + seat) % PENS
        put(facts, amounts, stage_slot, stage_ids + sheet.filled * PENS + gone)

    @compiled
    def describe_mover(position: Position, setup: Setup, seat: int, facts: Ints, amounts: Floats) -> None:
        own, own_amounts, players = facts[seat], amounts[seat], setup.players
        describe_seat(position, setup, seat, own, own_amounts)
        taken = max(0, (position.sheets[seat].filled - 1) * players + seat + 1)
        put(own, own_amounts, of_table, order_ids + (players - 2) * MAX_PLAYERS * cells + taken)
        own[of_table + 1], own_amounts[of_table + 1] = lead_id, _lead(position, setup, seat) / _POINTS_A_UNIT
        first_to_pick = (taken + PENS - 1) // PENS * PENS % players
        place, theirs = steps_to(first_to_pick, seat, players), facts[position.turn]
        for symbol in range(SYMBOLS):
            pair = grades[own[symbol]] * GRADES + grades[theirs[symbol]]
            kind = place * 2 + (symbol >= NUMBERS)
            put(own, own_amounts, of_table + 2 + symbol, shared_ids + kind * GRADES**2 + pair)

    @compiled
    def describe(position: Position, setup: Setup, facts: Ints, amounts: Floats) -> None:
        mover = seat_after(position.turn, setup.players - 1, setup.players)
        for seat in range(setup.players):
            if seat != mover:
                describe_seat(position, setup, seat, facts[seat], amounts[seat])
                clear(facts[seat], amounts[seat], of_table, table_slots)
        describe_mover(position, setup, mover, facts, amounts)

    return Facts(0, kinds, stage_slot + 1, describe, describe_mover, _is_unfinished, kinds - stage_ids)


def facts(options: PickAPenOptions) -> Facts:
    return _facts(options.level, options.rows, options.columns)
