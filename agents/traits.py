"""Digests of what decides an agent's play: its weights, attributes and code, and the globals that it reads.

Users' code and objects are read in full. Of other libraries' objects, only the arrays are.
"""

import enum
import hashlib
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from gamenight.agents.agent import BatchAgent
from gamenight.agents.checkpoint import Checkpoint
from gamenight.envs import Game
from gamenight.envs.compiler.fingerprint import names_in

WEIGHTS = "weights"

_PLAIN = (type(None), int, float, complex, str, bytes, PurePath, enum.Enum, np.generic, Game)
_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib"))
# A model may have billions of numbers, and a client a web of objects, so a large value is only sampled.
_MOST_NUMBERS = 2**16
_MOST_OBJECTS = 20_000
_DEEPEST = 24


def traits_of(agent: object, factory: object = None) -> dict[str, str]:
    """A digest for each part, by a name that a message can show."""
    reader = _Reader({getattr(factory, "__module__", None), type(agent).__module__})
    reader.add("factory", factory)
    reader.add("class", type(agent))
    if reader.is_users(type(agent).__module__) and hasattr(agent, "__dict__"):
        for name, value in list(vars(agent).items()):
            reader.add(f"attribute {name}", value)
    else:
        reader.add("state", agent)
    return reader.traits | {WEIGHTS: _digest(sorted(reader.weights))}


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def _sampled(array: Any) -> bytes:
    """Of NumPy's, or torch's."""
    flat = array.reshape(-1)
    sample = flat[:: 1 + len(flat) // _MOST_NUMBERS]
    if not isinstance(sample, np.ndarray):
        sample = sample.detach().cpu().double().numpy()
    return repr(tuple(array.shape)).encode() + (b"" if sample.dtype.hasobject else sample.tobytes())


class _Reader:
    def __init__(self, modules: set[str | None]) -> None:
        self.traits: dict[str, str] = {}
        self.weights: set[bytes] = set()
        self._modules = modules

    def is_users(self, module: str | None) -> bool:
        """The agent's own module, or any that is neither installed nor ours."""
        if not module or module.partition(".")[0] in ("gamenight", "builtins"):
            return False
        file = getattr(sys.modules.get(module), "__file__", None)
        return module in (*self._modules, "__main__") or bool(file and not file.startswith(_INSTALLED))

    def add(self, name: str, value: object) -> None:
        if name not in self.traits:
            self.traits[name] = ""  # code may refer to itself
            self.traits[name] = _digest(self._parts(value, True, {}, _DEEPEST))

    def _parts(self, value: Any, in_full: bool, seen: dict[int, object], depth: int) -> Iterator[bytes]:
        if isinstance(value, _PLAIN):
            if in_full:
                yield hex(value).encode() if type(value) is int else ascii(value).encode()
        elif id(value) not in seen and len(seen) < _MOST_OBJECTS and depth:
            seen[id(value)] = value
            own, children, in_full = self._opened(value, in_full)
            yield from own
            for child in list(islice(children, _MOST_OBJECTS)):
                yield from self._parts(child, in_full, seen, depth - 1)

    def _opened(self, value: Any, in_full: bool) -> tuple[list[bytes], Iterable[object], bool]:
        """A value's own bytes, the values inside it, and whether to read those in full."""
        torch = sys.modules.get("torch")
        if isinstance(value, Checkpoint):
            self.weights |= {_digest(map(_sampled, value.weights.values())).encode()}
            return [], [value.description.temperature], True
        if torch and isinstance(value, torch.nn.Parameter):
            self.weights |= {_digest([_sampled(value)]).encode()}
            return [], [], False
        if isinstance(value, np.ndarray) or (torch and isinstance(value, torch.Tensor)):
            return [_sampled(value)], [], False
        if isinstance(value, BatchAgent):
            return [], value.made_of(), True
        if isinstance(value, Mapping):
            return [], (part for item in list(islice(value.items(), _MOST_OBJECTS)) for part in item), in_full
        if isinstance(value, list | tuple):
            return [], value, in_full
        if isinstance(value, set | frozenset):
            members = (ascii(one) for one in islice(value, _MOST_OBJECTS) if isinstance(one, _PLAIN))
            return [], sorted(members), in_full
        if isinstance(value, CodeType):
            return [value.co_code], [value.co_names, value.co_consts], True
        if isinstance(value, partial):
            return [], [value.func, value.args, value.keywords], in_full
        if isinstance(value, MethodType):
            return [], [value.__func__, value.__self__], in_full
        if isinstance(value, property):
            return [], [value.fget], in_full
        if isinstance(value, FunctionType | type):
            return self._code(value)
        if isinstance(value, ModuleType):
            return [], [], False
        is_users = self.is_users(type(value).__module__)
        slots = [getattr(value, name, None) for name in getattr(type(value), "__slots__", ()) if is_users]
        attributes = dict(getattr(value, "__dict__", {}))
        return [], [*[type(value)] * is_users, *attributes.values(), *slots], is_users

    def _code(self, value: FunctionType | type) -> tuple[list[bytes], Iterable[object], bool]:
        name = f"{value.__module__}.{value.__qualname__}"
        if not self.is_users(value.__module__):
            return [], [name] if isinstance(value, type) else [], True
        if isinstance(value, type):
            for key, member in list(vars(value).items()):
                if isinstance(member, FunctionType) or not key.startswith("__"):
                    self.add(f"{name}.{key}", getattr(member, "__func__", member))
            return [], [name, *value.__bases__], True
        names = set(names_in(value.__code__))
        self._add_globals(value.__globals__, names)
        for key, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            try:
                self.add(f"{name}.{key}", cell.cell_contents)
            except ValueError:  # the cell is empty
                continue
        return [], [value.__code__, value.__defaults__, value.__kwdefaults__], True

    def _add_globals(self, namespace: dict[str, Any], names: set[str]) -> None:
        for key in sorted(names & namespace.keys()):
            value, name = namespace[key], f"{namespace.get('__name__')}.{key}"
            if key.startswith("__"):
                continue
            self.add(name, value)
            if isinstance(value, ModuleType) and self.is_users(value.__name__):
                self._add_globals(vars(value), names - {key})
