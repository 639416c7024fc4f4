"""The base of the algorithms that train one torch network with Adam."""

import copy
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar, Generic, TypeVar

import numpy as np
import torch

from gamenight.agents.checkpoint import CUSTOM, Checkpoint, Description, is_own_algo
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Decisions, Network
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Ints, Tensors
from gamenight.envs.support.errors import quote
from gamenight.training.algorithms.base import Algorithm, C, under, with_prefix
from gamenight.training.algorithms.policy_network import Inputs, PolicyNetwork, require_state_size
from gamenight.training.algorithms.saving import RATES, restored, state_of
from gamenight.training.algorithms.torch_network import TorchNetwork
from gamenight.training.algorithms.training_envs import TrainingEnvs
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

N = TypeVar("N", bound=TorchNetwork)

ADAM_EPSILON = 1e-5
_SAVED = {"network": "network", "average": "average", "optimiser": "adam", "envs": "games"}  # by prefix


class TorchAlgorithm(Algorithm[C], Generic[C, N]):
    """An `Algorithm` that trains one torch network. It needs only `make_network` and `iterate`.

    It saves its `network`, `optimiser` and `envs`, and the attributes that `also_saved` names. The policy is
    a running `average` of the network's recent weights, which plays as if the learning rate had been annealed
    to end there.
    """

    also_saved: ClassVar[tuple[str, ...]] = ()

    def __init__(self, plan: Plan[C], opponents: Sequence[Player] = ()) -> None:
        super().__init__(plan)
        self.device = checked_device(plan.config.device)
        self.envs = self.make_envs(plan, opponents)
        self.network: N = self.checked_network(plan).to(self.device)
        if isinstance(self.network, PolicyNetwork):
            inputs = Inputs.of(self.first_decisions(), self.device)
            self.network.calibrate(inputs)
            with torch.no_grad():
                self.network.outputs(inputs)  # a wrong shape is refused now
        self.average = copy.deepcopy(self.network)
        self.optimiser: torch.optim.Optimizer = torch.optim.Adam(
            self.network.parameters(),
            plan.config.learning_rate,
            eps=ADAM_EPSILON,
            fused=self.device.type != "mps",
        )

    @classmethod
    @abstractmethod
    def make_network(cls, plan: Plan[C]) -> N:
        """A new `PolicyNetwork`, to train or to take a checkpoint's weights."""

    def make_envs(self, plan: Plan[C], opponents: Sequence[Player]) -> TrainingEnvs:
        """The games to learn from."""
        return TrainingEnvs(plan, opponents)

    def first_decisions(self) -> Decisions:
        return self.envs.decisions()

    @classmethod
    def checked_network(cls, plan: Plan[C]) -> N:
        network = cls.make_network(plan)
        if not isinstance(network, TorchNetwork):
            raise GamenightError(
                f"{cls.__name__}.make_network must return a PolicyNetwork, not a {type(network).__name__}"
            )
        require_state_size(network)
        return network

    @classmethod
    def network_with(cls, plan: Plan[C], weights: Tensors) -> N:
        """A user's own network is copied."""
        network = cls.checked_network(replace(plan, network=copy.deepcopy(plan.network)))
        network.import_weights(weights)
        return network.to(checked_device(plan.config.device)).eval()

    @classmethod
    def policy(cls, plan: Plan[C], weights: Tensors) -> Network:
        network = cls.network_with(plan, weights)
        if not isinstance(network, PolicyNetwork):
            return super().policy(plan, weights)
        return network.player(plan.encoder or plan.config.encoder)

    def checkpoint(self) -> Checkpoint:
        """A user's algorithm may train one of our networks, which then plays without its code."""
        description, weights = super().checkpoint()
        kind = type(self.average)
        is_ours = all(one.__module__.startswith("gamenight.") for one in (kind, self.policy))
        is_ours = is_ours and not self.average.is_altered()
        name = (
            getattr(self.average, "stored_name", description.network) if is_ours else CUSTOM + kind.__name__
        )
        return Checkpoint(description.model_copy(update={"network": name}), weights)

    def weights(self) -> Tensors:
        return self.average.export_weights()

    def start_from(self, weights: Tensors) -> None:
        self.network.import_weights(weights)
        self.average.load_state_dict(self.network.state_dict())

    def state_dict(self) -> Tensors:
        state: Tensors = {"steps": np.array(self.steps)}
        for name, prefix in self._saved().items():
            state |= with_prefix(prefix, state_of(getattr(self, name)))
        if not is_own_algo(self.config.algo):
            del state[f"adam/{RATES}"]  # ours follow from `steps`
        return state

    def load_state_dict(self, state: Tensors) -> None:
        for name, prefix in self._saved().items():
            setattr(self, name, restored(getattr(self, name), under(prefix, state)))
        self.steps = int(state["steps"])

    @classmethod
    def require_fit(cls, name: str, trained: Description) -> None:
        """Loading the weights will show whether they fit."""

    def _saved(self) -> dict[str, str]:
        if isinstance(self.also_saved, str) or not all(hasattr(self, name) for name in self.also_saved):
            raise GamenightError(
                f"also_saved must be a tuple of the names of attributes that {type(self).__name__}.__init__ "
                f"sets, not {quote(self.also_saved)}"
            )
        return _SAVED | {name: name for name in self.also_saved}

    def anneal_learning_rate(self) -> float:
        """Sets the optimiser's rate for this iteration, by `half_life`, and returns it."""
        rate = self.config.anneal(self.steps, self.config.learning_rate)
        self.optimiser.param_groups[0]["lr"] = rate
        return rate

    def minibatches(self, rows: Ints, epochs: int, rng: np.random.Generator) -> Iterator[Ints]:
        """The rows, shuffled for each epoch, in parts of about `minibatch`."""
        for _ in range(epochs if len(rows) else 0):
            yield from np.array_split(rng.permutation(rows), max(1, round(len(rows) / self.config.minibatch)))

    def end_iteration(self) -> None:
        """Adds `num_envs` times `horizon` to `steps`, and updates `average`."""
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
