"""Code Omega's options."""

from itertools import combinations, product
from typing import Annotated, Literal, Self

from pydantic import Field, StrictInt, field_validator, model_validator

from gamenight.envs.kit import MAX_SEED, Options

from .boards import both_ways, generate, puzzles
from .components import CODES, MAX_PLAYERS, SEGMENTS, STRIP_NAMES, STRIPS
from .position import Setup

LONGEST_OPEN_GAME = 50
LONGEST_TIMER = LONGEST_TRACK = MOST_ROUNDS = 100

_ROWS = {"easy": 3, "hard": 4}
_ASSUMED_STRIPS = tuple((left, SEGMENTS - 1 - right) for left, right in combinations(range(SEGMENTS // 2), 2))
_Segment = Annotated[StrictInt, Field(ge=0, lt=SEGMENTS)]


class CodeOmegaOptions(Options):
    players: int = Field(2, ge=2, le=MAX_PLAYERS, description="Seats at the table.")
    side: Literal["easy", "hard"] = Field("easy", description="Boards of 3 rows, or of 4.")
    timer: int = Field(20, ge=1, le=LONGEST_TIMER, description="Ticks until the sand runs out.")
    rounds: int | None = Field(
        None, ge=1, le=MOST_ROUNDS, description="Play exactly this many rounds, not to the end of a track."
    )
    track_length: int = Field(
        8, ge=1, le=LONGEST_TRACK, description="Steps to a track's last space; assumed."
    )
    strips: tuple[tuple[_Segment, _Segment], ...] = Field(
        _ASSUMED_STRIPS,
        min_length=STRIPS,
        max_length=STRIPS,
        title=f"{STRIPS} pairs of segments from 0 to {SEGMENTS - 1}",
        description="The black segments of strips A to O; assumed.",
    )
    board_seed: int = Field(0, ge=0, le=MAX_SEED, description="Which 32 boards are generated.")
    split: Literal["all", "train", "test"] = Field(
        "train",
        description="Boards from every puzzle, from four fifths, or from the fifth held out. "
        "Unless it is given, matches use `test`.",
    )

    held_out = {"split": "test"}
    if_not_stored = {"split": "all"}

    @property
    def rows(self) -> int:
        return _ROWS[self.side]

    @property
    def most_rounds(self) -> int:
        return self.rounds or LONGEST_OPEN_GAME

    @field_validator("strips")
    @classmethod
    def _all_differ(cls, strips: tuple[tuple[int, int], ...]) -> tuple[tuple[int, int], ...]:
        seen: dict[int, str] = {}
        for name, strip in zip(STRIP_NAMES, strips, strict=True):
            if strip[0] == strip[1]:
                raise ValueError(f"must each have two black segments, but {name} names {strip[0]} twice")
            twin = seen.setdefault(min(both_ways(strip)), name)
            if twin != name:
                raise ValueError(f"must all differ, also when turned, but {twin} and {name} are alike")
        return tuple((min(strip), max(strip)) for strip in strips)

    @model_validator(mode="after")
    def _allow_a_board(self) -> Self:
        most = max(map(len, puzzles(self.strips, self.rows).values()))
        if most < CODES:
            raise ValueError(
                f"these strips allow no {self.side} board: a board needs {CODES} codes with exactly one "
                f"solution, and no shape has more than {most}"
            )
        return self


def fill_setup(options: CodeOmegaOptions, setup: Setup) -> None:
    rows = setup.rows = options.rows
    setup.timer, setup.track_length = options.timer, options.track_length
    setup.is_open, setup.most_rounds = options.rounds is None, options.most_rounds
    setup.blacks[:] = [both_ways(strip) for strip in options.strips]
    lays = list(product(range(rows), range(2 * rows)))
    setup.lays[: len(lays)], setup.done = lays, len(lays)
    boards = generate(options.strips, rows, options.split, options.board_seed)
    setup.offsets[:, :rows] = [board.shape for board in boards]
    setup.codes[:, :, :rows] = [board.codes for board in boards]
