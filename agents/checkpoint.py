"""A trained policy on disk, and whether it fits a game."""

import warnings
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from gamenight.agents.tensor_files import Tensors, read_tensors, write_tensors
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.settings import spell

FORMAT = 1
POLICY_FILE = "policy.safetensors"


class Description(BaseModel):
    game: str
    game_version: int
    variant: str
    options: dict[str, Any]  # all but `players`
    player_counts: list[int]
    encoder: str
    observation_size: int
    action_encoder: str
    num_actions: int
    network: str  # the built-in one's name, or "custom:" and a class's
    temperature: float  # 0 plays the best action, 1 samples as in training
    steps: int
    config: dict[str, Any]


class Checkpoint(NamedTuple):
    description: Description
    weights: Tensors


def write_checkpoint(path: Path, checkpoint: Checkpoint) -> None:
    write_tensors(path, "checkpoint", FORMAT, checkpoint.weights, checkpoint.description.model_dump())


def read_checkpoint(path: Path) -> Checkpoint:
    """`path` may also be the folder of a run."""
    path = path / POLICY_FILE if path.is_dir() else path
    weights, description = read_tensors(path, "checkpoint", FORMAT)
    try:
        return Checkpoint(Description.model_validate(description), weights)
    except ValidationError as error:
        fault = error.errors()[0]
        raise GamenightError(
            f"{path} is damaged: {fault['loc'][0]} in its metadata: {fault['msg']}"
        ) from None


def check_fit(name: str, trained: Description, game: Game, observation_size: int) -> None:
    """Refuses a game that the policy cannot play, and warns of one that it was not trained on."""
    if (trained.variant, trained.game_version) != (game.variant, game.version):
        raise GamenightError(
            f"{name} is for {trained.variant}-v{trained.game_version} ({spell(trained.options)}), "
            f"not {game.variant}-v{game.version}"
        )
    if trained.action_encoder != game.action_encoder.name:
        raise GamenightError(
            f"{name} needs {trained.action_encoder}, which this release lacks: upgrade gamenight"
        )
    held_out, mixed = (trained.config.get(key, {}) for key in ("report_options", "mixed_options"))
    changed = {
        key: value
        for key, value in trained.options.items()
        if game.options.get(key) not in (value, *mixed.get(key, ())) and key not in held_out
    }
    if (trained.observation_size, trained.num_actions) != (observation_size, game.num_actions):
        raise GamenightError(
            f"{name} has other shapes than this game; it was trained with {spell(changed or trained.options)}"
        )
    if game.players not in trained.player_counts:
        changed["players"] = trained.player_counts
    if changed:
        here = spell({key: game.options.get(key) for key in changed})
        warnings.warn(f"{name} was trained with {spell(changed)}, and may be weak with {here}", stacklevel=4)


def check_held_out(name: str, trained: Description, game: Game) -> None:
    """Warns that a figure measured on this game may flatter the policy."""
    for key, value in trained.config.get("report_options", {}).items():
        if game.options.get(key) not in (value, trained.options.get(key)):
            here, there = spell({key: game.options.get(key)}), spell({key: value})
            warnings.warn(f"{name} may have met {here} in training; {there} was held out", stacklevel=4)
