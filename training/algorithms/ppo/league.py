"""`--algo league`: PPO in self-play, against its past selves, and against best responses to it."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gamenight.agents.dispatch import Player
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.training.algorithms.base import WEIGHT_COPIES, MemoryNeeds, UnreadKeys, under, with_prefix
from gamenight.training.algorithms.policy_network import PolicyNetwork
from gamenight.training.algorithms.ppo.learner import PPO
from gamenight.training.algorithms.ppo.rivals import Pool, Rival
from gamenight.training.algorithms.ppo.rollout import RolloutBuffer, feature_weights
from gamenight.training.algorithms.ppo.setup import memory_needs
from gamenight.training.algorithms.torch_algorithm import checked_device
from gamenight.training.algorithms.torch_network import arrays_of, load_arrays
from gamenight.training.algorithms.training_envs import Rivals, TrainingEnvs
from gamenight.training.config.algorithms import LeagueConfig
from gamenight.training.config.plan import Plan

_STYLE_ITERATIONS = 32  # a style lasts for several games


class League(PPO):
    """Self-play never meets the lines that its one policy avoids, so it leaves them unanswered.

    An exploiter starts as a copy of the policy, and learns only to beat a table of it. The policy plays the
    current exploiter and the last few, as they were when they retired. It also plays tables of its past
    selves, each of which may have a random style.
    """

    config: LeagueConfig
    config_type = LeagueConfig
    takes_own_parts = False

    def __init__(self, plan: Plan[LeagueConfig], opponents: Sequence[Player] = ()) -> None:
        config = plan.config
        self._target = self.make_network(plan).to(checked_device(config.device)).eval()  # of the exploiters
        self._exploiters = Pool.like(self._target, config.exploiters)
        self._past_selves = Pool.like(self._target, config.past_selves if config.past_share else 0)
        self._past_players = [Rival(plan, network, 1.0) for network in self._past_selves]
        self._style_ranges = np.sort(feature_weights(plan, "styles", (2,))).T
        super().__init__(plan, opponents)
        self._past_selves.follow(self.average, 0)
        self._new_exploiter(-1)

    def make_envs(self, plan: Plan[Any], opponents: Sequence[Player]) -> TrainingEnvs:
        config = plan.config
        exploiters = [Rival(plan, network, 0.0) for network in self._exploiters]
        rivals = (
            Rivals(exploiters, _exploiters_plan(plan), config.games_against_exploiters, sit_alone=True),
            Rivals(self._past_players, plan, config.games_against_past_selves, sit_alone=False),
        )
        return TrainingEnvs(_weighted(plan), opponents, dtype=config.dtype, rivals=rivals)

    def start_from(self, weights: Tensors) -> None:
        super().start_from(weights)
        self._past_selves.follow(self.average, 0)

    def iterate(self) -> dict[str, float]:
        # A save holds the rivals of the next rollouts, so those are played before any rival changes.
        self.next_rollout()
        iterations = self.steps // self.steps_an_iteration
        self._past_selves.follow(self.average, iterations // self.config.freeze_every)
        if self._generation >= 0:
            self._exploiter.next_rollout()
            self._share_weights()
        if self.steps >= self.config.exploiter_start + (self._generation + 1) * self.config.exploiter_life:
            self._new_exploiter(self._generation + 1)
            if self._generation == 0:
                self._share_weights()
        return super().iterate()

    def collect(self, steps: int) -> RolloutBuffer:
        if self.config.styles:
            rng = self.rng("styles", steps // self.steps_an_iteration // _STYLE_ITERATIONS)
            shape = (self.config.num_envs, self.plan.action_feature_size)
            lows, highs = self._style_ranges
            styles = rng.uniform(lows, highs, shape).astype(np.float32)
            for player in self._past_players:
                player.styles = styles
        return super().collect(steps)

    def update(self, rollout: RolloutBuffer, abandoned: threading.Event) -> dict[str, float]:
        """The exploiter trains here, since learning is quicker than the playing on the other thread."""
        row = super().update(rollout, abandoned)
        if self._generation >= 0 and not abandoned.is_set():
            row |= {f"exploiter/{name}": value for name, value in self._exploiter.iterate().items()}
        return row

    def _new_exploiter(self, generation: int) -> None:
        """Generation -1 stands by until `exploiter_start`."""
        plan, config = self.plan, self.config
        own = {
            "seed": derive_seed(config.seed, f"exploiter {generation}"),
            "num_envs": config.exploiter_envs,
            "learning_rate": config.exploiter_learning_rate,
            "half_life": max(1, config.exploiter_life * config.exploiter_envs // config.num_envs // 4),
            "opponent_share": 1.0,
            "magnet": 0.0,
        }
        self._generation = generation
        self.envs.admit(generation >= 0, True)
        target = Rival(plan, self._target, plan.description(0).temperature)
        self._exploiter = PPO(_exploiters_plan(replace(plan, config=config.model_copy(update=own))), [target])
        self._exploiter.start_from(self.weights())

    def _share_weights(self) -> None:
        self._target.load_state_dict(self.average.state_dict())
        self._exploiters.follow(self._exploiter.average, self._generation)

    def _rivals(self) -> dict[str, PolicyNetwork]:
        exploiters = {f"pool {place}": network for place, network in enumerate(self._exploiters)}
        past_selves = {f"past {place}": network for place, network in enumerate(self._past_selves)}
        return {"target": self._target} | exploiters | past_selves

    def state_dict(self) -> Tensors:
        state = super().state_dict() | with_prefix("exploiter", self._exploiter.state_dict())
        for name, network in self._rivals().items():
            state |= with_prefix(name, arrays_of(network))
        return state | {"generation": np.array(self._generation)}

    def load_state_dict(self, state: Tensors) -> None:
        super().load_state_dict(state)
        self._new_exploiter(int(state["generation"]))
        self._exploiter.load_state_dict(under("exploiter", state))
        for name, network in self._rivals().items():
            load_arrays(network, under(name, state))

    @classmethod
    def check(cls, plan: Plan[Any]) -> None:
        super().check(plan)
        feature_weights(plan, "styles", (2,))
        config, theirs = plan.config, plan.config.games_against_exploiters
        if not config.exploiters <= theirs <= config.num_envs - len(plan.games):
            raise GamenightError(
                f"exploiter_share keeps {theirs} of {config.num_envs} games for {config.exploiters} "
                f"exploiters, and the rest for {len(plan.games)} player counts; each needs a game, "
                "so raise num_envs"
            )
        if config.exploiter_envs < (counts := len(set(_exploiters_plan(plan).games))):
            raise GamenightError(f"exploiter_envs must have a game for each of {counts} player counts")

    @classmethod
    def unread_keys(cls, plan: Plan[Any]) -> UnreadKeys:
        unread = super().unread_keys(plan)
        if len(plan.games) == 1:
            keys = ("bonuses", "draw_cost", "smallest_table_weight", "exploiter_tables")
            unread["a league at one player count, where only the payoff counts,"] = keys
        if not plan.config.past_share:
            unread["a league with past_share = 0"] = ("past_selves", "freeze_every", "styles")
        return unread

    @classmethod
    def memory_needs(cls, plan: Plan[Any]) -> MemoryNeeds:
        rivals = plan.config.exploiters + plan.config.past_selves
        return memory_needs(plan, WEIGHT_COPIES + 3 * rivals, plan.config.exploiter_envs)


def _weighted(plan: Plan[Any]) -> Plan[Any]:
    return plan.weighted(plan.config.smallest_table_weight)


def _exploiters_plan(plan: Plan[Any]) -> Plan[Any]:
    return _weighted(plan) if plan.config.exploiter_tables == "every" else replace(plan, games=plan.games[:1])
