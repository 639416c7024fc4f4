"""The arithmetic of `row_layers.py`. Weights are by [input, unit], and the units are a multiple of `LANES`.

The rows go through in blocks that stay in the processor's first cache, from one product to the next.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from gamenight.envs.compiler.bits import WORD
from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.lanes import (
    LANES,
    filled,
    load,
    nonzero,
    plus,
    store,
    times_plus,
    total,
    where_positive,
)
from gamenight.envs.compiler.products import product
from gamenight.envs.core.moves import add_members
from gamenight.envs.support.arrays import Floats, Ints

_BLOCK = 60  # rows
_ZERO = np.float32(0)


@compiled
def _add_to(matrix: Floats, row: int, unit: int, lanes: Any) -> None:
    store(matrix, row, unit, plus(load(matrix, row, unit), lanes))


class RowKernels(NamedTuple):
    embed: Callable[..., None]
    embed_back: Callable[..., None]
    mix: Callable[..., None]
    mix_back: Callable[..., None]


@cache
def row_kernels(width: int) -> RowKernels:
    """With the width a constant, the loops over the units unroll. A vector is a matrix of one row."""

    @kernel
    def embed(
        features: Floats, owners: Ints, weight: Floats, bias: Floats, rows: Floats, sums: Floats
    ) -> None:
        for first in range(0, len(rows), _BLOCK):
            last = min(first + _BLOCK, len(rows))
            product(features[first:last], weight, rows[first:last], False)
            for row in range(first, last):
                for unit in range(0, width, LANES):
                    lanes = plus(load(rows, row, unit), load(bias, 0, unit))
                    lanes = where_positive(lanes, lanes)
                    store(rows, row, unit, lanes)
                    _add_to(sums, owners[row], unit, lanes)

    @kernel
    def embed_back(
        features: Floats,
        owners: Ints,
        rows: Floats,
        of_rows: Floats,
        of_sums: Floats,
        of_weight: Floats,
        of_bias: Floats,
    ) -> None:
        grads = np.empty((_BLOCK, width), np.float32)
        for first in range(0, len(rows), _BLOCK):
            last = min(first + _BLOCK, len(rows))
            for row in range(first, last):
                for unit in range(0, width, LANES):
                    grad = plus(load(of_rows, row, unit), load(of_sums, owners[row], unit))
                    grad = where_positive(load(rows, row, unit), grad)
                    store(grads, row - first, unit, grad)
                    _add_to(of_bias, 0, unit, grad)
            product(features[first:last].T, grads, of_weight, True)

    @kernel
    def mix(
        rows: Floats,
        owners: Ints,
        weight: Floats,
        added: Floats,
        scoring: Floats,
        mixed: Floats,
        scores: Floats,
    ) -> None:
        for first in range(0, len(rows), _BLOCK):
            last = min(first + _BLOCK, len(rows))
            product(rows[first:last], weight, mixed[first:last], False)
            for row in range(first, last):
                score = filled(_ZERO)
                for unit in range(0, width, LANES):
                    lanes = plus(load(mixed, row, unit), load(added, owners[row], unit))
                    lanes = where_positive(lanes, lanes)
                    store(mixed, row, unit, lanes)
                    score = times_plus(lanes, load(scoring, 0, unit), score)
                scores[row] = total(score)

    @kernel
    def mix_back(
        saved: tuple[Floats, Ints, Floats, Floats, Floats],
        of_scores: Floats,
        of_rows: Floats,
        of_weight: Floats,
        of_added: Floats,
        of_scoring: Floats,
    ) -> None:
        rows, owners, weight_by_unit, scoring, mixed = saved
        grads, zeros = np.empty((_BLOCK, width), np.float32), filled(_ZERO)
        for first in range(0, len(rows), _BLOCK):
            last = min(first + _BLOCK, len(rows))
            for row in range(first, last):
                of_score = filled(of_scores[row])
                for unit in range(0, width, LANES):
                    lanes = load(mixed, row, unit)
                    grad = where_positive(lanes, times_plus(of_score, load(scoring, 0, unit), zeros))
                    store(grads, row - first, unit, grad)
                    _add_to(of_added, owners[row], unit, grad)
                    store(of_scoring, 0, unit, times_plus(of_score, lanes, load(of_scoring, 0, unit)))
            product(grads[: last - first], weight_by_unit, of_rows[first:last], False)
            product(rows[first:last].T, grads, of_weight, True)

    return RowKernels(embed, embed_back, mix, mix_back)


@compiled
def _list_nonzero(inputs: Floats, row: int, listed: Ints) -> int:
    count, whole = 0, inputs.shape[1] // WORD * WORD
    for first in range(0, whole, WORD):
        bits = 0
        for lane in range(0, WORD, LANES):
            bits |= nonzero(load(inputs, row, first + lane)) << lane
        count = add_members(bits, first, listed, count)
    for column in range(whole, inputs.shape[1]):
        listed[np.uint64(count)] = column  # kept only if it is not 0; this avoids a branch
        count += inputs[row, np.uint64(column)] != 0
    return count


@kernel
def sparse_product(inputs: Floats, weight: Floats, out: Floats) -> None:
    """Adds `inputs @ weight`. Most of an observation is zeros."""
    listed = np.empty(inputs.shape[1], np.uint32)
    for row in range(len(inputs)):
        count = _list_nonzero(inputs, row, listed)
        for low in range(0, out.shape[1], 2 * LANES):
            high = min(low + LANES, out.shape[1] - LANES)
            lows, highs = load(out, row, low), load(out, row, high)
            for column in listed[:count]:
                value = filled(inputs[row, column])
                lows = times_plus(value, load(weight, column, low), lows)
                highs = times_plus(value, load(weight, column, high), highs)
            store(out, row, low, lows)
            store(out, row, high, highs)


@kernel
def sparse_product_back(inputs: Floats, of_out: Floats, of_weight: Floats) -> None:
    listed = np.empty(inputs.shape[1], np.uint32)
    for row in range(len(inputs)):
        count = _list_nonzero(inputs, row, listed)
        for unit in range(0, of_out.shape[1], LANES):
            grad = load(of_out, row, unit)
            for column in listed[:count]:
                added = times_plus(filled(inputs[row, column]), grad, load(of_weight, column, unit))
                store(of_weight, column, unit, added)
