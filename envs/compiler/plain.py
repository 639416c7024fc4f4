"""Running compiled functions as plain Python, under `NUMBA_DISABLE_JIT=1`, with the same results.

Numba computes with 64 bits whatever an integer's stored width, while NumPy would keep an int8 an int8 and
overflow. So a function runs here on stand-ins for its arrays and records, from which numbers come out wide.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, update_wrapper
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np

from gamenight.envs.compiler.fingerprint import names_in


class Callee:
    """What `@compiled` gives. Its `body` is the function's own code, so a debugger stops in it."""

    def __init__(self, function: Any) -> None:
        self.function = function
        update_wrapper(self, function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function,)

    @cached_property
    def body(self) -> Callable[..., Any]:
        function = self.function
        known = dict(function.__globals__)
        cells = tuple(CellType() for _ in function.__closure__ or ())
        # Stored before the callees' bodies are made, since one may be this very function.
        self.body = FunctionType(function.__code__, known, None, function.__defaults__, cells)
        known |= {name: widen(known[name]) for name in names_in(function.__code__) if name in known}
        for cell, given in zip(cells, function.__closure__ or (), strict=True):
            cell.cell_contents = widen(given.cell_contents)
        return self.body


class Kernel(Callee):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with np.errstate(all="ignore"):  # random streams wrap round
            return _narrow(self.body(*widen(args), **{key: widen(one) for key, one in kwargs.items()}))


class _Array(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return widen(np.asarray(self)[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        np.asarray(self)[index] = _stored(value, self.dtype)

    def __iter__(self) -> Iterator[Any]:
        return map(widen, np.asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return widen(np.asarray(array)[()])


class _Record:
    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields.dtype.fields:
            raise AttributeError(f"the record has no field {name}")
        return widen(self._fields[name])

    def __setattr__(self, name: str, value: Any) -> None:
        self._fields[name] = _stored(value, self._fields.dtype[name])

    def __repr__(self) -> str:
        return f"Record({', '.join(f'{name}={getattr(self, name)}' for name in self._fields.dtype.names)})"


class _Module:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._module, name)
        if self._module is np and callable(found) and not isinstance(found, type):
            return lambda *args, **kwargs: widen(found(*args, **kwargs))
        return widen(found)


def widen(value: Any) -> Any:
    match value:
        case np.number() | np.bool_() if value.dtype != np.uint64:
            return value.item()
        case np.ndarray():
            return value.view(_Array)
        case np.void():
            return _Record(value)
        case Callee():
            return value.body
        case ModuleType():
            return _Module(value)
        case tuple():
            return getattr(value, "_make", tuple)(map(widen, value))
    return value


def _narrow(value: Any) -> Any:
    if isinstance(value, _Record):
        return value._fields
    return np.asarray(value) if isinstance(value, _Array) else value


def _stored(value: Any, dtype: np.dtype[Any]) -> Any:
    """An integer loses the bits that do not fit, as in compiled code."""
    return np.array(value).astype(dtype) if isinstance(value, int) else _narrow(value)
