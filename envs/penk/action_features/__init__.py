"""What each Penk! action would visibly do: exactly for a stop, and by the odds of the dice for a keep."""

from collections.abc import Sequence

from gamenight.envs.kit import Encoding, Ints, compiled

from ..actions import FIRST_MARK
from ..options import PenkOptions
from ..position import Position, Setup
from .keeps import describe_keeps
from .row import Row
from .stops import describe_stops


@compiled
def _fill(position: Position, setup: Setup, actions: Ints, rows: Sequence[Row]) -> None:
    keeps = 0
    while actions[keeps] < FIRST_MARK:  # keeps have the lowest ids, and some stop is always legal
        keeps += 1
    describe_stops(position, setup, actions, rows, keeps)
    if keeps:
        describe_keeps(position, setup, actions, rows, keeps)


def action_features(options: PenkOptions) -> Encoding:
    return Encoding(0, Row, _fill)
