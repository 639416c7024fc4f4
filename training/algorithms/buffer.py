"""Keeping a rollout's decisions, whose legal actions differ in number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamenight.agents.networks.decisions import Decisions
from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Ints


class _GrowingArray:
    """Rows appended to memory that is kept, since fresh pages cost more than the copying."""

    def __init__(self) -> None:
        self.rows: NDArray[Any] = np.empty(0)
        self.count = 0

    def add(self, rows: NDArray[Any]) -> None:
        end = self.count + len(rows)
        if end > len(self.rows):
            old = self.rows[: self.count]
            self.rows = np.empty((end * 3 // 2, *rows.shape[1:]), rows.dtype)
            self.rows[: self.count] = old.reshape(-1, *rows.shape[1:])
        self.rows[self.count : end] = rows
        self.count = end


class DecisionBuffer:
    """Keeps a rollout's `Decisions`. It numbers their positions from 0, in the order in which they came."""

    def __init__(self) -> None:
        self._arrays = [_GrowingArray() for _ in range(5)]
        self._observations, self._features, self._actions, self._starts, self._counts = self._arrays

    def clear(self) -> None:
        """Empties it, and keeps its memory for the next rollout."""
        for array in self._arrays:
            array.count = 0

    def add(self, decisions: Decisions) -> None:
        """Copies them in."""
        starts = self._actions.count + decisions.offsets[:-1]
        columns = (*decisions[:3], starts, np.diff(decisions.offsets))
        for array, rows in zip(self._arrays, columns, strict=True):
            array.add(rows)

    def select(self, chosen: Ints) -> Decisions:
        """The positions with those numbers, or those that a mask flags."""
        chosen = np.asarray(chosen)
        if chosen.dtype == np.bool_:
            chosen = np.arange(self._counts.count)[chosen]
        starts, counts = (array.rows[: array.count][chosen] for array in (self._starts, self._counts))
        offsets = np.zeros(len(chosen) + 1, np.int64)
        np.cumsum(counts, out=offsets[1:])
        rows = np.empty(offsets[-1], np.int64)
        _list_rows(starts, offsets, rows)
        observations = self._observations.rows[: self._observations.count].take(chosen, 0)
        return Decisions(observations, self._features.rows.take(rows, 0), self._actions.rows[rows], offsets)


@kernel
def _list_rows(starts: Ints, offsets: Ints, rows: Ints) -> None:
    for owner in range(len(starts)):
        for row in range(offsets[owner], offsets[owner + 1]):
            rows[row] = starts[owner] + row - offsets[owner]
