"""A list that is kept on disk once it is long."""

import pickle
import weakref
from collections.abc import Iterator, Sequence
from tempfile import SpooledTemporaryFile
from threading import Lock
from typing import Any, TypeVar

from gamenight.envs.support.files import writing

T = TypeVar("T")
_IN_MEMORY = 2**18  # bytes


class Spool(Sequence[T]):
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._starts: list[int] = []
        self._lock = Lock()

    def append(self, item: T) -> None:
        with self._lock, writing("a temporary file"):
            self._starts.append(self._file.seek(0, 2))
            pickle.dump(item, self._file)

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[one] for one in range(len(self))[index]]
        with self._lock:
            self._file.seek(self._starts[index])
            return pickle.load(self._file)

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (), None, iter(self)

    def __repr__(self) -> str:
        return f"<{len(self):,} items>"
