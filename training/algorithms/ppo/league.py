"""`--algo league`: PPO in self-play, and against best responses that are trained beside it."""

import copy
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.training.algorithms.base import WEIGHT_COPIES, MemoryNeeds, UnreadKeys, under, with_prefix
from gamenight.training.algorithms.policy_network import PolicyNetwork
from gamenight.training.algorithms.ppo.learner import PPO
from gamenight.training.algorithms.ppo.rollout import RolloutBuffer
from gamenight.training.algorithms.ppo.setup import memory_needs
from gamenight.training.algorithms.torch_algorithm import checked_device
from gamenight.training.algorithms.torch_network import arrays_of, load_arrays
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import LeagueConfig
from gamenight.training.config.plan import Plan


class League(PPO):
    """Self-play never meets the lines that its one policy avoids, so it leaves them unanswered.

    An exploiter starts as a copy of the policy, and learns only to beat it at the smallest table. The policy
    plays the current exploiter and the last few, as they were when they retired.
    """

    config: LeagueConfig
    config_type = LeagueConfig
    takes_own_parts = False

    def __init__(self, plan: Plan[LeagueConfig], opponents: Sequence[Player] = ()) -> None:
        device = checked_device(plan.config.device)
        self._target = self.make_network(plan).to(device).eval()  # what exploiters play
        self._pool = [copy.deepcopy(self._target) for _ in range(plan.config.exploiters)]
        super().__init__(plan, opponents)
        self._new_exploiter(-1)

    def make_envs(self, plan: Plan[Any], opponents: Sequence[Player]) -> TrainingEnvs:
        exploiters = [_player(plan, network, 0.0) for network in self._pool]
        return TrainingEnvs(
            plan,
            opponents,
            dtype=plan.config.dtype,
            exploiters=exploiters,
            exploiter_games=plan.config.games_against_exploiters,
        )

    def iterate(self) -> dict[str, float]:
        # A save holds the rivals of the next rollouts, so those are played before any rival changes.
        self.next_rollout()
        if self._generation >= 0:
            self._exploiter.next_rollout()
            self._share_weights()
        if self.steps >= self.config.exploiter_start + (self._generation + 1) * self.config.exploiter_life:
            self._new_exploiter(self._generation + 1)
            if self._generation == 0:
                self._share_weights()
        return super().iterate()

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
        }
        self._generation = generation
        self.envs.admit_exploiters(generation >= 0)
        target = _player(plan, self._target, plan.description(0).temperature)
        self._exploiter = PPO(
            replace(plan, config=config.model_copy(update=own), games=plan.games[:1]), [target]
        )
        self._exploiter.start_from(self.weights())

    def _share_weights(self) -> None:
        """The exploiter takes the oldest place in the pool, and all those that nobody has retired to yet."""
        self._target.load_state_dict(self.average.state_dict())
        for place, network in enumerate(self._pool):
            if place == self._generation % len(self._pool) or place > self._generation:
                network.load_state_dict(self._exploiter.average.state_dict())

    def _rivals(self) -> dict[str, PolicyNetwork]:
        return {"target": self._target} | {f"pool {place}": one for place, one in enumerate(self._pool)}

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
        config, theirs = plan.config, plan.config.games_against_exploiters
        if not config.exploiters <= theirs <= config.num_envs - len(plan.games):
            raise GamenightError(
                f"exploiter_share keeps {theirs} of {config.num_envs} games for {config.exploiters} "
                f"exploiters, and the rest for {len(plan.games)} player counts; each needs a game, "
                "so raise num_envs"
            )

    @classmethod
    def unread_keys(cls, plan: Plan[Any]) -> UnreadKeys:
        reason = "a league at one player count, where only the payoff counts,"
        return {reason: ("bonuses", "draw_cost")} if len(plan.games) == 1 else {}

    @classmethod
    def memory_needs(cls, plan: Plan[Any]) -> MemoryNeeds:
        return memory_needs(plan, WEIGHT_COPIES + 3 * plan.config.exploiters, plan.config.exploiter_envs)


def _player(plan: Plan[Any], network: PolicyNetwork, temperature: float) -> Player:
    description = plan.description(0).model_copy(update={"temperature": temperature})
    player = network.player(plan.config.encoder)
    agent = PolicyAgent("exploiter", plan.games[0], 0, Checkpoint(description, {}), player)
    return Player(agent.name, agent)
