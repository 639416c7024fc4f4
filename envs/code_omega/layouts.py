"""Strips on a board: laying them, and the black lines that they make. Sets of columns are bits."""

from gamenight.envs.kit import compiled, lowest

from .components import EMPTY, NO_MOVE
from .position import Racer, Setup


@compiled
def split_lay(setup: Setup, action: int) -> tuple[int, int]:
    """The row and piece of a laying action."""
    return int(setup.lays[action, 0]), int(setup.lays[action, 1])


@compiled
def segments_of(racer: Racer, setup: Setup, piece: int) -> int:
    """A piece's black segments; none for EMPTY."""
    return 0 if piece == EMPTY else int(setup.blacks[racer.strips[piece >> 1], piece & 1])


@compiled
def blacks_in(pair: int) -> tuple[int, int]:
    """The two members of a set of black segments or columns, from the left."""
    return lowest(pair), lowest(pair & pair - 1)


@compiled
def columns_of(racer: Racer, setup: Setup, row: int, piece: int) -> int:
    """The columns that a piece blackens in a row."""
    return segments_of(racer, setup, piece) << int(racer.offsets[row])


@compiled
def reach_of(racer: Racer, setup: Setup, row: int, strip: int) -> int:
    """The columns that the code's strip at this place blackens in a row, one way round or the other."""
    return columns_of(racer, setup, row, 2 * strip) | columns_of(racer, setup, row, 2 * strip + 1)


@compiled
def piece_after(racer: Racer, setup: Setup, row: int, move: int) -> int:
    """What lies in a row after a move: a strip is in one row at most, and a row holds the latest."""
    lying = int(racer.laid[row])
    if move == NO_MOVE or move == setup.done:
        return lying
    target, piece = split_lay(setup, move)
    if row == target:
        return piece
    return EMPTY if lying >> 1 == piece >> 1 else lying


@compiled
def covered(racer: Racer, setup: Setup, move: int) -> int:
    """How many rows hold a strip, after a move or NO_MOVE."""
    count = 0
    for row in range(setup.rows):
        count += piece_after(racer, setup, row, move) != EMPTY
    return count


@compiled
def race_moves(racer: Racer, setup: Setup) -> int:
    """The legal moves of a race are the ids below this: every lay, and `done` once every row is covered."""
    return setup.done + (covered(racer, setup, NO_MOVE) == setup.rows)


@compiled
def longest_line(racer: Racer, setup: Setup, move: int) -> int:
    """The most rows that are black in any one column, after a move or NO_MOVE."""
    once = twice = thrice = four_times = 0
    for row in range(setup.rows):
        black = columns_of(racer, setup, row, piece_after(racer, setup, row, move))
        four_times |= thrice & black
        thrice |= twice & black
        twice |= once & black
        once |= black
    return int(once != 0) + int(twice != 0) + int(thrice != 0) + int(four_times != 0)


@compiled
def is_solved(racer: Racer, setup: Setup) -> bool:
    return longest_line(racer, setup, NO_MOVE) == setup.rows
