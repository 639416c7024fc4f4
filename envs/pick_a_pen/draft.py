"""Pick a Pen's turns as a draft, whose items are the pens."""

from gamenight.envs.kit import Draft, compiled

from .grid import cells, split_take
from .position import PENS, Position, Setup
from .rules import pens_left


@compiled
def _pen(position: Position, setup: Setup, action: int) -> int:
    return split_take(setup, action)[0]


@compiled
def picks_left(position: Position, setup: Setup) -> int:
    """Before the next roll, or the end."""
    if position.scorable:
        return 0
    empty = cells(setup) - position.sheets[position.turn].filled
    return int(min(pens_left(position), empty * setup.players - position.turn))


@compiled
def _put_back(after: Position, before: Position, setup: Setup) -> None:
    for pen in range(PENS):
        after.pens[pen] = before.pens[pen]


DRAFT = Draft(PENS, _pen, picks_left, _put_back)
