"""The softmax over each position's legal actions. These take slices, which stay within an array."""

import numpy as np

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints


@kernel
def shift(offsets: Ints, scores: Floats) -> None:
    for owner in range(len(offsets) - 1):
        own, best = scores[offsets[owner] : offsets[owner + 1]], np.float32(-np.inf)
        for row in range(len(own)):
            best = max(best, own[row])
        for row in range(len(own)):
            own[row] -= best


@kernel
def normalise(offsets: Ints, shifted: Floats, weights: Floats) -> None:
    for owner in range(len(offsets) - 1):
        span = slice(offsets[owner], offsets[owner + 1])
        logs, probs, total = shifted[span], weights[span], weights[span].sum()
        log_total, share = np.log(total), np.float32(1) / total
        for row in range(len(logs)):
            logs[row] -= log_total
            probs[row] *= share


@kernel
def centre(offsets: Ints, probs: Floats, grads: Floats) -> None:
    for owner in range(len(offsets) - 1):
        span = slice(offsets[owner], offsets[owner + 1])
        own, own_probs, total = grads[span], probs[span], grads[span].sum()
        for row in range(len(own)):
            own[row] -= own_probs[row] * total
