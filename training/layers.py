"""A run's config, from its layers: what was asked for, over what is shipped or was stored."""

import os
from collections.abc import Collection, Mapping
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.core import registry
from gamenight.envs.support.errors import one_of, quote
from gamenight.training.config import BUDGET, FREE_ON_RESUME, TrainConfig, read_config

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Tables are merged, and a budget of either kind replaces the one before."""
    merged: dict[str, Any] = {}
    for layer in layers:
        if any(key in layer for key in BUDGET):
            merged = {key: value for key, value in merged.items() if key not in BUDGET}
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), Mapping)
            merged[key] = {**merged[key], **value} if both_tables else value
    return merged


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
    flags = layered({"game": name, "options": game._given if isinstance(game, Game) else {}}, layers[1])
    if "mixed_options" in layers[0]:  # an option that is set outside the config wins over the config's mix
        own = layers[0].get("options", {})
        fixed = [key for key, value in flags["options"].items() if own.get(key) != value]
        layers[0]["mixed_options"] = _without(layers[0]["mixed_options"], fixed)
    return layered(layers[0], flags)


def _without(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _shipped(asked: Mapping[str, Any]) -> dict[str, Any]:
    game = load_game(asked["game"], **asked["options"])
    folder, name = files("gamenight.configs"), f"{game.variant}.toml"
    shipped: dict[str, Any] = {}
    for file in (folder / name, folder / asked.get("algo", "selfplay") / name):  # an algorithm's own wins
        with as_file(file) as path:
            shipped = read_config(path) if path.is_file() else shipped
    return shipped | {"report_options": dict(game._options.held_out)}


def new_config(asked: Mapping[str, Any]) -> TrainConfig:
    """What was asked for, over the variant's shipped config, over the defaults."""
    shipped = _shipped(asked)
    shipped["mixed_options"] = _without(shipped.get("mixed_options", {}), asked["options"])
    return _settled(layered({"minutes": 1.0}, shipped, asked))


def changed_keys(asked: Mapping[str, Any]) -> list[str]:
    """Those that a run would have otherwise if they were left out. A stored config names every key."""
    usual = TrainConfig.checked(_shipped(asked), "config key")
    return [key for key, value in asked.items() if value != getattr(usual, key)]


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
