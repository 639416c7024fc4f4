"""RLlib's PPO in self-play at Super Hack Override, with one masked policy for all three seats.

Ray looks outward for its own address, so run this under `integrations/loopback-only`.
"""

import os

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # despite its name, keeps Ray on loopback on Linux too

import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env
from torch import nn

from gamenight.envs import make


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """RLlib passes the mask along with the observation, and leaves applying it to the module."""

    def setup(self):
        self.body = nn.Sequential(nn.Linear(self.observation_space["observation"].shape[0], 64), nn.Tanh())
        self.actor = nn.Linear(64, self.action_space.n)
        self.critic = nn.Linear(64, 1)

    def _forward(self, batch, **kwargs):
        seen = batch[Columns.OBS]
        logits = self.actor(self.body(seen["observation"]))
        # Not -inf: the mask of a last observation is all zero, and its distribution must stay finite.
        return {Columns.ACTION_DIST_INPUTS: torch.where(seen["action_mask"] > 0, logits, -1e9)}

    def compute_values(self, batch, embeddings=None):
        return self.critic(self.body(batch[Columns.OBS]["observation"])).squeeze(-1)


register_env("hackers", lambda config: PettingZooEnv(make("super_hack_override", players=3)))
config = (
    PPOConfig()
    .environment("hackers", disable_env_checking=True)  # that check plays without the mask
    .env_runners(num_env_runners=0, batch_mode="complete_episodes")
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *args, **kwargs: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=MaskedModule))
    .training(train_batch_size_per_learner=500, minibatch_size=128, num_epochs=2, gamma=1.0, lr=3e-4)
    .debugging(seed=0)
)

ray.init(num_cpus=1, include_dashboard=False, object_store_memory=10**8)
algorithm = config.build_algo()
for iteration in range(2):
    played = algorithm.train()["env_runners"]
    returns = {agent: round(float(mean), 2) for agent, mean in played["agent_episode_returns_mean"].items()}
    print(f"iteration {iteration}: {played['num_episodes']:.0f} games, mean returns {returns}")
algorithm.stop()
ray.shutdown()
