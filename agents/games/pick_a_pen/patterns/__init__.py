"""The patterns that a Pick a Pen sheet shows. They are counts and shapes; what each is worth is learned."""

from gamenight.agents.networks.patterns import FINISHED, Patterns
from gamenight.envs.kit import Ints, compiled
from gamenight.envs.pick_a_pen.grid import cells, empty_in, length
from gamenight.envs.pick_a_pen.options import PickAPenOptions
from gamenight.envs.pick_a_pen.position import FIRST_COLUMN, MAX_LINES, MAX_SIDE, Position, Setup, Sheet
from gamenight.envs.pick_a_pen.sheets import optional_bonus, total

from ..draft import drafter
from . import level_1, level_2, level_3
from .blocks import PLAYERS, SCORELESS, SLOTS


def _kinds(options: PickAPenOptions) -> int:
    return (level_1.KINDS, level_2.KINDS, level_3.kinds(max(options.rows, options.columns)))[
        options.level - 1
    ]


@compiled
def _sheet(position: Position, seat: int) -> Sheet:
    return position.sheets[seat]


@compiled
def _between_turns(position: Position) -> bool:
    return not position.scorable


@compiled
def _stage(sheet: Sheet, setup: Setup) -> int:
    return FINISHED if sheet.filled == cells(setup) else int(sheet.filled)


@compiled
def _points(sheet: Sheet, setup: Setup) -> int:
    return total(sheet) + (
        optional_bonus(sheet, setup) if setup.bonus and sheet.filled == cells(setup) else 0
    )


@compiled
def _patterns(sheet: Sheet, setup: Setup, out: Ints) -> int:
    if setup.level == 1:
        count = level_1.patterns(sheet, setup, out)
    else:
        count = (
            level_2.patterns(sheet, setup, out) if setup.level == 2 else level_3.patterns(sheet, setup, out)
        )
    for line in range((FIRST_COLUMN if setup.level == 1 else MAX_LINES) * setup.bonus):
        if length(setup, line) and not sheet.box[line]:
            out[count] = SCORELESS + (0 if sheet.closed[line] else empty_in(sheet, setup, line))
            count += 1
    out[count] = PLAYERS + setup.players
    return count + 1


PATTERNS = Patterns(
    0, _kinds, SLOTS, MAX_SIDE**2, _sheet, _between_turns, _stage, _points, _patterns, drafter
)
