"""The layers of `ActionScorer` that see every legal action, each in one pass over the rows, on a CPU.

These matrices are long and thin. In plain torch the sums, gathers and ReLUs between the products would
each go over them again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gamenight.envs.compiler.jit import disjoint, kernel
from gamenight.envs.support.arrays import Floats, Ints

_ZERO = np.float32(0)


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


class EmbedAndPool(torch.autograd.Function):
    """relu(features @ weight.T + bias), and the mean of each position's rows of that."""

    @staticmethod
    def forward(
        context: Any, features: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        rows, means = features @ weight.T.contiguous(), bias.new_zeros(len(offsets) - 1, len(bias))
        _embed(*_arrays(offsets, bias, rows, means))
        context.save_for_backward(features, offsets, rows)
        return rows, means

    @staticmethod
    def backward(context: Any, of_rows: Tensor, of_means: Tensor) -> tuple[None, None, Tensor, Tensor]:
        features, offsets, rows = context.saved_tensors
        of_sums, of_bias = torch.empty_like(rows), rows.new_zeros(rows.shape[1])
        _embed_back(*_arrays(offsets, rows, of_rows, of_means, of_sums, of_bias))
        return None, None, (features.T @ of_sums).T, of_bias


class MixAndScore(torch.autograd.Function):
    """relu(rows @ weight.T + their position's `added`) @ scoring."""

    @staticmethod
    def forward(
        context: Any, rows: Tensor, offsets: Tensor, weight: Tensor, added: Tensor, scoring: Tensor
    ) -> Tensor:
        mixed = rows @ weight.T.contiguous()
        _mix(*_arrays(offsets, added, mixed))
        context.save_for_backward(rows, offsets, weight, scoring, mixed)
        return mixed @ scoring

    @staticmethod
    def backward(context: Any, of_scores: Tensor) -> tuple[Tensor, None, Tensor, Tensor, Tensor]:
        rows, offsets, weight, scoring, mixed = context.saved_tensors
        of_sums, of_added = torch.empty_like(mixed), mixed.new_zeros(len(offsets) - 1, len(scoring))
        of_scoring = torch.zeros_like(scoring)
        _mix_back(*_arrays(offsets, mixed, scoring, of_scores, of_sums, of_added, of_scoring))
        return of_sums @ weight, None, of_sums.T @ rows, of_added, of_scoring


embed_and_pool: Callable[..., tuple[Tensor, Tensor]] = EmbedAndPool.apply
mix_and_score: Callable[..., Tensor] = MixAndScore.apply


@disjoint
def _embed_row(bias: Floats, share: np.float32, row: Floats, mean: Floats) -> None:
    for unit in range(len(row)):
        row[unit] = _relu(row[unit] + bias[unit])
        mean[unit] += row[unit] * share


@kernel
def _embed(offsets: Ints, bias: Floats, rows: Floats, means: Floats) -> None:
    for owner in range(len(means)):
        share = np.float32(1 / (offsets[owner + 1] - offsets[owner]))
        for row in range(offsets[owner], offsets[owner + 1]):
            _embed_row(bias, share, rows[row], means[owner])


@disjoint
def _embed_row_back(
    row: Floats, of_row: Floats, of_mean: Floats, share: np.float32, of_sum: Floats, of_bias: Floats
) -> None:
    for unit in range(len(row)):
        grad = of_row[unit] + of_mean[unit] * share
        of_sum[unit] = grad if row[unit] > 0 else _ZERO
        of_bias[unit] += of_sum[unit]


@kernel
def _embed_back(
    offsets: Ints, rows: Floats, of_rows: Floats, of_means: Floats, of_sums: Floats, of_bias: Floats
) -> None:
    for owner in range(len(of_means)):
        share = np.float32(1 / (offsets[owner + 1] - offsets[owner]))
        for row in range(offsets[owner], offsets[owner + 1]):
            _embed_row_back(rows[row], of_rows[row], of_means[owner], share, of_sums[row], of_bias)


@disjoint
def _mix_row(added: Floats, row: Floats) -> None:
    for unit in range(len(row)):
        row[unit] = _relu(row[unit] + added[unit])


@kernel
def _mix(offsets: Ints, added: Floats, mixed: Floats) -> None:
    for owner in range(len(added)):
        for row in range(offsets[owner], offsets[owner + 1]):
            _mix_row(added[owner], mixed[row])


@disjoint
def _mix_row_back(
    row: Floats, scoring: Floats, of_score: np.float32, of_sum: Floats, of_added: Floats, of_scoring: Floats
) -> None:
    for unit in range(len(row)):
        grad = of_score * scoring[unit]
        of_sum[unit] = grad if row[unit] > 0 else _ZERO
        of_added[unit] += of_sum[unit]
        of_scoring[unit] += of_score * row[unit]


@kernel
def _mix_back(
    offsets: Ints,
    mixed: Floats,
    scoring: Floats,
    of_scores: Floats,
    of_sums: Floats,
    of_added: Floats,
    of_scoring: Floats,
) -> None:
    for owner in range(len(of_added)):
        for row in range(offsets[owner], offsets[owner + 1]):
            _mix_row_back(mixed[row], scoring, of_scores[row], of_sums[row], of_added[owner], of_scoring)


@disjoint
def _relu(value: np.float32) -> np.float32:
    """Like torch's it keeps NaN, so that a run whose weights overflow is noticed."""
    return _ZERO if value < 0 else value
