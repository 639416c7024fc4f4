"""Dotted keys, and which of a run's settings differ from the defaults, with where each came from."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from gamenight.envs import Game, GamenightError
from gamenight.envs.support.errors import quote
from gamenight.training.config.settings import RunConfig

Layer = tuple[str, Mapping[str, Any]]  # where some values came from, and the values

_MOST_PARTS = 8  # of a dotted key


class Setting(NamedTuple):
    key: str
    value: Any
    origin: str


def tidy_key(key: object) -> str:
    """As a config file's keys are read."""
    parts = (
        [part.strip() for part in key.lower().replace("-", "_").split(".")] if isinstance(key, str) else []
    )
    if not (0 < len(parts) <= _MOST_PARTS and all(parts)):
        raise GamenightError(f"a key is like entropy or options.level, not {quote(key)}")
    return ".".join(parts)


def nested(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A config, from dotted keys and their values. A list of one may leave out its brackets."""
    config: dict[str, Any] = {}
    given: list[str] = []
    for dotted, value in pairs:
        key = tidy_key(dotted)
        if any(f"{key}.".startswith(f"{one}.") or one.startswith(f"{key}.") for one in given):
            raise GamenightError(f"{key} is set twice; set it once")
        given.append(key)
        *tables, last = key.split(".")
        if key == "opponents" and isinstance(value, str):
            value = [name.strip() for name in value.strip("[]").split(",") if name.strip()]
        if tables == ["mixed_options"] and not isinstance(value, list | tuple):
            value = [value]
        table = config
        for name in tables:
            table = table.setdefault(name, {})
        table[last] = value
    return config


def flattened(config: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse of `nested`."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        inner = flattened(value) if isinstance(value, Mapping) else None
        flat |= {key: value} if inner is None else {f"{key}.{name}": one for name, one in inner.items()}
    return flat


def changed_settings(config: RunConfig, game: Game, layers: Iterable[Layer]) -> list[Setting]:
    """Later layers win."""
    origins = {key: origin for origin, values in layers for key in flattened(values)}
    fields = type(config).model_fields
    usual = config.model_copy(
        update={key: field.get_default(call_default_factory=True) for key, field in fields.items()}
    )
    options = {
        key: field.default for key, field in game.definition.options.model_fields.items() if key != "players"
    }
    defaults = flattened(
        usual.model_copy(update={"options": options}).model_dump(mode="json", warnings=False, fallback=str)
    )
    return [
        Setting(key, value, origins[key])
        for key, value in flattened(config.model_dump(mode="json")).items()
        if key in origins and key != "game" and (key not in defaults or defaults[key] != value)
    ]
