"""The layers of PPO that take most of its time, as fused operations for float32 on a CPU.

These matrices are long and thin. In plain torch the sums, gathers and ReLUs between the products would
each go over them again. Each layer's `plain` is the same in torch, and gives its second derivatives.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, from_numpy
from torch.nn.functional import linear

from gamenight.envs.support.arrays import Floats
from gamenight.training.algorithms.policy_network import Inputs
from gamenight.training.algorithms.ppo import softmax_kernels
from gamenight.training.algorithms.ppo.row_kernels import row_kernels, sparse_product, sparse_product_back

Grads = tuple[Tensor | None, ...]


def _array(tensor: Tensor) -> Any:
    return np.ascontiguousarray(tensor.numpy(force=True))


def _transposed(tensor: Tensor) -> Floats:
    return np.ascontiguousarray(tensor.numpy(force=True).T)


def _zeros(*shape: int) -> Floats:
    return np.zeros(shape, np.float32)


def _by_torch(plain: Callable[..., Any], inputs: Sequence[Tensor], *of_outputs: Tensor) -> Grads:
    """A backward pass that can itself be differentiated."""
    # Through views, or an input that was made from another would pass its gradient on to that one twice.
    views = [one.view_as(one) for one in inputs]
    wanted = [one for one in views if one.requires_grad]
    grads = iter(torch.autograd.grad(plain(*views), wanted, of_outputs, create_graph=True))
    return tuple(next(grads) if one.requires_grad else None for one in views)


class EmbedAndPool(torch.autograd.Function):
    @staticmethod
    def plain(
        features: Tensor, owners: Tensor, offsets: Tensor, weight: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        rows, counts = linear(features, weight, bias).relu(), offsets.diff()[:, None]
        return rows, rows.new_zeros(len(counts), len(bias)).index_add(0, owners, rows) / counts

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        features, owners, offsets, weight, bias = map(_array, inputs)
        rows, sums = np.empty((len(features), len(bias)), np.float32), _zeros(len(offsets) - 1, len(bias))
        row_kernels(len(bias)).embed(features, owners, weight.T.copy(), bias[None], rows, sums)
        context.counts = np.diff(offsets).astype(np.float32)[:, None]
        context.save_for_backward(*inputs, output := from_numpy(rows))
        return output, from_numpy(sums / context.counts)

    @staticmethod
    def backward(context: Any, of_rows: Tensor, of_means: Tensor) -> Grads:
        *inputs, rows = context.saved_tensors
        if torch.is_grad_enabled():
            return _by_torch(EmbedAndPool.plain, inputs, of_rows, of_means)
        features, owners, width = _array(inputs[0]), _array(inputs[1]), rows.shape[1]
        grads = _array(of_rows), _array(of_means) / context.counts
        of_weight, of_bias = _zeros(features.shape[1], width), _zeros(1, width)
        row_kernels(width).embed_back(features, owners, _array(rows), *grads, of_weight, of_bias)
        return None, None, None, from_numpy(of_weight.T), from_numpy(of_bias[0])


class MixAndScore(torch.autograd.Function):
    @staticmethod
    def plain(rows: Tensor, owners: Tensor, weight: Tensor, scoring: Tensor, added: Tensor) -> Tensor:
        return (linear(rows, weight) + added[owners]).relu() @ scoring[0]

    @staticmethod
    def forward(context: Any, *inputs: Tensor) -> Tensor:
        rows, owners, weight, scoring, added = map(_array, inputs)
        mixed, scores = np.empty_like(rows), np.empty(len(rows), np.float32)
        row_kernels(len(weight)).mix(rows, owners, weight.T.copy(), added, scoring, mixed, scores)
        context.save_for_backward(*inputs, from_numpy(mixed))
        return from_numpy(scores)

    @staticmethod
    def backward(context: Any, of_scores: Tensor) -> Grads:
        *inputs, mixed = context.saved_tensors
        if torch.is_grad_enabled():
            return _by_torch(MixAndScore.plain, inputs, of_scores)
        saved, (positions, width) = tuple(map(_array, (*inputs[:4], mixed))), inputs[4].shape
        of_rows, of_weight = np.empty_like(saved[0]), _zeros(width, width)
        of_added, of_scoring = _zeros(positions, width), _zeros(1, width)
        row_kernels(width).mix_back(saved, _array(of_scores), of_rows, of_weight, of_added, of_scoring)
        return (
            from_numpy(of_rows),
            None,
            from_numpy(of_weight.T),
            from_numpy(of_scoring),
            from_numpy(of_added),
        )


class SparseLinear(torch.autograd.Function):
    """For data that are mostly 0."""

    @staticmethod
    def forward(context: Any, data: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        out = _array(bias)[None].repeat(len(data), 0)
        sparse_product(_array(data), _transposed(weight), out)
        context.save_for_backward(data)
        return from_numpy(out)

    @staticmethod
    def backward(context: Any, of_out: Tensor) -> Grads:
        (data,) = context.saved_tensors
        if torch.is_grad_enabled():
            return None, of_out.T @ data, of_out.sum(0)
        of_weight = _zeros(data.shape[1], of_out.shape[1])
        sparse_product_back(_array(data), _array(of_out), of_weight)
        return None, from_numpy(of_weight.T.copy()), of_out.sum(0)


class LogSoftmax(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, scores: Tensor, inputs: Inputs) -> Tensor:
        offsets, shifted = _array(inputs.offsets), _array(scores).copy()
        softmax_kernels.shift(offsets, shifted)
        probs = np.exp(shifted)
        softmax_kernels.normalise(offsets, shifted, probs)
        context.save_for_backward(
            log_probs := from_numpy(shifted), from_numpy(probs), inputs.offsets, inputs.owners
        )
        return log_probs

    @staticmethod
    def backward(context: Any, grad: Tensor) -> Grads:
        log_probs, probs, offsets, owners = context.saved_tensors
        if torch.is_grad_enabled():
            return grad - log_probs.exp() * grad.new_zeros(len(offsets)).index_add(0, owners, grad)[
                owners
            ], None
        of_scores = _array(grad).copy()
        softmax_kernels.centre(_array(offsets), _array(probs), of_scores)
        return from_numpy(of_scores), None


embed_and_pool: Callable[..., tuple[Tensor, Tensor]] = EmbedAndPool.apply
mix_and_score: Callable[..., Tensor] = MixAndScore.apply
sparse_linear: Callable[..., Tensor] = SparseLinear.apply
_log_softmax: Callable[..., Tensor] = LogSoftmax.apply


def log_softmax(scores: Tensor, inputs: Inputs) -> Tensor:
    """`inputs.log_softmax(scores)` in float32, quicker on a CPU."""
    is_plain = scores.is_cpu and scores.shape == inputs.owners.shape
    return _log_softmax(scores.float(), inputs) if is_plain else inputs.log_softmax(scores.float())
