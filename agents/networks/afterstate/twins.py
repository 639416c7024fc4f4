"""Finding the stops of a turn whose afterstates read the same, so that the network values only the first."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.layers import Described
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.support.arrays import Floats, Ints

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_NONE = -1


class Seen(NamedTuple):
    """A hash table with open addressing."""

    keys: Ints
    stops: Ints


@compiled
def none_seen(stops: int) -> Seen:
    return Seen(np.empty(2 * stops + 1, np.uint64), np.full(2 * stops + 1, _NONE, np.int32))


@compiled
def _mixed(bits: np.uint64) -> np.uint64:
    bits = (bits ^ bits >> _HALF) * _MIXER
    bits = (bits ^ bits >> _HALF) * _MIXER
    return bits ^ bits >> _HALF


@compiled
def first_twin(seen: Seen, stop: int, described: Described, leads: Floats) -> int:
    """The first stop with these leads and facts, in any order of the slots. It may be this one."""
    facts, amounts = described.facts, described.amounts.view(np.uint32)
    key = np.uint64(0)
    for seat in range(len(facts)):
        key = _mixed(key + np.uint64(np.float32(leads[seat]).view(np.uint32)))
        for slot in range(facts.shape[1]):
            key += _mixed(np.uint64(facts[seat, slot]) << _HALF | np.uint64(amounts[seat, slot]))
    entry: int | np.int64 = np.int64((key >> _HALF) * np.uint64(len(seen.keys)) >> _HALF)
    while seen.stops[entry] != _NONE and seen.keys[entry] != key:
        entry = entry + 1 if entry + 1 < len(seen.keys) else 0
    if seen.stops[entry] == _NONE:
        seen.keys[entry], seen.stops[entry] = key, stop
    return int(seen.stops[entry])
