"""Running an algorithm's iterations, and catching the slips that a new one is likely to have."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from gamenight.envs import GamenightError
from gamenight.envs.support.errors import as_integer, quote
from gamenight.training.algorithms.base import Algorithm, copied

_TRAINERS_OWN = ("steps", "seconds", "steps_per_second", "training_seconds")
_REHEARSED = 2  # iterations. What the first leaves behind may show only in the second.


def iterated(algorithm: Algorithm[Any]) -> dict[str, float]:
    """One iteration, and what to log of it."""
    before, name = algorithm.steps, type(algorithm).__name__
    with algorithm.plan.seeded_globals(f"iteration {before}"):
        row: object = algorithm.iterate()
    if (steps := as_integer(algorithm.steps)) is None or steps <= before:
        hint = ", as end_iteration() does" if hasattr(algorithm, "end_iteration") else ""
        raise GamenightError(f"{name}.iterate must add its decisions to self.steps{hint}")
    algorithm.steps = steps
    if not isinstance(row, Mapping | None):
        raise GamenightError(f"{name}.iterate must return a dict of numbers to log, not {quote(row)}")
    return {str(key): _number(name, key, value) for key, value in (row or {}).items()}


def _number(name: str, key: object, value: Any) -> float:
    if key in _TRAINERS_OWN:
        raise GamenightError(f"{name}.iterate cannot log {key}, which the trainer does; choose another name")
    try:
        return float(value.item() if hasattr(value, "item") else value)
    except (TypeError, ValueError, RuntimeError):
        raise GamenightError(f"{name}.iterate must log one number as {key}, not {quote(value)}") from None


def rehearse(algorithm: Algorithm[Any]) -> None:
    """The warm-up of a user's algorithm. It plays the start twice, to see if a resumed run would differ."""
    steps, saved = algorithm.steps, copied("state_dict", algorithm.state_dict())
    reached = []
    for _ in range(2):
        for _ in range(_REHEARSED):
            iterated(algorithm)
        reached.append(copied("weights", algorithm.weights()))
        algorithm.load_state_dict(copied("state_dict", saved))
        algorithm.steps = steps
    first, second = reached
    is_exact = algorithm.config.device.strip().lower() == "cpu"
    if is_exact and not all(np.array_equal(first[name], second[name], equal_nan=True) for name in first):
        warnings.warn(
            f"{type(algorithm).__name__} does not repeat itself from a save, so a resumed run will differ; "
            "put all that iterate changes in also_saved or state_dict, and draw from self.rng()",
            stacklevel=1,
        )
