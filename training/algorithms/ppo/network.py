"""The action-scoring network."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from gamenight.agents.networks import scorer
from gamenight.envs import GamenightError
from gamenight.envs.compiler.lanes import LANES
from gamenight.envs.support.arrays import Tensors
from gamenight.training.algorithms.policy_network import Inputs, Memory, PolicyNetwork
from gamenight.training.algorithms.ppo.row_layers import embed_and_pool, mix_and_score, sparse_linear
from gamenight.training.algorithms.torch_network import Linear, arrays_of, load_arrays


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

    def can_fuse(self, data: Tensor) -> bool:
        """The fused layers read matrices of float32 on the CPU, and `LANES` units at a time."""
        is_plain = all(one.is_cpu and one.dtype == torch.float32 for one in (data, self.weight))
        fits = data.shape[1:] == (self.in_features,) and self.out_features % LANES == 0
        return is_plain and fits and not (data.requires_grad or torch.is_autocast_enabled("cpu"))


class _Sparse(_Standardising):
    """For inputs that are mostly 0."""

    def forward(self, input: Tensor) -> Tensor:
        return sparse_linear(input, *self.folded()) if self.can_fuse(input) else super().forward(input)


def _require_packed(inputs: Inputs) -> None:
    """The fused layers check no bounds."""
    offsets, owners, rows = inputs.offsets.numpy(), inputs.owners.numpy(), len(inputs.action_features)
    is_whole = offsets.shape == (len(inputs.observation) + 1,) and (offsets[0], offsets[-1]) == (0, rows)
    is_owned = owners.shape == (rows,) and (not rows or 0 <= owners.min() <= owners.max() < len(offsets) - 1)
    if not (is_whole and is_owned and (offsets[1:] > offsets[:-1]).all()):
        raise GamenightError(f"offsets must rise from 0 to {rows}, with a legal action for every position")


class ActionScorer(PolicyNetwork):
    """Our PPO's network. Its values are by [position, payoff or margin, seat from the mover].

    One small network scores every legal action, so what it learns of one cell or card serves for all. If it
    is recurrent, a GRU reads the trunk's output, and adds what it recalls to that.

    action features - embed -+---------------------------- mix + - head - score
                             mean - pool +           context --+
    observation ------------- observe ---+ - trunk -+- value
    """

    def __init__(
        self,
        observation_size: int,
        action_feature_size: int,
        seats: int,
        position: tuple[int, int] = (64, 2),
        action: tuple[int, int] = (32, 2),
        generator: torch.Generator | None = None,
        recurrent: bool = False,
    ) -> None:
        """`position` and `action` are each a width and a number of layers."""
        super().__init__()
        self.stored_name = scorer.RECURRENT if recurrent else scorer.NAME
        self._is_trained = False
        (wide, position_layers), (narrow, action_layers) = position, action
        self.embed = _Standardising(action_feature_size, narrow, generator)
        self.observe = _Sparse(observation_size, wide, generator)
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
        if recurrent:
            self.state_size = wide
            self.gru = nn.utils.skip_init(nn.GRUCell, wide, wide)  # it would draw from the global generator
            for weight in self.gru.parameters():
                nn.init.uniform_(weight, -1 / math.sqrt(wide), 1 / math.sqrt(wide), generator=generator)
            self.recall = Linear(wide, wide, generator)
        self.seal()

    def forward(self, inputs: Inputs, memory: Memory | None = None) -> tuple[Tensor, ...]:
        width = self.embed.out_features
        # The fused layers go straight from the mix to the score.
        is_usual = not self.head and (self.mix.weight.shape, self.score.weight.shape) == (
            (width, width),
            (1, width),
        )
        return self._forward(inputs, memory, fused=is_usual and self.embed.can_fuse(inputs.action_features))

    def _forward(self, inputs: Inputs, memory: Memory | None, fused: bool) -> tuple[Tensor, ...]:
        if fused:
            _require_packed(inputs)
            rows, means = embed_and_pool(
                inputs.action_features, inputs.owners, inputs.offsets, *self.embed.folded()
            )
        else:
            rows = self.embed(inputs.action_features).relu_()
            means = inputs.sum(rows) / inputs.offsets.diff()[:, None]
        position = self.pool(means).add_(self.observe(inputs.observation)).relu_()
        for layer in self.trunk:
            position = position + layer(position).relu()
        state = memory and memory.unroll(self.gru, position)
        if state is not None:
            position = position + self.recall(state)
        scores = (self._fused_scores if fused else self._plain_scores)(inputs, rows, self.context(position))
        values = self.value(position).unflatten(1, (2, -1))
        return (scores, values) if state is None else (scores, values, state)

    def _plain_scores(self, inputs: Inputs, rows: Tensor, context: Tensor) -> Tensor:
        rows = self.mix(rows).add_(context.index_select(0, inputs.owners)).relu_()
        for layer in self.head:
            rows = rows + layer(rows).relu()
        scores: Tensor = self.score(rows)[:, 0]
        return scores

    def _fused_scores(self, inputs: Inputs, rows: Tensor, context: Tensor) -> Tensor:
        added = context.add_(self.mix.bias)
        scores = mix_and_score(rows, inputs.owners, self.mix.weight, self.score.weight, added)
        return scores + self.score.bias

    def calibrate(self, inputs: Inputs) -> None:
        trained = self.export_weights() if self._is_trained else None
        self.embed.calibrate(inputs.action_features, floor=0.1)
        self.observe.calibrate(inputs.observation, floor=0.5)
        if trained:
            self.import_weights(trained)

    def export_weights(self) -> Tensors:
        weights = arrays_of(self)
        for name, layer in (("embed", self.embed), ("observe", self.observe)):
            weights[f"{name}.weight"], weights[f"{name}.bias"] = (
                t.detach().cpu().numpy() for t in layer.folded()
            )
            del weights[f"{name}.mean"], weights[f"{name}.spread"]
        return weights

    def import_weights(self, weights: Tensors) -> None:
        """A recurrent network also takes a plain one's, and then begins by recalling nothing."""
        unfolded = arrays_of(self)
        for name, array in unfolded.items():
            is_optional = name.startswith(("gru.", "recall.")) or name.endswith((".mean", ".spread"))
            if weights.get(name, array if is_optional else np.empty(0)).shape != array.shape:
                raise GamenightError(f"the weights do not fit the network, whose {name} is {array.shape}")
            if name.startswith("recall."):
                array[:] = 0
        unfolded |= weights
        self._is_trained = True
        for name in ("embed", "observe"):
            weight, mean, spread = (unfolded[f"{name}.{part}"] for part in ("weight", "mean", "spread"))
            unfolded[f"{name}.weight"] = weight * spread
            unfolded[f"{name}.bias"] = weights[f"{name}.bias"] + weight @ mean
        load_arrays(self, unfolded)
