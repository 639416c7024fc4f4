"""A digest of everything that Numba bakes into a function: its code, its callees and their constants."""

import enum
import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their versions are part of the cache key, so their insides need no reading.
_VERSIONED = {"builtins", "math", "numba", "numpy"}


def fingerprint(function: FunctionType) -> str:
    digest = hashlib.sha256()
    for part in _parts(function, (), {}):
        digest.update(len(part).to_bytes(8, "little") + part)
    return digest.hexdigest()


def _parts(value: Any, names: tuple[str, ...], seen: dict[object, int]) -> Iterator[bytes]:
    """`names` are those that the function holding `value` mentions: all it can read from a module."""
    if isinstance(value, ModuleType):
        yield value.__name__.encode()
        if value.__name__.partition(".")[0] not in _VERSIONED and (value, names) not in seen:
            seen[value, names] = len(seen)
            for name in names:
                if name in vars(value):
                    yield from _parts(vars(value)[name], names, seen)
    elif isinstance(value, FunctionType):
        # Possibly the stub of an overload, whose real body is elsewhere in its file.
        yield from _function_parts(value, seen)
        source = getattr(sys.modules.get(value.__module__), "__file__", None)
        if names and source and Path(source).is_file():
            yield Path(source).read_bytes()
    elif body := getattr(value, "py_func", None) or getattr(value, "_defn", None):
        yield repr((type(value).__name__, sorted(getattr(value, "targetoptions", {}).items()))).encode()
        yield from _function_parts(body, seen)
    elif isinstance(value, CodeType):
        yield value.co_code + repr((value.co_names, value.co_varnames)).encode()
        yield from _parts(value.co_consts, names, seen)
    elif isinstance(value, np.ndarray):
        yield repr((value.dtype, value.shape)).encode() + value.tobytes()
    elif isinstance(value, tuple):
        yield repr((len(value), getattr(value, "_fields", None))).encode()
        for item in value:
            yield from _parts(item, names, seen)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value))).encode()
    elif isinstance(value, enum.EnumMeta):
        yield repr(value.__members__).encode()
    else:
        yield repr((value, getattr(value, "_fields", None))).encode()


def _function_parts(function: FunctionType, seen: dict[object, int]) -> Iterator[bytes]:
    if function in seen:
        yield f"function {seen[function]}".encode()
        return
    seen[function] = len(seen)
    names = tuple(names_in(function.__code__))
    yield from _parts((function.__code__, function.__defaults__), names, seen)
    for cell in function.__closure__ or ():
        yield from _parts(cell.cell_contents, names, seen)
    for name in names:
        if name in function.__globals__:
            yield from _parts(function.__globals__[name], names, seen)


def names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)
