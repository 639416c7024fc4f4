"""The value network's forward pass in compiled code, so that checkpoints play without torch."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gamenight.agents.networks.afterstate.inputs import ValueInputs
from gamenight.envs import GamenightError
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.compiler.lanes import LANES, filled, load, plus, store, times_plus, total, where_positive
from gamenight.envs.compiler.products import product
from gamenight.envs.support.arrays import Floats, Ints, Tensors

WITHOUT_SLOPE, NAME = NAMES = ("lookahead-v0", "lookahead-v1")
_ZERO = np.float32(0)


class Model(NamedTuple):
    """Mirrors `gamenight.training.algorithms.afterstate_td.network`.

    Matrices are by [input, unit], with zeros added up to a multiple of `LANES` units.
    """

    table: Floats
    gains: Floats  # by stage, with a first row of ones for a fact that is none
    join: Floats  # seat after seat
    trunk: Floats  # a matrix for each layer
    value: Floats  # to each seat's logit, each seat's margin to come, and the slope
    biases: Floats  # of the table, the join and the trunk
    value_bias: Floats
    skip: Floats  # one row, from a seat's own units to its points to come
    score_unit: float
    margin_weight: float
    rival_noise: float


def model_of(
    name: str, weights: Tensors, config: Mapping[str, Any], inputs: ValueInputs, seats: int
) -> Model:
    """Checks every shape, since compiled code will not."""
    if inputs.name not in weights:
        raise GamenightError(f"{name} does not read {inputs.name}, as this release does: train it again")
    width = weights.get("bias", np.zeros(0)).size
    trunk = [f"trunk.{index}" for index in range(sum(key.startswith("trunk") for key in weights) // 2)]
    optional = {"slope.weight": np.zeros((1, width)), "slope.bias": np.zeros(1), "skip": np.zeros(width)}
    weights = optional | weights
    linear = {"join": (width, seats * width), "value": (2 * seats, width), "slope": (1, width)}
    shapes: dict[str, tuple[int, ...]] = {inputs.name: (inputs.facts.kinds, width)}
    shapes |= {"bias": (width,), "skip": (width,)}
    if inputs.facts.stages:
        shapes["gains"] = (inputs.facts.stages, width)
    for layer, shape in (linear | dict.fromkeys(trunk, (width, width))).items():
        shapes |= {f"{layer}.weight": shape, f"{layer}.bias": shape[:1]}
    if not width or shapes != {key: array.shape for key, array in weights.items()}:
        raise GamenightError(f"{name} is damaged: its weights do not have the shapes of its network")
    try:
        score_unit, margin_weight = float(config["score_unit"]), float(config["margin_weight"])
    except (KeyError, TypeError, ValueError):
        raise GamenightError(f"{name} is damaged: its config lacks score_unit or margin_weight") from None
    rival_noise = config.get("rival_noise", 0)
    if not (isinstance(rival_noise, int | float) and rival_noise >= 0):
        raise GamenightError(f"{name} is damaged: its rival_noise is not a number from 0 up")
    join = _padded(weights["join.weight"].T.reshape(seats, width, width), 2)
    return Model(
        _padded(weights[inputs.name], 1),
        _padded(np.vstack([np.ones(width), weights.get("gains", np.zeros((0, width)))]), 1),
        join.reshape(-1, join.shape[2]),
        _padded(np.reshape([weights[f"{layer}.weight"].T for layer in trunk], (len(trunk), width, width)), 2),
        _padded(np.concatenate([weights["value.weight"], weights["slope.weight"]]).T, 2),
        _padded(np.array([weights["bias"], *(weights[f"{layer}.bias"] for layer in ("join", *trunk))]), 1),
        _padded(np.concatenate([weights["value.bias"], weights["slope.bias"]])[None], 1),
        _padded(weights["skip"][None], 1),
        score_unit,
        margin_weight,
        float(rival_noise),
    )


def _padded(array: Floats, axes: int) -> Floats:
    """Along so many of the last axes."""
    added = [-length % LANES if axis >= array.ndim - axes else 0 for axis, length in enumerate(array.shape)]
    padded = np.zeros(np.add(array.shape, added), np.float32)
    padded[tuple(map(slice, array.shape))] = array
    return padded


class Described(NamedTuple):
    """An afterstate's facts, by [seat, slot]."""

    facts: Ints
    amounts: Floats


