"""Super Hack Override's options."""

from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from gamenight.envs.kit import Options

from .piles import one
from .position import MAX_PLAYERS, Setup


class Table(NamedTuple):
    cards_each: int
    winning_cred: int
    government_limit: int


# The rulebook's, by the number of players.
_TABLES = {
    2: Table(10, 40, 4),
    3: Table(8, 32, 3),
    4: Table(6, 30, 3),
    5: Table(5, 25, 3),
    6: Table(4, 25, 3),
}
_DECK = (3, 3, 3, 3, 2, 2, 2, 2, 2, 2)
_DECK_SIZE = 24
_TURNS_EACH = 50

_SMALL_TABLE = Table(2, 10, 2)
_SMALL_DECK = (0, 0, 0, 0, 0, 3, 0, 1, 0, 1)
_SMALL_TURNS = 5


class SuperHackOverrideOptions(Options):
    """Those of every version."""

    other_decks: ClassVar[tuple[tuple[int, ...], ...]] = ()

    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="Seats at the table.")
    deck: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        _DECK,
        min_length=10,
        max_length=10,
        title=f"ten counts that sum to {_DECK_SIZE}",
        description="Copies of each hack, from cred 1 to 10. The default is assumed.",
    )
    max_turns: int | None = Field(
        None,
        ge=1,
        le=10_000,
        description=f"Turns after which the game is drawn; {_TURNS_EACH} a player by default.",
    )

    @field_validator("deck")
    @classmethod
    def _whole_deck(cls, deck: tuple[int, ...]) -> tuple[int, ...]:
        if sum(deck) != _DECK_SIZE and deck not in cls.other_decks:
            raise ValueError(f"must be ten counts that sum to {_DECK_SIZE}, not to {sum(deck)}")
        return deck

    @property
    def table(self) -> Table:
        return _TABLES[self.players]

    @property
    def copies(self) -> tuple[int, ...]:
        """Of each hack in play, from the Diskette up."""
        return int(self.players == 5), *self.deck

    @property
    def turn_cap(self) -> int:
        return self.max_turns or _TURNS_EACH * self.players


class SizedOptions(SuperHackOverrideOptions):
    other_decks = (_SMALL_DECK,)

    size: Literal["full", "small"] = Field(
        "full", description="`small` is a two-player table with its own deck and cap, which can be solved."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_its_deck(cls, given: dict[str, Any]) -> dict[str, Any]:
        """Stored options name the default deck too."""
        is_small = str(given.get("size")).strip().lower() == "small"
        has_no_deck = np.array_equal(given.get("deck", _DECK), _DECK)
        return given | {"deck": _SMALL_DECK} if is_small and has_no_deck else given

    @model_validator(mode="after")
    def _fits_the_size(self) -> Self:
        if self.players not in self.player_counts:
            raise ValueError(f"size small is for 2 players, not {self.players}")
        if (self.size == "small") != (self.deck == _SMALL_DECK):
            raise ValueError("size small has a deck of its own, which goes with no other; leave deck out")
        return self

    @property
    def player_counts(self) -> tuple[int, ...]:
        return (2,) if self.size == "small" else super().player_counts

    @property
    def table(self) -> Table:
        return _SMALL_TABLE if self.size == "small" else super().table

    @property
    def turn_cap(self) -> int:
        return (self.max_turns or _SMALL_TURNS) if self.size == "small" else super().turn_cap


def fill_setup_v0(options: SuperHackOverrideOptions, setup: Setup) -> None:
    setup.cards_each, setup.winning_cred, setup.government_limit = options.table
    setup.max_turns = options.turn_cap
    setup.deck = sum(count * one(hack) for hack, count in enumerate(options.copies))
    setup.per_copy[:] = [1 / max(count, 1) for count in options.copies]


def fill_setup(options: SizedOptions, setup: Setup) -> None:
    fill_setup_v0(options, setup)
    setup.jailed_cards_keep_orders = True
