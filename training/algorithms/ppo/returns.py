"""Returns and advantages, kept apart for each seat."""

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.seats import steps_to
from gamenight.envs.support.arrays import Flags, Floats, Ints


@kernel
def seat_returns(
    movers: Ints,
    valued: Flags,
    rewards: Floats,
    done: Flags,
    values: Floats,
    players: Ints,
    discount: float,
    gae_lambda: float,
) -> Floats:
    """Every seat's lambda-return at every step, in the shape of `values` less its last step.

    `movers` and `values` are by [step, game], with one step more than `valued`, `rewards` and `done`. Rewards
    are by [step, game, kind, seat], and values and returns by [step, game, kind, seat from the mover].

    A seat may move twice running and is paid on others' moves, so its chain of estimates runs through its own
    `valued` decisions only. Where the steps run out, the last mover's estimate for that seat stands in.
    """
    steps, games, kinds, seats = rewards.shape
    returns = np.zeros((steps, games, kinds, seats), np.float32)
    for game in range(games):
        for kind in range(kinds):
            for seat in range(players[game]):
                ahead = values[steps, game, kind, steps_to(movers[steps, game], seat, players[game])]
                for step in range(steps - 1, -1, -1):
                    ahead = rewards[step, game, kind, seat] + (0.0 if done[step, game] else ahead)
                    place = steps_to(movers[step, game], seat, players[game])
                    returns[step, game, kind, place] = ahead
                    if place == 0 and valued[step, game]:
                        ahead = discount * (
                            gae_lambda * ahead + (1 - gae_lambda) * values[step, game, kind, 0]
                        )
    return returns
