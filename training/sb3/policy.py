"""A MaskablePPO policy that scores each legal action from its features."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from gamenight.agents.networks.decisions import PAYOFF, Decisions
from gamenight.agents.networks.sampling import sample_rows
from gamenight.envs import GamenightError
from gamenight.training.algorithms.policy_network import Inputs, PolicyNetwork
from gamenight.training.algorithms.ppo.network import ActionScorer

_ILLEGAL = -1e8  # the logit that sb3-contrib gives a masked action


def require_action_features(space: "spaces.Space[Any]", user: str) -> spaces.Dict:
    if not isinstance(space, spaces.Dict) or "action_features" not in space.spaces:
        raise GamenightError(f"{user} needs an environment that was made with action_features=True")
    if space["action_mask"].shape != (space["action_features"].shape or ())[:1]:
        raise GamenightError(f"{user} reads one position's legal actions, so it cannot take stacked frames")
    return space


def legal_rows(observations: Mapping[str, Any], action_masks: Any) -> Decisions:
    """The actions that both masks allow. A finished game gets action 0, so that it can still be valued."""
    given = _as_array(observations["action_mask"])
    mask = given > 0
    if not np.array_equal(mask, given):
        raise GamenightError("the action mask has been scaled; give VecNormalize norm_obs=False")
    if action_masks is not None:
        mask &= _as_array(action_masks).reshape(mask.shape) > 0
    mask[:, 0] |= ~mask.any(1)
    flat = np.flatnonzero(mask)
    offsets = np.searchsorted(flat, np.arange(len(mask) + 1) * mask.shape[1])
    rows = _as_array(observations["action_features"]).reshape(mask.size, -1).take(flat, 0)
    return Decisions(_as_array(observations["observation"]), rows, flat % mask.shape[1], offsets)


def _as_array(values: Any) -> Any:
    return values.cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)


class ActionScorerPolicy(MaskableActorCriticPolicy):
    """The default trainer's network as an actor and critic. It only ever computes on the legal actions.

    The widths and layers are as in a training config.
    """

    _generator: torch.Generator | None = None  # by default the global one, which SB3 seeds

    def __init__(
        self,
        observation_space: "spaces.Space[Any]",
        action_space: "spaces.Space[Any]",
        lr_schedule: Schedule,
        position_width: int = 64,
        position_layers: int = 2,
        action_width: int = 32,
        action_layers: int = 2,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        parts = require_action_features(observation_space, type(self).__name__)
        optimiser: dict[str, Any] = {"optimizer_class": optimizer_class, "optimizer_kwargs": optimizer_kwargs}
        self._arguments = optimiser | {
            "position_width": position_width,
            "position_layers": position_layers,
            "action_width": action_width,
            "action_layers": action_layers,
        }
        super().__init__(observation_space, action_space, lr_schedule, **optimiser)
        (size,), (_, row_size) = parts["observation"].shape or (), parts["action_features"].shape or ()
        shapes = (position_width, position_layers), (action_width, action_layers)
        self.network: PolicyNetwork = ActionScorer(size, row_size, 1, *shapes, self._generator)
        settings: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.network.parameters(), **settings)

    def _build(self, lr_schedule: Schedule) -> None:
        """None of the base class's layers are wanted."""

    def _get_constructor_parameters(self) -> dict[str, Any]:
        given = {"observation_space": self.observation_space, "action_space": self.action_space}
        return given | {"lr_schedule": self._dummy_schedule} | self._arguments

    def _appraise(self, obs: Any, action_masks: Any) -> tuple[Inputs, Tensor, Tensor]:
        """The legal actions, the log of each one's probability, and each position's value."""
        if torch.jit.is_tracing():  # type: ignore[attr-defined, no-untyped-call]
            raise GamenightError(
                "ActionScorerPolicy cannot be traced or exported: the legal actions would be constants"
            )
        packed = "offsets" in obs  # by PackedRolloutBuffer
        inputs = Inputs(**obs) if packed else Inputs.of(self._legal_rows(obs, action_masks), self.device)
        scores, values = self.network(inputs)
        return inputs, inputs.log_softmax(scores), values[:, PAYOFF, :1]

    def _legal_rows(self, obs: Any, action_masks: Any) -> Decisions:
        """A stock buffer may hand uint8 observations back as floats, which would then not be scaled."""
        decisions, space = legal_rows(obs, action_masks), self.observation_space["observation"]  # type: ignore[index]
        return decisions._replace(observation=decisions.observation.astype(space.dtype, copy=False))

    def forward(
        self, obs: Any, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs, log_probs, values = self._appraise(obs, action_masks)
        count = len(values)
        tickets = np.zeros(count)
        if not deterministic:
            tickets = torch.rand(count, dtype=torch.float64, generator=self._generator).numpy()
        scores, offsets = _as_array(log_probs.detach()), _as_array(inputs.offsets)
        rows, _ = sample_rows(scores, offsets, float(not deterministic), tickets)
        chosen = torch.from_numpy(rows).to(self.device)
        return inputs.legal_actions[chosen], values, log_probs[chosen]

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        inputs, log_probs, values = self._appraise(obs, action_masks)
        taken = inputs.legal_actions == actions.long().flatten().index_select(0, inputs.owners)
        rows = taken.nonzero()[:, 0]
        of_actions = log_probs.new_full((len(values),), _ILLEGAL)
        of_actions = of_actions.index_copy(0, inputs.owners[rows], log_probs.index_select(0, rows))
        entropy = log_probs.new_zeros(len(values)).index_add(0, inputs.owners, -log_probs.exp() * log_probs)
        return values, of_actions, entropy

    def get_distribution(self, obs: Any, action_masks: Any = None) -> MaskableDistribution:
        inputs, log_probs, values = self._appraise(obs, action_masks)
        assert isinstance(self.action_space, spaces.Discrete)
        logits = log_probs.new_full((len(values), int(self.action_space.n)), _ILLEGAL)
        self.action_dist.proba_distribution(
            logits.index_put((inputs.owners, inputs.legal_actions), log_probs)
        )
        return self.action_dist

    def predict_values(self, obs: Any) -> Tensor:
        return self._appraise(obs, None)[2]
