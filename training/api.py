"""`train` and `load_policy`. They import torch only when they are called."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gamenight.agents import Agent
from gamenight.agents.checkpoint import POLICY_FILE, read_checkpoint_for
from gamenight.agents.policy import OwnEncoder, PolicyAgent
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.game import as_game
from gamenight.training.layers import ConfigSource, asked_for

if TYPE_CHECKING:
    from torch import nn


class Progress(NamedTuple):
    steps: int
    seconds: float
    fraction: float  # of the budget
    win_shares: dict[str, float]  # against each baseline, in the latest live match


@dataclass(frozen=True)
class Run:
    agent: Agent
    folder: Path | None
    config: dict[str, Any]  # every key, as it was used
    steps: int
    seconds: float
    metrics: list[dict[str, float]]  # the rows that this call logged

    @property
    def checkpoint(self) -> Path | None:
        return self.folder and self.folder / POLICY_FILE


def require_train_extra(algo: str = "selfplay") -> None:
    needed = ("torch", "tensorboard", "threadpoolctl", *["sb3_contrib"] * (algo == "sb3"))
    if missing := [name for name in needed if not find_spec(name)]:
        raise GamenightError(f'training needs {", ".join(missing)}: pip install "gamenight[train]"')


def train(
    game: Game | str,
    config: ConfigSource = None,
    network: "nn.Module | None" = None,
    *,
    encoder: OwnEncoder | str | None = None,
    algo: str | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    device: str | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Callable[[Progress], None] | None = None,
) -> Run:
    """Trains a policy, for every player count unless `players` was given among the game's options.

    `config` is a TOML file or a dict, laid over the variant's shipped config. Only `out` is written to.
    Several `workers` run on Ray: at `ray_address`, or else on this machine.
    """
    named = encoder if isinstance(encoder, str) else None
    keys = {
        "algo": algo,
        "minutes": minutes,
        "steps": steps,
        "seed": seed,
        "device": device,
        "workers": workers,
        "encoder": named,
    }
    asked = asked_for(game, config, {key: value for key, value in keys.items() if value is not None})
    require_train_extra()
    from gamenight.training.launch import launch

    own_encoder = None if isinstance(encoder, str) else encoder
    folder = None if out is None else Path(out)
    return launch(asked, network, own_encoder, folder, resume, overwrite, progress, ray_address=ray_address)


def load_policy(
    path: str | os.PathLike[str],
    game: Game | str,
    *,
    network: "nn.Module | None" = None,
    encoder: OwnEncoder | None = None,
    seed: int | None = None,
) -> Agent:
    """A checkpoint that was trained with your own network or encoder, given one like it, which is copied."""
    game, forward = as_game(game), None
    checkpoint = read_checkpoint_for(game, Path(path), os.fspath(path))
    if network is not None:
        import torch

        from gamenight.training.own_network import WithCritic

        trained = checkpoint.description
        sizes = (trained.observation_size, trained.num_actions, max(game.player_counts))
        wide = trained.config["position_width"]
        framed = WithCritic(copy.deepcopy(network), *sizes, wide, torch.Generator()).cpu().eval()
        framed.adopt(checkpoint.weights)
        forward = framed.appraise
    return PolicyAgent(os.fspath(path), game, seed, checkpoint, forward, encoder)
