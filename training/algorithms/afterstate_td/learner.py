"""Fitting the value network to the returns of its own play."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from gamenight.agents.checkpoint import Checkpoint, Description
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.afterstate import layers
from gamenight.agents.networks.afterstate.expectimax import SHARPNESS, Expectimax, TurnCache
from gamenight.agents.networks.afterstate.inputs import inputs_of
from gamenight.agents.networks.decisions import PAYOFF
from gamenight.agents.networks.sampling import sample
from gamenight.envs import Game, GamenightError
from gamenight.envs.support.arrays import Tensors
from gamenight.training.algorithms.afterstate_td.loss import backward, means
from gamenight.training.algorithms.afterstate_td.network import ValueNetwork
from gamenight.training.algorithms.afterstate_td.restarts import Restarts
from gamenight.training.algorithms.afterstate_td.rollout import AfterstateRecorder, Afterstates, Noise
from gamenight.training.algorithms.base import (
    FLOAT,
    WEIGHT_COPIES,
    MemoryNeeds,
    UnreadKeys,
    annealed,
    under,
    with_prefix,
)
from gamenight.training.algorithms.saving import restored, state_of
from gamenight.training.algorithms.torch_algorithm import TorchAlgorithm, require_cpu, weights_generator
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.algorithms import AfterstateConfig
from gamenight.training.config.plan import Plan

_STEPS_A_KEPT_AFTERSTATE = 16  # early returns go stale quickly, so the replay buffer grows with the run
_EXPLORING_TURNS = (0.7, 0.1)  # their share at the start, and the one that it approaches
_KEYS_OF_DRAFTS = ("rival_noise", "breadth")
_KEYS_OF_PLAY = ("margin_weight", "simulations", *_KEYS_OF_DRAFTS)


class AfterstateTD(TorchAlgorithm[AfterstateConfig, ValueNetwork]):
    """Plays on all its threads, then learns on one, so that their number changes no result."""

    config_type = AfterstateConfig
    fine_tuning_rate = 1e-4  # its moves turn on small differences in value

    def __init__(self, plan: Plan[AfterstateConfig], opponents: Sequence[Player] = ()) -> None:
        torch.set_num_threads(1)
        super().__init__(plan, opponents)
        config = plan.config
        self.optimiser = torch.optim.AdamW(
            self.network.parameters(), eps=config.adam_epsilon, weight_decay=config.weight_decay, fused=True
        )
        self.muon: torch.optim.Optimizer | None = None
        if config.muon:
            matrices = [layer.weight for layer in (self.network.join, *self.network.trunk)]
            decay = config.weight_decay
            self.muon = torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw")
        self._recorder = AfterstateRecorder(plan, self.envs)
        none = np.zeros(0, np.int64)
        no_targets = np.zeros((0, 2, plan.seats), np.float32)
        self._replay = Afterstates(np.zeros(0, plan.games[0].position_dtype), none, none, no_targets)

    @classmethod
    def make_network(cls, plan: Plan[AfterstateConfig]) -> ValueNetwork:
        config = plan.config
        sizes = (config.score_unit, config.position_width, config.position_layers)
        has_slope = plan.network_name != layers.WITHOUT_SLOPE
        parts = (has_slope, config.skip_connection, config.facts_version)
        return ValueNetwork(plan.games[0], config.encoder, *sizes, weights_generator(config), *parts)

    def make_envs(self, plan: Plan[AfterstateConfig], opponents: Sequence[Player]) -> TrainingEnvs:
        return TrainingEnvs(plan.weighted(plan.config.smallest_table_weight), opponents, encoded=False)

    def iterate(self) -> dict[str, float]:
        config = self.config
        rng = self.rng("lookahead")
        self._collect(rng)
        fresh, errors = self._recorder.finish(config.td_lambda)
        metrics = self.envs.take_metrics()
        if len(fresh.movers):
            metrics["td_error"] = float(np.abs(errors[:, :, PAYOFF, 0]).sum() / len(fresh.movers))
        metrics["learning_rate"] = self.anneal_learning_rate()
        setups = self.envs.batch.positions.setups
        losses = []
        for batch in self._batches(fresh, rng):
            self.optimiser.zero_grad()
            losses.append(backward(self.network, batch, setups, config.margin_loss_weight))
            if self.muon:
                self.muon.param_groups[0]["lr"] = metrics["learning_rate"]
                self.muon.step()
                self.muon.zero_grad()  # so Adam leaves the matrices alone
            self.optimiser.step()
        self.end_iteration()
        return metrics | means(losses)

    def _collect(self, rng: np.random.Generator) -> None:
        """Plays by the values alone. Without noise, only the game's own chance does the exploring."""
        config, recorder = self.config, self._recorder
        weights = self.network.export_weights()
        policy = Expectimax("the network", self.plan.games[0], weights, config.model_dump())
        exploring = config.anneal(self.steps, *_EXPLORING_TURNS)
        noise = Noise(config.anneal(self.steps, config.move_noise), config.turn_noise, exploring)
        may_restart = config.restart_share and not config.opponents  # they may need a game's past
        restarts = Restarts(self.envs, self._replay, config.restart_share, rng) if may_restart else None
        recorder.begin()
        for step in range(config.horizon):
            views, scores = recorder.rate(step, policy)
            if noise.of_turns:
                scores = recorder.explore(views, scores, policy, noise, rng)
            rows, _ = sample(scores, views.offsets, rng, SHARPNESS * noise.of_moves)
            recorder.advance(step, views.legal_actions[rows], rng)
            if restarts:
                restarts.replace_new_games()

    def _batches(self, fresh: Afterstates, rng: np.random.Generator) -> Iterator[Afterstates]:
        config, new = self.config, len(fresh.movers)
        if not config.replay:
            yield from map(fresh.take, self.minibatches(np.arange(new), config.reuse, rng))
            return
        capacity = max(1, new, min(config.replay, self.steps // _STEPS_A_KEPT_AFTERSTATE))
        both = zip(self._replay, fresh, strict=True)
        self._replay = Afterstates._make(np.concatenate(parts)[-capacity:] for parts in both)
        count = len(self._replay.movers)
        for _ in range(math.ceil(config.reuse * new / config.minibatch)):
            yield self._replay.take(rng.integers(count, size=min(config.minibatch, count)))

    def state_dict(self) -> Tensors:
        positions = np.frombuffer(self._replay.positions.tobytes(), np.uint8)
        state = super().state_dict() | with_prefix("muon", state_of(self.muon) if self.muon else {})
        return state | with_prefix("recent", self._replay._asdict() | {"positions": positions})

    def load_state_dict(self, state: Tensors) -> None:
        super().load_state_dict(state)
        if self.muon:
            restored(self.muon, under("muon", state))
        replay = under("recent", state)
        positions = self.envs.batch.stored_positions(replay["positions"], state["games/layout"])
        self._replay = Afterstates(**replay | {"positions": positions})

    @classmethod
    def network_names(cls, game: Game) -> list[str]:
        return list(layers.NAMES)

    @classmethod
    def settings_for(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        stored = checkpoint.description.config
        sizes = {key: stored.get(key) for key in ("position_width", "position_layers", "facts_version")}
        return super().settings_for(checkpoint) | sizes | {"skip_connection": "skip" in checkpoint.weights}

    @classmethod
    def fine_tuning(cls, trained: Description) -> dict[str, Any]:
        noise = annealed(trained, "move_noise") if "move_noise" in trained.config else 0.0
        kept = {key: trained.config[key] for key in _KEYS_OF_PLAY if key in trained.config}
        return super().fine_tuning(trained) | kept | {"move_noise": noise, "turn_noise": 0.0}

    @classmethod
    def check(cls, plan: Plan[AfterstateConfig]) -> None:
        inputs_of(plan.games[0], dict(plan.config))
        require_cpu(plan.config, "lookahead")
        if plan.config.muon and not hasattr(torch.optim, "Muon"):
            raise GamenightError(f"muon needs torch 2.9 or later, not {torch.__version__}")

    @classmethod
    def unread_keys(cls, plan: Plan[AfterstateConfig]) -> UnreadKeys:
        game = plan.games[0]
        unread: UnreadKeys = {}
        if len(plan.games) == 1:
            unread["a run at one player count"] = ("smallest_table_weight",)
        if plan.config.opponents:
            unread["a run with opponents"] = ("restart_share",)
        elif not plan.config.replay:
            unread["a run without a replay"] = ("restart_share",)
        if game.definition.turn is None:
            unread["a game without a Turn"] = ("turn_noise", "simulations")
        if game.definition.draft is None:
            unread["a game without a Draft"] = _KEYS_OF_DRAFTS
        if not inputs_of(game, dict(plan.config)).are_listed:
            unread["a value that reads observations"] = ("facts_version", *_KEYS_OF_DRAFTS)
        return unread

    @classmethod
    def memory_needs(cls, plan: Plan[AfterstateConfig]) -> MemoryNeeds:
        config, game = plan.config, plan.games[0]
        facts = inputs_of(game, dict(config)).facts
        wide = config.position_width
        decisions = config.num_envs * config.horizon
        afterstate = game.position_dtype.itemsize + 32 * plan.seats + 16
        turn = TurnCache.size(game)
        weights = wide * (facts.kinds + wide * (plan.seats + config.position_layers))
        at_once = min(config.minibatch, max(config.replay, decisions))
        return {
            ("num_envs", "horizon"): 2 * decisions * afterstate + config.num_envs * turn,
            ("replay",): 2 * config.replay * afterstate,
            ("position_width", "position_layers"): FLOAT * WEIGHT_COPIES * weights,
            ("minibatch", "position_width"): 2 * FLOAT * at_once * plan.seats * (facts.slots + wide),
        }
