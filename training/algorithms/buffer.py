"""Keeping a rollout's decisions, whose legal actions differ in number."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamenight.agents.networks.decisions import Decisions
from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import disjoint, kernel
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
        offsets, rows = np.asarray(decisions.offsets, np.int64), len(decisions.legal_actions)
        counts = np.diff(offsets)
        is_whole = len(counts) == len(decisions.observation) and (offsets[0], offsets[-1]) == (0, rows)
        if not (is_whole and counts.min(initial=0) >= 0 and len(decisions.action_features) == rows):
            raise GamenightError(
                f"the offsets of {len(decisions.observation)} positions must rise from 0 to {rows}, "
                "with a row of action features for each legal action"
            )
        columns = (*decisions[:3], self._actions.count + offsets[:-1], counts)
        for array, column in zip(self._arrays, columns, strict=True):
            array.add(column)

    def select(self, chosen: Ints) -> Decisions:
        """The positions with those numbers, or those that a mask flags."""
        chosen = np.asarray(chosen)
        if chosen.dtype == np.bool_:
            chosen = np.arange(self._counts.count)[chosen]
        starts, counts = (array.rows[: array.count][chosen] for array in (self._starts, self._counts))
        offsets = np.zeros(len(chosen) + 1, np.int64)
        np.cumsum(counts, out=offsets[1:])
        observations = self._observations.rows[: self._observations.count].take(chosen, 0)
        features, actions = (_runs(kept.rows, starts, offsets) for kept in (self._features, self._actions))
        return Decisions(observations, features, actions, offsets)


def _runs(rows: NDArray[Any], starts: Ints, offsets: Ints) -> NDArray[Any]:
    out = np.empty((offsets[-1], *rows.shape[1:]), rows.dtype)
    size = rows[:1].nbytes
    _copy_runs(rows.reshape(-1).view(np.uint8), starts * size, offsets * size, out.reshape(-1).view(np.uint8))
    return out


@kernel
def _copy_runs(kept: Ints, starts: Ints, offsets: Ints, out: Ints) -> None:
    for owner in range(len(starts)):
        _copy(kept[starts[owner] :], out[offsets[owner] : offsets[owner + 1]])


@disjoint
def _copy(source: Ints, target: Ints) -> None:
    for index in range(len(target)):
        target[index] = source[index]
