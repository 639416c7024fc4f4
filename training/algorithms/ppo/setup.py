"""What our PPO and SB3's share: their network, its settings and its memory."""

from statistics import fmean
from typing import Any, TypeVar

from gamenight.agents.checkpoint import Checkpoint, Description, is_own_algo
from gamenight.agents.networks import scorer
from gamenight.agents.networks.afterstate.expectimax import TurnCache
from gamenight.agents.networks.afterstate.inputs import inputs_of
from gamenight.envs import Game
from gamenight.envs.core.batch import legal_counts
from gamenight.training.algorithms.base import FLOAT, WEIGHT_COPIES, MemoryNeeds, UnreadKeys, annealed
from gamenight.training.algorithms.policy_network import PolicyNetwork
from gamenight.training.algorithms.ppo.network import ActionScorer
from gamenight.training.algorithms.ppo.own_network import WithCritic
from gamenight.training.algorithms.torch_algorithm import TorchAlgorithm, weights_generator
from gamenight.training.config.algorithms import ScorerConfig
from gamenight.training.config.plan import Plan

S = TypeVar("S", bound=ScorerConfig)

_ROLLOUTS = 3  # one being played, one being learned from, and their room to grow


class ScorerAlgorithm(TorchAlgorithm[S, PolicyNetwork]):
    takes_own_parts = True

    @classmethod
    def make_network(cls, plan: Plan[S]) -> PolicyNetwork:
        config, size = plan.config, plan.observation_size
        generator = weights_generator(config)
        if plan.network is not None:
            return WithCritic(
                plan.network, size, plan.num_actions, plan.seats, config.position_width, generator
            )
        position = (config.position_width, config.position_layers)
        action = (config.action_width, config.action_layers)
        recurrent = plan.network_name == scorer.RECURRENT
        return ActionScorer(
            size, plan.action_feature_size, plan.seats, position, action, generator, recurrent
        )

    @classmethod
    def network_names(cls, game: Game) -> list[str]:
        return [scorer.NAME]

    @classmethod
    def settings_for(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        weights = checkpoint.weights
        settings = super().settings_for(checkpoint)
        if "critic.0.bias" in weights:  # ours, beside a user's network
            settings["position_width"] = len(weights["critic.0.bias"])
        return settings

    @classmethod
    def fine_tuning(cls, trained: Description) -> dict[str, Any]:
        """The schedules go on from where they were, and the critic keeps its meaning."""
        settings = super().fine_tuning(trained)
        if is_own_algo(trained.config["algo"]):  # whose keys may mean something else
            return settings
        settings |= {key: trained.config[key] for key in ("final_entropy", "final_score_weight", "discount")}
        return settings | {key: annealed(trained, key, f"final_{key}") for key in ("entropy", "score_weight")}

    @classmethod
    def unread_keys(cls, plan: Plan[S]) -> UnreadKeys:
        if plan.network is None:
            return {}
        return {"a network of your own": ("position_layers", "action_width", "action_layers", "recurrent")}

    @classmethod
    def memory_needs(cls, plan: Plan[S]) -> MemoryNeeds:
        return memory_needs(plan)


def memory_needs(plan: Plan[ScorerConfig], more_copies: int = 0, exploiter_envs: int = 0) -> MemoryNeeds:
    """`more_copies` of the weights are kept as opponents."""
    config = plan.config
    legal = fmean(legal_counts(plan.games))
    size, row = plan.observation_size, plan.action_feature_size
    wide, narrow = config.position_width, config.action_width
    games = config.num_envs / config.workers
    is_recurrent = plan.network_name in scorer.WITH_MEMORY
    state = getattr(plan.network, "state_size", wide * is_recurrent)
    layers = config.position_layers + 7 * is_recurrent  # a GRU has six matrices
    decision = FLOAT * (size + legal * (row + 1) + 8 * plan.seats + state)
    rollout = _ROLLOUTS * config.horizon * decision  # of one game
    weight = FLOAT * (WEIGHT_COPIES + more_copies)
    at_once = max(games, min(config.minibatch / config.workers, games * config.horizon))
    batch_key = "num_envs" if at_once == games else "minibatch"
    if plan.network is None and plan.network_name in scorer.WITH_AFTERSTATES:
        game = plan.games[0]
        rollout += _ROLLOUTS * config.horizon * game.position_dtype.itemsize + TurnCache.size(game)
        size += inputs_of(game, dict(config)).facts.kinds + wide * plan.seats
        layers += config.position_layers
    return {
        ("num_envs", "horizon"): games * rollout,
        ("exploiter_envs", "horizon"): exploiter_envs * rollout,
        ("position_width", "position_layers"): weight * wide * (size + wide * layers),
        ("action_width", "action_layers"): weight * narrow * (row + narrow * config.action_layers),
        (batch_key, "position_width"): 2 * FLOAT * at_once * wide * layers,
        (batch_key, "action_width"): 2 * FLOAT * at_once * legal * narrow * config.action_layers,
    }
