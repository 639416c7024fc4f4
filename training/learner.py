"""What a run needs from a learning algorithm, and the parts that all of them share."""

from typing import Protocol

import torch

from gamenight.agents.tensor_files import Tensors
from gamenight.envs import GamenightError
from gamenight.envs.core.errors import quote
from gamenight.training.networks import ActionScorer, Network, WithCritic
from gamenight.training.plan import Plan


class Learner(Protocol):
    steps: int  # decisions played so far
    policy: Network  # what is saved and evaluated

    def warm_up(self) -> None:
        """Compiles all that `iterate` needs, and changes nothing that it will learn."""

    def iterate(self) -> dict[str, float]:
        """Plays and learns for a moment, and returns what to log."""

    def state(self) -> Tensors: ...

    def restore(self, state: Tensors) -> None: ...


def new_network(plan: Plan) -> Network:
    game, config, size = plan.games[0], plan.config, plan.description(0).observation_size
    if plan.network is not None:
        return WithCritic(plan.network, size, game.num_actions, plan.seats, config.position_width)
    position, action = (
        (config.position_width, config.position_layers),
        (config.action_width, config.action_layers),
    )
    return ActionScorer(size, game.action_encoder.size, plan.seats, position, action)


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
