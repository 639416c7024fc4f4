"""PPO's loss over each position's own legal actions, and its gradient, in one compiled pass."""

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints

LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped")
_POLICY, _VALUE, _ENTROPY, _KL, _CLIPPED = range(len(LOSSES))


@kernel
def policy_slopes(
    scores: Floats,
    offsets: Ints,
    choices: Ints,
    old_log_odds: Floats,
    advantages: Floats,
    clip: float,
    entropy_weight: float,
    slopes: Floats,
    losses: Floats,
) -> None:
    """Writes each score's slope of: the mean clipped loss, less `entropy_weight` times the mean entropy."""
    share = 1 / len(choices)
    for owner in range(len(choices)):
        first, last = offsets[owner], offsets[owner + 1]
        best, total, weighted = scores[first], 0.0, 0.0
        for row in range(first, last):
            best = max(best, scores[row])
        for row in range(first, last):
            slopes[row] = np.exp(scores[row] - best)
            total += slopes[row]
            weighted += slopes[row] * (scores[row] - best) if slopes[row] else 0.0
        mean, chosen, advantage = weighted / total, first + choices[owner], advantages[owner]
        change = scores[chosen] - best - np.log(total) - old_log_odds[owner]
        ratio = np.exp(change)
        bounded = min(max(ratio, 1 - clip), 1 + clip)
        pull = ratio * advantage if ratio * advantage <= bounded * advantage else 0.0
        for row in range(first, last):
            surprise = scores[row] - best - mean if slopes[row] else 0.0
            slopes[row] *= share / total * (pull + entropy_weight * surprise)
        slopes[chosen] -= share * pull
        losses[_POLICY] -= share * min(ratio * advantage, bounded * advantage)
        losses[_ENTROPY] += share * (np.log(total) - mean)
        losses[_KL] += share * (ratio - 1 - change)
        losses[_CLIPPED] += share * (ratio != bounded)


@kernel
def value_slopes(
    values: Floats, returns: Floats, players: Ints, weight: float, slopes: Floats, losses: Floats
) -> None:
    """Likewise of `weight` times the squared error, as a mean over the seats in play. `slopes` is zeroed."""
    for owner in range(len(values)):
        share = 1 / (len(values) * players[owner])
        for kind in range(values.shape[1]):
            for place in range(players[owner]):
                error = values[owner, kind, place] - returns[owner, kind, place]
                slopes[owner, kind, place] = 2 * weight * share * error
                losses[_VALUE] += share * error * error
