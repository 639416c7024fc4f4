"""Pick a Pen's observations. Sheets are listed clockwise from the observer's own."""

import numpy as np

from gamenight.envs.kit import (
    Encoding,
    Floats,
    Record,
    compiled,
    feature,
    fraction,
    has,
    seat_after,
    size,
    steps_to,
)

from .grid import COLUMN, ROW, cells
from .options import PickAPenOptions
from .position import FIRST_COLUMN, MAX_PLAYERS, NUMBERS, PENS, Position, Setup, Sheet
from .rules import pens_left, score
from .sheets import ALL_COLOURS, ALL_COLOURS_POINTS, fitting_pens

_LARGEST_SUM = 21  # of a level 2 line, which has no number twice
_LARGE_LEAD = 40
# Looking a float up is quicker than converting to one.
_SIXTHS = (np.arange(NUMBERS + 1) * (1 / NUMBERS)).astype(np.float32)
_WRITTEN = np.sign(_SIXTHS)
# By a level 1 cell's barred colours and numbers, as bits: the pens that fit it, or else `_BLOCKED`.
_BLOCKED = 2**11  # more than a whole sheet's room, so that one sum holds both
_ROOM = np.array(
    [fitting_pens(bits, bits >> NUMBERS) or _BLOCKED for bits in range(1 << PENS + NUMBERS)], np.int16
)


class Raw(Record):
    seated: Floats = feature("1 for each seat in play.", MAX_PLAYERS)
    turn: Floats = feature("Whose turn it is, one-hot.", MAX_PLAYERS)
    first: Floats = feature("Who began the game, one-hot.", MAX_PLAYERS)
    bonus: float = feature("1 if the optional bonus is in play.")
    pens: Floats = feature("The number that each pen on the table shows, one-hot.", PENS, NUMBERS)
    number: Floats = feature("Each cell's number / 6; 0 if empty.", MAX_PLAYERS, "rows", "columns")
    colour: Floats = feature("Each cell's colour, one-hot.", MAX_PLAYERS, "rows", "columns", PENS)


class Standing(Record):
    score: Floats = feature("Each score / the most that the sheet could hold.", MAX_PLAYERS)
    lead: float = feature("0.5 + the observer's lead over the best other score / 80, clipped.")
    progress: float = feature("The share of the observer's cells that are filled.")
    pens_left: Floats = feature("How many pens are on the table, one-hot from 1.", PENS)


class Level1Features(Standing, Raw):
    crossed: Floats = feature("1 for each crossed cell.", MAX_PLAYERS, "rows", "columns")
    room: Floats = feature(
        "Over each sheet's empty cells, the share of the 30 possible pens that fit; summed, / cells.",
        MAX_PLAYERS,
    )
    blocked: Floats = feature("Each sheet's empty cells where every pen clashes / cells.", MAX_PLAYERS)


class Level2Raw(Raw):
    box: Floats = feature("Each score box / 21: rows, then columns.", MAX_PLAYERS, "lines")
    closed: Floats = feature("1 for each box that is scored or crossed out.", MAX_PLAYERS, "lines")
    ticked: Floats = feature("1 for each ticked colour.", MAX_PLAYERS, PENS)
    scorable: Floats = feature("1 for each line that the mover may score now.", "lines")


class Level2Features(Standing, Level2Raw):
    ticks: Floats = feature("Each sheet's ticked colours / 5.", MAX_PLAYERS)
    open_lines: Floats = feature("The share of each sheet's boxes that are open.", MAX_PLAYERS)
    building: Floats = feature(
        "The mean over each sheet's lines of an open one's best sum / 21.", MAX_PLAYERS
    )


class Level3Features(Standing, Raw):
    runs: Floats = feature(
        "Each line's longest runs of a number and of a colour / its length: rows, then columns.",
        MAX_PLAYERS,
        "lines",
        2,
    )


@compiled
def _line_at(rows: int, index: int) -> int:
    """The line at an index of an observation, which has no gap between rows and columns."""
    return index if index < rows else index - rows + FIRST_COLUMN


@compiled
def _raw(position: Position, setup: Setup, seat: int, out: Raw) -> None:
    out.turn[steps_to(seat, position.turn, setup.players)] = 1
    out.first[steps_to(seat, 0, setup.players)] = 1
    out.bonus = setup.bonus
    for pen in range(PENS):
        out.pens[pen, max(position.pens[pen] - 1, 0)] = _WRITTEN[np.uint8(position.pens[pen])]
    for place in range(setup.players):
        out.seated[place] = 1
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        for row in range(out.number.shape[1]):
            for column in range(out.number.shape[2]):
                number, colour = np.uint8(sheet.number[row, column]), np.uint8(sheet.colour[row, column])
                out.number[place, row, column] = _SIXTHS[number]
                out.colour[place, row, column, colour] = _WRITTEN[number]


