"""Pick a Pen in plain text: the position, and a summary of the rules."""

from gamenight.envs.kit import CHANCE, TERMINAL

from .options import PickAPenOptions
from .position import COLOURS, FIRST_COLUMN, Position, Setup, Sheet
from .rules import score

_SCORING = {
    1: "When two cells in a row or a column share a number or a colour, both are crossed out (shown as x), "
    "and they still clash with later ones. Your score is the sum of the numbers that are not crossed out.",
    2: "Every row and column has a score box. Repeating a number in a line crosses its open box out. "
    "Otherwise you may score the row or the column you just wrote in, or both, and must if it is full: the "
    "box gets the sum of the line's numbers in the colour just taken, for good, and that colour is ticked. "
    "Ticking all five colours is worth 20.",
    3: "A row or column is worth the length of its best run of a number times that of a colour, "
    "provided that both runs are at least 2 cells long. They need not overlap.",
}


def summary(options: PickAPenOptions) -> str:
    bonus = f" A point in every score box earns {20 if options.level == 3 else 10} more." * options.bonus
    return (
        f"Each player fills a sheet of {options.rows} rows and {options.columns} columns. Five pens "
        f"({', '.join(COLOURS)}) are rolled to show 1 to 6. In turn, each player takes one and writes its "
        "number, in its colour, in an empty cell; once they are gone, all are rerolled. When the sheets "
        f"are full the highest score wins, and ties share the win.\n\n{_SCORING[options.level]}{bonus}"
    )


def text(position: Position, setup: Setup, seat: int) -> str:
    pens = [f"{colour} {number}" for colour, number in zip(COLOURS, position.pens, strict=True) if number]
    lines = [f"Pick a Pen, level {setup.level}. {status(position)}", f"Pens: {', '.join(pens) or 'none'}"]
    for owner in range(setup.players):
        you = " (you)" if owner == seat else ""
        lines += ["", f"Seat {owner}{you}: {score(position, setup, owner)} points"]
        lines += _sheet(position.sheets[owner], setup)
    return "\n".join(line.rstrip() for line in lines)


def status(position: Position) -> str:
    if position.player == TERMINAL:
        return "The game is over."
    if position.player == CHANCE:
        return f"Seat {position.turn} is rolling."
    if position.scorable:
        return f"Seat {position.turn} may score through r{position.row + 1}c{position.column + 1}."
    return f"Seat {position.turn} takes a pen."


def _sheet(sheet: Sheet, setup: Setup) -> list[str]:
    columns = range(setup.columns)
    lines = ["    " + "".join(f"c{column + 1:<4}" for column in columns)]
    for row in range(setup.rows):
        written = "".join(f"{_cell(sheet, row, column):<5}" for column in columns)
        lines.append(f"r{row + 1}  {written}{_box(sheet, setup, row)}")
    if setup.level > 1:
        lines.append(
            "    " + "".join(f"{_box(sheet, setup, FIRST_COLUMN + column):<5}" for column in columns)
        )
    if setup.level == 2:
        ticked = [colour for pen, colour in enumerate(COLOURS) if sheet.ticked >> pen & 1]
        lines.append(f"Ticked: {', '.join(ticked) or 'none'}")
    return lines


def _cell(sheet: Sheet, row: int, column: int) -> str:
    if not sheet.number[row, column]:
        return "."
    initial = COLOURS[sheet.colour[row, column]][0].upper()
    return f"{initial}{sheet.number[row, column]}{'x' if sheet.crossed[row, column] else ''}"


def _box(sheet: Sheet, setup: Setup, line: int) -> str:
    if setup.level == 2 and not sheet.box[line]:
        return "[x]" if sheet.closed[line] else "[ ]"
    return f"[{sheet.box[line]}]"
