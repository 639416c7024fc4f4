"""A rollout's decisions as one sequence for each seat of each game, for a recurrent network to learn from."""

import numpy as np
from numpy.typing import ArrayLike

from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Ints


class SeatSequences:
    """A rollout's decisions by seat and game. The arguments are by [step, game], and rows index `x[own]`."""

    def __init__(self, movers: ArrayLike, done: ArrayLike, own: ArrayLike | None = None) -> None:
        movers, done = np.asarray(movers, np.int64), np.asarray(done, np.bool_)
        own = np.ones_like(done) if own is None else np.asarray(own, np.bool_)
        if done.ndim != 2 or not movers.shape == done.shape == own.shape:
            raise GamenightError(
                f"movers, done and own must all be by [step, game], not {movers.shape}, {done.shape} "
                f"and {own.shape}"
            )
        episodes = (done.cumsum(0) - done) * done.shape[1] + np.arange(done.shape[1])
        keys = (episodes * (movers.max() + 1) + movers)[own]
        _, self._sequence_of, self._lengths = np.unique(keys, return_inverse=True, return_counts=True)
        firsts = np.repeat(self._lengths.cumsum() - self._lengths, self._lengths)
        self._times = np.empty_like(keys)  # each row's place in its sequence
        self._times[np.argsort(keys, stable=True)] = np.arange(len(keys)) - firsts

    def minibatches(self, count: int, rng: np.random.Generator) -> list[Ints]:
        """Deals whole sequences out to `count` sets of rows, of like sizes. Some may be empty.

        Each is in the order of torch's `PackedSequence`: all first decisions, then all second ones, and so
        on, with the longest sequence first.
        """
        order = rng.permutation(len(self._lengths))
        before = self._lengths[order].cumsum() - self._lengths[order]
        part_of = np.empty_like(order)
        part_of[order] = before * count // max(1, len(self._times))
        sequences = self._sequence_of
        rows = np.lexsort([sequences, -self._lengths[sequences], self._times, part_of[sequences]])
        return np.split(rows, np.bincount(part_of[sequences], minlength=count).cumsum()[:-1])

    def batch_sizes(self, rows: Ints) -> list[int]:
        """How many sequences of a minibatch have a first decision, how many a second, and so on."""
        sizes: list[int] = np.bincount(self._times[rows]).tolist()
        return sizes
