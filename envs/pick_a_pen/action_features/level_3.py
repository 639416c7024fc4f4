"""Level 3: what a number does to the runs in its row and column."""

from collections.abc import Sequence

from gamenight.envs.kit import Encoding, Floats, Ints, compiled, feature

from ..grid import cell_of, empty_in, length, split_take
from ..position import FIRST_COLUMN, MAX_SIDE, Position, Setup, Sheet
from ..sheets import combination, longest_runs
from .draft import DraftRow, drafting


class Row(DraftRow):
    gain: Floats = feature("For the row, then the column: points gained now / 12, clipped.", 2)
    empty: Floats = feature("Its empty cells afterwards / 5.", 2)
    longest: Floats = feature("Its longest run afterwards / 6: of a number, then of a colour.", 2, 2)
    grown: Floats = feature(
        "By how much that run grows beyond 1 / 3, clipped. All four growths / 4 are the fit.", 2, 2
    )
    reach: Floats = feature("The longest run that the line could still get / 6.", 2, 2)
    cut: Floats = feature("By how much that shrinks / 3, clipped.", 2, 2)
    backing: Floats = feature(
        "The most cells already written within a run that could be that long / 6.", 2, 2
    )
    joined: Floats = feature("Matching cells that this one could still join in a run / 3, clipped.", 2, 2)
    corners: Floats = feature("Diagonal neighbours with the same number, and colour, / 4.", 2)


@compiled
def _fit(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> float:
    grown = 0
    for line, place in ((row, column), (FIRST_COLUMN + column, row)):
        numbers, colours = sheet.runs[line, 0], sheet.runs[line, 1]
        numbers_after, colours_after = longest_runs(sheet, setup, line, place, number, colour)
        grown += numbers_after - max(numbers, 1) + colours_after - max(colours, 1)
    return min(1.0, grown / 4)


_fill_draft = drafting(_fit)


@compiled
def _symbol(sheet: Sheet, line: int, index: int, of_colour: int) -> int:
    """A cell's number or colour, counted from 1; 0 if it is empty."""
    row, column = cell_of(line, index)
    if of_colour and sheet.number[row, column]:
        return int(sheet.colour[row, column] + 1)
    return int(sheet.number[row, column])


@compiled
def _prospects(
    sheet: Sheet, setup: Setup, line: int, of_colour: int, place: int, tried: int
) -> tuple[int, int, int]:
    """With `tried` at `place`: the longest stretch of one symbol, its written cells, and `place`'s."""
    reach = backing = joined = start = written = 0
    last, last_index = 0, -1
    for index in range(length(setup, line)):
        symbol = tried if index == place else _symbol(sheet, line, index, of_colour)
        if symbol:
            if last and symbol != last:
                start, written = last_index + 1, 0
            last, last_index = symbol, index
            written += 1
        if index - start + 1 > reach or (index - start + 1 == reach and written > backing):
            reach, backing = index - start + 1, written
        if start <= place <= index:
            joined = written - 1
    return reach, backing, joined


@compiled
def _fill_line(sheet: Sheet, setup: Setup, line: int, place: int, number: int, colour: int, out: Row) -> None:
    side = int(line >= FIRST_COLUMN)
    before = sheet.runs[line]
    after = longest_runs(sheet, setup, line, place, number, colour)
    out.gain[side] = min(1, (combination(after[0], after[1]) - sheet.box[line]) / 12)
    out.empty[side] = (empty_in(sheet, setup, line) - 1) / (MAX_SIDE - 1)
    for of_colour in range(2):
        reach_before = _prospects(sheet, setup, line, of_colour, place, 0)[0]
        reach, backing, joined = _prospects(
            sheet, setup, line, of_colour, place, colour + 1 if of_colour else number
        )
        out.longest[side, of_colour] = after[of_colour] / MAX_SIDE
        out.grown[side, of_colour] = min(1, (after[of_colour] - max(before[of_colour], 1)) / 3)
        out.reach[side, of_colour] = reach / MAX_SIDE
        out.cut[side, of_colour] = min(1, (reach_before - reach) / 3)
        out.backing[side, of_colour] = backing / MAX_SIDE
        out.joined[side, of_colour] = min(1, joined / 3)


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    _fill_draft(position, setup, actions, rows)
    sheet = position.sheets[position.turn]
    for index in range(len(actions)):
        out = rows[index]
        pen, row, column = split_take(setup, actions[index])
        number = position.pens[pen]
        _fill_line(sheet, setup, row, column, number, pen, out)
        _fill_line(sheet, setup, FIRST_COLUMN + column, row, number, pen, out)
        for r in (row - 1, row + 1):
            for c in (column - 1, column + 1):
                if 0 <= r < setup.rows and 0 <= c < setup.columns and sheet.number[r, c]:
                    out.corners[0] += (sheet.number[r, c] == number) / 4
                    out.corners[1] += (sheet.colour[r, c] == pen) / 4


ENCODING = Encoding(0, Row, _fill)
