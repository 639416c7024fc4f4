"""Learning a board's final score from self-play, by TD(lambda) along each seat's own turns."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import torch

from gamenight.agents.checkpoint import Description
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.ntuple import NTupleValue
from gamenight.agents.networks.patterns import patterns_of
from gamenight.envs import Game
from gamenight.envs.support.arrays import Floats, Ints
from gamenight.training.algorithms.base import FLOAT, MemoryNeeds, UnreadKeys, annealed
from gamenight.training.algorithms.ntuple_td.network import NTupleNetwork
from gamenight.training.algorithms.ntuple_td.rollout import collect, own_returns
from gamenight.training.algorithms.torch_algorithm import TorchAlgorithm, require_cpu, weights_generator
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import NTupleConfig
from gamenight.training.config.plan import Plan

_GENTLE_RATE = 1e-4  # Adam's first steps move even the rarest pattern by the whole rate


class NTupleTD(TorchAlgorithm[NTupleConfig, NTupleNetwork]):
    """Plays on all its threads, then learns, so that their number changes no result."""

    config_type = NTupleConfig

    def __init__(self, plan: Plan[NTupleConfig], opponents: Sequence[Player] = ()) -> None:
        super().__init__(plan, opponents)
        self._patterns = patterns_of(plan.games[0])[plan.network_name]

    @classmethod
    def make_network(cls, plan: Plan[NTupleConfig]) -> NTupleNetwork:
        game = plan.games[0]
        patterns = patterns_of(game)[plan.network_name]
        return NTupleNetwork(patterns.kinds(game.settings), patterns.stages, weights_generator(plan.config))

    def make_envs(self, plan: Plan[NTupleConfig], opponents: Sequence[Player]) -> TrainingEnvs:
        return TrainingEnvs(plan, opponents, encoded=False)

    def iterate(self) -> dict[str, float]:
        config = self.config
        rng = self.rng("boards")
        weights = self.network.export_weights()
        policy = NTupleValue("the network", self.plan.games[0], self._patterns, weights, config.score_unit)
        played = collect(self.plan, self.envs, policy, config.anneal(self.steps, config.exploration), rng)

        stages = played.stages.reshape(-1)
        with torch.no_grad():
            estimates = self.network(played.shown, np.maximum(stages, 0)).numpy()
        estimates[stages < 0] = np.nan
        given = (played.movers, played.gains, played.done, estimates.reshape(played.stages.shape))
        targets = own_returns(*given, config.td_lambda).reshape(-1)
        one_step = own_returns(*given, 0.0).reshape(-1)
        known = np.flatnonzero(~np.isnan(targets))
        self._recentre(stages[known], targets[known] - estimates[known], one_step[known] - estimates[known])

        metrics = self.envs.take_metrics() | {"learning_rate": self.anneal_learning_rate()}
        losses = []
        for batch in self.minibatches(known, config.epochs, rng):
            errors = self.network(played.shown[batch], stages[batch]) - torch.from_numpy(targets[batch])
            loss = errors.square().mean()
            self.optimiser.zero_grad()
            loss.backward()
            self.optimiser.step()
            losses.append(loss.item())
        self.end_iteration()
        return metrics | ({"value_loss": float(np.mean(losses))} if losses else {})

    def _recentre(self, stages: Ints, errors: Floats, td_errors: Floats) -> None:
        """Each stage's mean error goes straight into its level.

        Left to the gradient, it would raise whichever patterns the policy happens to visit, and lock them in.
        """
        seen = np.maximum(1, np.bincount(stages, minlength=self._patterns.stages))
        mean, square = (np.bincount(stages, part, len(seen)) / seen for part in (errors, td_errors**2))
        self.network.level += torch.from_numpy(mean.astype(np.float32))
        self.network.variance.copy_(torch.from_numpy(square))

    @classmethod
    def network_names(cls, game: Game) -> list[str]:
        return list(patterns_of(game))

    @classmethod
    def suits(cls, game: Game, keys: Collection[str]) -> bool:
        """With a `Draft`, afterstates are stronger, so the config must ask for this by a key of its own."""
        is_asked = "epochs" in keys or "exploration" in keys
        return bool(patterns_of(game)) and (is_asked or game.definition.draft is None)

    @classmethod
    def fine_tuning(cls, trained: Description) -> dict[str, Any]:
        rate = min(_GENTLE_RATE, annealed(trained, "learning_rate"))
        return super().fine_tuning(trained) | {
            "learning_rate": rate,
            "exploration": annealed(trained, "exploration"),
        }

    @classmethod
    def check(cls, plan: Plan[NTupleConfig]) -> None:
        require_cpu(plan.config, "lookahead")

    @classmethod
    def unread_keys(cls, plan: Plan[NTupleConfig]) -> UnreadKeys:
        game = plan.games[0]
        is_usual = game.encoder(plan.config.encoder) is game.encoder()
        return {} if is_usual else {f"algo lookahead at {game.name}": ("encoder",)}

    @classmethod
    def memory_needs(cls, plan: Plan[NTupleConfig]) -> MemoryNeeds:
        slots = patterns_of(plan.games[0])[plan.network_name].slots
        return {
            ("num_envs", "horizon"): FLOAT * plan.config.num_envs * plan.config.horizon * (3 * slots + 128)
        }
