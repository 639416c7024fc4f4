"""Stable-Baselines3: a vector environment, a MaskablePPO policy and its buffer, and a model as an agent."""

from gamenight.envs.support.extras import require_train_extra

require_train_extra("sb3_contrib")

from gamenight.training.sb3.agent import Sb3Agent  # noqa: E402
from gamenight.training.sb3.buffer import PackedRolloutBuffer  # noqa: E402
from gamenight.training.sb3.policy import ActionScorerPolicy  # noqa: E402
from gamenight.training.sb3.vec_env import OneSeatVecEnv  # noqa: E402

__all__ = ["ActionScorerPolicy", "OneSeatVecEnv", "PackedRolloutBuffer", "Sb3Agent"]
