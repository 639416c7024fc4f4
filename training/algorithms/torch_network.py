"""What the algorithms' torch networks share."""

import math
import textwrap
from typing import Any

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gamenight.agents.checkpoint import Description
from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Tensors


class TorchNetwork(nn.Module):
    loaded_from: Description | None = None  # by `load_network`
    _sealed: list[object] | None = None

    def seal(self) -> None:
        """Notes its layers as they are now, which are those that its stored name stands for."""
        self._sealed = self._layers()

    def is_altered(self) -> bool:
        return self._sealed is not None and self._sealed != self._layers()

    def _layers(self) -> list[object]:
        shapes = [(name, tuple(weight.shape)) for name, weight in self.named_parameters()]
        layers = [
            (name, type(one), len(one._forward_hooks), len(one._forward_pre_hooks), "forward" in vars(one))
            for name, one in self.named_modules()
        ]
        return [shapes, layers]

    def export_weights(self) -> Tensors:
        """As a checkpoint holds them."""
        return arrays_of(self)

    def import_weights(self, weights: Tensors) -> None:
        """The reverse of `export_weights`."""
        load_arrays(self, weights)


def arrays_of(module: nn.Module) -> Tensors:
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in module.state_dict().items()}


def load_arrays(network: nn.Module, weights: Tensors) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        detail = textwrap.shorten(str(error).partition("\n")[2], 160, placeholder=" ...")
        raise GamenightError(f"the network is not the one that was trained: {detail}") from None


class Linear(nn.Linear):
    """It draws torch's usual first weights from `generator`, which leaves the caller's global one alone."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None) -> None:
        super().__init__(inputs, outputs)
        nn.init.kaiming_uniform_(self.weight, math.sqrt(5), generator=generator)
        nn.init.uniform_(self.bias, -1 / math.sqrt(inputs), 1 / math.sqrt(inputs), generator=generator)

    def reset_parameters(self) -> None:
        """The base class calls it, and would draw from the global generator."""


class SumOfRows(torch.autograd.Function):
    """A sparse matrix times a table. Several times quicker on a CPU than `embedding_bag`, which sorts."""

    @classmethod
    def of(cls, table: Tensor, rows: csr_array) -> Tensor:
        sums: Tensor = cls.apply(table, rows)  # type: ignore[no-untyped-call]
        return sums

    @staticmethod
    def forward(context: Any, table: Tensor, rows: csr_array) -> Tensor:
        context.rows = rows
        return torch.from_numpy(rows @ table.detach().numpy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.rows.T @ gradient.numpy()), None
