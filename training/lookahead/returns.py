"""Lambda-returns with the luck of the dice taken out."""

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.seats import steps_to
from gamenight.envs.support.arrays import Flags, Floats, Ints


@kernel
def leaf_returns(
    movers: Ints,
    began: Flags,
    expected: Floats,
    stopped: Flags,
    reached: Floats,
    done: Flags,
    outcomes: Floats,
    players: Ints,
    td_lambda: float,
) -> Floats:
    """A target for each leaf that the learner `stopped` in, or NaN if nothing is known of what followed.

    Flags are by [step, game], and values then by [kind, seat]: `outcomes` by absolute seat, and the rest from
    the mover. A leaf's target is what the next turn that the learner `began` was `expected` to reach, plus
    lambda times the error in the value of the leaf that it `reached`. So what that turn rolled counts only
    through that error. With a turn of one decision, this is the usual lambda-return.
    """
    steps, games, kinds, _ = expected.shape
    targets = np.zeros_like(expected)
    for game in range(games):
        for kind in range(kinds):
            for seat in range(players[game]):
                ahead, error = np.nan, 0.0
                for step in range(steps - 1, -1, -1):
                    place = steps_to(movers[step, game], seat, players[game])
                    if done[step, game]:
                        ahead, error = outcomes[step, game, kind, seat], 0.0
                    if stopped[step, game]:
                        targets[step, game, kind, place] = ahead
                        error = 0.0 if np.isnan(ahead) else ahead - reached[step, game, kind, place]
                    if began[step, game]:
                        ahead = expected[step, game, kind, place] + td_lambda * error
    return targets
