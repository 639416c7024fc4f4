"""One worker's share of a PPO run. Between them the workers take the steps that a plain run would."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Floats, Ints, Tensors
from gamenight.training.cluster.address import check_release
from gamenight.training.experience import Rollout
from gamenight.training.learner import LEAST_SPREAD
from gamenight.training.plan import Plan
from gamenight.training.ppo_loss import LOSSES
from gamenight.training.self_play import SelfPlay

AllReduce = Callable[[Tensor], object]  # replaces a tensor with its sum over the workers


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


def part_of(state: Tensors, games: range, num_envs: int) -> Tensors:
    def rows(length: int) -> slice:
        return slice(games.start * length // num_envs, games.stop * length // num_envs)

    return {name: array[rows(len(array))] if _is_by_game(name) else array for name, array in state.items()}


class Worker:
    """Its methods are the orders that the driver may give."""

    def __init__(self, rank: int, all_reduce: AllReduce) -> None:
        self._rank, self._all_reduce = rank, all_reduce

    def begin(self, release: str, pickled_plan: bytes, entrants: Sequence[Entrant]) -> None:
        check_release(release)
        try:
            plan: Plan = pickle.loads(pickled_plan)
        except ImportError as error:
            raise GamenightError(
                f"a Ray node cannot import your game, network or encoder ({error}); install it on every node"
            ) from None
        torch.set_num_threads(plan.threads_each)
        seed = derive_seed(_seed_of(plan, self._rank), "opponents")
        opponents = [entrant.player(seed) for entrant in entrants]
        alone = plan.config.workers == 1
        self._learner = (
            SelfPlay(plan, opponents) if alone else Share(plan, opponents, self._rank, self._all_reduce)
        )

    def warm_up(self) -> None:
        self._learner.warm_up()

    def iterate(self) -> dict[str, float]:
        return self._learner.iterate()

    def state(self) -> Tensors:
        state = self._learner.state()
        return {name: array for name, array in state.items() if self._rank == 0 or _is_by_game(name)}

    def restore(self, state: Tensors) -> None:
        self._learner.restore(state)


def _seed_of(plan: Plan, rank: int) -> int:
    return derive_seed(plan.config.seed, f"worker {rank}") if rank else plan.config.seed


class Share(SelfPlay):
    """Workers hold unequal numbers of decisions, so everything that they pool is weighted by those."""

    def __init__(self, plan: Plan, opponents: Sequence[Player], rank: int, all_reduce: AllReduce) -> None:
        config, self._all_reduce = plan.config, all_reduce
        games = games_of_each(config.num_envs, config.workers)[rank]
        own = config.model_copy(update={"seed": _seed_of(plan, rank), "num_envs": len(games)})
        # Each game keeps the player count that it has in a plain run, and few games still meet all opponents.
        table, rival = games.start % len(plan.games), rank % max(1, len(opponents))
        super().__init__(
            replace(plan, config=own, games=plan.games[table:] + plan.games[:table]),
            [*opponents[rival:], *opponents[:rival]],
        )
        self._stride = config.num_envs * config.horizon
        self._weights = [weight for weight in self._network.parameters() if weight.requires_grad]
        self._agree(rank)

    def _agree(self, rank: int) -> None:
        """On the first worker's weights, which are a plain run's, and on the mean of the calibrations."""
        shares = [(weight.detach(), float(rank == 0)) for weight in self._network.parameters()]
        shares += [(b, 1 / self._config.workers) for b in self._network.buffers() if b.is_floating_point()]
        flat = torch.cat([tensor.double().flatten() * share for tensor, share in shares])
        self._all_reduce(flat)
        for (tensor, _), part in zip(shares, flat.split([t.numel() for t, _ in shares]), strict=True):
            tensor.copy_(part.view(tensor.shape))
        for twin in (self.policy, self._actor):
            twin.load_state_dict(self._network.state_dict())

    def _standardised(self, advantages: Floats, players: Ints, rng: np.random.Generator) -> Iterator[Ints]:
        powers = (advantages.astype(np.float64) ** power for power in range(3))
        moments = np.array(
            [np.bincount(players, power, self._plan.seats + 1) for power in powers], np.float64
        )
        self._all_reduce(torch.from_numpy(moments))
        if (count := moments[0].sum()) <= 1:
            return
        mean, square = moments[1:] / np.maximum(moments[0], 1)
        advantages -= mean[players]
        advantages /= np.sqrt(np.maximum(square - mean**2, LEAST_SPREAD**2))[players]
        for _ in range(self._config.epochs):
            yield from np.array_split(
                rng.permutation(len(players)), max(1, round(count / self._config.minibatch))
            )

    def _backward(self, rollout: Rollout, chosen: Ints, advantages: Floats, entropy_weight: float) -> Tensor:
        self._optimiser.zero_grad()
        losses = torch.zeros(len(LOSSES))
        if len(chosen):
            losses = super()._backward(rollout, chosen, advantages, entropy_weight)
        gradients = [torch.zeros_like(w) if w.grad is None else w.grad for w in self._weights]
        parts = [*(gradient.flatten() for gradient in gradients), losses, torch.ones(1)]
        flat = torch.cat(parts).mul_(len(chosen))
        self._all_reduce(flat)
        *means, _, _ = flat.div_(flat[-1].item()).split([len(part) for part in parts])
        for weight, gradient, mean in zip(self._weights, gradients, means, strict=True):
            weight.grad = gradient.copy_(mean.view(weight.shape))
        return flat[-1 - len(LOSSES) : -1].clone()
