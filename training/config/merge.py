"""A run's config: what was asked for, merged over what is shipped or was stored."""

import inspect
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any, TypeVar

from gamenight.agents.checkpoint import Checkpoint, is_own_algo, own_algo_name
from gamenight.agents.pretrained import pinned
from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.core import registry
from gamenight.envs.support.errors import quote
from gamenight.training.config.algorithms import ALL_DEFAULTS, LeagueConfig, PpoConfig
from gamenight.training.config.origins import Layer, flattened
from gamenight.training.config.reading import read_config
from gamenight.training.config.settings import BUDGET, FREE_ON_RESUME, RunConfig

ConfigSource = str | os.PathLike[str] | Mapping[str, Any] | None
C = TypeVar("C", bound=RunConfig)


@dataclass(frozen=True)
class Request:
    """What the user gave, by any route. Only the shared keys have been checked."""

    game_id: str  # with a version only if one was named
    values: dict[str, Any]  # with `game` and `options` among them
    path: Path | None = None  # of the config file, for errors to name
    layers: tuple[Layer, ...] = ()  # the same values, by where they came from
    given_name: str = ""  # of the game, which is bare if neither the call nor the config named a version
    pretrained_version: int | None = None  # of a bare `pretrained`, if not the newest
    algorithm: type | None = None  # a user's, if it was given as a class
    start: Checkpoint | None = None  # the weights to begin with, once they are read
    fine_tunes: bool = False  # whether their run's schedules go on
    inherited: Mapping[str, Any] = field(default_factory=dict)  # the defaults that follow from those

    def with_algo(self, algo: str, origin: str) -> "Request":
        chosen = {"algo": algo}
        return replace(self, values=self.values | chosen, layers=(*self.layers, (origin, chosen)))

    @property
    def game(self) -> Game:
        return load_game(self.game_id, **self.values["options"])


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Tables are merged, and a budget of either kind replaces the one before."""
    values: dict[str, Any] = {}
    for layer in layers:
        if any(key in layer for key in BUDGET):
            values = _without(values, BUDGET)
        for key, value in layer.items():
            both_tables = isinstance(value, Mapping) and isinstance(values.get(key), Mapping)
            values[key] = {**values[key], **value} if both_tables else value
    return values


def request_for(
    game: Game | str,
    config: ConfigSource,
    flags: Mapping[str, Any],
    assigned: Mapping[str, Any] | None = None,
) -> Request:
    """`flags` are shared keys, where None stands for one that was not given. `assigned` may be any keys.

    Both win over the config's.
    """
    if not isinstance(game, Game | str):
        raise GamenightError(f"expected a game from load_game() or a game's name, not {quote(game)}")
    game_id = game.id if isinstance(game, Game) else game
    name = registry.definition(game_id).name
    path = Path(config) if isinstance(config, str | os.PathLike) else None
    given = read_config(path) if path else config
    if not isinstance(given, Mapping | None):
        raise GamenightError(f"config must be a TOML file's path or a dict, not {quote(config)}")
    values = {**(given or {}), **_shared(given or {}, path)}
    given_name = game.given_name if isinstance(game, Game) else game
    if named := values.get("game"):
        if registry.split(named)[1] is not None:
            game_id = given_name = registry.as_stored(game_id, named)
        if registry.split(named) not in ((name, None), registry.split(game_id)):
            raise GamenightError(f"the config is for {named}, not {game_id if name in named else name}")
    flags = _given(flags)
    flags = merged({"game": name, "options": game.given_options if isinstance(game, Game) else {}}, flags)
    assigned = {**(assigned or {}), **_shared(assigned or {}, None)}
    outside = _in_agreement(assigned, flags)
    layers = ((str(path or "the config"), dict(values)), ("--set", assigned), ("the command", flags))
    if "mixed_options" in values:  # an option that is set outside the config wins over the config's mix
        own = values.get("options", {})
        fixed = [key for key, value in outside["options"].items() if own.get(key) != value]
        values["mixed_options"] = _without(values["mixed_options"], fixed)
    return Request(game_id, merged(values, outside), None if assigned else path, layers, given_name)


def _given(flags: Mapping[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in flags.items() if value is not None}
    if isinstance(algo := given.get("algo"), type):
        given["algo"] = own_algo_name(algo)
    return _shared(given, None)


def _in_agreement(assigned: Mapping[str, Any], flags: Mapping[str, Any]) -> dict[str, Any]:
    by_flag = flattened(flags)
    for key, value in flattened(assigned).items():
        if by_flag.get(key, value) != value:
            raise GamenightError(f"{key} is given twice, as {quote(value)} and {quote(by_flag[key])}")
    _shared({**assigned, **flags}, None)  # for a budget of each kind
    return merged(assigned, flags)


def origins(request: Request, kind: type[RunConfig], stored: Mapping[str, Any] | None) -> list[Layer]:
    """All that a run's config was made from, with the strongest last."""
    if stored is not None:
        return [("the saved run", stored), *request.layers]
    return [
        ("the shipped config", _defaults(request, kind)),
        ("the init", request.inherited),
        *request.layers,
    ]


