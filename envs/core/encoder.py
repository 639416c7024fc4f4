"""Observations and action features: one flat float32 buffer each, with named slices."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.envs.compiler.jit import disjoint, kernel
from gamenight.envs.compiler.prefetch import prefetch
from gamenight.envs.core.definition import Encoding, Rules
from gamenight.envs.core.fields import dtype_of, fields_of
from gamenight.envs.core.moves import moves_of, zero
from gamenight.envs.support.arrays import Floats, Ints, Records


class Slice(NamedTuple):
    start: int
    stop: int
    shape: tuple[int, ...]
    meaning: str


class Encoder:
    """The layout of an observation, or of a row of action features."""

    def __init__(self, kind: str, encoding: Encoding, rules: Rules) -> None:
        dtype = dtype_of(encoding.layout, encoding.sizes)
        self.name = f"{kind}-v{encoding.version}"
        self.size = 0
        self.slices: dict[str, Slice] = {}
        for name, declared in fields_of(encoding.layout).items():
            shape = dtype[name].shape
            self.slices[name] = Slice(self.size, self.size + math.prod(shape), shape, declared.meaning)
            self.size += math.prod(shape)
        build = _action_kernel if kind == "actions" else _observation_kernel
        self.write = build(rules, encoding.fill, dtype)

    def unpack(self, values: Floats) -> dict[str, Floats]:
        """The named, shaped slices of one buffer, or of a stack of them."""
        return {
            name: values[..., part.start : part.stop].reshape(values.shape[:-1] + part.shape)
            for name, part in self.slices.items()
        }

    def __repr__(self) -> str:
        return f"<Encoder {self.name}: {self.size} floats>"


@cache
def _observation_kernel(rules: Rules, fill: Callable[..., None], dtype: np.dtype[Any]) -> Callable[..., None]:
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

    return observe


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
