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
from gamenight.envs import GamenightError
from gamenight.envs.support.arrays import Flags, Tensors
from gamenight.training.algorithms.base import FLOAT, MemoryNeeds, UnreadKeys, under, with_prefix
from gamenight.training.algorithms.ppo import setup
from gamenight.training.algorithms.ppo.learner import LEAST_SPREAD
from gamenight.training.config.algorithms import Sb3Config
from gamenight.training.config.plan import Plan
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


class Sb3PPO(setup.ScorerAlgorithm[Sb3Config]):
    """`steps` counts the learner's own decisions, as SB3 does."""

    config_type = Sb3Config
    envs: RunEnv  # type: ignore[assignment]

    def __init__(self, plan: Plan[Sb3Config], opponents: Sequence[Player] = ()) -> None:
        super().__init__(plan, opponents)
        config, network = plan.config, self.network
        self._fixed = list(opponents)
        self._model = model = MaskablePPO(
            _Policy,
            self.envs,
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
            device=self.device,
        )
        model.set_logger(Logger(None, []))
        assert isinstance(model.policy, _Policy)
        self._generator = torch.Generator()
        model.policy._generator = cast(_Buffer, model.rollout_buffer)._generator = self._generator
        model.policy.network = network
        model.policy.optimizer = self.optimiser
        self._frozen = copy.deepcopy(network)
        self._plays_itself = not opponents or len(config.fixed_opponents) < len(config.opponents)
        self._past = [network.export_weights()] if self._plays_itself else []

    def make_envs(self, plan: Plan[Sb3Config], opponents: Sequence[Player]) -> RunEnv:  # type: ignore[override]
        return RunEnv(plan, opponents)

    def iterate(self) -> dict[str, float]:
        config, model = self.config, self._model
        rng = self.rng("sb3")
        self._generator.manual_seed(int(rng.integers(2**63)))
        self._seat_opponents(rng)
        self.envs.score_weight = config.anneal(self.steps, config.score_weight, config.final_score_weight)
        model.ent_coef = config.anneal(self.steps, config.entropy, config.final_entropy)
        learning_rate = self.anneal_learning_rate()
        model.lr_schedule = FloatSchedule(learning_rate)
        # With these set, `learn` goes on from the games in hand instead of resetting them.
        model._last_obs = self.envs.observe()
        model._last_episode_starts = np.zeros(config.num_envs, np.bool_)
        model.learn(self.steps_an_iteration, reset_num_timesteps=False)
        self.end_iteration()
        if self._plays_itself and self.steps // self.steps_an_iteration % config.freeze_every == 0:
            self._past = [*self._past, self.network.export_weights()][-config.past_selves :]
        losses = {ours: float(model.logger.name_to_value[f"train/{its}"]) for ours, its in _LOGGED.items()}
        losses["entropy"] *= -1
        return self.envs.take_metrics() | losses | {"learning_rate": learning_rate}

    def _seat_opponents(self, rng: np.random.Generator) -> None:
        """One past self plays a whole iteration, since each further agent would be a further forward pass."""
        plan, agents = self.plan, self._fixed
        games = np.arange(plan.config.num_envs)
        agent_of = games // len(plan.games) % max(1, len(agents))
        if self._plays_itself:
            agent_of[games >= len(games) * plan.config.opponent_share] = len(agents)
            weights = self._past[rng.integers(len(self._past))]
            sampling = plan.description(self.steps).model_copy(update={"temperature": 1.0})
            player = None
            if plan.network is not None:
                self._frozen.import_weights(weights)
                player = self._frozen.player(plan.encoder or plan.config.encoder)
            past = PolicyAgent("self", plan.games[0], 0, Checkpoint(sampling, weights), player, plan.encoder)
            agents = [*agents, Player(past.name, past)]
        self.envs.seat_opponents(agents, agent_of, rng)

    def start_from(self, weights: Tensors) -> None:
        super().start_from(weights)
        self._past = [self.network.export_weights() for _ in self._past]

    def state_dict(self) -> Tensors:
        state = super().state_dict() | {"past_selves": np.array(len(self._past))}
        for index, weights in enumerate(self._past):
            state |= with_prefix(f"past{index}", weights)
        return state

    def load_state_dict(self, state: Tensors) -> None:
        super().load_state_dict(state)
        self._past = [under(f"past{index}", state) for index in range(int(state["past_selves"]))]

    @classmethod
    def check(cls, plan: Plan[Sb3Config]) -> None:
        if getattr(plan.network, "state_size", 0):
            raise GamenightError("MaskablePPO cannot train a recurrent network; use algo selfplay")

    @classmethod
    def unread_keys(cls, plan: Plan[Sb3Config]) -> UnreadKeys:
        unread = super().unread_keys(plan) | {"algo sb3": ("mixed_options",)}
        if plan.config.opponents and len(plan.config.fixed_opponents) == len(plan.config.opponents):
            unread["sb3 without the opponent self"] = ("opponent_share", "past_selves", "freeze_every")
        return unread

    @classmethod
    def memory_needs(cls, plan: Plan[Sb3Config]) -> MemoryNeeds:
        game = plan.games[0]
        observations = 6 * FLOAT * game.num_actions * game.action_encoder.size  # a row for every action id
        needs = setup.memory_needs(plan, 3 * plan.config.past_selves)
        return needs | {("num_envs",): plan.config.num_envs * observations}
