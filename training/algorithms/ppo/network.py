"""The action-scoring network, and the packed legal actions that it reads."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gamenight.agents.networks.decisions import Decisions
from gamenight.envs.support.arrays import Floats, Tensors
from gamenight.training.algorithms.ppo.row_layers import embed_and_pool, mix_and_score
from gamenight.training.algorithms.torch_network import Linear, TorchNetwork, arrays_of, load_arrays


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

    def log_softmax(self, scores: Tensor) -> Tensor:
        """Over each position's own legal actions."""
        blank = scores.new_zeros(len(self.observation))
        best = blank.scatter_reduce(0, self.owners, scores.detach(), "amax", include_self=False)
        shifted = scores - best.index_select(0, self.owners)
        totals = blank.index_add(0, self.owners, shifted.exp())
        return shifted - totals.log().index_select(0, self.owners)


class ActorCritic(TorchNetwork):
    """`forward(inputs)` gives a score for each legal action, and values by [position, kind, seat]."""

    def predict(self, decisions: Decisions) -> tuple[Floats, Floats]:
        with torch.no_grad():
            scores, values = self(Inputs.of(decisions, next(self.parameters()).device))
        return scores.float().cpu().numpy(), values.cpu().numpy()

    def calibrate(self, inputs: Inputs) -> None:
        """Sees typical positions once, before training."""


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


class ActionScorer(ActorCritic):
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
        rows, means = embed_and_pool(inputs.action_features, inputs.offsets, *self.embed.folded())
        position = self._position(inputs.observation, means)
        added = self.context(position).add_(self.mix.bias)
        scores = mix_and_score(rows, inputs.offsets, self.mix.weight, added, self.score.weight[0])
        return scores + self.score.bias, self.value(position).unflatten(1, (2, -1))

    def _position(self, observation: Tensor, mean_row: Tensor) -> Tensor:
        position: Tensor = self.observe(observation).add_(self.pool(mean_row)).relu_()
        for layer in self.trunk:
            position = position + layer(position).relu_()
        return position

    def calibrate(self, inputs: Inputs) -> None:
        self.embed.calibrate(inputs.action_features, floor=0.1)
        self.observe.calibrate(inputs.observation, floor=0.5)

    def export_weights(self) -> Tensors:
        weights = arrays_of(self)
        for name, layer in (("embed", self.embed), ("observe", self.observe)):
            weights[f"{name}.weight"], weights[f"{name}.bias"] = (
                t.detach().cpu().numpy() for t in layer.folded()
            )
            del weights[f"{name}.mean"], weights[f"{name}.spread"]
        return weights

    def import_weights(self, weights: Tensors) -> None:
        unfolded = arrays_of(self) | weights
        for name in ("embed", "observe"):
            weight, mean, spread = (unfolded[f"{name}.{part}"] for part in ("weight", "mean", "spread"))
            unfolded[f"{name}.weight"] = weight * spread
            unfolded[f"{name}.bias"] = weights[f"{name}.bias"] + weight @ mean
        load_arrays(self, unfolded)
