"""Sums over a match's games, whose size does not grow with their number, and the result they give."""

from collections import Counter
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from gamenight.envs import Game
from gamenight.envs.support.arrays import Floats
from gamenight.training.evaluation.intervals import GROUPS, Shares, grouped_means
from gamenight.training.evaluation.tables import Played

FORMAT = 1  # of results as JSON
MET_MARK = "\N{DAGGER}"
MET_NOTE = f"{MET_MARK} A policy met this opponent in training, so part of its share may be knowledge of it."


@dataclass(frozen=True)
class MatchResult:
    """Everything is from `agent`'s side. The first seven fields are what it takes to repeat the match."""

    game: str
    game_version: int
    options: dict[str, Any]
    agent: str
    against: str
    seed: int
    package_version: str
    games: int
    win_share: float  # joint wins split
    ci95: tuple[float, float]
    fair_share: float
    wins: int  # outright
    draws: int  # joint wins
    losses: int
    mean_score: float
    mean_opponent_score: float
    cap_share: float  # of games ended by a limit on their length
    seat_shares: tuple[float, ...]  # the win share in each seat
    score_counts: dict[int, int]
    length_counts: dict[int, int]  # by the decisions of all seats
    opponent_score_counts: dict[int, int]
    seat_advantage: tuple[tuple[float, float, float], ...]  # whoever sits there: (win share, low, high)
    met_in_training: bool = False  # whether either side is a policy that trained against the other

    @property
    def mark(self) -> str:
        return f" {MET_MARK}" * self.met_in_training

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT} | asdict(self)


@cache
def package_version() -> str:
    return version("gamenight")


@dataclass
class MatchStats:
    """Only whole seeds count: those on which the agent has finished a game in every seat."""

    # A row for each group of seeds: their count, the agent's shares, then each seat's shares.
    groups: list[list[float]]
    by_seat: list[float]
    shares: Shares = field(default_factory=Shares)
    wins: int = 0
    draws: int = 0
    capped: int = 0
    scores: Counter[int] = field(default_factory=Counter)
    others_scores: Counter[int] = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)

    @classmethod
    def empty(cls, players: int) -> "MatchStats":
        return cls([[0.0] * (2 + players) for _ in range(GROUPS)], [0.0] * players)

    def add(self, played: Played, side: int = 0) -> None:
        """Side 0 is the player who sits alone. At a table of two, side 1 does too."""
        players = len(self.by_seat)
        whole = played.finished.reshape(-1, players).all(1).repeat(players)
        mine, all_shares = (played.lineup == side) & whole[:, None], played.shares
        shares = all_shares[mine].reshape(-1, players)[:, :: -1 if side else 1]
        self.shares.add(shares.mean(1))
        self.by_seat = np.add(self.by_seat, shares.sum(0)).tolist()
        self.wins += int((shares == 1).sum())
        self.draws += int(((shares > 0) & (shares < 1)).sum())
        self.capped += int(played.capped[whole].sum())
        self.scores.update(played.scores[mine].tolist())
        self.others_scores.update(played.scores[~mine & whole[:, None]].tolist())
        self.lengths.update(played.decisions[whole].tolist())
        seats = all_shares[whole].reshape(-1, players, players).mean(1)
        groups, rows = np.array(self.groups), np.column_stack([np.ones(len(seats)), shares.mean(1), seats])
        np.add.at(groups, played.seeds[whole][::players] % GROUPS, rows)
        self.groups = groups.tolist()

    def __add__(self, other: "MatchStats") -> "MatchStats":
        pairs = ((getattr(self, part.name), getattr(other, part.name)) for part in fields(self))
        return MatchStats(*(np.add(a, b).tolist() if isinstance(a, list) else a + b for a, b in pairs))

    def result(self, game: Game, agent: str, against: str, seed: int, met: bool) -> MatchResult:
        games = self.shares.count * game.players
        return MatchResult(
            *(game.name, game.version, game.options, agent, against, seed, package_version()),
            games=games,
            win_share=self.shares.mean,
            ci95=self.shares.ci95(),
            fair_share=1 / game.players,
            wins=self.wins,
            draws=self.draws,
            losses=games - self.wins - self.draws,
            mean_score=_total(self.scores) / games,
            mean_opponent_score=_total(self.others_scores) / (games * (game.players - 1)),
            cap_share=self.capped / games,
            seat_shares=tuple(total / self.shares.count for total in self.by_seat),
            score_counts=dict(sorted(self.scores.items())),
            length_counts=dict(sorted(self.lengths.items())),
            opponent_score_counts=dict(sorted(self.others_scores.items())),
            seat_advantage=seat_advantage(np.array(self.groups)),
            met_in_training=met,
        )


def _total(counts: Counter[int]) -> int:
    return sum(value * count for value, count in counts.items())


def seat_advantage(groups: Floats) -> tuple[tuple[float, float, float], ...]:
    """From a `MatchStats`'s `groups`, or the sum of several."""
    return tuple(grouped_means(groups[:, 0], seat) for seat in groups[:, 2:].T)
