"""Lambda-returns with the luck of the dice taken out."""

from typing import NamedTuple

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.core.seats import steps_to
from gamenight.envs.support.arrays import Flags, Floats, Ints


class Trajectory(NamedTuple):
    """By [step, game]. The values go on by [PAYOFF or MARGIN, seat from the mover]."""

    movers: Ints
    began: Flags  # the learner began a turn
    stopped: Flags  # the learner ended one
    done: Flags
    expected: Floats  # of a turn that began, before its first roll
    reached: Floats  # of the afterstate that a stop left
    outcomes: Floats  # of a game that is done, by absolute seat

    @classmethod
    def empty(cls, steps: int, games: int, seats: int) -> "Trajectory":
        flags = np.zeros((3, steps, games), np.bool_)
        values = np.zeros((3, steps, games, 2, seats), np.float32)
        return cls._make([np.zeros((steps, games), np.int64), *flags, *values])

    def at(self, step: int) -> "Trajectory":
        """One step's part, to write into."""
        return Trajectory._make(array[step] for array in self)


@kernel
def afterstate_returns(played: Trajectory, players: Ints, td_lambda: float) -> Floats:
    """A target for each afterstate that the learner stopped in, or NaN if nothing is known of what followed.

    It is what the learner's next turn was expected to reach, plus lambda times the error in the value of the
    afterstate that it did reach. So what that turn rolled counts only through that error. With a turn of one
    decision, this is the usual lambda-return.
    """
    steps, games, kinds, _ = played.expected.shape
    targets = np.zeros_like(played.expected)
    for game in range(games):
        for kind in range(kinds):
            for seat in range(players[game]):
                ahead, error = np.nan, 0.0
                for step in range(steps - 1, -1, -1):
                    place = steps_to(played.movers[step, game], seat, players[game])
                    if played.done[step, game]:
                        ahead, error = played.outcomes[step, game, kind, seat], 0.0
                    if played.stopped[step, game]:
                        targets[step, game, kind, place] = ahead
                        error = 0.0 if np.isnan(ahead) else ahead - played.reached[step, game, kind, place]
                    if played.began[step, game]:
                        ahead = played.expected[step, game, kind, place] + td_lambda * error
    return targets
