"""What a review says. Every loss, chance and luck is in win share."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from gamenight.envs.core.records import Exchange
from gamenight.training.reviews.calibration import Calibration

FORMAT = 1  # of a review as JSON
MARKS = {"very bad": 0.08, "bad": 0.04, "doubtful": 0.02}  # and the least loss of each, as in GNU Backgammon
WORST_LISTED = 3
_EXCHANGES = ("replies", "forfeit")


@dataclass(frozen=True)
class Decision:
    """Judged on what its seat knew."""

    number: int  # among the game's decisions, from 1, as `replay` counts them
    seat: int
    move: str
    best: str  # the reviewer's
    loss: float
    error: float  # the standard error of a loss that comes from rollouts, or 0
    mark: str | None  # doubtful, bad or very bad; a loss within two errors of 0 has none
    forced: bool  # the only legal move
    chances: tuple[float, ...]  # each seat's, before the move
    replies: tuple[Exchange, ...] = ()  # if a language model made it

    @property
    def remark(self) -> str:
        return f"{self.move} is {self.mark or 'sound'}, and loses {100 * self.loss:.1f} points to {self.best}"


@dataclass(frozen=True)
class PlayerReview:
    """One seat in one game."""

    seat: int
    agent: str
    decisions: int  # that were not forced
    mean_loss: float | None  # over those, if there are any
    luck: float  # what all the rolls and deals added to its chance
    win_share: float | None  # None if the game is unfinished
    worst: tuple[Decision, ...]
    forfeit: tuple[Exchange, ...] | None = None  # if it forfeited, the replies that named no legal move


@dataclass(frozen=True)
class GameReview:
    number: int  # among those reviewed, from 1
    game: str
    game_version: int
    options: dict[str, Any]
    players: tuple[PlayerReview, ...]
    decisions: tuple[Decision, ...]
    moves: tuple[str, ...]  # as in the record


@dataclass(frozen=True)
class Blunder:
    game: int  # its number
    decision: Decision


@dataclass(frozen=True)
class AgentReview:
    """All the seats that had one name."""

    games: int
    decisions: int  # that were not forced
    mean_loss: float | None  # over those, if there are any
    ci95: tuple[float, float] | None  # of the mean loss, with a game as one sample; None for a single game
    luck: float  # the mean for a seat in a game
    marks: dict[str, int]
    worst: tuple[Blunder, ...]
    forfeits: int = 0  # which add nothing to the mean loss


@dataclass(frozen=True)
class Review:
    """Every loss, chance and luck in it is in win share."""

    reviewer: str
    package_version: str
    agents: dict[str, AgentReview]  # by name, the least mean loss first
    calibration: Calibration
    games: Sequence[GameReview]

    def to_dict(self) -> dict[str, Any]:
        return self._summary() | {"games": [_plain(game) for game in self.games]}

    def json_parts(self) -> Iterator[str]:
        """`to_dict()` as JSON, a game at a time."""
        yield json.dumps(self._summary() | {"games": []}).removesuffix("]}")
        for index, game in enumerate(self.games):
            yield ", " * bool(index) + json.dumps(_plain(game))
        yield "]}"

    def _summary(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "reviewer": self.reviewer,
            "package_version": self.package_version,
            "agents": {name: _plain(agent) for name, agent in self.agents.items()},
            "calibration": asdict(self.calibration),
        }


def _plain(part: GameReview | AgentReview) -> dict[str, Any]:
    """JSON would make a list of each exchange."""

    def with_names(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        named = {key: [one._asdict() for one in value] for key, value in pairs if key in _EXCHANGES and value}
        return dict(pairs) | named

    return asdict(part, dict_factory=with_names)
