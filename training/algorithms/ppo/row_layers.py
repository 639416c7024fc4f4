"""The layers of `ActionScorer` that take most of its time, as fused operations for a CPU.

These matrices are long and thin. In plain torch the sums, gathers and ReLUs between the products would
each go over them again. None of these layers has a second derivative, or one by its input data.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, from_numpy
from torch.autograd.function import once_differentiable

from gamenight.envs.support.arrays import Floats
from gamenight.training.algorithms.ppo.row_kernels import row_kernels, sparse_product, sparse_product_back


def _array(tensor: Tensor) -> Any:
    return np.ascontiguousarray(tensor.numpy(force=True))


def _transposed(tensor: Tensor) -> Floats:
    return np.ascontiguousarray(tensor.numpy(force=True).T)


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)


class EmbedAndPool(torch.autograd.Function):
    """relu(features @ weight.T + bias), and the mean of each position's rows of that."""

    @staticmethod
    def forward(
        context: Any, features: Tensor, owners: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        counts = np.diff(_array(offsets)).astype(np.float32)[:, None]
        rows, sums = np.empty((len(features), len(bias)), np.float32), _zeros(len(counts), len(bias))
        given = _array(features), _array(owners)
        row_kernels(len(bias)).embed(*given, _transposed(weight), _array(bias)[None], rows, sums)
        context.saved = (*given, rows), counts
        return from_numpy(rows), from_numpy(sums / counts)

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_rows: Tensor, of_means: Tensor) -> tuple[Tensor | None, ...]:
        (features, owners, rows), counts = context.saved
        width, grads = rows.shape[1], (_array(of_rows), _array(of_means) / counts)
        of_weight, of_bias = _zeros(features.shape[1], width), _zeros(1, width)
        row_kernels(width).embed_back(features, owners, rows, *grads, of_weight, of_bias)
        return None, None, None, from_numpy(of_weight.T), from_numpy(of_bias[0])


class MixAndScore(torch.autograd.Function):
    """relu(rows @ weight.T + their position's `added`) @ scoring.T."""

    @staticmethod
    def forward(
        context: Any, rows: Tensor, owners: Tensor, weight: Tensor, added: Tensor, scoring: Tensor
    ) -> Tensor:
        mixed, scores = np.empty(rows.shape, np.float32), np.empty(len(rows), np.float32)
        given = _array(rows), _array(owners)
        row_kernels(len(weight)).mix(
            *given, _transposed(weight), _array(added), _array(scoring), mixed, scores
        )
        context.saved = (*given, _array(weight).copy(), _array(scoring).copy(), mixed), added.shape
        return from_numpy(scores)

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_scores: Tensor) -> tuple[Tensor | None, ...]:
        saved, (positions, width) = context.saved
        of_rows, of_weight = np.empty_like(saved[0]), _zeros(width, width)
        of_added, of_scoring = _zeros(positions, width), _zeros(1, width)
        row_kernels(width).mix_back(saved, _array(of_scores), of_rows, of_weight, of_added, of_scoring)
        return (
            from_numpy(of_rows),
            None,
            from_numpy(of_weight.T),
            from_numpy(of_added),
            from_numpy(of_scoring),
        )


class SparseLinear(torch.autograd.Function):
    """inputs @ weight.T + bias, for inputs that are mostly 0."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.inputs = _array(inputs)
        out = _array(bias)[None].repeat(len(inputs), 0)
        sparse_product(context.inputs, _transposed(weight), out)
        return from_numpy(out)

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_out: Tensor) -> tuple[None, Tensor, Tensor]:
        of_weight = _zeros(context.inputs.shape[1], of_out.shape[1])
        sparse_product_back(context.inputs, _array(of_out), of_weight)
        return None, from_numpy(of_weight.T.copy()), of_out.sum(0)


embed_and_pool: Callable[..., tuple[Tensor, Tensor]] = EmbedAndPool.apply
mix_and_score: Callable[..., Tensor] = MixAndScore.apply
sparse_linear: Callable[..., Tensor] = SparseLinear.apply
