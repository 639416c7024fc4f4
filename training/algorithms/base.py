"""What the trainer needs from a learning algorithm."""

import copy
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from gamenight.agents import Agent
from gamenight.agents.checkpoint import CUSTOM, Checkpoint, Description, read_checkpoint_for
from gamenight.agents.dispatch import Player
from gamenight.agents.loading import checkpoint_path
from gamenight.agents.networks import scorer
from gamenight.agents.networks.decisions import Network
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.game import as_game, stored_game
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.files import Location
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig

C = TypeVar("C", bound=RunConfig)

FLOAT = 4  # bytes
WEIGHT_COPIES = 16  # the network, its average, its actor, its gradient and Adam's two, and again in each save

UnreadKeys = dict[str, tuple[str, ...]]  # config keys that would change nothing, by what leaves them unread
MemoryNeeds = dict[tuple[str, ...], float]  # bytes, by the config keys that decide them


class Algorithm(ABC, Generic[C]):
    """The base of every learner. Its settings are a `config_type`, which extends `RunConfig`.

    Random numbers come from the seed and the step count, so a resumed run equals an unbroken one.
    """

    config_type: ClassVar[type[RunConfig]] = RunConfig
    takes_own_parts: ClassVar[bool] = False  # a user's network or encoder
    fine_tuning_rate: ClassVar[float] = 1e-3  # a learning rate that keeps what a checkpoint knows

    def __init__(self, plan: Plan[C], opponents: Sequence[Player] = ()) -> None:
        self.plan = plan
        self.config = plan.config
        self.steps = 0  # decisions played so far
        self.steps_an_iteration = plan.config.num_envs * plan.config.horizon

    @abstractmethod
    def iterate(self) -> dict[str, float]:
        """Plays and learns for a moment, adds to `steps`, and returns numbers to log."""

    @abstractmethod
    def weights(self) -> Tensors:
        """The policy to save and evaluate, as a dict of NumPy arrays."""

    @abstractmethod
    def state_dict(self) -> Tensors:
        """All that it takes to resume, besides `steps`, as a dict of NumPy arrays."""

    @abstractmethod
    def load_state_dict(self, state: Tensors) -> None:
        """The reverse of `state_dict`."""

    def start_from(self, weights: Tensors) -> None:
        """Takes a checkpoint's weights before the first iteration, for `init`."""
        raise GamenightError(f"{type(self).__name__} needs a method start_from(weights), to take an init")

    @classmethod
    def policy(cls, plan: Plan[C], weights: Tensors) -> Network:
        """A class method: how those weights play, as a function from `Views` to `(scores, None)`."""
        raise GamenightError(f"{cls.__name__} needs a class method policy(plan, weights), to be played")

    @classmethod
    def check(cls, plan: Plan[C]) -> None:
        """Raises `GamenightError` for a plan that it cannot carry out, before the run's folder is touched."""

    def rng(self, purpose: str = "", steps: int | None = None) -> np.random.Generator:
        """A new generator for the iteration that begins at `steps`, by default the present one."""
        return np.random.default_rng(
            [derive_seed(self.config.seed, purpose), self.steps if steps is None else steps]
        )

    def agent(self, game: Game, seed: int | None = None) -> PolicyAgent:
        """Its policy as it is now."""
        return self.agent_of(self.plan, self.checkpoint(), "policy", game, seed)

    @classmethod
    def load_agent(cls, game: Game | str, argument: Location, seed: int | None = None) -> Agent:
        """The checkpoint or run at the path `argument`. The agent `MODULE:CLASS:PATH` calls this."""
        game, name = as_game(game), os.fspath(argument)
        checkpoint = read_checkpoint_for(game, checkpoint_path(name, game), name)
        cls.require_fit(name, checkpoint.description)
        return cls.agent_of(cls.stored_plan(checkpoint, game), checkpoint, name, game, seed)

    # The inner interface, for the trainer and the built-in algorithms.

    @classmethod
    def network_names(cls, game: Game) -> list[str]:
        """The networks that it trains at this game, by their stored names."""
        return [CUSTOM + cls.__name__]

    @classmethod
    def suits(cls, game: Game, keys: Collection[str]) -> bool:
        """Whether it takes a new run whose config names those keys, where its name has several classes."""
        return True

    @classmethod
    def network_for(cls, game: Game, config: C, has_own_encoder: bool) -> str:
        """That of a new run."""
        return cls.network_names(game)[-1]

    @classmethod
    def require_fit(cls, name: str, trained: Description) -> None:
        """Refuses the weights of a class that it neither is nor extends."""
        own = {CUSTOM + base.__name__ for base in cls.__mro__}
        if trained.network not in {
            *own,
            *cls.network_names(stored_game(trained.game, trained.game_version, trained.options)),
        }:
            raise GamenightError(f"{name} holds weights of {trained.network}, not of {cls.__name__}")

    @classmethod
    def settings_for(cls, checkpoint: Checkpoint) -> dict[str, Any]:
        """The config's keys that must be just so, for it to take those weights."""
        trained = checkpoint.description
        settings = {key: trained.config[key] for key in ("encoder", "score_unit")}
        if trained.network in scorer.NAMES:
            settings |= scorer.sizes_of(checkpoint.weights)
        return settings | ({"recurrent": True} if trained.network in scorer.WITH_MEMORY else {})

    @classmethod
    def fine_tuning(cls, trained: Description) -> dict[str, Any]:
        """The defaults of a run that starts from that checkpoint."""
        rate = min(cls.fine_tuning_rate, annealed(trained, "learning_rate"))
        # Any of a user's own keys may be one of the network's sizes.
        is_ours = cls.__module__.startswith("gamenight.")
        is_own = not is_ours and trained.config["algo"].partition(":")[2] == cls.__qualname__
        own = {key: value for key, value in trained.config.items() if key not in RunConfig.model_fields}
        return (own if is_own else {}) | {"learning_rate": rate, "temperature": trained.temperature}

    @classmethod
    def unread_keys(cls, plan: Plan[C]) -> UnreadKeys:
        return {}

    @classmethod
    def memory_needs(cls, plan: Plan[C]) -> MemoryNeeds:
        return {}

    @classmethod
    def stored_plan(cls, checkpoint: Checkpoint, game: Game) -> Plan[Any]:
        """Enough of a checkpoint's plan to make its network again, on the CPU."""
        trained = checkpoint.description
        values = trained.config | cls.settings_for(checkpoint) | {"device": "cpu"}
        kept = {key: value for key, value in values.items() if key in cls.config_type.model_fields}
        return Plan(cls.config_type.checked(kept, "stored config key"), (game,), trained.network)

    @classmethod
    def agent_of(
        cls, plan: Plan[C], checkpoint: Checkpoint, name: str, game: Game, seed: int | None
    ) -> PolicyAgent:
        network = None
        if checkpoint.description.network.startswith(CUSTOM):
            with plan.seeded_globals("policy"):
                network = cls.policy(plan, checkpoint.weights)
        return PolicyAgent(name, game, seed, checkpoint, network, plan.encoder)

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.plan.description(self.steps), copied("weights", self.weights()))

    def warm_up(self) -> None:
        """Compiles all that `iterate` needs, before the clock starts."""
        before = copy.deepcopy(self.state_dict())
        self.iterate()
        self.load_state_dict(before)


