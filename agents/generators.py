"""Keeping a user's factory or algorithm away from the caller's global random generators.

Loading a model often draws from them, or reseeds them, as Stable-Baselines3 does.
"""

import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from gamenight.envs.core.streams import derive_seed

T = TypeVar("T")

_lock = threading.RLock()


class _Generator(NamedTuple):
    get: Callable[[], Any]
    put: Callable[[Any], object]
    seed: Callable[[int], object]


def _global_generators() -> dict[str, _Generator]:
    found = {
        "random": _Generator(random.getstate, random.setstate, random.seed),
        "numpy": _Generator(partial(np.random.get_state, legacy=False), np.random.set_state, np.random.seed),
    }
    if torch := sys.modules.get("torch"):  # it is never imported for this
        devices = [torch.default_generator, *torch.cuda.default_generators]
        for one in devices:
            found[f"torch {one.device}"] = _Generator(one.get_state, one.set_state, one.manual_seed)
        if torch.backends.mps.is_available():
            mps = torch.mps
            found["torch mps"] = _Generator(mps.get_rng_state, mps.set_rng_state, mps.manual_seed)
    return found


def _as_bytes(state: Any) -> bytes:
    return pickle.dumps(state.numpy() if hasattr(state, "numpy") else state)


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seeds the global generators for a while, and then gives the caller's states back."""
    generators = _global_generators()
    before = {name: generator.get() for name, generator in generators.items()}
    try:
        for name, generator in generators.items():
            generator.seed(derive_seed(seed, name) % 2**32)
        yield
    finally:
        for name, generator in generators.items():
            generator.put(before[name])


class OwnGenerators:
    """An agent's own states of the global generators that its factory touched. They follow from its seed."""

    def __init__(self) -> None:
        self._states: dict[str, Any] = {}

    def call_factory(self, factory: Callable[[], T], seed: int) -> T:
        with _lock:
            before = {name: generator.get() for name, generator in _global_generators().items()}
            try:
                return factory()
            finally:
                for name, generator in _global_generators().items():
                    if name not in before or _as_bytes(before[name]) != _as_bytes(generator.get()):
                        self._take_over(name, generator, before.get(name), seed)

    def _take_over(self, name: str, generator: _Generator, callers: Any, seed: int) -> None:
        generator.seed(derive_seed(seed, name) % 2**32)
        self._states[name] = generator.get()
        if callers is None:  # the factory was the first to import it, so the caller has not seeded it
            generator.seed(random.SystemRandom().getrandbits(32))
        else:
            generator.put(callers)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        if not self._states:
            yield
            return
        with _lock:
            self._swap()
            try:
                yield
            finally:
                self._swap()

    def _swap(self) -> None:
        for name, generator in _global_generators().items():
            if name in self._states:
                state, self._states[name] = self._states[name], generator.get()
                generator.put(state)