@compiled
def sum_rows(model: Model, described: Described, sums: Floats) -> None:
    """The first layer before its ReLU, by [seat, unit]."""
    facts, amounts = described
    for seat in range(len(facts)):
        for unit in range(0, sums.shape[1], LANES):
            lanes = load(model.biases, 0, unit)
            for slot in range(facts.shape[1]):
                lanes = times_plus(
                    filled(amounts[seat, slot]), load(model.table, facts[seat, slot], unit), lanes
                )
            store(sums, seat, unit, lanes)


@compiled
def list_changes(first: Described, now: Described, seat: int, changed: Ints) -> int:
    """The slots in which a seat's facts differ. Among a decision's afterstates they are few."""
    count = 0
    for slot in range(len(changed)):
        changed[np.uint64(count)] = slot  # kept only if it differs; this avoids a branch
        is_other_fact = now.facts[seat, slot] != first.facts[seat, slot]
        count += is_other_fact | (now.amounts[seat, slot] != first.amounts[seat, slot])
    return count


@compiled
def gains_row(model: Model, described: Described, seat: int) -> int:
    return int(
        max(0, described.facts[seat, described.facts.shape[1] - 1] - len(model.table) + len(model.gains))
    )


@compiled
def first_layer(
    model: Model, first: Described, sums: Floats, now: Described, seat: int, changed: Ints, out: Floats
) -> None:
    """A seat's units, from the `sums` of another afterstate. `out` has one row."""
    table, stage = model.table, gains_row(model, now, seat)
    for unit in range(0, table.shape[1], LANES):
        added, removed = load(sums, seat, unit), filled(_ZERO)
        for slot in changed:
            added = times_plus(
                filled(now.amounts[seat, slot]), load(table, now.facts[seat, slot], unit), added
            )
            old = load(table, first.facts[seat, slot], unit)
            removed = times_plus(filled(-first.amounts[seat, slot]), old, removed)
        lanes = plus(added, removed)
        store(
            out,
            0,
            unit,
            times_plus(where_positive(lanes, lanes), load(model.gains, stage, unit), filled(_ZERO)),
        )


@compiled
def skipped(model: Model, units: Floats, row: int) -> float:
    """The points to come that the skip connection reads from a row of a seat's units."""
    lanes = filled(_ZERO)
    for unit in range(0, units.shape[1], LANES):
        lanes = times_plus(load(units, row, unit), load(model.skip, 0, unit), lanes)
    return float(total(lanes))


@compiled
def upper_layers(model: Model, seats: Floats, join_bias: Floats, hidden: Floats, outputs: Floats) -> None:
    """From the first layer's units by [row, seat and unit]. `hidden` is two matrices of room to work in."""
    units, added = hidden[0], hidden[1]
    product(seats, model.join, units, False)
    for row in range(len(seats)):
        for unit in range(0, units.shape[1], LANES):
            lanes = plus(load(units, row, unit), load(join_bias, 0, unit))
            store(units, row, unit, where_positive(lanes, lanes))
    for layer in range(len(model.trunk)):
        product(units[: len(seats)], model.trunk[layer], added, False)
        for row in range(len(seats)):
            for unit in range(0, units.shape[1], LANES):
                lanes = plus(load(added, row, unit), load(model.biases, 2 + layer, unit))
                store(units, row, unit, plus(load(units, row, unit), where_positive(lanes, lanes)))
    for row in range(len(seats)):
        for unit in range(0, outputs.shape[1], LANES):
            store(outputs, row, unit, load(model.value_bias, 0, unit))
    product(units[: len(seats)], model.value, outputs, True)
