"""Random streams for compiled code: SplitMix64, one 64-bit counter a game."""

import secrets
from collections.abc import Sequence

import numpy as np

from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.fields import Record, dtype_of, field
from gamenight.envs.support.arrays import Ints, Records
from gamenight.envs.support.errors import whole_number

MAX_SEED = 2**64 - 1

_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIXER = np.uint64(0x94D049BB133111EB)


class Stream(Record):
    counter: np.uint64 = field(np.uint64)


STREAM = dtype_of(Stream)


@compiled
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MIXER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MIXER
    return bits ^ (bits >> np.uint64(31))


@compiled
def uniform(stream: Stream) -> float:
    """A number in [0, 1)."""
    stream.counter += _GAMMA
    return float(np.int64(_scramble(stream.counter) >> np.uint64(11))) * 2.0**-53


@compiled
def below(stream: Stream, limit: int) -> int:
    """A whole number from 0 to `limit` - 1."""
    return int(uniform(stream) * limit)


@compiled
def weighted(stream: Stream, weights: Ints, count: int) -> int:
    """An index below `count`, drawn in proportion to its whole-number weight."""
    total = 0
    for index in range(count):
        total += weights[index]
    ticket = below(stream, total)
    passed = 0
    for index in range(count):  # no early exit: a branch on a random number is always mispredicted
        ticket -= weights[index]
        passed += ticket >= 0
    return passed


def checked_seed(seed: object) -> int:
    """`seed` itself, or a fresh one for None."""
    return secrets.randbits(64) if seed is None else whole_number("a seed", seed, 0, MAX_SEED)


def streams_from(seeds: Sequence[int] | Ints) -> Records:
    # Scrambled, so that no arithmetic relation between seeds makes their streams overlap.
    counters = _scramble(np.array(seeds, np.uint64))  # type: ignore[arg-type]
    return np.asarray(counters).view(STREAM)


def derive_seeds(seed: int, purpose: str, count: int) -> Ints:
    """Seeds unrelated to those of any other `seed` or `purpose`. A larger `count` only adds to them."""
    return np.random.SeedSequence(seed, spawn_key=tuple(purpose.encode())).generate_state(count, np.uint64)


def derive_seed(seed: int, purpose: str) -> int:
    return int(derive_seeds(seed, purpose, 1)[0])
