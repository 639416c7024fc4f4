"""Validated keys and values, for game options and configs, with faults reported in one line."""

import inspect
import json
from collections.abc import Mapping
from types import UnionType
from typing import Any, ClassVar, Literal, Self, Union, get_args, get_origin

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator
from pydantic.fields import FieldInfo

from gamenight.envs.support.errors import GamenightError, listing, quote, unknown


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _tidy(cls, value: Any, info: ValidationInfo) -> Any:
        annotation = cls.model_fields[info.field_name or ""].annotation
        if isinstance(value, np.ndarray | np.generic):
            value = value.tolist()
        if isinstance(value, bool) and bool not in (annotation, *get_args(annotation)):
            raise ValueError(f"must be {allowed(cls.model_fields[info.field_name or ''])}, not {value}")
        if isinstance(value, str) and get_origin(annotation) is Literal:
            return value.strip().lower()
        return value

    @classmethod
    def checked(cls, values: Mapping[str, Any], what: str) -> Self:
        """The settings that `values` give. `what` names one of them in a message: "penk option"."""
        try:
            return cls.model_validate(dict(values))
        except ValidationError as error:
            fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ")
        if not fault["loc"]:
            raise GamenightError(f"{what}s: {reason}")
        key = str(fault["loc"][0])
        if key not in cls.model_fields:
            raise unknown(what, key, cls.model_fields)
        if fault["type"] == "value_error":
            raise GamenightError(f"{what} {key} {reason}")
        if fault["type"] == "missing":
            raise GamenightError(f"{what} {key} has no default, and must be given")
        choices = allowed(cls.model_fields[key])
        raise GamenightError(f"{what} {key} must be {choices}, not {quote(values.get(key))}")


class Options(Settings):
    """A game's options. Each game bounds `players`: `players: int = Field(2, ge=2, le=4)`."""

    players: int

    # The values that a match uses for these options, unless they are given. Training uses the defaults.
    held_out: ClassVar[Mapping[str, Any]] = {}
    # What a stored game means by leaving an option out, where that is not the default.
    if_not_stored: ClassVar[Mapping[str, Any]] = {}

    @property
    def player_counts(self) -> tuple[int, ...]:
        """Those that go with the other options. By default, all within the bounds of `players`."""
        limits = bounds(type(self).model_fields["players"])
        return tuple(range(limits["ge"], limits["le"] + 1))


def bounds(field: FieldInfo) -> dict[str, Any]:
    keys = ("ge", "gt", "le", "lt")
    return {key: getattr(rule, key) for rule in field.metadata for key in keys if hasattr(rule, key)}


def allowed(field: FieldInfo) -> str:
    """What a field accepts, in words. Its `title` can say that better."""
    if field.title:
        return field.title
    if get_origin(field.annotation) is Literal:
        return "one of " + listing(get_args(field.annotation))
    if field.annotation is bool:
        return "true or false"
    is_union = get_origin(field.annotation) in (Union, UnionType)
    kinds = get_args(field.annotation) if is_union else (field.annotation,)
    if int not in kinds and float not in kinds:
        return f"of the type {inspect.formatannotation(field.annotation)}"
    kind = "a whole number" if int in kinds else "a number"
    limits = bounds(field)
    if limits.keys() == {"ge", "le"}:
        return f"{kind} from {limits['ge']:,} to {limits['le']:,}"
    words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    return f"{kind} {' and '.join(f'{words[key]} {limit:,}' for key, limit in limits.items())}".strip()


def spell(values: Mapping[str, Any]) -> str:
    """Settings as they would be typed after `-o`."""
    return " ".join(
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in values.items()
    )
