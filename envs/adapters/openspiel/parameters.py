"""A game's options as OpenSpiel's parameters: only booleans, 32-bit integers, floats and strings."""

import json
from collections.abc import Mapping
from typing import Any, get_args

from pydantic.fields import FieldInfo

from gamenight.envs.core.definition import GameDefinition
from gamenight.envs.core.game import Game
from gamenight.envs.support.errors import GamenightError, quote

# OpenSpiel fills in every default itself, so one that depends on other options needs a stand-in.
_UNSET = -1
_LARGEST = 2**31 - 1


def _is_scalar(field: FieldInfo) -> bool:
    if field.default is None:
        return int in (field.annotation, *get_args(field.annotation))
    return isinstance(field.default, int | float | str)


def _parameter(name: str, field: FieldInfo, value: Any) -> Any:
    if not _is_scalar(field):
        return json.dumps(value, separators=(";", ":"))  # a comma would end the parameter in a game string
    if isinstance(value, int) and abs(value) > _LARGEST:
        raise GamenightError(f"OpenSpiel takes whole numbers up to {_LARGEST:,}, not {name}={value}")
    return _UNSET if value is None else value


def declared(definition: GameDefinition) -> dict[str, Any]:
    return {
        name: _parameter(name, field, field.get_default(call_default_factory=True))
        for name, field in definition.options.model_fields.items()
    }


def parameters_of(game: Game) -> dict[str, Any]:
    fields = game.definition.options.model_fields
    return {name: _parameter(name, fields[name], value) for name, value in game.options.items()}


def options_from(definition: GameDefinition, parameters: Mapping[str, Any]) -> dict[str, Any]:
    defaults, options = declared(definition), {}
    for name, field in definition.options.model_fields.items():
        value = parameters.get(name, defaults[name])
        if value == defaults[name] or (field.default is None and value == _UNSET):
            continue
        try:
            options[name] = value if _is_scalar(field) else json.loads(value.replace(";", ","))
        except (ValueError, RecursionError):
            raise GamenightError(f"{name} must be a list written like [1;2;3], not {quote(value)}") from None
    return options
