"""One worker's shard of a PPO run. Between them the workers take the steps that a plain run would."""

import pickle
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Floats, Ints, Records, Tensors
from gamenight.training.algorithms.afterstate_td import loss
from gamenight.training.algorithms.afterstate_td.network import ValueNetwork
from gamenight.training.algorithms.afterstate_td.rollout import Afterstates
from gamenight.training.algorithms.ppo.afterstates import afterstate_scorer_in
from gamenight.training.algorithms.ppo.learner import LEAST_SPREAD, LOGGED, PPO
from gamenight.training.algorithms.ppo.rollout import RolloutBuffer
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan
from gamenight.training.ray.address import check_release
from gamenight.training.ray.gloo import AllReduce


def games_of_each(num_envs: int, workers: int) -> list[range]:
    return [range(*ends) for ends in pairwise(num_envs * rank // workers for rank in range(workers + 1))]


def _is_by_game(name: str) -> bool:
    return name.startswith("games/") and name != "games/layout"


def joined(states: Sequence[Tensors]) -> Tensors:
    """A plain run's state, which any number of workers can go on from."""
    return {
        name: np.concatenate([state[name] for state in states]) if _is_by_game(name) else array
        for name, array in states[0].items()
    }


def shard_of(state: Tensors, games: range, num_envs: int) -> Tensors:
    def rows(length: int) -> slice:
        return slice(games.start * length // num_envs, games.stop * length // num_envs)

    return {name: array[rows(len(array))] if _is_by_game(name) else array for name, array in state.items()}


class Worker:
    def __init__(self, rank: int, all_reduce: AllReduce) -> None:
        self._rank = rank
        self._all_reduce = all_reduce

    def begin(self, release: str, pickled_plan: bytes, entrants: Sequence[Entrant]) -> None:
        check_release(release)
        try:
            plan: Plan[PpoConfig] = pickle.loads(pickled_plan)
        except ImportError as error:
            raise GamenightError(
                f"a Ray node cannot import your game, network or encoder ({error}); install it on every node"
            ) from None
        torch.set_num_threads(plan.threads_each)
        seed = derive_seed(_seed_of(plan, self._rank), "opponents")
        opponents = [entrant.player(seed) for entrant in entrants]
        alone = plan.config.workers == 1
        self._learner = (
            PPO(plan, opponents) if alone else Shard(plan, opponents, self._rank, self._all_reduce)
        )

    def on_learner(self, method: str, *arguments: Any) -> Any:
        result = getattr(self._learner, method)(*arguments)
        if method == "state_dict" and self._rank:  # all but the games are the same in every worker
            return {name: array for name, array in result.items() if _is_by_game(name)}
        return result


def _seed_of(plan: Plan[PpoConfig], rank: int) -> int:
    return derive_seed(plan.config.seed, f"worker {rank}") if rank else plan.config.seed


class Shard(PPO):
    """Workers hold unequal numbers of decisions, so everything that they pool is weighted by those."""

    def __init__(
        self, plan: Plan[PpoConfig], opponents: Sequence[Player], rank: int, all_reduce: AllReduce
    ) -> None:
        config = plan.config
        games = games_of_each(config.num_envs, config.workers)[rank]
        own = config.model_copy(update={"seed": _seed_of(plan, rank), "num_envs": len(games)})
        # Each game keeps the player count that it has in a plain run, and few games still meet all opponents.
        table = games.start % len(plan.games)
        rival = rank % max(1, len(opponents))
        super().__init__(
            replace(plan, config=own, games=plan.games[table:] + plan.games[:table]),
            [*opponents[rival:], *opponents[:rival]],
        )
        self.steps_an_iteration = config.num_envs * config.horizon
        self._rank = rank
        self._all_reduce = all_reduce
        valuer = afterstate_scorer_in(self.network)
        self._of_afterstates = (
            [one for one in valuer.afterstates.parameters() if one.requires_grad] if valuer else []
        )
        apart = set(self._of_afterstates)
        self._of_policy = [one for one in self.network.parameters() if one.requires_grad and one not in apart]
        self._agree()

    def _agree(self) -> None:
        """On the first worker's weights, which are a plain run's, and on the mean of the calibrations."""
        shares = [(weight.detach(), float(self._rank == 0)) for weight in self.network.parameters()]
        shares += [(b, 1 / self.config.workers) for b in self.network.buffers() if b.is_floating_point()]
        flat = torch.cat([tensor.double().flatten() * share for tensor, share in shares])
        self._all_reduce(flat)
        for (tensor, _), part in zip(shares, flat.split([t.numel() for t, _ in shares]), strict=True):
            tensor.copy_(part.view(tensor.shape))
        for twin in (self.average, *self.twins().values()):
            twin.load_state_dict(self.network.state_dict())

    def normalise(self, advantages: Floats, players: Ints) -> Floats:
        powers = (advantages.astype(np.float64) ** power for power in range(3))
        moments = np.array([np.bincount(players, power, self.plan.seats + 1) for power in powers], np.float64)
        self._all_reduce(torch.from_numpy(moments))
        self._all_decisions = moments[0].sum()
        mean, square = moments[1:] / np.maximum(moments[0], 1)
        advantages -= mean[players]
        advantages /= np.sqrt(np.maximum(square - mean**2, LEAST_SPREAD**2))[players]
        return advantages

    def batches(self, rollout: RolloutBuffer) -> list[Ints]:
        """As many as every other worker has, even if some are empty."""
        return list(self.shuffled(rollout, self._all_decisions))

    def backward(self, rollout: RolloutBuffer, batch: Ints, advantages: Floats) -> Tensor:
        logged = super().backward(rollout, batch, advantages) if len(batch) else torch.zeros(len(LOGGED))
        return self._pooled(self._of_policy, logged, len(batch))

    def total(self, count: int) -> int:
        counts = torch.tensor([count])
        self._all_reduce(counts)
        return int(counts)

    def afterstate_backward(self, network: ValueNetwork, batch: Afterstates, setups: Records) -> Tensor:
        count = len(batch.movers)
        logged = (
            super().afterstate_backward(network, batch, setups) if count else torch.zeros(len(loss.LOGGED))
        )
        return self._pooled(self._of_afterstates, logged, count)

    def _pooled(self, weights: Sequence[Tensor], logged: Tensor, count: int) -> Tensor:
        """Averages their gradients, and what is logged, over all the workers' samples."""
        grads = [torch.zeros_like(w) if w.grad is None else w.grad for w in weights]
        parts = [*(grad.flatten() for grad in grads), logged, torch.ones(1)]
        flat = torch.cat(parts).mul_(count)
        self._all_reduce(flat)
        *means, mean_logged, _ = flat.div_(flat[-1].item()).split([len(part) for part in parts])
        for weight, grad, mean in zip(weights, grads, means, strict=True):
            weight.grad = grad.copy_(mean.view(weight.shape))
        return torch.clone(mean_logged)
