"""`--algo league`: PPO in self-play, and against best responses that are trained beside it."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.policy import PolicyAgent
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.training.learner import checked_device, new_network, under, with_prefix
from gamenight.training.networks import Network, load_weights
from gamenight.training.plan import Plan
from gamenight.training.self_play import SelfPlay


class League:
    """Self-play never meets the lines that its one policy avoids, so it leaves them unanswered.

    An exploiter starts as a copy of the policy, and learns only to beat it at the smallest table. The policy
    plays the current exploiter and the last few, as they were when they retired.
    """

    def __init__(self, plan: Plan, opponents: Sequence[Player]) -> None:
        self._plan, config = plan, plan.config
        self._target = new_network(plan).to(checked_device(config.device)).eval()
        self._pool = [copy.deepcopy(self._target) for _ in range(config.exploiters)]
        self._main = SelfPlay(plan, opponents, exploiters=[self._agent(one, 0.0) for one in self._pool])
        self._hire(-1)

    @property
    def steps(self) -> int:
        return self._main.steps

    @property
    def policy(self) -> Network:
        return self._main.policy

    def warm_up(self) -> None:
        before = copy.deepcopy(self.state())
        self.iterate()
        self.restore(before)

    def iterate(self) -> dict[str, float]:
        # A save holds the rivals of the rollouts in hand, so those are played before any rival changes.
        self._main.catch_up()
        config = self._plan.config
        if self._generation >= 0:
            self._exploiter.catch_up()
            self._share_weights()
        if self.steps >= config.exploiter_start + (self._generation + 1) * config.exploiter_life:
            self._hire(self._generation + 1)
            if self._generation == 0:
                self._share_weights()
        return self._main.iterate(self._train_exploiter)

    def _train_exploiter(self) -> dict[str, float]:
        row = self._exploiter.iterate() if self._generation >= 0 else {}
        return {f"exploiter/{name}": value for name, value in row.items()}

    def _hire(self, generation: int) -> None:
        """Generation -1 stands by until `exploiter_start`."""
        plan, config = self._plan, self._plan.config
        own = {
            "seed": derive_seed(config.seed, f"exploiter {generation}"),
            "num_envs": config.exploiter_envs,
            "learning_rate": config.exploiter_learning_rate,
            "half_life": max(1, config.exploiter_life * config.exploiter_envs // config.num_envs // 4),
            "opponent_share": 1.0,
        }
        self._generation = generation
        self._main._seating.admit_exploiters(generation >= 0)
        self._exploiter = SelfPlay(
            replace(plan, config=config.model_copy(update=own), games=plan.games[:1]),
            [self._agent(self._target, plan.description(0).temperature)],
            self.policy.exported(),
        )

    def _share_weights(self) -> None:
        """The exploiter takes the oldest place in the pool, and all those that nobody has retired to yet."""
        self._target.load_state_dict(self.policy.state_dict())
        for place, network in enumerate(self._pool):
            if place == self._generation % len(self._pool) or place > self._generation:
                network.load_state_dict(self._exploiter.policy.state_dict())

    def _agent(self, network: Network, temperature: float) -> Player:
        description = self._plan.description(0).model_copy(update={"temperature": temperature})
        agent = PolicyAgent(
            "exploiter", self._plan.games[0], 0, Checkpoint(description, {}), network.appraise
        )
        return Player(agent.name, agent)

    def _rivals(self) -> dict[str, Network]:
        return {"target": self._target} | {f"pool {place}": one for place, one in enumerate(self._pool)}

    def state(self) -> Tensors:
        state = self._main.state() | with_prefix("exploiter", self._exploiter.state())
        for name, network in self._rivals().items():
            state |= with_prefix(name, Network.exported(network))
        return state | {"generation": np.array(self._generation)}

    def restore(self, state: Tensors) -> None:
        self._main.restore(state)
        self._hire(int(state["generation"]))
        self._exploiter.restore(under("exploiter", state))
        for name, network in self._rivals().items():
            load_weights(network, under(name, state))
