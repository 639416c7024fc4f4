"""Penk! in plain text: the position, and a summary of the rules."""

from gamenight.envs.kit import CHANCE, TERMINAL

from .notation import spell_hand
from .options import PenkOptions
from .position import SIDE, Position, Setup, Sheet
from .sheets import cell_at


def summary(options: PenkOptions) -> str:
    return (
        "Each player has a sheet with a column for each face from 1 to 5, and rows that need 1 to 5 dice of "
        f"that face; their cells are worth {', '.join(map(str, options.row_values))}. On your turn roll six "
        "dice and reroll any of them up to twice. Then mark one to three clear cells, each with dice of its "
        "own: 3x5 takes three 5s. A jolly (J) stands for any face, but only one to a cell and never alone. "
        "If you can mark nothing, you strike out the clear cells of a column.\n\n"
        "Five marks in a row or a column are a Penk: what is still clear of that line on other sheets is "
        "crossed out. When a sheet has nothing clear in two of its columns, this round is the last. A line "
        "with three marks or more is then worth their values. The highest score wins, and ties share the "
        "win. On a sheet, (3) is marked, x is crossed out, and a bare number is clear."
    )


def text(position: Position, setup: Setup, seat: int) -> str:
    lines = [f"Penk! {status(position)}"]
    if position.player != TERMINAL:
        lines.append(f"Dice: {spell_hand(position.hand)}. Rerolls left: {position.rerolls_left}.")
    for owner in range(setup.players):
        sheet = position.sheets[owner]
        lines += ["", f"Seat {owner}{' (you)' * (owner == seat)}: {sheet.points} points"]
        lines.append("    " + "".join(f" {column + 1}s  " for column in range(SIDE)))
        for row in range(SIDE):
            cells = (_cell(sheet, setup, row, column) for column in range(SIDE))
            lines.append(f"{row + 1}x  " + "".join(f"{cell:<5}" for cell in cells))
    return "\n".join(line.rstrip() for line in lines)


def status(position: Position) -> str:
    if position.player == TERMINAL:
        return "The game is over."
    doing = "is rolling" if position.player == CHANCE else "is to move"
    return f"Seat {position.turn} {doing}.{' This is the last round.' if position.last_round else ''}"


def _cell(sheet: Sheet, setup: Setup, row: int, column: int) -> str:
    if sheet.marked & cell_at(row, column):
        return f"({setup.row_values[row]})"
    return f" {setup.row_values[row]}" if sheet.clear & cell_at(row, column) else " x"
