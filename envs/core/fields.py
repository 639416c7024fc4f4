"""Fixed-size records, declared once as typed classes: mypy reads the class, Numba the dtype."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from gamenight.envs.support.arrays import Ints, Records


class Record:
    """Base of a record's declaration. It is never instantiated: values are elements of a NumPy array."""


_NUMPYS_OWN = frozenset(dir(np.record))


class _Element(np.record):  # type: ignore[misc]
    """A record as uncompiled code sees it. NumPy's own class takes four times as long to read a field."""

    def __getattribute__(self, name: str) -> Any:
        if name in _NUMPYS_OWN:
            return np.void.__getattribute__(self, name)
        try:
            value = np.void.__getitem__(self, name)
        except ValueError:
            raise AttributeError(f"the record has no field {name}") from None
        return value if value.dtype.names is None else value.view((_Element, value.dtype))


@dataclass(frozen=True)
class Field:
    kind: Any
    shape: tuple[int | str, ...]
    meaning: str = ""


def field(kind: Any, *shape: int) -> Any:
    """A scalar, or an array of `shape`, whose `kind` is a NumPy type or another `Record`."""
    return Field(kind, shape)


def feature(meaning: str, *shape: int | str) -> Any:
    """A float32 slice of an observation. A dimension may be a name, which the encoder's `sizes` resolve."""
    return Field(np.float32, shape, meaning)


def fields_of(record: type[Record]) -> dict[str, Field]:
    declared = (item for base in reversed(record.__mro__) for item in vars(base).items())
    return {name: value for name, value in declared if isinstance(value, Field)}


def dtype_of(record: type[Record], sizes: Mapping[str, int] | None = None) -> np.dtype[Any]:
    """The NumPy type of a `Record`, for making arrays of it."""
    return _dtype_of(record, tuple((sizes or {}).items()))  # type: ignore[arg-type]


@cache
def _dtype_of(record: type[Record], sizes: tuple[tuple[str, int], ...]) -> np.dtype[Any]:
    """One object for each, since Numba would compare an equal one field by field in every call."""
    return np.dtype((_Element, _struct(record, dict(sizes))))


def _struct(record: type[Record], sizes: Mapping[str, int] | None = None) -> np.dtype[Any]:
    """Apart from `dtype_of`, whose wrapping loses the alignment that a nested record needs."""
    layout = []
    for name, declared in fields_of(record).items():
        if name in _NUMPYS_OWN:
            raise TypeError(f"{record.__name__}.{name} would be hidden by NumPy's own attribute; rename it")
        kind = _struct(declared.kind) if issubclass(declared.kind, Record) else declared.kind
        shape = tuple((sizes or {})[size] if isinstance(size, str) else size for size in declared.shape)
        # Numba cannot nest an array of booleans in a record, so they are held as 0 and 1.
        layout.append((name, np.int8 if kind is np.bool_ and shape else kind, shape))
    return np.dtype(layout, align=True)


def copy_fields(source: Records, target: Records) -> None:
    """Copies between two layouts, by the fields' names. A `ValueError` names a field that does not fit."""
    for name in target.dtype.names or ():
        if name not in (source.dtype.names or ()) or source[name].shape != target[name].shape:
            raise ValueError(name)
        if target[name].dtype.names:
            copy_fields(source[name], target[name])
            continue
        target[name] = source[name]
        if not np.array_equal(target[name], source[name]):
            raise ValueError(name)


def field_bytes(record: Records) -> bytes:
    """Of one record, without the gaps between its fields, which some of NumPy's copies fill with anything."""
    return record.view(np.uint8)[_field_places(record.dtype)].tobytes()


@cache
def _field_places(dtype: np.dtype[Any]) -> Ints:
    dtype, shape = dtype.subdtype or (dtype, ())
    parts = [_field_places(kind) + offset for kind, offset, *_ in (dtype.fields or {}).values()]
    each = np.concatenate(parts) if parts else np.arange(dtype.itemsize)
    places: Ints = (np.arange(math.prod(shape))[:, None] * dtype.itemsize + each).ravel()
    return places


def copy_of(records: Records) -> Records:
    """A copy of contiguous records as plain bytes; NumPy's own goes field by field, many times slower."""
    return np.frombuffer(bytearray(records.tobytes()), records.dtype)
