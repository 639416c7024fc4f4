"""The softmax over each position's legal actions, which lie end to end, and drawing from it."""

import numpy as np

from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints


def require_finite(what: str, *arrays: Floats) -> None:
    if not all(np.isfinite(array).all() for array in arrays):
        raise GamenightError(f"{what} are not finite: they hold NaN or infinity")


def softmax(scores: Floats, offsets: Ints, temperature: float = 1.0) -> Floats:
    """Each legal action's probability. At a temperature of 0, the best of each position share it evenly."""
    scores, offsets = _checked(scores, offsets, temperature)
    firsts, counts = offsets[:-1], np.diff(offsets)
    behind = scores.astype(np.float64) - np.repeat(np.maximum.reduceat(scores, firsts), counts)
    weights = np.exp(behind / temperature) if temperature else (behind == 0).astype(np.float64)
    probs: Floats = weights / np.repeat(np.add.reduceat(weights, firsts), counts)
    return probs


def sample(
    scores: Floats, offsets: Ints, rng: np.random.Generator, temperature: float = 1.0
) -> tuple[Ints, Floats]:
    """Draws from the `softmax`. Returns an index into `scores` for each position, and its log-probability."""
    return sample_rows(scores, offsets, temperature, rng.random(len(offsets) - 1))


def shortfalls(scores: Floats, offsets: Ints) -> Floats:
    """Each score, less the best of its position."""
    behind: Floats = scores - np.maximum.reduceat(scores, offsets[:-1]).repeat(np.diff(offsets))
    return behind


def best_rows(scores: Floats, offsets: Ints) -> Ints:
    """The first of each position's best."""
    return sample_rows(scores, offsets, 0.0, np.zeros(len(offsets) - 1))[0]


def _checked(scores: Floats, offsets: Ints, temperature: float) -> tuple[Floats, Ints]:
    scores, offsets = np.ascontiguousarray(scores, np.float32), np.ascontiguousarray(offsets, np.int64)
    if offsets.ndim != 1 or not len(offsets) or offsets[0] or (offsets[1:] <= offsets[:-1]).any():
        raise GamenightError("offsets must start at 0 and rise, with a legal action for every position")
    if scores.shape != (offsets[-1],):
        raise GamenightError(
            f"there must be a score for each of {offsets[-1]} legal actions, not the shape {scores.shape}"
        )
    if not temperature >= 0:
        raise GamenightError(f"a temperature must be at least 0, not {temperature}")
    require_finite("the network's scores", scores)
    return scores, offsets


def sample_rows(scores: Floats, offsets: Ints, temperature: float, tickets: Floats) -> tuple[Ints, Floats]:
    """As `sample`, by a ticket in [0, 1) for each position."""
    scores, offsets = _checked(scores, offsets, temperature)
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
