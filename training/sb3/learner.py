"""MaskablePPO in one seat, against fixed agents and frozen copies of its past self."""

import copy
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import FloatSchedule

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.policy import PolicyAgent
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Flags, Tensors
from gamenight.training.learner import (
    LEAST_SPREAD,
    checked_device,
    follow,
    new_network,
    optimiser_state,
    restore_optimiser,
    under,
    with_prefix,
)
from gamenight.training.networks import Inputs, Network, load_weights
from gamenight.training.plan import Plan
from gamenight.training.sb3.buffer import PackedRolloutBuffer
from gamenight.training.sb3.policy import ActionScorerPolicy
from gamenight.training.sb3.run_env import RunEnv

_LOGGED = {
    "policy_loss": "policy_gradient_loss",
    "value_loss": "value_loss",
    "entropy": "entropy_loss",
    "kl": "approx_kl",
    "clipped": "clip_fraction",
}


class _Buffer(PackedRolloutBuffer):
    """Scales advantages over a whole rollout, and never far up.

    SB3 scales each minibatch to a spread of 1. Where rewards are rare, that makes the critic's noise as loud
    as the few finds.
    """

    def compute_returns_and_advantage(self, last_values: torch.Tensor, dones: Flags) -> None:
        super().compute_returns_and_advantage(last_values, dones)
        spread = max(float(self.advantages.std()), LEAST_SPREAD)
        self.advantages = (self.advantages - self.advantages.mean()) / spread


class _Policy(ActionScorerPolicy):
    """The network that it begins with is replaced, so that need not draw from the global generator."""

    _generator = torch.Generator()


class Sb3Learner:
    """Random numbers come from the seed and the step count, so a save holds no generator.

    `steps` counts the learner's own decisions, as SB3 does.
    """

    def __init__(self, plan: Plan, opponents: Sequence[Player] = ()) -> None:
        self.steps, self._plan, self._fixed, config = 0, plan, list(opponents), plan.config
        self._env = RunEnv(plan, any(opponent.wants_history for opponent in opponents))
        device = checked_device(config.device)
        self._model = model = MaskablePPO(
            _Policy,
            self._env,
            n_steps=config.horizon,
            batch_size=config.minibatch,
            n_epochs=config.epochs,
            gamma=config.discount,
            gae_lambda=config.gae_lambda,
            clip_range=config.clip,
            vf_coef=config.value_weight,
            max_grad_norm=config.max_gradient,
            normalize_advantage=False,
            rollout_buffer_class=_Buffer,
            policy_kwargs={"optimizer_kwargs": {"eps": 1e-5, "fused": device.type != "mps"}},
            device=device,
        )
        model.set_logger(Logger(None, []))
        self._network = new_network(plan).to(device).eval()
        self._network.calibrate(Inputs.of(self._env.decisions(), device))
        assert isinstance(model.policy, _Policy)
        self._generator = torch.Generator()
        model.policy._generator = cast(_Buffer, model.rollout_buffer)._generator = self._generator
        model.policy._use(self._network, config.learning_rate)
        self.policy, self._frozen = copy.deepcopy(self._network), copy.deepcopy(self._network)
        self._plays_itself = not opponents or len(config.fixed_opponents) < len(config.opponents)
        self._past = [self._network.exported()] if self._plays_itself else []

    def warm_up(self) -> None:
        saved = copy.deepcopy(self.state())
        self.iterate()
        self.restore(saved)

    def iterate(self) -> dict[str, float]:
        config, model, fading = self._plan.config, self._model, self._plan.config.fading(self.steps)
        rng = np.random.default_rng([derive_seed(config.seed, "sb3"), self.steps])
        self._generator.manual_seed(int(rng.integers(2**63)))
        self._seat_opponents(rng)
        self._env.score_weight = config.score_weight_at(fading)
        model.ent_coef = config.entropy_at(fading)
        model.lr_schedule = FloatSchedule(config.learning_rate * fading)
        # With these set, `learn` goes on from the games in hand instead of resetting them.
        model._last_obs, model._last_episode_starts = self._env.observe(), np.zeros(config.num_envs, np.bool_)
        batch = config.num_envs * config.horizon
        model.learn(batch, reset_num_timesteps=False)
        self.steps += batch
        self._remember(self.steps // batch)
        losses = {ours: float(model.logger.name_to_value[f"train/{its}"]) for ours, its in _LOGGED.items()}
        losses |= {"entropy": -losses["entropy"], "learning_rate": config.learning_rate * fading}
        return self._env.take_metrics() | losses

    def _seat_opponents(self, rng: np.random.Generator) -> None:
        """One past self plays a whole iteration, since each further agent would be a further forward pass."""
        plan, agents = self._plan, self._fixed
        games = np.arange(plan.config.num_envs)
        agent_of = games // len(plan.games) % max(1, len(agents))
        if self._plays_itself:
            agent_of[games >= len(games) * plan.config.opponent_share] = len(agents)
            weights = self._past[rng.integers(len(self._past))]
            sampling = plan.description(self.steps).model_copy(update={"temperature": 1.0})
            forward = None
            if plan.network is not None:
                self._frozen.adopt(weights)
                forward = self._frozen.appraise
            past = PolicyAgent("self", plan.games[0], 0, Checkpoint(sampling, weights), forward, plan.encoder)
            agents = [*agents, Player(past.name, past)]
        self._env.seat_opponents(agents, agent_of, rng)

    def _remember(self, iterations: int) -> None:
        """Folds the new weights into the saved average, and now and then freezes them as an opponent."""
        config = self._plan.config
        follow(self.policy, self._network, config.averaging * iterations)
        if self._plays_itself and iterations % config.freeze_every == 0:
            self._past = [*self._past, self._network.exported()][-config.past_selves :]

    def state(self) -> Tensors:
        parts = {
            "network": Network.exported(self._network),
            "average": Network.exported(self.policy),
            "adam": optimiser_state(self._model.policy.optimizer),
            "games": self._env.state(),
            **{f"past{index}": weights for index, weights in enumerate(self._past)},
        }
        state = {"steps": np.array(self.steps), "past_selves": np.array(len(self._past))}
        for prefix, tensors in parts.items():
            state |= with_prefix(prefix, tensors)
        return state

    def restore(self, state: Tensors) -> None:
        self.steps = int(state["steps"])
        for prefix, network in (("network", self._network), ("average", self.policy)):
            load_weights(network, under(prefix, state))
        restore_optimiser(self._model.policy.optimizer, under("adam", state))
        self._env.restore(under("games", state))
        self._past = [under(f"past{index}", state) for index in range(int(state["past_selves"]))]
