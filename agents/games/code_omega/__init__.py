"""Code Omega's hand-written players. They differ only in how they find the line."""

from collections.abc import Callable
from itertools import permutations
from typing import Any

import numpy as np

from gamenight.agents.baseline import Baseline, Rate, register_baseline
from gamenight.envs.code_omega.components import MAX_ROWS
from gamenight.envs.code_omega.layouts import columns_of, is_solved, reach_of, split_lay
from gamenight.envs.code_omega.options import CodeOmegaOptions
from gamenight.envs.code_omega.position import ADVANCING, Position, Racer, Setup
from gamenight.envs.code_omega.rules import track_of
from gamenight.envs.kit import Floats, Ints, Stream, compiled

_EVERY_COLUMN = -1


def _racing_by(rate_lays: Callable[[Racer, Setup, int, Any, Floats], None]) -> Rate:
    """`rate_lays(racer, setup, ticks, tables, action_values)` marks the lays to choose from, by their ids."""

    @compiled
    def rate(
        position: Position, setup: Setup, actions: Ints, action_values: Floats, tables: Any, stream: Stream
    ) -> None:
        racer = position.racers[position.player]
        if position.phase == ADVANCING:
            for index in range(len(actions)):
                action_values[index] = racer.markers[track_of(setup, actions[index])]
        elif is_solved(racer, setup):
            action_values[setup.done] = 1
        else:
            rate_lays(racer, setup, position.ticks, tables, action_values)

    return rate


@compiled
def _extends(racer: Racer, setup: Setup, tried: Ints, row: int) -> bool:
    """Whether the piece tried in a row is a spare strip that carries on the line of the rows above."""
    line = columns_of(racer, setup, row, tried[row])
    for above in range(row):
        if tried[above] >> 1 == tried[row] >> 1:
            return False
        line &= columns_of(racer, setup, above, tried[above])
    return line != 0


@compiled
def _trial_and_error(racer: Racer, setup: Setup, ticks: int, tables: Any, action_values: Floats) -> None:
    """Tries strips in alphabetical order from the top row down, a tick for each that extends the line.

    It remembers its trials by going over them again. If they ran out on a layout that someone else had a
    hand in, it starts afresh.
    """
    pieces, tried, row = 2 * setup.rows, np.zeros(MAX_ROWS, np.int64), 0
    while True:
        if tried[row] == pieces:  # a dead end; never in the top row, since every code has a solution
            row -= 1
            tried[row] += 1
        elif not _extends(racer, setup, tried, row):
            tried[row] += 1
        elif ticks:
            ticks -= 1
            row = (row + 1) % setup.rows
            tried[row] = 0
        else:
            action_values[row * pieces + tried[row]] = 1
            return


@compiled
def _solve(racer: Racer, setup: Setup, ticks: int, orders: Ints, action_values: Floats) -> None:
    """Marks the solution's pieces that are not yet in place. Laying one never disturbs another."""
    for order in orders:
        line = _EVERY_COLUMN
        for row in range(setup.rows):
            line &= reach_of(racer, setup, row, order[row])
        if line:
            for action in range(setup.done):
                row, piece = split_lay(setup, action)
                black = columns_of(racer, setup, row, piece)
                if piece >> 1 == order[row] and black & line:
                    action_values[action] = black != columns_of(racer, setup, row, racer.laid[row])
            return


def _orders(options: CodeOmegaOptions) -> Ints:
    """Every way to share the code's strips out among the rows."""
    return np.array(list(permutations(range(options.rows))))


register_baseline("code_omega-v0", "greedy", Baseline(0, _racing_by(_trial_and_error)))
register_baseline("code_omega-v0", "expert", Baseline(0, _racing_by(_solve), _orders))
