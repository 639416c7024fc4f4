"""A trained policy on disk, and whether it fits a game."""

import hashlib
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from gamenight.agents.pretrained import pinned
from gamenight.agents.tensor_files import read_tensors, write_tensors
from gamenight.envs import Game, GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import stored_game
from gamenight.envs.core.settings import spell
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.errors import printable

FORMAT = 1
POLICY_FILE = "policy.safetensors"
CUSTOM = "custom:"  # begins the stored name of a user's own network or encoder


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
    earlier_opponents: list[str] = []  # of the runs whose weights it started from
    pretrained_version: int = 0  # of a bare `pretrained` in its config

    @property
    def opponents(self) -> list[str]:
        own = (pinned(name, self.pretrained_version) for name in self.config.get("opponents", ()))
        return list(dict.fromkeys([*(pinned(name, 0) for name in self.earlier_opponents), *own]))

    @property
    def predicts_payoffs(self) -> bool:
        """SB3's critic predicts a mix of rewards, and of a user's algorithm nothing is known."""
        is_ours = self.config.get("algo") in ("selfplay", "league", "lookahead")
        return is_ours and self.config.get("discount", 1) == 1


def is_own_algo(algo: str) -> bool:
    """A user's algorithm is named MODULE:CLASS."""
    return ":" in algo


def own_algo_name(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def weights_digest(weights: Tensors) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for _, array in sorted(weights.items()))).hexdigest()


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


def read_checkpoint_for(game: Game, path: Path, name: str) -> Checkpoint:
    """It also warns of options, or a player count, that the policy was not trained on."""
    checkpoint = read_checkpoint(path)
    check_fit(name, checkpoint.description, game)
    changed = _other_options(checkpoint.description, game)
    if game.players not in checkpoint.description.player_counts:
        changed["players"] = checkpoint.description.player_counts
    if changed:
        here = spell({key: game.options.get(key) for key in changed})
        warning = f"{name} was trained with {spell(changed)}, and may be weak with {here}"
        warnings.warn(printable(warning), stacklevel=4)
    return checkpoint


def check_fit(name: str, trained: Description, game: Game) -> None:
    """Refuses a game that the policy cannot play."""
    if trained.variant != game.variant or not _shares_policies(trained, game):
        raise GamenightError(
            f"{name} is for {trained.variant}-v{trained.game_version} ({spell(trained.options)}), "
            f"not {game.variant}-v{game.version}"
        )
    if trained.action_encoder != game.action_encoder.name:
        raise GamenightError(
            f"{name} needs {trained.action_encoder}, which this release lacks: upgrade gamenight"
        )
    # Sheets of 3 by 4 and of 4 by 3 have the same sizes, so those alone would not do.
    if (changed := _other_options(trained, game)) and game.spaces != _trained_on(trained).spaces:
        raise GamenightError(f"{name} has other shapes than this game; it was trained with {spell(changed)}")


def _shares_policies(trained: Description, game: Game) -> bool:
    """A version that this release lacks shares none."""
    if trained.game_version == game.version:
        return True
    is_known = trained.game_version in registry.versions(game.name)
    return is_known and _trained_on(trained).policy_version == game.policy_version


def _trained_on(trained: Description) -> Game:
    return stored_game(trained.game, trained.game_version, trained.options)


def _other_options(trained: Description, game: Game) -> dict[str, Any]:
    """Those of its training that differ here. A held-out option is meant to."""
    held_out, mixed = (trained.config.get(key, {}) for key in ("report_options", "mixed_options"))
    here = game.options
    return {
        key: value
        for key, value in trained.options.items()
        if here.get(key) not in (value, held_out.get(key, value), *mixed.get(key, ()))
        and key in here
        and key not in game.settings.held_out
    }


def check_held_out(name: str, trained: Description, game: Game) -> None:
    """Warns if options that were chosen by hand let a match deal what the policy may have trained on."""
    for key, held_out in game.settings.held_out.items():
        apart = {held_out, game.definition.options.model_fields[key].default}
        dealt = {trained.options.get(key), *trained.config.get("mixed_options", {}).get(key, ())}
        if len(dealt) > 1 or dealt | {game.options[key]} != apart:
            here, there = spell({key: game.options[key]}), spell({key: trained.options.get(key)})
            warning = f"{name} was trained with {there}, so it may have met {here} in training"
            warnings.warn(printable(warning), stacklevel=4)
