"""PPO at a game that lists `Facts`: its network also values the position that each move leaves."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gamenight.agents.checkpoint import CUSTOM
from gamenight.agents.networks import scorer
from gamenight.agents.networks.afterstate.expectimax import Expectimax
from gamenight.agents.networks.decisions import MARGIN, PAYOFF, Decisions, Forward
from gamenight.agents.networks.sampling import softmax
from gamenight.envs import Game, GamenightError, Step, Views
from gamenight.envs.support.arrays import Flags, Floats, Ints
from gamenight.training.algorithms.afterstate_td.network import ValueNetwork
from gamenight.training.algorithms.afterstate_td.rollout import AfterstateRecorder
from gamenight.training.algorithms.policy_network import Inputs, Memory
from gamenight.training.algorithms.ppo.network import ActionScorer
from gamenight.training.algorithms.ppo.rollout import RolloutBuffer, RolloutCollector
from gamenight.training.algorithms.torch_algorithm import weights_generator
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan

AFTERSTATE_KEYS = ("td_lambda", "reuse", "margin_weight", "margin_loss_weight")
_FIRST_SHARPNESS = 20.0  # logits for a unit of payoff


def can_have_afterstates(game: Game, encoder: str) -> bool:
    """Another encoder is meant to be all that the network reads."""
    is_usual = not encoder.startswith(CUSTOM) and game.encoder(encoder) is game.encoder()
    return is_usual and game.facts is not None and not game.has_secrets


def has_afterstates(plan: Plan[PpoConfig]) -> bool:
    if isinstance(plan.network, nn.Module):
        return afterstate_scorer_in(plan.network) is not None
    return plan.network_name in scorer.WITH_AFTERSTATES


class AfterstateScorer(ActionScorer):
    """Each action has one more feature: its afterstate's value, less the best one's.

    That shortfall also goes straight into the score, by a learned sharpness. No gradient goes back through
    it, so `afterstates` learns from its own loss alone.
    """

    def __init__(self, plan: Plan[PpoConfig]) -> None:
        config, generator = plan.config, weights_generator(plan.config)
        recurrent = plan.network_name == scorer.RECURRENT_AFTERSTATE
        position = (config.position_width, config.position_layers)
        action = (config.action_width, config.action_layers)
        sizes = (plan.observation_size, plan.action_feature_size + 1, plan.seats)
        super().__init__(*sizes, position, action, generator, recurrent)
        self.stored_name = plan.network_name
        self._game = plan.games[0]
        self._config: Mapping[str, Any] = config.model_dump()
        self.afterstates = ValueNetwork(self._game, config.encoder, config.score_unit, *position, generator)
        self.log_sharpness = nn.Parameter(torch.full((1,), math.log(_FIRST_SHARPNESS)))
        self.seal()

    def forward(self, inputs: Inputs, memory: Memory | None = None) -> tuple[Tensor, ...]:
        if inputs.action_features.shape[1] == self.embed.in_features - 1:
            raise GamenightError(
                "this network also reads afterstates: give it network.complete(decisions, views), "
                "or train it with afterstates = false"
            )
        scores, *rest = super().forward(inputs, memory)
        return scores + self.log_sharpness.exp() * inputs.action_features[:, -1], *rest

    def afterstate_value(self) -> Expectimax:
        """With the weights as they are now."""
        weights = self.afterstates.export_weights()
        return Expectimax("the network", self._game, weights, self._config, scorer.BREADTH)

    def complete(self, decisions: Decisions, views: Views) -> Decisions:
        return scorer.Shortfalls(self.afterstate_value())(decisions, views)


def afterstate_scorer_in(network: nn.Module) -> AfterstateScorer | None:
    """A user's own network may hold one."""
    return next((part for part in network.modules() if isinstance(part, AfterstateScorer)), None)


class AfterstateCollector(RolloutCollector):
    """It also collects the afterstates, and by their values takes luck out of the payoff's advantages."""

    def __init__(
        self, plan: Plan[PpoConfig], envs: TrainingEnvs, state_size: int, actor: AfterstateScorer
    ) -> None:
        super().__init__(plan, envs, state_size)
        self._actor = actor
        self._recorder = AfterstateRecorder(plan, envs)

    def collect(self, policy: Forward, rng: np.random.Generator) -> RolloutBuffer:
        """An advantage is a move's value beside the policy's mean, plus the error in its turn's afterstate.

        Where the game has a `Turn`, both are expectations over the dice.
        """
        config = self._plan.config
        self._value = self._actor.afterstate_value()
        self._gains = np.zeros((config.horizon, config.num_envs), np.float32)
        self._is_ours = np.zeros(self._gains.shape, np.bool_)
        self._recorder.begin()
        rollout = super().collect(policy, rng)

        rollout.afterstates, errors = self._recorder.finish(config.td_lambda)
        later = errors[:, :, PAYOFF, 0] + config.margin_weight * errors[:, :, MARGIN, 0]
        goes_on = self._is_ours & ~self._recorder.played.stopped & ~self._recorder.played.done
        for step in reversed(range(config.horizon - 1)):
            later[step, goes_on[step]] = later[step + 1, goes_on[step]]
        rollout.advantages[:, PAYOFF] = (self._gains + later)[self._is_ours]
        rollout.advantages[:, MARGIN] *= config.margin_weight  # the critic's, which still holds its luck
        return rollout

    def _decisions(self, step: int, is_ours: Flags | None) -> Decisions:
        decisions = super()._decisions(step, is_ours)
        if is_ours is None:
            return scorer.Shortfalls(self._value)(decisions, self._envs.views())
        views, scores = self._recorder.rate(step, self._value)
        self._is_ours[step] = is_ours
        return scorer.with_shortfalls(decisions, scores[is_ours.repeat(np.diff(views.offsets))])

    def _note_choices(self, step: int, decisions: Decisions, scores: Floats, rows: Ints) -> None:
        shortfalls, offsets = decisions.action_features[:, -1], decisions.offsets
        means = np.add.reduceat(softmax(scores, offsets) * shortfalls, offsets[:-1])
        self._gains[step, self._is_ours[step]] = shortfalls[rows] - means

    def _advance(self, step: int, actions: Ints, rng: np.random.Generator) -> Step:
        return self._recorder.advance(step, actions, rng)
