"""Super Hack Override's options."""

from typing import Annotated

from pydantic import Field, field_validator

from gamenight.envs.kit import Options

from .piles import one
from .position import MAX_PLAYERS, Setup

# The rulebook's table: for each player count, the cards each, the winning cred and the government limit.
SETUP_TABLE = {2: (10, 40, 4), 3: (8, 32, 3), 4: (6, 30, 3), 5: (5, 25, 3), 6: (4, 25, 3)}
_DECK_SIZE = 24
_TURNS_EACH = 50


class SuperHackOverrideOptions(Options):
    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="Seats at the table.")
    deck: tuple[Annotated[int, Field(ge=0)], ...] = Field(
        (3, 3, 3, 3, 2, 2, 2, 2, 2, 2),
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
        if sum(deck) != _DECK_SIZE:
            raise ValueError(f"must be ten counts that sum to {_DECK_SIZE}, not to {sum(deck)}")
        return deck

    @property
    def turn_cap(self) -> int:
        return self.max_turns or _TURNS_EACH * self.players


def fill_setup(options: SuperHackOverrideOptions, setup: Setup) -> None:
    setup.cards_each, setup.winning_cred, setup.government_limit = SETUP_TABLE[options.players]
    setup.max_turns = options.turn_cap
    counts = (int(options.players == 5), *options.deck)
    setup.deck = sum(count * one(hack) for hack, count in enumerate(counts))
    setup.per_copy[:] = [1 / max(count, 1) for count in counts]
