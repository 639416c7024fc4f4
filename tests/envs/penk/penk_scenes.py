"""Penk! scenes told a turn at a time."""

from itertools import combinations_with_replacement

from gamenight.envs import load_game
from tests.scenes import offered, play

ROLLS = list(combinations_with_replacement("12345J", 6))


def cells_of(mark):
    """The (count, face) pairs of `mark 1x2 3x5`."""
    return [tuple(map(int, cell.split("x"))) for cell in mark.split()[1:]]


def roll(state, dice):
    return play(state, *(f"die {die}" for die in dice if die != " "))


def take_turns(state, *stops):
    """Each turn rolls just the dice that its stop needs, and jollies for the rest. Semicolons part turns."""
    for stop in ";".join(stops).split(";"):
        needed = "".join(str(face) * count for count, face in cells_of(stop)) if "mark" in stop else ""
        play(roll(state, needed.ljust(6, "J")), stop)
    return state


def after(*stops, **options):
    state = load_game("penk", **options).new_state()
    return take_turns(state, *stops) if stops else state


def choices(state, kind):
    return [move for move in offered(state) if move.startswith(kind)]


def sheet(state, seat):
    """A sheet as the text shows it: a string for each row, of o (marked), x (crossed out) and . (clear)."""
    rows = state.view(0).text.split("\n\n")[1 + seat].splitlines()[2:]
    return ["".join({"(": "o", "x": "x"}.get(cell[0], ".") for cell in row.split()[1:]) for row in rows]
