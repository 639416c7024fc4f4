"""Masked PPO in self-play. `iterate` is one step of training, and `update` and `backward` are PPO itself."""

import copy
import threading
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.networks import scorer
from gamenight.agents.networks.decisions import MARGIN, OWN_ENCODERS_FLOATS, PAYOFF, Decisions
from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.threads import together
from gamenight.envs.core.game import stored_game
from gamenight.envs.support.arrays import Floats, Ints, Records, Tensors
from gamenight.training.algorithms.afterstate_td import loss as afterstate_loss
from gamenight.training.algorithms.afterstate_td.network import ValueNetwork
from gamenight.training.algorithms.afterstate_td.rollout import Afterstates
from gamenight.training.algorithms.base import UnreadKeys, under, with_prefix
from gamenight.training.algorithms.policy_network import Inputs, Memory, PolicyNetwork
from gamenight.training.algorithms.ppo.afterstates import (
    AFTERSTATE_KEYS,
    AfterstateCollector,
    AfterstateScorer,
    afterstate_scorer_in,
    can_have_afterstates,
    has_afterstates,
)
from gamenight.training.algorithms.ppo.rollout import RolloutBuffer, RolloutCollector, feature_weights
from gamenight.training.algorithms.ppo.row_layers import log_softmax
from gamenight.training.algorithms.ppo.setup import ScorerAlgorithm
from gamenight.training.algorithms.torch_algorithm import update_average
from gamenight.training.algorithms.torch_network import arrays_of, load_arrays
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan

LOGGED = ("policy_loss", "value_loss", "entropy", "kl", "clipped", "magnet_kl")
# Advantages are never scaled up from less. Where rewards are rare, the critic's noise would drown them.
LEAST_SPREAD = 0.05
_LARGEST_AFTERSTATE_BATCH = 256  # a regression gains more from many steps than a policy does


