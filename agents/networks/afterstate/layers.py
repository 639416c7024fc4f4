"""The value network's forward pass in compiled code, so that checkpoints play without torch."""

from typing import NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.inputs import ValueInputs
from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.support.arrays import Floats, Ints, Tensors

NAME = "lookahead-v0"
_ZERO = np.float32(0)


class Layers(NamedTuple):
    """Mirrors `gamenight.training.algorithms.afterstate_td.network`. Matrices are by [input, unit]."""

    table: Floats
    join: Floats  # a matrix for each seat
    trunk: Floats  # and for each layer
    value: Floats
    biases: Floats  # of the table, the join and the trunk
    value_bias: Floats


def layers_of(name: str, weights: Tensors, inputs: ValueInputs, seats: int) -> Layers:
    """Checks every shape, since compiled code will not."""
    if inputs.name not in weights:
        raise GamenightError(f"{name} does not read {inputs.name}, as this release does: train it again")
    width, depth = weights.get("bias", np.zeros(0)).size, sum(key.startswith("trunk") for key in weights) // 2
    trunk = [f"trunk.{index}" for index in range(depth)]
    linear = {"join": (width, seats * width), "value": (2 * seats, width)} | dict.fromkeys(
        trunk, (width, width)
    )
    shapes: dict[str, tuple[int, ...]] = {inputs.name: (inputs.facts.kinds, width), "bias": (width,)}
    for layer, shape in linear.items():
        shapes |= {f"{layer}.weight": shape, f"{layer}.bias": shape[:1]}
    if not width or shapes != {key: array.shape for key, array in weights.items()}:
        raise GamenightError(f"{name} is damaged: its weights do not have the shapes of {NAME}")
    parts = (
        weights[inputs.name],
        weights["join.weight"].T.reshape(seats, width, width),
        np.reshape([weights[f"{layer}.weight"].T for layer in trunk], (depth, width, width)),
        weights["value.weight"].T,
        [weights["bias"], *(weights[f"{layer}.bias"] for layer in ("join", *trunk))],
        weights["value.bias"],
    )
    return Layers(*(np.array(part, np.float32, order="C") for part in parts))


@compiled
def update_sums(
    table: Floats, facts: Ints, amounts: Floats, held: Ints, weights: Floats, sums: Floats
) -> None:
    """Brings each seat's first layer from the facts `held` to these. Afterstates differ in only a few."""
    for seat in range(len(facts)):
        for slot in range(facts.shape[1]):
            new, more = facts[seat, slot], amounts[seat, slot]
            old, less = held[seat, slot], weights[seat, slot]
            if (new != old) | (more != less):
                held[seat, slot], weights[seat, slot] = new, more
                for unit in range(table.shape[1]):
                    sums[seat, unit] += more * table[new, unit] - less * table[old, unit]


@compiled
def upper_layers(layers: Layers, seats: Floats, count: int) -> Floats:
    """From the first layer by [seat, row, unit], of `count` rows, to the outputs less their bias."""
    units, biases = np.dot(seats[0, :count], layers.join[0]), layers.biases
    for place in range(1, len(seats)):
        added = np.dot(seats[place, :count], layers.join[place])
        for row in range(count):
            for unit in range(units.shape[1]):
                units[row, unit] += added[row, unit]
    for row in range(len(units)):
        for unit in range(units.shape[1]):
            units[row, unit] = max(_ZERO, units[row, unit] + biases[1, unit])
    for layer in range(len(layers.trunk)):
        added = np.dot(units, layers.trunk[layer])
        for row in range(len(units)):
            for unit in range(units.shape[1]):
                units[row, unit] += max(_ZERO, added[row, unit] + biases[2 + layer, unit])
    outputs: Floats = np.dot(units, layers.value)
    return outputs
