"""What each Penk! action would visibly do: exactly for a stop, and by the odds of the dice for a keep."""

from collections.abc import Sequence

from gamenight.envs.kit import Encoding, Ints, compiled
from gamenight.envs.penk.action_features.keeps import describe_keeps
from gamenight.envs.penk.action_features.row import Row
from gamenight.envs.penk.action_features.stops import describe_stops
from gamenight.envs.penk.options import PenkOptions
from gamenight.envs.penk.position import Position, Setup
from gamenight.envs.penk.rules import FIRST_MARK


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
