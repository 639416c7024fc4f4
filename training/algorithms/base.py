"""What the trainer needs from a learning algorithm."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Generic, TypeVar

import numpy as np

from gamenight.agents.checkpoint import Checkpoint
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import Forward
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

C = TypeVar("C", bound=RunConfig)

FLOAT = 4  # bytes
WEIGHT_COPIES = 16  # the network, its average, its actor, its gradient and Adam's two, and again in each save

UnreadKeys = dict[str, tuple[str, ...]]  # config keys that would change nothing, by what leaves them unread
MemoryNeeds = dict[tuple[str, ...], float]  # bytes, by the config keys that decide them


class Algorithm(ABC, Generic[C]):
    """Random numbers come from the seed and the step count, so a resumed run equals an unbroken one."""

    config_type: ClassVar[type[RunConfig]] = RunConfig
    takes_own_parts: ClassVar[bool] = False  # a user's network or encoder
    # To start from a checkpoint: the keys that must be as it has them, and a rate that keeps what it knows.
    weight_keys: ClassVar[tuple[str, ...]] = ("score_unit",)
    fine_tuning_rate: ClassVar[float] = 1e-3

    def __init__(self, plan: Plan[C], opponents: Sequence[Player] = ()) -> None:
        self.plan = plan
        self.config = plan.config
        self.steps = 0  # decisions played so far
        self.steps_an_iteration = plan.config.num_envs * plan.config.horizon

    @classmethod
    @abstractmethod
    def network_names(cls, game: Game) -> list[str]:
        """The networks that it trains at this game, by their stored names. A new run has the last."""

    @abstractmethod
    def iterate(self) -> dict[str, float]:
        """Plays and learns for a moment, adds to `steps`, and returns what to log."""

    @abstractmethod
    def weights(self) -> Tensors:
        """The policy to save and evaluate."""

    @abstractmethod
    def start_from(self, weights: Tensors) -> None:
        """Takes a checkpoint's weights, before the first iteration."""

    @abstractmethod
    def state_dict(self) -> Tensors:
        """All that it takes to resume."""

    @abstractmethod
    def load_state_dict(self, state: Tensors) -> None: ...

    @classmethod
    def check(cls, plan: Plan[C]) -> None:
        """Refuses a plan that it cannot carry out."""

    @classmethod
    def unread_keys(cls, plan: Plan[C]) -> UnreadKeys:
        return {}

    @classmethod
    def memory_needs(cls, plan: Plan[C]) -> MemoryNeeds:
        return {}

    def own_forward(self) -> Forward | None:
        """The forward pass of a user's own network, which a checkpoint alone cannot play."""
        return None

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.plan.description(self.steps), self.weights())

    def agent(self, game: Game, seed: int) -> PolicyAgent:
        return PolicyAgent("policy", game, seed, self.checkpoint(), self.own_forward(), self.plan.encoder)

    def warm_up(self) -> None:
        """Compiles all that `iterate` needs, before the clock starts."""
        before = copy.deepcopy(self.state_dict())
        self.iterate()
        self.load_state_dict(before)

    def rng(self, purpose: str, steps: int | None = None) -> np.random.Generator:
        """A generator for the iteration that begins at `steps`, by default the present one."""
        return np.random.default_rng(
            [derive_seed(self.config.seed, purpose), self.steps if steps is None else steps]
        )


def with_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": array for name, array in tensors.items()}


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.partition("/")[2]: array for name, array in tensors.items() if name.startswith(f"{prefix}/")}
