"""Drawing an action from a network's scores."""

import numpy as np

from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints


def require_finite(what: str, *arrays: Floats) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise GamenightError(f"{what} are not finite: they hold NaN or infinity")


def sample_rows(scores: Floats, offsets: Ints, temperature: float, tickets: Floats) -> tuple[Ints, Floats]:
    """Draws a row for each position from the softmax of its scores, by a ticket in [0, 1).

    A temperature of 0 takes the best, with ties drawn evenly. Returns the rows and their log-probabilities.
    """
    scores = np.ascontiguousarray(scores, np.float32)
    require_finite("the network's scores", scores)
    rows, log_probs = np.empty(len(tickets), np.int64), np.empty(len(tickets), np.float32)
    _sample_rows(scores, offsets, float(temperature), tickets, rows, log_probs)
    return rows, log_probs


@kernel
def _sample_rows(
    scores: Floats, offsets: Ints, temperature: float, tickets: Floats, rows: Ints, log_probs: Floats
) -> None:
    weights = np.empty(len(scores))
    for owner in range(len(rows)):
        first, last = offsets[owner], offsets[owner + 1]
        best, total = scores[first:last].max(), 0.0
        for row in range(first, last):
            weights[row] = np.exp((scores[row] - best) / temperature) if temperature else scores[row] == best
            total += weights[row]
        chosen, passed = first, 0.0
        for row in range(first, last):
            if weights[row] > 0 and passed <= tickets[owner] * total:
                chosen = row
            passed += weights[row]
        rows[owner], log_probs[owner] = chosen, np.log(weights[chosen] / total)
