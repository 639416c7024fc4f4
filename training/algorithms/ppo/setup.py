"""What follows from a plan for any PPO, ours or SB3's: its network, its unread keys and its memory."""

from statistics import fmean

from gamenight.envs.core.batch import legal_counts
from gamenight.training.algorithms.base import FLOAT, WEIGHT_COPIES, MemoryNeeds, UnreadKeys
from gamenight.training.algorithms.ppo.network import ActionScorer, ActorCritic
from gamenight.training.algorithms.ppo.own_network import WithCritic
from gamenight.training.algorithms.torch_algorithm import weights_generator
from gamenight.training.config.algorithms import ScorerConfig
from gamenight.training.config.plan import Plan

WEIGHT_KEYS = ("encoder", "position_width", "position_layers", "action_width", "action_layers", "score_unit")
_ROLLOUTS = 3  # one being played, one being learned from, and their room to grow


def new_network(plan: Plan[ScorerConfig]) -> ActorCritic:
    game, config = plan.games[0], plan.config
    size = plan.description(0).observation_size
    generator = weights_generator(config)
    if plan.network is not None:
        return WithCritic(plan.network, size, game.num_actions, plan.seats, config.position_width, generator)
    position = (config.position_width, config.position_layers)
    action = (config.action_width, config.action_layers)
    return ActionScorer(size, game.action_encoder.size, plan.seats, position, action, generator)


def unread_keys(plan: Plan[ScorerConfig]) -> UnreadKeys:
    if plan.network is None:
        return {}
    return {"a network of your own": ("position_layers", "action_width", "action_layers")}


def memory_needs(plan: Plan[ScorerConfig], more_copies: int = 0, exploiter_envs: int = 0) -> MemoryNeeds:
    """`more_copies` of the weights are kept as opponents."""
    config = plan.config
    legal = fmean(legal_counts(plan.games))
    size, row = plan.description(0).observation_size, plan.games[0].action_encoder.size
    wide, narrow = config.position_width, config.action_width
    games = config.num_envs / config.workers
    rollout = _ROLLOUTS * config.horizon * FLOAT * (size + legal * (row + 1) + 8 * plan.seats)  # of one game
    weight = FLOAT * (WEIGHT_COPIES + more_copies)
    at_once = max(games, min(config.minibatch / config.workers, games * config.horizon))
    batch_key = "num_envs" if at_once == games else "minibatch"
    return {
        ("num_envs", "horizon"): games * rollout,
        ("exploiter_envs", "horizon"): exploiter_envs * rollout,
        ("position_width", "position_layers"): weight * wide * (size + wide * config.position_layers),
        ("action_width", "action_layers"): weight * narrow * (row + narrow * config.action_layers),
        (batch_key, "position_width"): 2 * FLOAT * at_once * wide * config.position_layers,
        (batch_key, "action_width"): 2 * FLOAT * at_once * legal * narrow * config.action_layers,
    }
