"""Playing on from positions by their afterstates' values, up to the next roll."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from gamenight.agents.networks.afterstate.expectimax import Expectimax
from gamenight.agents.networks.sampling import best_rows
from gamenight.envs import Game, Views
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.definition import Rules
from gamenight.envs.core.moves import moves_of
from gamenight.envs.core.positions import Positions
from gamenight.envs.core.state_kernels import move_buffer
from gamenight.envs.core.view import movers_views
from gamenight.envs.support.arrays import Floats, Ints, Records


def play_to_chance(
    rater: Expectimax,
    games: Sequence[Game],
    positions: Positions,
    seats: Ints,
    first_actions: Ints | None = None,
) -> Floats:
    """Plays each position in place, until chance is to move or the game is over.

    Returns the values of the last afterstates, by [position, PAYOFF or MARGIN, seat from `seats`].
    """
    values = np.zeros((len(seats), 2, max(games[0].player_counts)), np.float32)
    while len(live := np.flatnonzero(positions.records["player"] >= 0)):
        now = positions.take(live)
        if first_actions is None:
            views = movers_views(games, now)
        else:
            movers, only = now.records["player"].astype(np.int64), first_actions.astype(np.int32)
            views, first_actions = Views(movers, only, np.arange(len(live) + 1), games, now), None
        scores, found = rater.rate_all(views)
        values[live] = turned(found, seats[live] - views.seats, now.players)
        actions = views.legal_actions[best_rows(scores, views.offsets)]
        apply_each(games[0], positions, live, actions, positions.records)
    return values


def turned(values: Floats, steps: Ints, players: Ints) -> Floats:
    """With the seats counted from one that lies so many steps on."""
    places = np.arange(values.shape[2])
    sources = np.where(places < players[:, None], (places + steps[:, None]) % players[:, None], places)
    return np.take_along_axis(values, sources[:, None], 2)


def apply_each(game: Game, positions: Positions, rows: Ints, actions: Ints, out: Records) -> None:
    """Those rows of `out` become the positions after an action each, and before any chance."""
    _applying_kernel(game.definition.rules)(positions, rows, actions.astype(np.int64), out)


def roll_each(game: Game, positions: Positions, streams: Records) -> None:
    """Plays chance in each position, by its own stream."""
    _rolling_kernel(game.definition.rules)(positions, streams, move_buffer(game.definition.num_outcomes))


@cache
def _rolling_kernel(rules: Rules) -> Callable[[Positions, Records, Ints], None]:
    settle = moves_of(rules).settle

    @kernel
    def roll_all(positions: Positions, streams: Records, weights: Ints) -> None:
        for row in range(len(streams)):
            settle(positions.records[row], positions.setups[positions.setup_of[row]], streams[row], weights)

    return roll_all


@cache
def _applying_kernel(rules: Rules) -> Callable[[Positions, Ints, Ints, Records], None]:
    apply_action = rules.apply_action

    @kernel
    def apply_all(positions: Positions, rows: Ints, actions: Ints, out: Records) -> None:
        for index, row in enumerate(rows):
            out[row] = positions.records[row]
            apply_action(out[row], positions.setups[positions.setup_of[row]], actions[index])

    return apply_all
