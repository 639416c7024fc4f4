"""`greedy`: the most points right now. Level 2 pays only for scored lines, so there it builds sums."""

from gamenight.envs.kit import Floats, Ints, Stream, compiled
from gamenight.envs.pick_a_pen.grid import COLUMN, ROW, empty_in, split_take, takes
from gamenight.envs.pick_a_pen.position import FIRST_COLUMN, Position, Setup, Sheet
from gamenight.envs.pick_a_pen.sheets import colour_sum, combination, gain_by_level_1, longest_runs, repeats

_REPEAT = -100  # worse than any sum is good


@compiled
def _gain(sheet: Sheet, setup: Setup, row: int, column: int, number: int, colour: int) -> int:
    if setup.level == 1:
        return gain_by_level_1(sheet, setup, row, column, number, colour)
    gain = 0
    for line, place in ((row, column), (FIRST_COLUMN + column, row)):
        if setup.level == 3:
            numbers, colours = longest_runs(sheet, setup, line, place, number, colour)
            gain += combination(numbers, colours) - sheet.box[line]
        elif not sheet.closed[line]:
            gain += (
                _REPEAT if repeats(sheet, line, number) else number + colour_sum(sheet, setup, line, colour)
            )
    return gain


@compiled
def rate(
    position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: int, stream: Stream
) -> None:
    sheet = position.sheets[position.turn]
    for index in range(len(actions)):
        if position.scorable:
            nearly_full = ROW * (empty_in(sheet, setup, position.row) == 1)
            nearly_full += COLUMN * (empty_in(sheet, setup, FIRST_COLUMN + position.column) == 1)
            action_values[index] = actions[index] - takes(setup) == nearly_full & position.scorable
        else:
            pen, row, column = split_take(setup, actions[index])
            action_values[index] = _gain(sheet, setup, row, column, position.pens[pen], pen)