@compiled
def lead(position: Position, setup: Setup, seat: int) -> float:
    """The seat's lead over the best other score, scaled to [-1, 1]."""
    best = 0
    for place in range(1, setup.players):
        best = max(best, score(position, setup, seat_after(seat, place, setup.players)))
    return max(-1.0, min(1.0, (score(position, setup, seat) - best) / _LARGE_LEAD))


@compiled
def _highest_score(setup: Setup) -> int:
    if setup.level == 1:
        return NUMBERS * cells(setup) + 10
    if setup.level == 2:
        return _LARGEST_SUM * (setup.rows + setup.columns) + ALL_COLOURS_POINTS + 10
    return cells(setup) * (setup.rows + setup.columns) + 20


@compiled
def _standing(position: Position, setup: Setup, seat: int, out: Standing) -> None:
    per_point = 1 / _highest_score(setup)
    for place in range(setup.players):
        out.score[place] = score(position, setup, seat_after(seat, place, setup.players)) * per_point
    out.lead = 0.5 + lead(position, setup, seat) / 2
    out.progress = position.sheets[seat].filled / cells(setup)
    if pens_left(position):
        out.pens_left[pens_left(position) - 1] = 1


@compiled
def _barred_in(sheet: Sheet, line: int) -> int:
    colours, numbers = sheet.colours_in[line] & ALL_COLOURS, sheet.numbers_in[line] & (1 << NUMBERS) - 1
    return int(colours << NUMBERS | numbers)


@compiled
def _level_1(position: Position, setup: Setup, seat: int, out: Level1Features) -> None:
    _raw(position, setup, seat, out)
    _standing(position, setup, seat, out)
    for place in range(setup.players):
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        sums, (_, rows, columns) = 0, out.crossed.shape
        for row in range(rows):
            for column in range(columns):
                out.crossed[place, row, column] = _WRITTEN[np.uint8(sheet.crossed[row, column])]
                barred = _barred_in(sheet, row) | _barred_in(sheet, FIRST_COLUMN + column)
                sums += _ROOM[barred] * (sheet.number[row, column] == 0)
        blocked, room = divmod(np.uint32(sums), np.uint32(_BLOCKED))
        out.room[place] = room * (1 / (NUMBERS * PENS * rows * columns))
        out.blocked[place] = blocked * (1 / (rows * columns))


@compiled
def _level_2_raw(position: Position, setup: Setup, seat: int, out: Level2Raw) -> None:
    _raw(position, setup, seat, out)
    if position.scorable:
        out.scorable[position.row] = position.scorable & ROW != 0
        out.scorable[setup.rows + position.column] = position.scorable & COLUMN != 0
    for place in range(setup.players):
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        for index in range(len(out.scorable)):
            line = _line_at(out.number.shape[1], index)
            out.box[place, index] = fraction(sheet.box[line], _LARGEST_SUM)
            out.closed[place, index] = sheet.closed[line]
        for colour in range(PENS):
            out.ticked[place, colour] = has(sheet.ticked, colour)


@compiled
def _level_2(position: Position, setup: Setup, seat: int, out: Level2Features) -> None:
    _level_2_raw(position, setup, seat, out)
    _standing(position, setup, seat, out)
    lines = len(out.scorable)
    for place in range(setup.players):
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        open_lines = building = 0
        for index in range(lines):
            line = _line_at(out.number.shape[1], index)
            open_lines += sheet.closed[line] == 0
            building += (sheet.closed[line] == 0) * sheet.best_sum[line]
        out.ticks[place] = fraction(size(sheet.ticked), PENS)
        out.open_lines[place] = fraction(open_lines, lines)
        out.building[place] = building / (lines * _LARGEST_SUM)


@compiled
def _level_3(position: Position, setup: Setup, seat: int, out: Level3Features) -> None:
    _, rows, columns = out.number.shape
    _raw(position, setup, seat, out)
    _standing(position, setup, seat, out)
    for place in range(setup.players):
        sheet = position.sheets[seat_after(seat, place, setup.players)]
        for index in range(rows + columns):
            line, count = _line_at(rows, index), columns if index < rows else rows
            for kind in range(2):
                out.runs[place, index, kind] = fraction(sheet.runs[line, kind], count)


def encoders(options: PickAPenOptions) -> dict[str, Encoding]:
    sizes = {"rows": options.rows, "columns": options.columns, "lines": options.rows + options.columns}
    features = {
        1: Encoding(0, Level1Features, _level_1, sizes),
        2: Encoding(0, Level2Features, _level_2, sizes),
        3: Encoding(0, Level3Features, _level_3, sizes),
    }
    raw = Encoding(0, Level2Raw, _level_2_raw, sizes) if options.level == 2 else Encoding(0, Raw, _raw, sizes)
    return {"features": features[options.level], "raw": raw}
