"""The action-scoring network, and what all networks share."""

import math
from typing import Any, NamedTuple

import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from gamenight.agents.scorer import Decisions
from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Floats, Tensors
from gamenight.training.row_layers import EmbedAndPool, MixAndScore


class Inputs(NamedTuple):
    observation: Tensor  # a row for each position
    action_features: Tensor  # a row for each legal action of them all
    legal_actions: Tensor  # its id
    owners: Tensor  # its position
    offsets: Tensor

    @classmethod
    def of(cls, decisions: Decisions, device: torch.device) -> "Inputs":
        observation, rows, legal, offsets = (torch.from_numpy(array).to(device) for array in decisions)
        owners = torch.repeat_interleave(offsets.diff(), output_size=len(rows))
        return cls(observation, rows, legal.long(), owners, offsets)

    def first(self, count: int) -> "Inputs":
        """Those of the first `count` positions."""
        offsets = self.offsets[: count + 1]
        features, actions, owners = (part[: offsets[-1]] for part in self[1:4])
        return Inputs(self.observation[:count], features, actions, owners, offsets)


class Linear(nn.Linear):
    """It draws torch's usual first weights from `generator`, which leaves the caller's global one alone."""

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None) -> None:
        super().__init__(inputs, outputs)
        nn.init.kaiming_uniform_(self.weight, math.sqrt(5), generator=generator)
        nn.init.uniform_(self.bias, -1 / math.sqrt(inputs), 1 / math.sqrt(inputs), generator=generator)

    def reset_parameters(self) -> None:
        """The base class calls it, and would draw from the global generator."""


class Network(nn.Module):
    """`forward(inputs)` gives a score for each legal action, and values by [position, kind, seat]."""

    def appraise(self, decisions: Decisions) -> tuple[Floats, Floats]:
        with torch.no_grad():
            scores, values = self(Inputs.of(decisions, next(self.parameters()).device))
        return scores.float().cpu().numpy(), values.cpu().numpy()

    def calibrate(self, inputs: Inputs) -> None:
        """Sees typical positions once, before training."""

    def exported(self) -> Tensors:
        return {name: tensor.detach().cpu().numpy().copy() for name, tensor in self.state_dict().items()}

    def adopt(self, weights: Tensors) -> None:
        """The reverse of `exported`."""
        load_weights(self, weights)


def load_weights(network: nn.Module, weights: Tensors) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise GamenightError(
            f"the network is not the one that was trained: {' '.join(str(error).split())[:300]}"
        ) from None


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


class _Standardising(Linear):
    """Learns as if its inputs had mean 0 and like spreads, but scales its weights rather than the data."""

    mean: Tensor
    spread: Tensor

    def __init__(self, inputs: int, outputs: int, generator: torch.Generator | None) -> None:
        super().__init__(inputs, outputs, generator)
        self.register_buffer("mean", torch.zeros(inputs))
        self.register_buffer("spread", torch.ones(inputs))

    def calibrate(self, sample: Tensor, floor: float) -> None:
        self.mean.copy_(sample.mean(0))
        self.spread.copy_(sample.std(0, correction=0) + floor)

    def folded(self) -> tuple[Tensor, Tensor]:
        weight = self.weight / self.spread
        return weight, self.bias - weight @ self.mean

    def forward(self, input: Tensor) -> Tensor:
        return nn.functional.linear(input, *self.folded())


class ActionScorer(Network):
    """One small network scores every legal action, so what it learns of one cell or card serves for all.

    action features - embed -+---------------------------- mix + - head - score
                             mean - pool +           context --+
    observation ------------- observe ---+ - trunk -+- value
    """

    def __init__(
        self,
        observation_size: int,
        row_size: int,
        seats: int,
        position: tuple[int, int],
        action: tuple[int, int],
        generator: torch.Generator | None = None,
    ) -> None:
        """`position` and `action` are each a width and a number of layers."""
        super().__init__()
        (wide, position_layers), (narrow, action_layers) = position, action
        self.embed = _Standardising(row_size, narrow, generator)
        self.observe = _Standardising(observation_size, wide, generator)
        self.pool = Linear(narrow, wide, generator)
        self.trunk = nn.ModuleList(Linear(wide, wide, generator) for _ in range(position_layers - 1))
        self.context = Linear(wide, narrow, generator)
        self.mix = Linear(narrow, narrow, generator)
        self.head = nn.ModuleList(Linear(narrow, narrow, generator) for _ in range(action_layers - 2))
        self.score = Linear(narrow, 1, generator)
        self.value = Linear(wide, 2 * seats, generator)
        for quiet in (self.context, self.value):
            nn.init.zeros_(quiet.weight)
            nn.init.zeros_(quiet.bias)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        # Those layers' kernels read the CPU's memory, and go straight from the mix to the score.
        fused = inputs.observation.is_cpu and not self.head
        return self._fused(inputs) if fused else self._plain(inputs)

    def _plain(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        rows = self.embed(inputs.action_features).relu_()
        sums = rows.new_zeros(len(inputs.observation), rows.shape[1]).index_add_(0, inputs.owners, rows)
        position = self._position(inputs.observation, sums / inputs.offsets.diff()[:, None])
        rows = self.mix(rows).add_(self.context(position).index_select(0, inputs.owners)).relu_()
        for layer in self.head:
            rows = rows + layer(rows).relu_()
        return self.score(rows)[:, 0], self.value(position).unflatten(1, (2, -1))

    def _fused(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        rows, means = EmbedAndPool.of(inputs.action_features, inputs.offsets, *self.embed.folded())
        position = self._position(inputs.observation, means)
        added = self.context(position).add_(self.mix.bias)
        scores = MixAndScore.of(rows, inputs.offsets, self.mix.weight, added, self.score.weight[0])
        return scores + self.score.bias, self.value(position).unflatten(1, (2, -1))

    def _position(self, observation: Tensor, mean_row: Tensor) -> Tensor:
        position: Tensor = self.observe(observation).add_(self.pool(mean_row)).relu_()
        for layer in self.trunk:
            position = position + layer(position).relu_()
        return position

    def calibrate(self, inputs: Inputs) -> None:
        self.embed.calibrate(inputs.action_features, floor=0.1)
        self.observe.calibrate(inputs.observation, floor=0.5)

    def exported(self) -> Tensors:
        weights = super().exported()
        for name, layer in (("embed", self.embed), ("observe", self.observe)):
            weights[f"{name}.weight"], weights[f"{name}.bias"] = (
                t.detach().cpu().numpy() for t in layer.folded()
            )
            del weights[f"{name}.mean"], weights[f"{name}.spread"]
        return weights

    def adopt(self, weights: Tensors) -> None:
        unfolded = super().exported() | weights
        for name in ("embed", "observe"):
            weight, mean, spread = (unfolded[f"{name}.{part}"] for part in ("weight", "mean", "spread"))
            unfolded |= {
                f"{name}.weight": weight * spread,
                f"{name}.bias": weights[f"{name}.bias"] + weight @ mean,
            }
        load_weights(self, unfolded)
