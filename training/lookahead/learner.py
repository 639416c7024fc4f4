"""Fitting the value network to the returns of its own play."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gamenight.agents.dispatch import Player
from gamenight.agents.lookahead.foresight import Foresight
from gamenight.agents.lookahead.inputs import reading_of
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.envs.support.arrays import Tensors
from gamenight.training.learner import NetworkLearner, under, weights_generator, with_prefix
from gamenight.training.lookahead.arena import Leaves, TurnArena
from gamenight.training.lookahead.network import ValueNetwork
from gamenight.training.plan import Plan

_MARGIN_LOSS = 0.05  # beside the cross-entropy of who wins
_STEPS_A_KEPT_LEAF = 16  # early returns go stale quickly, so the replay grows with the run


class LookaheadLearner(NetworkLearner):
    """Plays on all its threads, then learns on one, so that their number changes no result."""

    def __init__(self, plan: Plan, opponents: Sequence[Player] = (), start: Tensors | None = None) -> None:
        config, self._arena = plan.config, TurnArena(plan, opponents)
        torch.set_num_threads(1)
        reading = reading_of(plan.games[0], config.encoder)
        sizes = (plan.seats, config.position_width, config.position_layers)
        network = ValueNetwork(reading, *sizes, weights_generator(plan))
        super().__init__(plan, network, self._arena.seating, start)
        self._recent = self._arena.no_leaves()

    def iterate(self) -> dict[str, float]:
        config, rng = self._plan.config, self._rng("lookahead")
        foresight = Foresight(
            "the network", self._plan.games[0], self._network.exported(), config.model_dump()
        )
        leaves, metrics = self._arena.gather(foresight, rng)
        rate = self._optimiser.param_groups[0]["lr"] = config.learning_rate * config.fading(self.steps)
        fresh = len(leaves.movers)
        kept = max(1, fresh, min(config.replay, self.steps // _STEPS_A_KEPT_LEAF))
        self._recent = recent = Leaves(
            *(np.concatenate(parts)[-kept:] for parts in zip(self._recent, leaves, strict=True))
        )
        losses = []
        for _ in range(math.ceil(config.reuse * fresh / config.minibatch)):
            chosen = rng.integers(len(recent.movers), size=min(config.minibatch, len(recent.movers)))
            losses.append(self._descend(Leaves._make(part.take(chosen, 0) for part in recent)))
        if losses:
            metrics |= zip(("win_loss", "margin_loss"), torch.stack(losses).mean(0).tolist(), strict=True)
        self._count_iteration()
        return metrics | {"learning_rate": rate}

    def _descend(self, leaves: Leaves) -> Tensor:
        setups, targets = self._seating.batch._setups, torch.from_numpy(leaves.targets)
        log_shares, margins = self._network(leaves.positions, setups, leaves.setup_of, leaves.movers)
        players = torch.from_numpy(setups["players"][leaves.setup_of, None])
        shares = (targets[:, PAYOFF] * (players - 1) + 1) / players
        win_loss = -(shares * log_shares).sum(1).mean()
        margin_loss = ((margins - targets[:, MARGIN]).square() / players).sum(1).mean()
        self._optimiser.zero_grad()
        (win_loss + _MARGIN_LOSS * margin_loss).backward()
        self._optimiser.step()
        return torch.stack([win_loss, margin_loss]).detach()

    def state(self) -> Tensors:
        positions = np.frombuffer(self._recent.positions.tobytes(), np.uint8)
        return super().state() | with_prefix("recent", self._recent._asdict() | {"positions": positions})

    def restore(self, state: Tensors) -> None:
        super().restore(state)
        recent = under("recent", state)
        self._recent = Leaves(
            **recent | {"positions": recent["positions"].view(self._recent.positions.dtype)}
        )
