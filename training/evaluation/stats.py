"""Sums over a match's games, whose size does not grow with their number, and the result they give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gamenight.envs import Game
from gamenight.envs.core.records import Talk
from gamenight.envs.support.arrays import Flags, Floats
from gamenight.training.evaluation.adjusting import luck_sums, without_luck
from gamenight.training.evaluation.intervals import GROUPS, Shares, by_group, grouped_means
from gamenight.training.evaluation.tables import Played
from gamenight.training.evaluation.usage import Usage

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
    opponent_shares: dict[str, float] | None = None  # at a mixed table: each opponent's win share
    adjusted_share: float | None = None  # with luck taken out
    adjusted_ci95: tuple[float, float] | None = None
    reviewer: str | None = None  # whose values measured the luck
    pretrained: str | None = None  # what that name stood for, such as pretrained-v1, if it was given bare
    usage: Usage | None = None  # if the agent is a language model
    opponent_usage: Usage | None = None  # of those in the other seats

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
    by_place: list[float] = field(default_factory=list)  # the shares of everyone at the table
    # Empty, or by group: the sums of the agent's luck, of its square, and of its product with the share.
    luck: list[list[float]] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    others_usage: Usage = field(default_factory=Usage)

    @classmethod
    def empty(cls, players: int) -> "MatchStats":
        return cls([[0.0] * (2 + players) for _ in range(GROUPS)], [0.0] * players)

    def add(self, played: Played, place: int = 0) -> None:
        """Of whoever has that place in the seating."""
        players = len(self.by_seat)
        whole = played.finished.reshape(-1, players).all(1).repeat(players)
        mine, all_shares = (played.places == place) & whole[:, None], played.shares
        shares = all_shares[mine].reshape(-1, players)
        self.shares.add(shares.mean(1))
        self.by_seat = np.add(self.by_seat, (all_shares * mine).sum(0)).tolist()
        self.by_place = _plus(self.by_place, np.bincount(played.places[whole].flat, all_shares[whole].flat))
        self.wins += int((shares == 1).sum())
        self.draws += int(((shares > 0) & (shares < 1)).sum())
        self.capped += int(played.capped[whole].sum())
        self.scores.update(played.scores[mine].tolist())
        self.others_scores.update(played.scores[~mine & whole[:, None]].tolist())
        self.lengths.update(played.decisions[whole].tolist())
        seats = all_shares[whole].reshape(-1, players, players).mean(1)
        seeds = played.seeds[whole][::players]
        self.groups = _plus(self.groups, by_group(seeds, np.ones(len(seats)), shares.mean(1), seats))
        if played.talks and played.forfeits:
            for index in np.flatnonzero(whole):
                self._add_usage(played.talks[index], played.forfeits[index], mine[index])
        if played.luck is not None:
            luck = played.luck[mine].reshape(-1, players).mean(1)
            self.luck = _plus(self.luck, luck_sums(seeds, shares.mean(1), luck))

    def _add_usage(self, talks: Sequence[Talk], forfeit: int | None, mine: Flags) -> None:
        by_seat = [(talk.seat, Usage.of(talk.exchanges)) for talk in talks]
        for seat, usage in by_seat + ([] if forfeit is None else [(forfeit, Usage(forfeits=1))]):
            if mine[seat]:
                self.usage += usage
            else:
                self.others_usage += usage

    def __add__(self, other: "MatchStats") -> "MatchStats":
        pairs = ((getattr(self, part.name), getattr(other, part.name)) for part in fields(self))
        sums: list[Any] = [_plus(a, b) if isinstance(a, list) else a + b for a, b in pairs]
        return MatchStats(*sums)

    def best_groups(self) -> Floats:
        """Each group's count of seeds and the agent's shares, without luck if that was measured."""
        groups = np.array(self.groups)[:, :2]
        if self.luck:
            groups[:, 1] = without_luck(self.shares, groups, np.array(self.luck)).totals
        return groups

    def result(
        self, game: Game, agent: str, against: str, seed: int, met: bool, reviewer: str | None = None
    ) -> MatchResult:
        games = self.shares.count * game.players
        adjusted = (
            without_luck(self.shares, np.array(self.groups), np.array(self.luck)) if self.luck else None
        )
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
            adjusted_share=adjusted.shares.mean if adjusted else None,
            adjusted_ci95=adjusted.ci95() if adjusted else None,
            reviewer=reviewer,
            usage=self.usage if self.usage.calls else None,
            opponent_usage=self.others_usage if self.others_usage.calls else None,
        )


def _plus(sums: list[Any], more: list[Any] | NDArray[Any]) -> list[Any]:
    """An empty list stands for zeros."""
    added: list[Any] = np.add(sums or 0.0, more).tolist() if len(more) else sums
    return added


def _total(counts: Counter[int]) -> int:
    return sum(value * count for value, count in counts.items())


def seat_advantage(groups: Floats) -> tuple[tuple[float, float, float], ...]:
    """From a `MatchStats`'s `groups`, or the sum of several."""
    return tuple(grouped_means(groups[:, 0], seat) for seat in groups[:, 2:].T)
