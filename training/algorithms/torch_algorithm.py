"""The base of the algorithms that train one torch network with Adam."""

import copy
from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar

import numpy as np
import torch

from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Ints, Tensors
from gamenight.envs.support.errors import quote
from gamenight.training.algorithms.base import Algorithm, C, under, with_prefix
from gamenight.training.algorithms.torch_network import TorchNetwork, arrays_of, load_arrays
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

N = TypeVar("N", bound=TorchNetwork)


class Games(Protocol):
    def state_dict(self) -> Tensors: ...

    def load_state_dict(self, state: Tensors) -> None: ...


class TorchAlgorithm(Algorithm[C], Generic[C, N]):
    """What is saved is a running average of the network's recent weights.

    That plays as if the learning rate had been annealed to end there.
    """

    def __init__(self, plan: Plan[C], network: N, games: Games) -> None:
        super().__init__(plan)
        self.network = network
        self.average = copy.deepcopy(network)
        self._games = games
        fused = next(network.parameters()).device.type != "mps"
        self.optimiser = torch.optim.Adam(network.parameters(), eps=1e-5, fused=fused)

    def weights(self) -> Tensors:
        return self.average.export_weights()

    def start_from(self, weights: Tensors) -> None:
        self.network.import_weights(weights)
        self.average.load_state_dict(self.network.state_dict())

    def state_dict(self) -> Tensors:
        moments = self.optimiser.state_dict()["state"].items()
        adam = {f"{i}/{name}": value.cpu().numpy() for i, parts in moments for name, value in parts.items()}
        return (
            with_prefix("network", arrays_of(self.network))
            | with_prefix("average", arrays_of(self.average))
            | with_prefix("adam", adam)
            | with_prefix("games", self._games.state_dict())
            | {"steps": np.array(self.steps)}
        )

    def load_state_dict(self, state: Tensors) -> None:
        load_arrays(self.network, under("network", state))
        load_arrays(self.average, under("average", state))
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in under("adam", state).items():
            index, _, name = key.partition("/")
            moments.setdefault(int(index), {})[name] = torch.tensor(array)
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        self._games.load_state_dict(under("games", state))
        self.steps = int(state["steps"])

    def anneal_learning_rate(self) -> float:
        rate = self.config.anneal(self.steps, self.config.learning_rate)
        self.optimiser.param_groups[0]["lr"] = rate
        return rate

    def minibatches(self, rows: Ints, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
        for _ in range(epochs if len(rows) else 0):
            yield from np.array_split(rng.permutation(rows), max(1, round(len(rows) / self.config.minibatch)))

    def end_iteration(self) -> None:
        self.steps += self.steps_an_iteration
        iterations = self.steps / self.steps_an_iteration
        update_average(self.average, self.network, self.config.averaging * iterations)


def update_average(average: TorchNetwork, network: TorchNetwork, iterations: float) -> None:
    for kept, now in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
        kept.copy_(kept.lerp(now, 1 / max(1.0, iterations)) if now.is_floating_point() else now)


def weights_generator(config: RunConfig) -> torch.Generator:
    return torch.Generator().manual_seed(derive_seed(config.seed, "weights"))


def checked_device(name: str) -> torch.device:
    present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    present += ["cuda"] * torch.cuda.is_available() + ["mps"] * torch.backends.mps.is_available()
    wanted = name.strip().lower()
    if wanted not in (*present, "auto"):
        raise GamenightError(
            f"device {quote(name)} is not available here; choose from {', '.join(present)}, auto"
        )
    return torch.device(present[-1] if wanted == "auto" else wanted)


def require_cpu(config: RunConfig, who: str) -> None:
    if config.device.strip().lower() not in ("cpu", "auto"):
        raise GamenightError(f"{who} runs on the cpu, not {quote(config.device)}; selfplay and sb3 can")
