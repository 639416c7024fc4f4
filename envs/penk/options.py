"""Penk!'s options."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from pydantic import Field, field_validator

from gamenight.envs.kit import Options

from .position import MAX_PLAYERS, SIDE, Setup

_LARGEST_VALUE = 99


class PenkOptions(Options):
    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="Seats at the table.")
    row_values: tuple[Annotated[int, Field(ge=1, le=_LARGEST_VALUE)], ...] = Field(
        (1, 2, 3, 5, 8),
        min_length=SIDE,
        max_length=SIDE,
        title=f"a list of {SIDE} whole numbers from 1 to {_LARGEST_VALUE}",
        description="What a cell is worth in the rows that need 1, 2, 3, 4 and 5 dice.",
    )

    @field_validator("row_values", mode="wrap")
    @classmethod
    def _as_typed(cls, values: Any, check: Callable[[Any], tuple[int, ...]]) -> tuple[int, ...]:
        if isinstance(values, str):
            values = values.strip("[]() ").replace(",", " ").split()
        # Pydantic would take True for 1, and a set in whatever order it came.
        listed = isinstance(values, list | tuple | range | np.ndarray)
        return check(values if listed and not any(isinstance(value, bool) for value in values) else None)


def fill_setup(options: PenkOptions, setup: Setup) -> None:
    setup.row_values[:] = options.row_values
    setup.top_value = max(options.row_values)
    for rows in range(2**SIDE):
        setup.column_values[rows] = sum(options.row_values[row] for row in range(SIDE) if rows >> row & 1)
