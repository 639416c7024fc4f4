"""Arrays to hand out, whose memory is used again once nothing refers to them."""

import math
import weakref
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

_MOST_KEPT = 3  # a loop may hold the last two steps while the next is written


@dataclass
class _Block:
    memory: memoryview
    address: int
    lent: "weakref.ref[NDArray[Any]] | None" = None

    @property
    def is_free(self) -> bool:
        return self.lent is None or self.lent() is None


class Recycler:
    """Fresh pages cost more than a step of the games, and so does a copy.

    With `overwrite`, the same memory is handed out every time. `spare` is room for the arrays to grow.
    """

    def __init__(self, dtype: DTypeLike, overwrite: bool, spare: float = 1.0) -> None:
        self._dtype = np.dtype(dtype)
        self._overwrite = overwrite
        self._spare = spare
        self._blocks: list[_Block] = []

    def take(self, *shape: int) -> tuple[NDArray[Any], int]:
        """An array with any contents, and its address."""
        count = math.prod(shape)
        block = self._block_of(count * self._dtype.itemsize)
        # Every view, slice or tensor that is made from this array keeps it alive.
        flat = np.frombuffer(block.memory, self._dtype, count)
        if not self._overwrite:
            block.lent = weakref.ref(flat)
        return flat.reshape(shape), block.address

    def _block_of(self, size: int) -> _Block:
        for block in self._blocks:
            if block.is_free and len(block.memory) >= size:
                return block
        self._blocks = [block for block in self._blocks if not block.is_free][: _MOST_KEPT - 1]
        memory = np.empty(int(size * self._spare), np.uint8)
        self._blocks.insert(0, _Block(memory.data, memory.ctypes.data))
        return self._blocks[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Recycler, (self._dtype, self._overwrite, self._spare)
