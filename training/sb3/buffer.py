"""A rollout buffer that keeps the features of the legal actions only."""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableDictRolloutBufferSamples
from stable_baselines3.common.buffers import DictRolloutBuffer

from gamenight.training.algorithms.buffer import DecisionBuffer
from gamenight.training.algorithms.policy_network import Inputs
from gamenight.training.sb3.policy import legal_rows, require_action_features


class PackedRolloutBuffer(MaskableDictRolloutBuffer):
    """For `ActionScorerPolicy`. The stock buffer stores a row for every action id, and most are zeros."""

    _generator: torch.Generator | None = None  # by default the global one, which SB3 seeds

    def __init__(
        self, buffer_size: int, observation_space: "spaces.Space[Any]", *args: Any, **kwargs: Any
    ) -> None:
        require_action_features(observation_space, type(self).__name__)
        self._decisions = DecisionBuffer()
        super().__init__(buffer_size, spaces.Dict(), *args, **kwargs)

    def reset(self) -> None:
        self._decisions.clear()
        DictRolloutBuffer.reset(self)

    def add(self, obs: Any, *args: Any, action_masks: Any = None, **kwargs: Any) -> None:  # type: ignore[override]
        self._decisions.add(legal_rows(obs, action_masks))
        DictRolloutBuffer.add(self, {}, *args, **kwargs)

    def get(self, batch_size: int | None = None) -> Generator[MaskableDictRolloutBufferSamples, None, None]:  # type: ignore[override]
        """In batches of nearly equal size, since a last one of a single step has no spread to divide by."""
        total = self.buffer_size * self.n_envs
        columns = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
        order = torch.randperm(total, generator=self._generator).numpy()
        for chosen in np.array_split(order, max(1, total // (batch_size or total))):
            inputs = Inputs.of(self._decisions.select(chosen), self.device)
            actions, values, log_probs, advantages, returns = (
                self.to_torch(column.reshape(-1)[chosen]) for column in columns
            )
            yield MaskableDictRolloutBufferSamples(
                inputs._asdict(), actions, values, log_probs, advantages, returns, torch.empty(0)
            )
