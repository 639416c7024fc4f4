"""Tianshou's DQN in one seat at Super Hack Override, against two random players.

Tianshou's multi-agent mode would value a move by the next mover's observation, so the opponents are inside
the environment instead.
"""

import gymnasium
import numpy as np
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step

import gamenight.envs  # noqa: F401, which registers the games


class WithMask(gymnasium.ObservationWrapper):
    """DQN applies a mask that it finds beside the observation, under these two keys."""

    def __init__(self, env):
        super().__init__(env)
        mask = gymnasium.spaces.Box(0, 1, (env.action_space.n,), bool)
        self.observation_space = gymnasium.spaces.Dict(obs=env.observation_space, mask=mask)

    def observation(self, observation):
        return {"obs": observation, "mask": self.unwrapped.action_masks()}


def new_env():
    return WithMask(gymnasium.make("gamenight/super_hack_override-v1", players=3, opponents="random"))


np.random.seed(0)
torch.manual_seed(0)
env = new_env()
network = Net(
    state_shape=env.observation_space["obs"].shape, action_shape=env.action_space.n, hidden_sizes=[64]
)
policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.3)
algorithm = DQN(policy=policy, optim=AdamOptimizerFactory(lr=3e-4), gamma=1.0, target_update_freq=50)

envs, buffer = DummyVectorEnv([new_env] * 4), VectorReplayBuffer(20_000, 4)
envs.seed(0)
collector = Collector(algorithm, envs, buffer, exploration_noise=True)
with policy_within_training_step(policy):
    for iteration in range(2):
        played = collector.collect(n_episode=8, reset_before_collect=True)
        for _ in range(10):
            loss = algorithm.update(buffer, sample_size=64).loss
        print(f"iteration {iteration}: mean return {played.returns.mean():.2f}, loss {loss:.3f}")
