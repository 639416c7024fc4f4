"""The frame that a user's own network fits in, and the checks that PPO can learn with it."""

import copy
import inspect
import warnings
from typing import Self

import torch
from torch import Tensor, nn

from gamenight.agents.networks.decisions import PAYOFF, Decisions
from gamenight.envs import GamenightError, Views
from gamenight.envs.support.errors import quote
from gamenight.training.algorithms.policy_network import (
    Inputs,
    Memory,
    Outputs,
    PolicyNetwork,
    checked_outputs,
)
from gamenight.training.algorithms.torch_network import Linear

_MODAL = (nn.modules.dropout._DropoutNd, nn.modules.batchnorm._BatchNorm)
_CHECKED_POSITIONS = 64
_NOISE = 0.01  # on the weights of a checked copy, since a layer of zeros would hide the layers below it
_TOLERANCE = 1e-2  # of the largest score. Rounding depends on a batch's size.


class WithCritic(PolicyNetwork):
    """A critic of ours stands beside a user's network, and gives the values that the network does not."""

    def __init__(
        self,
        policy: nn.Module,
        observation_size: int,
        num_actions: int,
        seats: int,
        wide: int,
        generator: torch.Generator,
    ) -> None:
        super().__init__()
        if not isinstance(policy, nn.Module):
            raise GamenightError(f"network must be a torch.nn.Module, not {quote(policy)}")
        self.policy = policy
        self.critic = nn.Sequential(
            Linear(observation_size, wide, generator),
            nn.ReLU(),
            Linear(wide, wide, generator),
            nn.ReLU(),
            Linear(wide, 2 * seats, generator),
        )
        self.state_size = getattr(policy, "state_size", 0)
        self._num_actions = num_actions
        self._scores_rows = not isinstance(policy, PolicyNetwork) and _scores_rows(policy, self.state_size)
        self.eval()

    def train(self, mode: bool = True) -> Self:
        """PPO compares the probabilities in learning with those in play, so both use evaluation mode."""
        super().train(False)
        for layer in self.policy.modules():
            if isinstance(layer, nn.RNNBase) and not layer.dropout:
                layer.train()  # it computes the same, and cuDNN has no gradient in the other mode
        return self

    def forward(self, inputs: Inputs, memory: Memory | None = None) -> tuple[Tensor, ...]:
        scores, own_values, state = self._policy_outputs(inputs, memory)
        values = self.critic(inputs.observation).unflatten(1, (2, -1))
        if own_values is not None:
            values = _with_own_values(values, own_values)
        return (scores, values) if state is None else (scores, values, state)

    def complete(self, decisions: Decisions, views: Views) -> Decisions:
        return self.policy.complete(decisions, views) if isinstance(self.policy, PolicyNetwork) else decisions

    def _policy_outputs(self, inputs: Inputs, memory: Memory | None) -> Outputs:
        if isinstance(self.policy, PolicyNetwork):
            return self.policy.outputs(Inputs._make(tensor.clone() for tensor in inputs), memory)
        if memory is None:
            return self._step(inputs)
        state, steps = memory.state, []
        for start, stop in memory.steps():
            steps.append(self._step(inputs.between(start, stop), state[: stop - start]))
            state = steps[-1].state  # type: ignore[assignment]
        return Outputs._make(
            None if parts[0] is None else torch.cat(parts) for parts in zip(*steps, strict=True)
        )

    def _step(self, inputs: Inputs, *state: Tensor) -> Outputs:
        given = inputs[:4] if self._scores_rows else inputs[:1]
        result = self.policy(*(tensor.clone() for tensor in (*given, *state)))  # it may write into them
        count = len(inputs.observation)
        wanted = (len(inputs.owners),) if self._scores_rows else (count, self._num_actions)
        outputs = checked_outputs(result, wanted, count, self.state_size)
        if self._scores_rows:
            return outputs
        return outputs._replace(scores=outputs.scores[inputs.owners, inputs.legal_actions])

    def calibrate(self, inputs: Inputs) -> None:
        """Refuses a network that would seem to train, and learn nothing or the wrong thing."""
        sample = inputs.between(0, _CHECKED_POSITIONS)
        with torch.no_grad():
            self.outputs(sample)  # lazy layers take their sizes now
        if isinstance(self.policy, PolicyNetwork):
            self.policy.calibrate(inputs)
        twin, generator = copy.deepcopy(self), torch.Generator().manual_seed(0)
        twin._require_gradients(sample, generator)
        with torch.no_grad():
            for weight in twin.policy.parameters():
                weight.add_(_NOISE * torch.randn(weight.shape, generator=generator).to(weight))
            twin._require_one_behaviour(sample)
        if any(isinstance(layer, _MODAL) for layer in self.policy.modules()):
            warnings.warn(
                "the network learns in evaluation mode, as it plays: dropout is off, "
                "and batch norm keeps its statistics",
                stacklevel=1,
            )

    def _require_gradients(self, inputs: Inputs, generator: torch.Generator) -> None:
        scores = self.outputs(inputs).scores
        if scores.requires_grad:
            scores.backward(torch.randn(scores.shape, generator=generator).to(scores))
        if not any(weight.grad is not None and weight.grad.any() for weight in self.policy.parameters()):
            raise GamenightError(
                "no gradient reaches the network's weights from its scores, so it cannot learn; "
                "look for detach(), no_grad(), frozen weights, or weights that are all zero"
            )

    def _require_one_behaviour(self, inputs: Inputs) -> None:
        """A position is learned from in a batch of other positions than it was played in."""
        in_play = self.outputs(inputs).scores
        half = len(inputs.observation) // 2
        in_learning = self.outputs(inputs.between(half, 2 * half)).scores
        same = in_play[inputs.offsets[half] : inputs.offsets[2 * half]]
        if (same - in_learning).abs().max() > _TOLERANCE * in_play.abs().max():
            raise GamenightError(
                "the network scores a position differently in play and in learning, which PPO cannot allow "
                "for; leave out noise and statistics of the batch, and keep any memory in its state"
            )


def _scores_rows(policy: nn.Module, state_size: int) -> bool:
    """Which of the two signatures it has."""
    signature = inspect.signature(policy.forward)

    def takes(count: int) -> bool:
        try:
            signature.bind(*range(count + bool(state_size)))
        except TypeError:
            return False
        return True

    if not (takes(1) or takes(4)):
        remedy = "and then a state, since it has" if state_size else "and a state only if you give it"
        raise GamenightError(
            "the network's forward must take (observation) or (observation, action_features, legal_actions, "
            f"owners), {remedy} a state_size"
        )
    return not takes(1)


def _with_own_values(ours: Tensor, own: Tensor) -> Tensor:
    """A network gives the mover's payoff, or that of each seat from the mover, or all that ours would."""
    if own.shape == ours.shape:
        return own
    columns = own[:, None] if own.ndim == 1 else own
    if columns.ndim != 2 or columns.shape[1] not in (1, ours.shape[2]):
        raise GamenightError(
            f"the network's values must be a tensor of shape ({len(ours)},) or {(len(ours), ours.shape[2])}, "
            f"not shape {tuple(own.shape)}; if they are its state, give it a state_size"
        )
    values = ours.clone()
    values[:, PAYOFF, : columns.shape[1]] = columns
    return values
