"""Masked PPO in self-play, with one policy for all seats."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gamenight.agents import Agent
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.agents.tensor_files import Tensors
from gamenight.envs.core.fields import Floats, Ints
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.core.threads import together
from gamenight.training.arena import Arena
from gamenight.training.experience import Rollout
from gamenight.training.learner import (
    LEAST_SPREAD,
    checked_device,
    new_network,
    optimiser_state,
    restore_optimiser,
    under,
    with_prefix,
)
from gamenight.training.networks import Inputs, Network, load_weights
from gamenight.training.plan import Plan

_LOSSES = ("policy_loss", "value_loss", "entropy", "kl", "clipped")


class SelfPlay:
    """While the network learns from one rollout, a copy plays the next, on another core if there is one.

    That scales better than splitting such small matrices, and changes no result. Random numbers
    come from the seed and the step count, so a save holds no generator, and it replays the rollout in hand.
    """

    def __init__(self, plan: Plan, opponents: Sequence[Agent] = (), start: Tensors | None = None) -> None:
        self.steps, self._config, self._threads = 0, plan.config, plan.threads
        self._device = checked_device(plan.config.device)
        self._arena = Arena(plan, opponents, plan.config.seed)
        torch.manual_seed(derive_seed(plan.config.seed, "weights"))
        self._network = new_network(plan).to(self._device).eval()
        self._network.calibrate(Inputs.of(self._arena.decisions(), self._device))
        if start is not None:
            self._network.adopt(start)
        self.policy, self._actor = copy.deepcopy(self._network), copy.deepcopy(self._network)
        self._in_hand: Rollout | None = None
        self._before_it = self._arena.state()
        self._optimiser = torch.optim.Adam(
            self._network.parameters(), eps=1e-5, fused=self._device.type != "mps"
        )

    def warm_up(self) -> None:
        before = copy.deepcopy(self.state())
        self.iterate()
        self.restore(before)

    def iterate(self) -> dict[str, float]:
        rollout, fading = self._in_hand or self._play(), self._config.fading(self.steps)
        self.steps += self._config.num_envs * self._config.horizon
        self._actor.load_state_dict(self._network.state_dict())
        self._before_it = self._arena.state()
        losses, self._in_hand = together(lambda: self._learn(rollout, fading), self._play, self._threads)
        self._average()
        return rollout.metrics | losses

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([derive_seed(self._config.seed, purpose), self.steps])

    def _play(self) -> Rollout:
        return self._arena.play(self._actor.appraise, self._rng("playing"))

    def _learn(self, rollout: Rollout, fading: float) -> dict[str, float]:
        config, rng = self._config, self._rng("learning")
        torch.manual_seed(int(rng.integers(2**63)))
        entropy_weight = config.final_entropy + (config.entropy - config.final_entropy) * fading
        score_weight = config.final_score_weight + (config.score_weight - config.final_score_weight) * fading
        self._optimiser.param_groups[0]["lr"] = config.learning_rate * fading
        errors = (rollout.returns - rollout.values)[:, :, 0]
        advantages = errors[:, PAYOFF] + score_weight * errors[:, MARGIN]
        losses = []
        if len(rollout.learners) > 1:
            advantages -= advantages[rollout.learners].mean()
            advantages /= max(float(advantages[rollout.learners].std()), LEAST_SPREAD)
            self._network.train()
            for _ in range(config.epochs):
                order = rng.permutation(rollout.learners)
                for chosen in np.array_split(order, max(1, round(len(order) / config.minibatch))):
                    losses.append(self._descend(rollout, chosen, advantages, entropy_weight))
        means = dict(zip(_LOSSES, torch.stack(losses).mean(0).tolist(), strict=True)) if losses else {}
        return means | {"learning_rate": config.learning_rate * fading}

    def _descend(self, rollout: Rollout, chosen: Ints, advantages: Floats, entropy_weight: float) -> Tensor:
        config, inputs = self._config, Inputs.of(rollout.decisions.select(chosen), self._device)
        choices, old_log_odds, returns, players, advantage = (
            torch.from_numpy(array[chosen]).to(self._device)
            for array in (rollout.choices, rollout.log_odds, rollout.returns, rollout.players, advantages)
        )
        scores, values = self._network(inputs)
        log_odds = log_softmax_of_each(scores, inputs)
        entropy = -(log_odds.exp() * log_odds).sum() / len(chosen)
        change = log_odds.index_select(0, inputs.offsets[:-1] + choices) - old_log_odds
        ratio = change.exp()
        bounded = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.minimum(ratio * advantage, bounded * advantage).mean()
        seated = torch.arange(values.shape[2], device=self._device) < players[:, None]
        value_loss = ((values - returns).square() * (seated / players[:, None])[:, None]).sum() / len(chosen)

        self._optimiser.zero_grad()
        (policy_loss + config.value_weight * value_loss - entropy_weight * entropy).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), config.max_gradient, foreach=True)
        self._optimiser.step()
        with torch.no_grad():
            return torch.stack(
                [
                    policy_loss,
                    value_loss,
                    entropy,
                    (ratio - 1 - change).mean(),
                    (ratio != bounded).float().mean(),
                ]
            )

    def _average(self) -> None:
        """A running mean of recent weights plays as if the learning rate had been annealed to end here."""
        iterations = self.steps / (self._config.num_envs * self._config.horizon)
        weight = 1 / max(1.0, self._config.averaging * iterations)
        for mean, now in zip(
            self.policy.state_dict().values(), self._network.state_dict().values(), strict=True
        ):
            mean.copy_(mean.lerp(now, weight) if now.is_floating_point() else now)

    def state(self) -> Tensors:
        return (
            with_prefix("network", Network.exported(self._network))
            | with_prefix("average", Network.exported(self.policy))
            | with_prefix("actor", Network.exported(self._actor))
            | with_prefix("adam", optimiser_state(self._optimiser))
            | with_prefix("arena", self._before_it)
            | {"steps": np.array(self.steps)}
        )

    def restore(self, state: Tensors) -> None:
        load_weights(self._network, under("network", state))
        load_weights(self.policy, under("average", state))
        restore_optimiser(self._optimiser, under("adam", state))
        load_weights(self._actor, under("actor", state))
        self._in_hand, self._before_it = None, under("arena", state)
        self._arena.restore(self._before_it)
        self.steps = int(state["steps"])


def log_softmax_of_each(scores: Tensor, inputs: Inputs) -> Tensor:
    """Over each position's own legal actions."""
    blank = scores.new_zeros(len(inputs.observation))
    best = blank.scatter_reduce(0, inputs.owners, scores.detach(), "amax", include_self=False)
    shifted = scores - best.index_select(0, inputs.owners)
    return shifted - blank.index_add(0, inputs.owners, shifted.exp()).log().index_select(0, inputs.owners)
