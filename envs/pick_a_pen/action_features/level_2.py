"""Level 2: what a number does to the boxes of its row and column, and what scoring them gives up."""

from collections.abc import Sequence

from gamenight.envs.kit import Encoding, Floats, Ints, compiled, feature, has, size

from ..grid import COLUMN, ROW, cell_of, cells, empty_in, length, split_take, takes
from ..position import FIRST_COLUMN, MAX_LINES, MAX_SIDE, NUMBERS, PENS, Position, Setup, Sheet
from ..sheets import colour_sum, repeats
from .draft import DraftRow, drafting

_LARGEST_SUM = 21


class Row(DraftRow):
    choosing: float = feature("1 for a `score` action, whose draft features but progress are 0.")
    new_tick: float = feature("1 if the colour is not ticked yet.")
    ticks_now: float = feature("1 if this action ticks it.")
    ticks: float = feature("Colours ticked so far / 5.")
    open_lines: float = feature("The share of the sheet's boxes that are open.")
    rivals: float = feature("Other open lines whose largest sum is in this colour / 4, clipped.")
    stays_open: Floats = feature("For the row, then the column: 1 if its box is still open afterwards.", 2)
    scored: Floats = feature("The points written in the box now / 21.", 2)
    spoiled: Floats = feature("If a repeat crosses the box out: (3 + its largest sum) / 24.", 2)
    building: Floats = feature(
        "If it stays open: its sum in this colour / 21. The mean of both is the fit.", 2
    )
    matched: Floats = feature("If open: what it held in this colour before / 21.", 2)
    other: Floats = feature("If open: its largest sum in another colour / 21.", 2)
    empty: Floats = feature("If open: its empty cells afterwards / 5.", 2)
    unused: Floats = feature("If open: the mean of the numbers that it lacks afterwards / 6.", 2)
    spare: Floats = feature("If open: its empty cells whose crossing line is closed / 5.", 2)
    allied: Floats = feature("If open: those whose crossing line is open and holds this colour / 5.", 2)


@compiled
def _fit(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> float:
    points = 0
    for line in (row, FIRST_COLUMN + column):
        if not sheet.closed[line] and not repeats(sheet, line, number):
            points += number + colour_sum(sheet, setup, line, colour)
    return points / (2 * _LARGEST_SUM)


_fill_draft = drafting(_fit)


@compiled
def _other_sum(sheet: Sheet, setup: Setup, line: int, colour: int) -> int:
    best = 0
    for other in range(PENS):
        if other != colour and has(sheet.colours_in[line], other):
            best = max(best, colour_sum(sheet, setup, line, other))
    return best


@compiled
def _led_lines(sheet: Sheet, setup: Setup, colour: int) -> int:
    """The open lines whose largest sum is in this colour, as bits."""
    lines = 0
    for line in range(MAX_LINES):
        if not sheet.closed[line] and has(sheet.colours_in[line], colour):
            lines |= (
                colour_sum(sheet, setup, line, colour) >= _other_sum(sheet, setup, line, colour)
            ) << line
    return lines


@compiled
def _fill_line(
    sheet: Sheet,
    setup: Setup,
    row: int,
    column: int,
    side: int,
    number: int,
    colour: int,
    scores: bool,
    out: Row,
) -> None:
    """`side` is 0 for the cell's row and 1 for its column. `number` is 0 if it is already written."""
    line = FIRST_COLUMN + column if side else row
    if sheet.closed[line]:
        return
    held, other = colour_sum(sheet, setup, line, colour), _other_sum(sheet, setup, line, colour)
    empty = empty_in(sheet, setup, line) - (number != 0)
    if number and repeats(sheet, line, number):
        out.spoiled[side] = (3 + max(held, other)) / (3 + _LARGEST_SUM)
    elif scores or empty == 0:
        out.scored[side] = (held + number) / _LARGEST_SUM
        out.ticks_now = out.new_tick
    else:
        out.stays_open[side] = 1
        out.building[side] = (held + number) / _LARGEST_SUM
    out.matched[side], out.other[side] = held / _LARGEST_SUM, other / _LARGEST_SUM
    out.empty[side] = empty / (MAX_SIDE - 1)
    lacking = lacking_sum = spare = allied = 0
    for unused in range(1, NUMBERS + 1):
        lacks = (unused != number) > repeats(sheet, line, unused)
        lacking += lacks
        lacking_sum += lacks * unused
    for index in range(length(setup, line)):
        r, c = cell_of(line, index)
        if not sheet.number[r, c] and (r != row or c != column):
            crossing = r if side else FIRST_COLUMN + c
            spare += sheet.closed[crossing]
            allied += has(sheet.colours_in[crossing], colour) > sheet.closed[crossing]
    out.unused[side] = lacking_sum / (NUMBERS * max(lacking, 1))
    out.spare[side], out.allied[side] = spare / (MAX_SIDE - 1), allied / (MAX_SIDE - 1)


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    sheet = position.sheets[position.turn]
    if not position.scorable:
        _fill_draft(position, setup, actions, rows)
    open_lines = 0
    for line in range(MAX_LINES):
        open_lines += length(setup, line) > 0 and not sheet.closed[line]
    last_colour, led = -1, 0
    for index in range(len(actions)):
        out = rows[index]
        if position.scorable:
            row, column, number, lines = position.row, position.column, 0, actions[index] - takes(setup)
            colour = sheet.colour[row, column]
            out.choosing, out.progress = 1, sheet.filled / cells(setup)
        else:
            colour, row, column = split_take(setup, actions[index])
            number, lines = position.pens[colour], 0
        if colour != last_colour:
            last_colour, led = colour, _led_lines(sheet, setup, colour)
        out.new_tick, out.ticks = not has(sheet.ticked, colour), size(sheet.ticked) / PENS
        out.open_lines = open_lines / (setup.rows + setup.columns)
        out.rivals = min(1, size(led & ~(1 << row | 1 << (FIRST_COLUMN + column))) / 4)
        _fill_line(sheet, setup, row, column, 0, number, colour, lines & ROW != 0, out)
        _fill_line(sheet, setup, row, column, 1, number, colour, lines & COLUMN != 0, out)


ENCODING = Encoding(0, Row, _fill)
