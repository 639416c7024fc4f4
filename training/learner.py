"""What a run needs from a learning algorithm, and the parts that all of them share."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

import numpy as np
import torch

from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Ints, Tensors
from gamenight.envs.support.errors import quote
from gamenight.training.networks import ActionScorer, Network, load_weights
from gamenight.training.own_network import WithCritic
from gamenight.training.plan import Plan
from gamenight.training.seating import Seating

# Advantages are never scaled up from less. Where rewards are rare, the critic's noise would drown them.
LEAST_SPREAD = 0.05


class Learner(Protocol):
    @property
    def steps(self) -> int:
        """Decisions played so far."""

    @property
    def policy(self) -> Network:
        """What is saved and evaluated."""

    def warm_up(self) -> None:
        """Compiles all that `iterate` needs, and changes nothing that it will learn."""

    def iterate(self) -> dict[str, float]:
        """Plays and learns for a moment, and returns what to log."""

    def state(self) -> Tensors: ...

    def restore(self, state: Tensors) -> None: ...


class NetworkLearner(ABC):
    """One network, its optimiser and its running mean.

    Random numbers come from the seed and the step count, so a save holds no generator.
    """

    def __init__(self, plan: Plan, network: Network, seating: Seating, start: Tensors | None) -> None:
        self.steps, self._plan, self._network, self._seating = 0, plan, network, seating
        self._stride = plan.config.num_envs * plan.config.horizon  # the steps in an iteration
        if start is not None:
            network.adopt(start)
        self.policy = copy.deepcopy(network)
        fused = next(network.parameters()).device.type != "mps"
        self._optimiser = torch.optim.Adam(network.parameters(), eps=1e-5, fused=fused)

    @abstractmethod
    def iterate(self) -> dict[str, float]: ...

    def warm_up(self) -> None:
        before = copy.deepcopy(self.state())
        self.iterate()
        self.restore(before)

    def state(self) -> Tensors:
        return (
            with_prefix("network", Network.exported(self._network))
            | with_prefix("average", Network.exported(self.policy))
            | with_prefix("adam", optimiser_state(self._optimiser))
            | with_prefix("games", self._seating.state())
            | {"steps": np.array(self.steps)}
        )

    def restore(self, state: Tensors) -> None:
        load_weights(self._network, under("network", state))
        load_weights(self.policy, under("average", state))
        restore_optimiser(self._optimiser, under("adam", state))
        self._seating.restore(under("games", state))
        self.steps = int(state["steps"])

    def _rng(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([derive_seed(self._plan.config.seed, purpose), self.steps])

    def _minibatches(self, decisions: Ints, rng: np.random.Generator) -> Iterator[Ints]:
        config = self._plan.config
        for _ in range(config.epochs if len(decisions) else 0):
            yield from np.array_split(
                rng.permutation(decisions), max(1, round(len(decisions) / config.minibatch))
            )

    def _count_iteration(self) -> None:
        self.steps += self._stride
        follow(self.policy, self._network, self._plan.config.averaging * self.steps / self._stride)


def follow(mean: Network, network: Network, iterations: float) -> None:
    """A running mean of recent weights plays as if the learning rate had been annealed to end here."""
    for kept, now in zip(mean.state_dict().values(), network.state_dict().values(), strict=True):
        kept.copy_(kept.lerp(now, 1 / max(1.0, iterations)) if now.is_floating_point() else now)


def weights_generator(plan: Plan) -> torch.Generator:
    return torch.Generator().manual_seed(derive_seed(plan.config.seed, "weights"))


def new_network(plan: Plan) -> Network:
    generator = weights_generator(plan)
    game, config, size = plan.games[0], plan.config, plan.description(0).observation_size
    if plan.network is not None:
        return WithCritic(plan.network, size, game.num_actions, plan.seats, config.position_width, generator)
    position, action = (
        (config.position_width, config.position_layers),
        (config.action_width, config.action_layers),
    )
    return ActionScorer(size, game.action_encoder.size, plan.seats, position, action, generator)


def checked_device(name: str) -> torch.device:
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    present += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    wanted = name.strip().lower()
    if wanted not in (*present, "auto"):
        raise GamenightError(
            f"device {quote(name)} is not available here; choose from {', '.join(present)}, auto"
        )
    return torch.device(present[-1] if wanted == "auto" else wanted)


def with_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": array for name, array in tensors.items()}


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.partition("/")[2]: array for name, array in tensors.items() if name.startswith(f"{prefix}/")}


def optimiser_state(optimiser: torch.optim.Optimizer) -> Tensors:
    moments = optimiser.state_dict()["state"].items()
    return {
        f"{index}/{name}": value.cpu().numpy() for index, parts in moments for name, value in parts.items()
    }


def restore_optimiser(optimiser: torch.optim.Optimizer, state: Tensors) -> None:
    indices = {name.partition("/")[0] for name in state}
    moments = {
        int(index): {name: torch.tensor(a) for name, a in under(index, state).items()} for index in indices
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
