"""Fitting the value network to the returns of its own play."""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from gamenight.agents import Agent
from gamenight.agents.lookahead.foresight import Foresight
from gamenight.agents.lookahead.inputs import reading_of
from gamenight.agents.scorer import MARGIN, PAYOFF
from gamenight.agents.tensor_files import Tensors
from gamenight.envs.core.streams import derive_seed
from gamenight.training.learner import optimiser_state, restore_optimiser, under, with_prefix
from gamenight.training.lookahead.arena import Leaves, TurnArena
from gamenight.training.lookahead.network import ValueNetwork
from gamenight.training.networks import Network
from gamenight.training.plan import Plan

_MARGIN_LOSS = 0.05  # beside the cross-entropy of who wins
_STEPS_A_KEPT_LEAF = 16  # early returns go stale quickly, so the replay grows with the run


class LookaheadLearner:
    """Plays on all its threads, then learns on one, so that their number changes no result."""

    def __init__(self, plan: Plan, opponents: Sequence[Agent] = (), start: Tensors | None = None) -> None:
        self.steps, self._plan, config = 0, plan, plan.config
        self._arena = TurnArena(plan, opponents, config.seed)
        torch.set_num_threads(1)
        torch.manual_seed(derive_seed(config.seed, "weights"))
        reading = reading_of(plan.games[0], config.encoder)
        self._network = ValueNetwork(reading, plan.seats, config.position_width, config.position_layers)
        if start is not None:
            self._network.adopt(start)
        self.policy: Network = copy.deepcopy(self._network)
        self._optimiser = torch.optim.Adam(self._network.parameters(), eps=1e-5, fused=True)
        self._recent = self._arena.no_leaves()

    def warm_up(self) -> None:
        before = copy.deepcopy(self.state())
        self.iterate()
        self.restore(before)

    def iterate(self) -> dict[str, float]:
        config = self._plan.config
        rng = np.random.default_rng([derive_seed(config.seed, "lookahead"), self.steps])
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

        size = config.num_envs * config.horizon
        self.steps += size
        with torch.no_grad():
            for mean, now in zip(self.policy.parameters(), self._network.parameters(), strict=True):
                mean.lerp_(now, 1 / max(1.0, config.averaging * self.steps / size))
        return metrics | {"learning_rate": rate}

    def _descend(self, leaves: Leaves) -> Tensor:
        setups, targets = self._arena.batch._setups, torch.from_numpy(leaves.targets)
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
        parts = {
            "network": self._network.exported(),
            "average": self.policy.exported(),
            "adam": optimiser_state(self._optimiser),
            "arena": self._arena.state(),
            "recent": self._recent._asdict()
            | {"positions": np.frombuffer(self._recent.positions.tobytes(), np.uint8)},
        }
        state: Tensors = {"steps": np.array(self.steps)}
        for name, tensors in parts.items():
            state |= with_prefix(name, tensors)
        return state

    def restore(self, state: Tensors) -> None:
        self.steps = int(state["steps"])
        self._network.adopt(under("network", state))
        self.policy.adopt(under("average", state))
        restore_optimiser(self._optimiser, under("adam", state))
        self._arena.restore(under("arena", state))
        self._recent, recent = self._arena.no_leaves(), under("recent", state)
        if state["arena/layout"].tobytes() == self._arena._layout():
            self._recent = Leaves(
                **recent | {"positions": recent["positions"].view(self._recent.positions.dtype)}
            )
