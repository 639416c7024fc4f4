"""The frame that a user's own network fits in, and the checks that PPO can learn with it."""

import copy
import inspect
import warnings
from typing import Self

import torch
from torch import Tensor, nn

from gamenight.envs import GamenightError
from gamenight.envs.support.errors import quote
from gamenight.training.algorithms.ppo.network import ActorCritic, Inputs
from gamenight.training.algorithms.torch_network import Linear

_MODAL = (nn.modules.dropout._DropoutNd, nn.modules.batchnorm._BatchNorm)
_CHECKED_POSITIONS = 64
_NOISE = 0.01  # on the weights of a checked copy, since a layer of zeros would hide the layers below it
_TOLERANCE = 1e-2  # of the largest score. Rounding depends on a batch's size.


class WithCritic(ActorCritic):
    """A user's network only scores actions. The values come from a critic of ours beside it."""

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
        self.policy = policy.eval()
        self.critic = nn.Sequential(
            Linear(observation_size, wide, generator),
            nn.ReLU(),
            Linear(wide, wide, generator),
            nn.ReLU(),
            Linear(wide, 2 * seats, generator),
        )
        self._num_actions = num_actions
        arguments = [p for p in inspect.signature(policy.forward).parameters.values() if p.default is p.empty]
        self._scores_rows = len(arguments) > 1

    def train(self, mode: bool = True) -> Self:
        """PPO compares the probabilities in learning with those in play, so both use evaluation mode."""
        return super().train(False)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        return self._scores(inputs), self.critic(inputs.observation).unflatten(1, (2, -1))

    def _scores(self, inputs: Inputs) -> Tensor:
        given = inputs[:4] if self._scores_rows else inputs[:1]
        scores = self.policy(*(tensor.clone() for tensor in given))  # it may write into them
        wanted = (len(inputs.owners),) if self._scores_rows else (len(inputs.observation), self._num_actions)
        if not isinstance(scores, Tensor) or scores.shape != wanted:
            found = (
                f"shape {tuple(scores.shape)}" if isinstance(scores, Tensor) else f"a {type(scores).__name__}"
            )
            raise GamenightError(
                f"the network must return one tensor of action scores, of shape {wanted}, not {found}"
            )
        return scores if self._scores_rows else scores[inputs.owners, inputs.legal_actions]

    def calibrate(self, inputs: Inputs) -> None:
        """Refuses a network that would seem to train, and learn nothing or the wrong thing."""
        sample = inputs.first(_CHECKED_POSITIONS)
        with torch.no_grad():
            self._scores(sample)  # lazy layers take their sizes now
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
        scores = self._scores(inputs)
        if scores.requires_grad:
            scores.backward(torch.randn(scores.shape, generator=generator).to(scores))
        if not any(weight.grad is not None and weight.grad.any() for weight in self.policy.parameters()):
            raise GamenightError(
                "no gradient reaches the network's weights from its scores, so it cannot learn; "
                "look for detach(), no_grad(), frozen weights, or weights that are all zero"
            )

    def _require_one_behaviour(self, inputs: Inputs) -> None:
        """A position is learned from in a batch of other positions than it was played in."""
        in_play = self._scores(inputs)
        in_learning = self._scores(inputs.first(len(inputs.observation) // 2))
        if (in_play[: len(in_learning)] - in_learning).abs().max() > _TOLERANCE * in_play.abs().max():
            raise GamenightError(
                "the network scores a position differently in play and in learning, which PPO cannot allow "
                "for; leave out noise, memory, and statistics of the batch"
            )
