"""The softmax over each position's legal actions, as one operation for a CPU."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gamenight.envs.compiler.jit import kernel
from gamenight.envs.support.arrays import Floats, Ints


class LogSoftmax(torch.autograd.Function):
    """Its kernels take slices by the offsets, which cannot reach outside the scores."""

    @staticmethod
    def forward(context: Any, scores: Tensor, offsets: Tensor, owners: Tensor) -> Tensor:
        bounds, shifted = offsets.contiguous().numpy(), scores.numpy(force=True).copy()
        _shift(bounds, shifted)
        probs = np.exp(shifted)
        _normalise(bounds, shifted, probs)
        log_probs = torch.from_numpy(shifted)
        context.save_for_backward(log_probs, owners)
        context.arrays = bounds, probs
        return log_probs

    @staticmethod
    def backward(context: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        bounds, probs = context.arrays
        if torch.is_grad_enabled():  # for a second derivative
            log_probs, owners = context.saved_tensors
            sums = grad.new_zeros(len(bounds) - 1).index_add(0, owners, grad)
            return grad - log_probs.exp() * sums[owners], None, None
        of_scores = grad.numpy().copy()
        _centre(bounds, probs, of_scores)
        return torch.from_numpy(of_scores), None, None


log_softmax: Callable[[Tensor, Tensor, Tensor], Tensor] = LogSoftmax.apply


@kernel
def _shift(offsets: Ints, scores: Floats) -> None:
    for owner in range(len(offsets) - 1):
        own, best = scores[offsets[owner] : offsets[owner + 1]], np.float32(-np.inf)
        for row in range(len(own)):
            best = max(best, own[row])
        for row in range(len(own)):
            own[row] -= best


@kernel
def _normalise(offsets: Ints, shifted: Floats, weights: Floats) -> None:
    for owner in range(len(offsets) - 1):
        span = slice(offsets[owner], offsets[owner + 1])
        logs, probs, total = shifted[span], weights[span], weights[span].sum()
        log_total, share = np.log(total), np.float32(1) / total
        for row in range(len(logs)):
            logs[row] -= log_total
            probs[row] *= share


@kernel
def _centre(offsets: Ints, probs: Floats, grads: Floats) -> None:
    for owner in range(len(offsets) - 1):
        span = slice(offsets[owner], offsets[owner + 1])
        own, own_probs, total = grads[span], probs[span], grads[span].sum()
        for row in range(len(own)):
            own[row] -= own_probs[row] * total
