"""What a run will do: its config's layers resolved, and the games that they name."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import as_file, files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gamenight.agents.boards import boards_of
from gamenight.agents.boards.value import network_name
from gamenight.agents.checkpoint import Description
from gamenight.agents.lookahead.inputs import reading_of
from gamenight.agents.lookahead.network import NETWORK as LOOKAHEAD
from gamenight.agents.policy import CUSTOM, OwnEncoder
from gamenight.agents.scorer import NETWORK
from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.core import registry
from gamenight.envs.core.errors import as_integer, one_of, quote
from gamenight.envs.core.threads import usable_cores
from gamenight.training.config import BUDGET, FREE_ON_RESUME, TrainConfig, layered, read_config

if TYPE_CHECKING:
    from torch import nn

_LEAST_SHARE = 8  # of the games, and of a minibatch, for each worker

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None


@dataclass(frozen=True)
class Plan:
    config: TrainConfig
    games: tuple[Game, ...]  # one for each player count
    network: "nn.Module | None" = None
    encoder: OwnEncoder | None = None

    @property
    def threads(self) -> int:
        return self.config.threads or min(usable_cores(), 4)

    @property
    def threads_each(self) -> int:
        """For playing and for learning, which run side by side."""
        return max(1, self.threads // 2)

    @property
    def seats(self) -> int:
        return max(self.games[0].player_counts)

    @cached_property
    def training_games(self) -> list[Game]:
        """`games` again and again, with the next of each of the `mixed_options`."""
        mixed, most = self.config.mixed_options, max(1, self.config.num_envs // len(self.games))
        return [
            game.with_options(**{key: values[turn % len(values)] for key, values in mixed.items()})
            for turn in range(min(most, max(map(len, mixed.values()), default=1)))
            for game in self.games
        ]

    @property
    def report_games(self) -> list[Game]:
        return [game.with_options(**self.config.report_options) for game in self.games]

    def description(self, steps: int) -> Description:
        game, config = self.games[0], self.config
        encoder = self.encoder or game.encoder(config.encoder)
        has_secrets = game._definition.rules.conceal is not None
        boards = boards_of(game.name)
        built_in = NETWORK if config.algo != "lookahead" else network_name(boards) if boards else LOOKAHEAD
        return Description(
            game=game.name,
            game_version=game.version,
            variant=game.variant,
            options={key: value for key, value in game.options.items() if key != "players"},
            player_counts=[table.players for table in self.games],
            encoder=CUSTOM + type(encoder).__name__ if self.encoder else game.encoder(config.encoder).name,
            observation_size=encoder.size,
            action_encoder=game.action_encoder.name,
            num_actions=game.num_actions,
            network=built_in if self.network is None else CUSTOM + type(self.network).__name__,
            temperature=float(has_secrets) if config.temperature is None else config.temperature,
            steps=steps,
            config=config.model_dump(mode="json", exclude={"workers"} if config.workers == 1 else None),
        )


def asked_for(game: Game | str, config: ConfigSource, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """The keys that the user gave, by any route, with `game` and `options` among them."""
    if not isinstance(game, Game | str):
        raise GamenightError(f"expected a game from load_game() or a game's name, not {quote(game)}")
    name = game.name if isinstance(game, Game) else one_of("game", game, registry.names())
    if isinstance(config, str | os.PathLike):
        config = read_config(Path(config))
    if not isinstance(config, Mapping | None):
        raise GamenightError(f"config must be a TOML file's path or a dict, not {quote(config)}")
    layers = [
        TrainConfig.checked(layer, "config key").model_dump(exclude_unset=True)
        for layer in (config or {}, overrides)
    ]
    if (named := layers[0].get("game")) and named.strip().lower() != name:
        raise GamenightError(f"the config is for {named}, not {name}")
    return layered(
        layers[0], {"game": name, "options": game._given if isinstance(game, Game) else {}}, layers[1]
    )


def new_config(asked: Mapping[str, Any]) -> TrainConfig:
    """What was asked for, over the variant's shipped config, over the defaults."""
    name = f"{load_game(asked['game'], **asked['options']).variant}.toml"
    folder = files("gamenight.configs")
    defaults: dict[str, Any] = {}
    for shipped in (folder / name, folder / asked.get("algo", "selfplay") / name):  # an algorithm's own wins
        with as_file(shipped) as path:
            defaults = read_config(path) if path.is_file() else defaults
    mixed = defaults.get("mixed_options", {})
    defaults["mixed_options"] = {key: mixed[key] for key in mixed if key not in asked["options"]}
    config = _settled(layered({"minutes": 1.0}, defaults, asked))
    for key, value in config.report_options.items():
        if config.options.get(key) != defaults.get("options", {}).get(key) and "report_options" not in asked:
            warnings.warn(
                f"with your {key}, the report's {key}={value} may not be held out from training", stacklevel=4
            )
    if unread := [key for key in config.unread() if key in asked]:
        warnings.warn(f"algo {config.algo} does not read {', '.join(unread)}", stacklevel=4)
    return config


