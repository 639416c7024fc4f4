"""Observations and action features: one flat buffer each, with named slices."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from gamenight.envs.compiler.jit import compiled, disjoint, kernel, unchecked
from gamenight.envs.compiler.native import address_of, call
from gamenight.envs.compiler.prefetch import prefetch
from gamenight.envs.core.definition import Encoding, Rules
from gamenight.envs.core.fields import dtype_of, fields_of
from gamenight.envs.core.moves import moves_of, zero
from gamenight.envs.support.arrays import Floats, Ints, Records
from gamenight.envs.support.errors import one_of

FLOAT32, UINT8 = np.dtype(np.float32), np.dtype(np.uint8)
BYTE_SCALE = 255  # what 1.0 is as uint8
_DTYPES: dict[object, np.dtype[Any]] = {
    key: dtype for dtype in (FLOAT32, UINT8) for key in (dtype.name, dtype.type, dtype)
}


# Looking a float up is several times quicker than converting a whole number to one.
_FRACTIONS = np.minimum(np.arange(64) / np.maximum(np.arange(32), 1)[:, None], 1).astype(np.float32)


@compiled
def fraction(part: int, whole: int) -> float:
    """`min(1, part / whole)`, quickly, for a part from 0 to 63 and a whole from 1 to 31."""
    quotient: float = _FRACTIONS[whole & 31, part & 63]
    return quotient


def observation_dtype(given: DTypeLike) -> np.dtype[Any]:
    try:
        return _DTYPES[given]
    except (KeyError, TypeError):
        return _DTYPES[one_of("dtype", given, ("float32", "uint8"))]


class Slice(NamedTuple):
    start: int
    stop: int
    shape: tuple[int, ...]
    meaning: str


class Encoder:
    """The layout of an observation, or of a row of action features."""

    def __init__(self, kind: str, encoding: Encoding, rules: Rules) -> None:
        dtype = dtype_of(encoding.layout, encoding.sizes)
        self.kind = kind
        self.name = f"{kind}-v{encoding.version}"
        self.size = 0
        self.slices: dict[str, Slice] = {}
        for name, declared in fields_of(encoding.layout).items():
            shape = dtype[name].shape
            self.slices[name] = Slice(self.size, self.size + math.prod(shape), shape, declared.meaning)
            self.size += math.prod(shape)
        if kind == "actions":
            self.write = _action_kernel(rules, encoding.fill, dtype)
        else:
            self.writers = _observation_kernels(rules, encoding.fill, dtype)  # by dtype
            self._position_dtype = dtype_of(rules.position)
            self._entries: dict[np.dtype[Any], Callable[..., None]] = {}

    def encode_one(self, position: bytearray, setup: Records, seat: int, dtype: np.dtype[Any]) -> Floats:
        out = np.empty(self.size, dtype)
        if not (entry := self._entries.get(dtype)):
            one, records = np.zeros(1, np.int64), np.zeros(1, self._position_dtype)
            address = address_of(self.writers[dtype], one, records, setup, one, one, out[None])
            observe = unchecked(_kernel_for_one(self._position_dtype), address, position, setup, seat, out)
            entry = self._entries[dtype] = partial(observe, address)
        entry(position, setup, seat, out)
        return out

    def unpack(self, values: Floats) -> dict[str, Floats]:
        """The named, shaped slices of one buffer, or of a stack of them."""
        return {
            name: values[..., part.start : part.stop].reshape(values.shape[:-1] + part.shape)
            for name, part in self.slices.items()
        }

    def __getstate__(self) -> dict[str, Any]:
        """Machine code stays in its process."""
        return vars(self) | {"_entries": {}}

    def __repr__(self) -> str:
        return f"<Encoder {self.name}: {self.size} floats>"


@cache
def _observation_kernels(
    rules: Rules, fill: Callable[..., None], dtype: np.dtype[Any]
) -> dict[np.dtype[Any], Callable[..., None]]:
    seen = moves_of(rules).seen

    @disjoint
    def write(position: Any, setup: Any, seat: int, out: Any) -> None:
        fill(position, setup, seat, out)

    @kernel
    def observe(
        games: Ints, positions: Records, setups: Records, setup_of: Ints, seats: Ints, out: Floats
    ) -> None:
        scratch = np.empty_like(positions[:1])
        records = out.reshape(-1).view(dtype)
        for game in games:
            prefetch(out, game + 1)
            zero(out[game])
            setup = setups[setup_of[game]]
            write(seen(positions, game, setup, seats[game], scratch), setup, seats[game], records[game])

    @kernel
    def observe_bytes(
        games: Ints, positions: Records, setups: Records, setup_of: Ints, seats: Ints, out: Ints
    ) -> None:
        scratch, floats = np.empty_like(positions[:1]), np.zeros(out.shape[1], np.float32)
        records = floats.view(dtype)
        for game in games:
            prefetch(out, game + 1)
            setup = setups[setup_of[game]]
            write(seen(positions, game, setup, seats[game], scratch), setup, seats[game], records[0])
            _move_to_bytes(floats, out[game])

    return {FLOAT32: observe, UINT8: observe_bytes}


@cache
def _kernel_for_one(position_dtype: np.dtype[Any]) -> Callable[..., None]:
    @kernel
    def observe_one(observe: int, position: bytearray, setup: Records, seat: int, out: Floats) -> None:
        """The arrays that a batch's kernel takes are far quicker to make here than in Python."""
        first, seats = np.zeros(1, np.int64), np.full(1, seat, np.int64)
        rest = np.frombuffer(position, position_dtype), setup, first, seats, out.reshape(1, len(out))
        call(observe, first, rest)

    return observe_one


@disjoint
def _move_to_bytes(floats: Floats, out: Ints) -> None:
    """It leaves zeros."""
    for index in range(len(out)):
        rounded = np.int32(floats[index] * np.float32(BYTE_SCALE) + np.float32(0.5))
        out[index] = min(max(rounded, np.int32(0)), np.int32(BYTE_SCALE))
        floats[index] = 0


@cache
def _action_kernel(rules: Rules, fill: Callable[..., None], dtype: np.dtype[Any]) -> Callable[..., None]:
    seen = moves_of(rules).seen

    @disjoint
    def write(position: Any, setup: Any, actions: Ints, rows: Records) -> None:
        fill(position, setup, actions, rows)

    @kernel
    def describe_actions(
        games: Ints,
        positions: Records,
        setups: Records,
        setup_of: Ints,
        actions: Ints,
        offsets: Ints,
        out: Floats,
    ) -> None:
        scratch = np.empty_like(positions[:1])
        flat = out.reshape(-1)
        rows = flat.view(dtype)
        for game in games:
            first, last = offsets[game], offsets[game + 1]
            if first == last:
                continue
            zero(flat[first * out.shape[1] : last * out.shape[1]])
            setup = setups[setup_of[game]]
            position = seen(positions, game, setup, positions[game].player, scratch)
            write(position, setup, actions[first:last], rows[first:last])

    return describe_actions