def annealed(trained: Description, key: str, final_key: str | None = None) -> float:
    """Where a setting's schedule had got to when the checkpoint was saved."""
    config = trained.config
    schedule = RunConfig.model_construct(half_life=config["half_life"])
    return schedule.anneal(trained.steps, config[key], config[final_key] if final_key else 0.0)


def copied(method: str, tensors: object) -> Tensors:
    """What a user's method returned, as arrays that its later changes leave alone."""
    if not isinstance(tensors, dict):
        raise GamenightError(f"{method}() must return a dict of NumPy arrays, not a {type(tensors).__name__}")
    for name, value in tensors.items():
        is_numbers = isinstance(value, np.ndarray | np.generic | int | float)
        if not (isinstance(name, str) and is_numbers and np.asarray(value).dtype.kind in "biuf"):
            raise GamenightError(
                f"{method}() must return NumPy arrays of numbers by name, but {name!r} is a "
                f"{type(value).__name__}"
            )
    return {name: np.array(value) for name, value in tensors.items()}


def with_prefix(prefix: str, tensors: Tensors) -> Tensors:
    return {f"{prefix}/{name}": array for name, array in tensors.items()}


def under(prefix: str, tensors: Tensors) -> Tensors:
    return {name.partition("/")[2]: array for name, array in tensors.items() if name.startswith(f"{prefix}/")}
