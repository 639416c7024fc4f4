"""A league's rivals: frozen networks, and how they play."""

import copy
from typing import Any

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Decisions
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import BatchEnv
from gamenight.envs.support.arrays import Flags, Floats, Ints
from gamenight.training.algorithms.policy_network import PolicyNetwork
from gamenight.training.config.plan import Plan


class Pool(list[PolicyNetwork]):
    """The latest few generations of a network. The present one follows it, and the others are frozen."""

    @classmethod
    def like(cls, network: PolicyNetwork, size: int) -> "Pool":
        return cls(copy.deepcopy(network) for _ in range(size))

    def follow(self, network: PolicyNetwork, generation: int) -> None:
        """It takes the oldest place, and all those that no generation has had yet."""
        for place, member in enumerate(self):
            if place == generation % len(self) or place > generation:
                member.load_state_dict(network.state_dict())


class Rival(Player):
    """Plays a network with its weights as they are at each move.

    `styles`, if it is set, is by [game, action feature]. Each game's row weighs an action's features, and
    that sum is added to the network's score.
    """

    def __init__(self, plan: Plan[Any], network: PolicyNetwork, temperature: float) -> None:
        self.styles: Floats | None = None
        self._network = network
        playing = network.player(plan.config.encoder, self._predict)
        description = plan.description(0).model_copy(update={"temperature": temperature})
        super().__init__(
            "rival", PolicyAgent("rival", plan.games[0], 0, Checkpoint(description, {}), playing)
        )

    def choose(self, batch: BatchEnv, turn: Flags) -> Ints:
        self._turn = turn
        return super().choose(batch, turn)

    def _predict(self, decisions: Decisions, *state: Floats) -> tuple[Floats, ...]:
        scores, *rest = self._network.predict(decisions, *state)
        if self.styles is not None:
            styles = self.styles[self._turn].repeat(np.diff(decisions.offsets), 0)
            scores = scores + np.einsum("af,af->a", decisions.action_features[:, : styles.shape[1]], styles)
        return scores, *rest
