"""Pick a Pen's options."""

from collections.abc import Callable
from itertools import product
from typing import Any

from pydantic import Field, ValidationInfo, field_validator

from gamenight.envs.kit import Options

from .position import MAX_PLAYERS, MAX_SIDE, PENS, Setup

_SHEET_SIZES = {1: (4, 4), 2: (4, 5), 3: (5, 5)}
_BY_LEVEL: Any = None


class PickAPenOptions(Options):
    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="Seats at the table.")
    level: int = Field(1, ge=1, le=3, description="Which sheet, and so which way of scoring.")
    rows: int = Field(
        _BY_LEVEL,
        validate_default=True,
        ge=2,
        le=MAX_SIDE,
        description="Rows of the sheet; 5 by default at level 3.",
    )
    columns: int = Field(
        _BY_LEVEL,
        validate_default=True,
        ge=2,
        le=MAX_SIDE,
        description="Columns; 5 by default at levels 2 and 3.",
    )
    bonus: bool = Field(False, description="The experienced players' bonus.")

    @field_validator("rows", "columns", mode="wrap")
    @classmethod
    def _size_by_level(cls, size: Any, check: Callable[[Any], int], info: ValidationInfo) -> int:
        default = _SHEET_SIZES[info.data.get("level", 1)][info.field_name == "columns"]
        return check(default if size is None else size)


def fill_setup(options: PickAPenOptions, setup: Setup) -> None:
    setup.level, setup.bonus = options.level, options.bonus
    setup.rows, setup.columns = options.rows, options.columns
    takes = list(product(range(PENS), range(options.rows), range(options.columns)))
    setup.takings[: len(takes)] = takes