def new_config(request: Request, kind: type[C]) -> C:
    """What was asked for, over the variant's shipped config, over the defaults."""
    shipped = _defaults(request, kind)
    shipped["mixed_options"] = _without(shipped.get("mixed_options", {}), request.values["options"])
    return _settled(request, kind, shipped)


def changed_keys(request: Request, config: RunConfig) -> list[str]:
    """Those with a value that no default gives. A stored config names every key, also the unread ones."""
    kind, given = type(config), config.model_dump(mode="json")
    plain = kind.model_construct().model_dump(mode="json")
    usual = (plain, plain | _defaults(request, kind), plain | dict(kind.if_not_stored))
    return [key for key in request.values if all(given.get(key) != one.get(key) for one in usual)]


def pinned_names(config: Mapping[str, Any], pretrained_version: int) -> dict[str, Any]:
    """The keys of a stored config that name agents, with the version that a bare `pretrained` had."""
    init = config.get("init")
    opponents = tuple(pinned(name, pretrained_version) for name in config["opponents"])
    return {"opponents": opponents, "init": init and pinned(init, pretrained_version)}


def resumed_config(request: Request, kind: type[C], stored: Mapping[str, Any]) -> C:
    """The stored config, with a new budget if one was asked for. Anything else must agree with it."""
    stored = {**kind.if_not_stored, **stored}
    before = _settled(Request(request.game_id, {}), kind, stored)
    config = _settled(request, kind, stored)
    was, now = (one.model_dump() | one.options for one in (before, config))
    for key in now:
        if was.get(key) != now[key] and key not in (*FREE_ON_RESUME, "options"):
            had = f"{key} = {quote(was[key])}" if key in was else "every player count"
            raise GamenightError(
                f"the run to resume has {had}, not {key} = {quote(now[key])}; leave that out"
            )
    return config


def _settled(request: Request, kind: type[C], base: Mapping[str, Any]) -> C:
    """With every game option spelled out, so that a later change of default cannot alter a stored run.

    Format 1 stored every algorithm's keys in each run. Those of others are dropped, unless they are changed.
    """
    others = _without({**ALL_DEFAULTS, **base}, kind.model_fields)
    values = merged(base, request.values)
    if changed := [key for key, value in others.items() if values.get(key, value) != value]:
        algo = values.get("algo", "selfplay")
        raise GamenightError(
            f"algo {algo} at {values['game']} does not read {', '.join(changed)}; leave that out"
        )
    game = load_game(request.game_id, **values["options"])
    values["game"] = game.name if registry.versions(game.name) == [0] else game.id
    options = game.options
    if "players" not in values["options"]:
        del options["players"]
    budget = {} if any(values.get(key) for key in BUDGET) else {"minutes": 1.0}
    return _checked(
        kind, dict.fromkeys(BUDGET) | _without(values, others) | budget | {"options": options}, request.path
    )


def _defaults(request: Request, kind: type[RunConfig]) -> dict[str, Any]:
    """A default that a user's own class declares wins over the shipped config, which is tuned for ours."""
    users = [base for base in kind.__mro__ if not base.__module__.startswith(("gamenight.", "pydantic."))]
    declared = [key for base in users for key in inspect.get_annotations(base)]
    if fixed := [key for key in ("game", "options", "algo", "init") if key in declared]:
        raise GamenightError(f"{kind.__name__} cannot declare {fixed[0]}, which is read before the algorithm")
    own = {
        key: kind.model_fields[key].get_default(call_default_factory=True)
        for key in (*BUDGET, "mixed_options")
        if key in declared
    }
    return _without(_shipped(request, kind), declared) | own | _only(request.inherited, kind.model_fields)


def _shipped(request: Request, kind: type[RunConfig]) -> dict[str, Any]:
    game = request.game
    folder, name = files("gamenight.configs"), f"{game.variant}.toml"
    shipped: dict[str, Any] = {}
    algo = request.values.get("algo", "selfplay")
    if is_own_algo(algo):  # a subclass of our PPO starts from its settings, so that the two can be compared
        algo = "selfplay" if issubclass(kind, PpoConfig) and not issubclass(kind, LeagueConfig) else ""
    for file in (folder / name, folder / algo / name):  # the last one wins
        with as_file(file) as path:
            shipped = read_config(path) if path.is_file() else shipped
    return shipped | {"report_options": dict(game.settings.held_out)}


def _shared(values: Mapping[str, Any], path: Path | None) -> dict[str, Any]:
    return _checked(RunConfig, _only(values, RunConfig.model_fields), path).model_dump(exclude_unset=True)


def _checked(kind: type[C], values: Mapping[str, Any], path: Path | None) -> C:
    try:
        return kind.checked(values, "key" if path else "config key")
    except GamenightError as error:
        raise GamenightError(f"config {path}: {error}" if path else str(error)) from None


def _only(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key in keys}


def _without(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}