class PPO(ScorerAlgorithm[PpoConfig]):
    """While the network learns from one rollout, a copy, the actor, plays the next on another core.

    That scales better than splitting such small matrices, and changes no result.
    """

    config_type: ClassVar[type[PpoConfig]] = PpoConfig

    def __init__(self, plan: Plan[PpoConfig], opponents: Sequence[Player] = ()) -> None:
        super().__init__(plan, opponents)
        self.actor = copy.deepcopy(self.network)
        self.magnet = copy.deepcopy(self.network) if plan.config.magnet else None
        given = (plan, self.envs, self.network.state_size)
        valuer = afterstate_scorer_in(self.actor)
        self._collector = AfterstateCollector(*given, valuer) if valuer else RolloutCollector(*given)
        self._next_rollout: RolloutBuffer | None = None
        self._games_before = self._games()  # before that rollout

    @classmethod
    def make_network(cls, plan: Plan[PpoConfig]) -> PolicyNetwork:
        is_ours = plan.network is None
        return AfterstateScorer(plan) if is_ours and has_afterstates(plan) else super().make_network(plan)

    def first_decisions(self) -> Decisions:
        return self.network.complete(self.envs.decisions(), self.envs.views())

    def make_envs(self, plan: Plan[PpoConfig], opponents: Sequence[Player]) -> TrainingEnvs:
        return TrainingEnvs(plan, opponents, dtype=plan.config.dtype)

    def iterate(self) -> dict[str, float]:
        rollout = self.next_rollout()
        self.actor.load_state_dict(self.network.state_dict())
        self._games_before = self._games()
        self._next_rollout, losses = together(
            lambda: self.collect(self.steps + self.steps_an_iteration),
            lambda abandoned: self.update(rollout, abandoned) | self.update_afterstates(rollout, abandoned),
            1 if self.device.type == "mps" else self.plan.threads,  # that backend is not thread-safe
        )
        self.end_iteration()
        if self.magnet:
            update_average(self.magnet, self.network, self.config.magnet_steps / self.steps_an_iteration)
        return rollout.metrics | losses

    def update(self, rollout: RolloutBuffer, abandoned: threading.Event) -> dict[str, float]:
        """Takes a gradient step for each minibatch. `abandoned` is set if the other thread has failed."""
        config = self.config
        learning_rate = self.anneal_learning_rate()
        score_weight = config.anneal(self.steps, config.score_weight, config.final_score_weight)
        both = rollout.advantages
        advantages = self.normalise(both[:, PAYOFF] + score_weight * both[:, MARGIN], rollout.players)

        logged = []
        for batch in self.batches(rollout):
            if abandoned.is_set():
                break
            self.optimiser.zero_grad()
            logged.append(self.backward(rollout, batch, advantages))
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), config.max_gradient)
            self.optimiser.step()
        means = dict(zip(LOGGED, torch.stack(logged).mean(0).tolist(), strict=True)) if logged else {}
        if not self.magnet:
            means.pop("magnet_kl", None)
        return means | {"learning_rate": learning_rate}

    def update_afterstates(self, rollout: RolloutBuffer, abandoned: threading.Event) -> dict[str, float]:
        """Fits the afterstate value, if the network has one, to the rollout's lambda-returns."""
        config, found = self.config, rollout.afterstates
        valuer = afterstate_scorer_in(self.network)
        if not (found and valuer and any(one.requires_grad for one in valuer.afterstates.parameters())):
            return {}
        rng = self.rng("afterstates")
        setups = self.envs.batch.positions.setups
        total = self.total(len(found.movers))
        parts = max(1, round(total / min(config.minibatch, _LARGEST_AFTERSTATE_BATCH)))
        logged = []
        for _ in range(config.reuse if total else 0):
            for batch in np.array_split(rng.permutation(len(found.movers)), parts):
                if abandoned.is_set():
                    return {}
                self.optimiser.zero_grad()
                logged.append(self.afterstate_backward(valuer.afterstates, found.take(batch), setups))
                self.optimiser.step()
        return afterstate_loss.means(logged)

    def total(self, count: int) -> int:
        """Over all workers, where there are several."""
        return count

    def afterstate_backward(self, network: ValueNetwork, batch: Afterstates, setups: Records) -> Tensor:
        return afterstate_loss.backward(network, batch, setups, self.config.margin_loss_weight)

    def normalise(self, advantages: Floats, players: Ints) -> Floats:
        """For each player count, or the smaller stakes of a large table would be drowned."""
        for count in np.unique(players):
            table = advantages[players == count]
            advantages[players == count] = (table - table.mean()) / max(float(table.std()), LEAST_SPREAD)
        return advantages

    def batches(self, rollout: RolloutBuffer) -> list[Ints]:
        decisions = len(rollout.choices)
        return [batch for batch in self.shuffled(rollout, decisions) if len(batch)]

    def shuffled(self, rollout: RolloutBuffer, decisions: float) -> Iterator[Ints]:
        """As many minibatches as that number of `decisions` calls for. Sequences are kept whole."""
        count, rng = max(1, round(decisions / self.config.minibatch)), self.rng("learning")
        for _ in range(self.config.epochs if decisions > 1 else 0):
            if rollout.sequences:
                yield from rollout.sequences.minibatches(count, rng)
            else:
                yield from np.array_split(rng.permutation(len(rollout.choices)), count)

    def backward(self, rollout: RolloutBuffer, batch: Ints, advantages: Floats) -> Tensor:
        """Computes the loss of one minibatch and its gradient, and returns what is `LOGGED`."""
        config = self.config
        inputs = Inputs.of(rollout.decisions.select(batch), self.device)
        choices, old_log_probs, advantage, returns, players = (
            torch.from_numpy(column[batch]).to(self.device)
            for column in (rollout.choices, rollout.log_probs, advantages, rollout.returns, rollout.players)
        )
        memory = self._memory(rollout, batch)
        scores, values, *_ = self.network(inputs, *memory)
        log_probs = log_softmax(scores, inputs)  # of every legal action, end to end

        log_ratio = log_probs.index_select(0, inputs.offsets[:-1] + choices) - old_log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
        policy_loss = -torch.min(ratio * advantage, clipped * advantage).mean()

        seated = torch.arange(values.shape[2], device=values.device) < players[:, None]
        seat_weights = seated / (players[:, None] * len(batch))  # for a mean over the seats in play
        value_loss = ((values - returns).square() * seat_weights[:, None]).sum()

        probs = log_probs.exp()
        entropy = -probs.dot(log_probs) / len(batch)
        entropy_weight = config.anneal(self.steps, config.entropy, config.final_entropy)

        magnet_kl = torch.zeros_like(entropy)
        if self.magnet:
            with torch.no_grad():
                magnet_log_probs = log_softmax(self.magnet(inputs, *memory)[0], inputs)
            magnet_kl = probs.dot(log_probs - magnet_log_probs) / len(batch)

        regulariser = config.magnet * magnet_kl - entropy_weight * entropy
        loss = policy_loss + config.value_weight * value_loss + regulariser
        loss.backward()

        with torch.no_grad():
            kl = (ratio - 1 - log_ratio).mean()
            clipped_share = (ratio != clipped).float().mean()
            return torch.stack([policy_loss, value_loss, entropy, kl, clipped_share, magnet_kl])

    def _memory(self, rollout: RolloutBuffer, batch: Ints) -> list[Memory]:
        """A recurrent network goes on from the states that it had in play, when each sequence began."""
        if not rollout.sequences:
            return []
        sizes = rollout.sequences.batch_sizes(batch)
        return [Memory(torch.from_numpy(rollout.states[batch[: sizes[0]]]).to(self.device), sizes)]

    def next_rollout(self) -> RolloutBuffer:
        """The one to learn from next, which a new or resumed run has yet to play."""
        self._next_rollout = self._next_rollout or self.collect(self.steps)
        return self._next_rollout

    def collect(self, steps: int) -> RolloutBuffer:
        """The actor plays the rollout that is learned from at `steps`."""
        return self._collector.collect(self.actor.predict, self.rng("playing", steps))

    def start_from(self, weights: Tensors) -> None:
        super().start_from(weights)
        for twin in self.twins().values():
            twin.load_state_dict(self.network.state_dict())

    def twins(self) -> dict[str, PolicyNetwork]:
        """The copies that begin as the network does, besides `average`, by their names in a save."""
        return {"actor": self.actor} | ({"magnet": self.magnet} if self.magnet else {})

    def state_dict(self) -> Tensors:
        """It holds no rollout, but what it takes to play the next one again."""
        state = super().state_dict() | with_prefix("games", self._games_before)
        for name, twin in self.twins().items():
            state |= with_prefix(name, arrays_of(twin))
        return state

    def load_state_dict(self, state: Tensors) -> None:
        super().load_state_dict(state)
        for name, twin in self.twins().items():
            load_arrays(twin, under(name, state))
        if self.network.state_size:
            self._collector.states = state["games/states"].copy()
        self._next_rollout = None
        self._games_before = self._games()

    def _games(self) -> Tensors:
        states = {"states": self._collector.states.copy()} if self.network.state_size else {}
        return self.envs.state_dict() | states

    @classmethod
    def check(cls, plan: Plan[PpoConfig]) -> None:
        feature_weights(plan, "bonuses")
        if plan.encoder and plan.config.dtype != "float32":
            raise GamenightError(OWN_ENCODERS_FLOATS)

    @classmethod
    def unread_keys(cls, plan: Plan[PpoConfig]) -> UnreadKeys:
        unread = super().unread_keys(plan)
        if not has_afterstates(plan):
            unread["a network without an afterstate value"] = AFTERSTATE_KEYS
        return unread if plan.config.magnet else unread | {"a run without a magnet": ("magnet_steps",)}

    @classmethod
    def network_names(cls, game: Game) -> list[str]:
        return list(scorer.NAMES)

    @classmethod
    def network_for(cls, game: Game, config: PpoConfig, has_own_encoder: bool) -> str:
        is_wanted = config.afterstates and not config.draw_cost  # which no afterstate knows
        if is_wanted and not has_own_encoder and can_have_afterstates(game, config.encoder):
            return scorer.RECURRENT_AFTERSTATE if config.recurrent else scorer.AFTERSTATE
        return scorer.RECURRENT if config.recurrent else scorer.NAME

    @classmethod
    def settings_for(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        trained, settings = checkpoint.description, super().settings_for(checkpoint)
        if trained.network in scorer.WITH_AFTERSTATES:
            return settings | {
                key: trained.config[key] for key in ("afterstates", "draw_cost", "margin_weight")
            }
        game = stored_game(trained.game, trained.game_version, trained.options)
        return settings | ({"afterstates": False} if can_have_afterstates(game, trained.encoder) else {})