def resumed_config(asked: Mapping[str, Any], stored: Mapping[str, Any]) -> TrainConfig:
    """The stored config, with a new budget if one was asked for. Anything else must agree with it."""
    if asked["game"] != stored["game"]:
        raise GamenightError(f"the run to resume is of {stored['game']}, not {asked['game']}")
    before, config = _settled(stored), _settled(layered(stored, asked))
    was, now = (one.model_dump() | one.options for one in (before, config))
    for key in now:
        if was.get(key) != now[key] and key not in (*FREE_ON_RESUME, "options"):
            had = f"{key} = {quote(was[key])}" if key in was else "every player count"
            raise GamenightError(
                f"the run to resume has {had}, not {key} = {quote(now[key])}; leave that out"
            )
    return config


def _settled(values: Mapping[str, Any]) -> TrainConfig:
    """With every game option spelled out, so that a later change of default cannot alter a stored run."""
    game = load_game(values["game"], **values["options"])
    options = {
        key: value for key, value in game.options.items() if key != "players" or key in values["options"]
    }
    budget = {} if any(values.get(key) for key in BUDGET) else {"minutes": 1.0}
    return TrainConfig.checked({**values, **budget, "options": options}, "config key")


def make_plan(config: TrainConfig, network: "nn.Module | None", encoder: OwnEncoder | None) -> Plan:
    game = load_game(config.game or "", **config.options)
    counts = (game.players,) if "players" in config.options else game.player_counts
    if encoder is not None and not (
        callable(getattr(encoder, "encode", None)) and (as_integer(getattr(encoder, "size", None)) or 0) > 0
    ):
        raise GamenightError(
            f"an encoder needs a whole number `size` and a method encode(view), unlike {quote(encoder)}"
        )
    plan = Plan(config, tuple(game.with_options(players=count) for count in counts), network, encoder)
    for key, others in (("report_options", plan.report_games), ("mixed_options", plan.training_games)):
        spaces = {(other.variant, other.num_actions) for other in (game, *others)}
        if len(spaces) > 1 or "players" in getattr(config, key):
            raise GamenightError(f"{key} may not change the variant, its shapes or the players")
    game.encoder(config.encoder)
    if config.algo == "lookahead":
        _check_for_lookahead(plan)
    return plan


def check_for_ray(config: TrainConfig) -> None:
    if config.algo != "selfplay":
        raise GamenightError(f"only algo selfplay trains on Ray, not {config.algo}; leave out the workers")
    if config.device.strip().lower() not in ("cpu", "auto"):
        raise GamenightError(f"Ray's workers train on the cpu, not {quote(config.device)}")
    if min(config.num_envs, config.minibatch) < (least := _LEAST_SHARE * config.workers):
        raise GamenightError(
            f"{config.workers} workers need num_envs and minibatch of at least {least}, "
            f"not {config.num_envs} and {config.minibatch}: both are split among them"
        )


def _check_for_lookahead(plan: Plan) -> None:
    config = plan.config
    reading_of(plan.games[0], config.encoder)
    if plan.network is not None or plan.encoder is not None:
        raise GamenightError("lookahead takes no network or encoder of your own; use selfplay or sb3")
    if config.device.strip().lower() not in ("cpu", "auto"):
        raise GamenightError(f"lookahead runs on the cpu, not {quote(config.device)}; selfplay and sb3 can")
    if config.position_layers < 2:
        raise GamenightError(
            "lookahead needs position_layers of 2 or more: one for a seat, one for the table"
        )
