"""`train`, and loading what it saved with torch. They import torch only when they are called."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gamenight.agents import Agent
from gamenight.agents.checkpoint import read_checkpoint_for
from gamenight.agents.loading import checkpoint_path
from gamenight.agents.networks.decisions import OwnEncoder
from gamenight.agents.policy import PolicyAgent, require_own_parts
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.game import as_game
from gamenight.envs.support.extras import require_train_extra
from gamenight.training.config.merge import ConfigSource, request_for
from gamenight.training.ray.address import LOCAL, checked_address
from gamenight.training.run.results import Progress, Run

if TYPE_CHECKING:
    from torch import nn

    from gamenight.training.run.launch import Job


def train(
    game: Game | str,
    config: ConfigSource = None,
    network: "nn.Module | None" = None,
    *,
    encoder: OwnEncoder | str | None = None,
    algo: str | type | None = None,
    init: "str | os.PathLike[str] | nn.Module | None" = None,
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
    `algo` is a name or an `Algorithm` class. `init` is the checkpoint to start from: a path, `pretrained`, or
    what `load_network` gave. Several `workers` run on Ray: at `ray_address`, or else on this machine.
    """
    flags: dict[str, object] = {"algo": algo, "minutes": minutes, "steps": steps, "seed": seed}
    flags |= {"device": device, "workers": workers}
    if isinstance(init, str | os.PathLike):
        flags["init"], init = os.fspath(init), None
    if isinstance(encoder, str):
        flags["encoder"], encoder = encoder, None
    folder = None if out is None else Path(out)
    request = replace(request_for(game, config, flags), algorithm=algo if isinstance(algo, type) else None)
    require_train_extra()
    from gamenight.training.run.init import with_module
    from gamenight.training.run.launch import prepare

    if init is not None:
        request = with_module(request, init)
    return carry_out(prepare(request, network, encoder, folder, resume, overwrite), ray_address, progress)


def carry_out(job: "Job", ray_address: str | None, progress: Callable[[Progress], None] | None) -> Run:
    from gamenight.training.ray import learner

    plan = job.plan
    if plan.config.snapshot_steps and job.folder is None:
        raise GamenightError("snapshot_steps needs out, a folder to keep the snapshots in")
    if plan.config.workers == 1 and ray_address is None:
        return job.run_here(job.opponents(), progress)
    learner.check_for_ray(plan.config)
    address = checked_address(LOCAL if ray_address is None else ray_address)
    opponents = job.opponents()
    return job.run(learner.on_ray(plan, opponents, address), opponents, progress)


def load_policy(
    path: str | os.PathLike[str],
    game: Game | str,
    *,
    network: "nn.Module | None" = None,
    encoder: OwnEncoder | None = None,
    seed: int | None = None,
) -> Agent:
    """A checkpoint that was trained with your own network or encoder, given one like it, which is copied."""
    game, player = as_game(game), None
    checkpoint = read_checkpoint_for(game, Path(path), os.fspath(path))
    if network is not None:
        from gamenight.training.algorithms.ppo.learner import PPO

        require_own_parts(os.fspath(path), checkpoint.description, network, encoder)
        plan = replace(PPO.stored_plan(checkpoint, game), network=network, encoder=encoder)
        player = PPO.policy(plan, checkpoint.weights)
    return PolicyAgent(os.fspath(path), game, seed, checkpoint, player, encoder)


def load_network(
    path: str | os.PathLike[str], game: Game | str, algo: str | type | None = None
) -> "nn.Module":
    """The torch module of a checkpoint, a run or `pretrained`. Name the `algo` if it has its own network."""
    require_train_extra()
    from gamenight.training.run.init import module_of

    game, name = as_game(game), os.fspath(path)
    return module_of(name, read_checkpoint_for(game, checkpoint_path(name, game), name), game, algo)
