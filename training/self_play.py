"""Masked PPO in self-play, with one policy for all seats."""

import copy
import threading
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from gamenight.agents.dispatch import Player
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.envs.compiler.threads import together
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Floats, Ints, Tensors
from gamenight.training.arena import Arena
from gamenight.training.experience import Rollout
from gamenight.training.learner import (
    LEAST_SPREAD,
    NetworkLearner,
    checked_device,
    new_network,
    under,
    with_prefix,
)
from gamenight.training.networks import Inputs, Network, load_weights
from gamenight.training.plan import Plan
from gamenight.training.ppo_loss import LOSSES, policy_slopes, value_slopes
from gamenight.training.seating import Seating


class SelfPlay(NetworkLearner):
    """While the network learns from one rollout, a copy plays the next, on another core if there is one.

    That scales better than splitting such small matrices, and changes no result. A save does not hold the
    rollout in hand, but what it takes to play it again.
    """

    def __init__(
        self,
        plan: Plan,
        opponents: Sequence[Player] = (),
        start: Tensors | None = None,
        exploiters: Sequence[Player] = (),
    ) -> None:
        self._config, self._device = plan.config, checked_device(plan.config.device)
        seating = Seating(plan, opponents, encoded=True, exploiters=exploiters)
        self._arena = Arena(plan, seating)
        network = new_network(plan).to(self._device).eval()
        network.calibrate(Inputs.of(self._arena.decisions(), self._device))
        super().__init__(plan, network, seating, start)
        self._actor, self._before_it = copy.deepcopy(network), seating.state()
        self._in_hand: Rollout | None = None

    def catch_up(self) -> Rollout:
        """The rollout in hand, which a new or restored learner has yet to play."""
        self._in_hand = self._in_hand or self._play(self.steps)
        return self._in_hand

    def iterate(self, also: Callable[[], dict[str, float]] = dict) -> dict[str, float]:
        """`also` is done after the learning, which is the quicker half, and returns more to log."""
        rollout, fading = self.catch_up(), self._config.fading(self.steps)
        self._actor.load_state_dict(self._network.state_dict())
        self._before_it, later = self._seating.state(), self.steps + self._stride
        self._in_hand, losses = together(
            lambda: self._play(later),
            lambda abandoned: (
                self._learn(rollout, fading, abandoned) | ({} if abandoned.is_set() else also())
            ),
            1 if self._device.type == "mps" else self._plan.threads,  # that backend is not thread-safe
        )
        self._count_iteration()
        return rollout.metrics | losses

    def _play(self, steps: int) -> Rollout:
        rng = np.random.default_rng([derive_seed(self._config.seed, "playing"), steps])
        return self._arena.play(self._actor.appraise, rng)

    def _learn(self, rollout: Rollout, fading: float, abandoned: threading.Event) -> dict[str, float]:
        config, rng = self._config, self._rng("learning")
        entropy_weight, score_weight = config.entropy_at(fading), config.score_weight_at(fading)
        self._optimiser.param_groups[0]["lr"] = config.learning_rate * fading
        errors = (rollout.returns - rollout.values)[:, :, 0]
        advantages = errors[:, PAYOFF] + score_weight * errors[:, MARGIN]
        losses = []
        for chosen in self._standardised(advantages, rollout.players, rng):
            if abandoned.is_set():
                break
            losses.append(self._backward(rollout, chosen, advantages, entropy_weight))
            torch.nn.utils.clip_grad_norm_(self._network.parameters(), config.max_gradient)
            self._optimiser.step()
        means = dict(zip(LOSSES, torch.stack(losses).mean(0).tolist(), strict=True)) if losses else {}
        return means | {"learning_rate": config.learning_rate * fading}

    def _standardised(self, advantages: Floats, players: Ints, rng: np.random.Generator) -> Iterator[Ints]:
        """The minibatches, once `advantages` has been standardised in place.

        That is done for each player count, or the smaller stakes of a large table would be drowned.
        """
        if len(players) > 1:
            for count in np.unique(players):
                table = advantages[players == count]
                advantages[players == count] = (table - table.mean()) / max(float(table.std()), LEAST_SPREAD)
            yield from self._minibatches(np.arange(len(players)), rng)

    def _backward(self, rollout: Rollout, chosen: Ints, advantages: Floats, entropy_weight: float) -> Tensor:
        """Leaves the gradients in the network, and returns the `LOSSES`."""
        config, decisions = self._config, rollout.decisions.select(chosen)
        outputs = self._network(Inputs.of(decisions, self._device))
        scores, values = (output.detach().float().cpu().contiguous().numpy() for output in outputs)
        slopes, losses = (np.empty_like(scores), np.zeros_like(values)), np.zeros(len(LOSSES))
        played = (rollout.choices[chosen], rollout.log_odds[chosen], advantages[chosen])
        policy_slopes(scores, decisions.offsets, *played, config.clip, entropy_weight, slopes[0], losses)
        outcomes = (rollout.returns[chosen], rollout.players[chosen])
        value_slopes(values, *outcomes, config.value_weight, slopes[1], losses)
        self._optimiser.zero_grad()
        torch.autograd.backward(
            outputs,
            [torch.from_numpy(slope).to(output) for slope, output in zip(slopes, outputs, strict=True)],
        )
        return torch.from_numpy(losses).float()

    def state(self) -> Tensors:
        actor = with_prefix("actor", Network.exported(self._actor))
        return super().state() | actor | with_prefix("games", self._before_it)

    def restore(self, state: Tensors) -> None:
        super().restore(state)
        load_weights(self._actor, under("actor", state))
        self._in_hand, self._before_it = None, self._seating.state()
