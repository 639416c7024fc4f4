"""One agent against a table of another."""

import os
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from gamenight.agents import load_agent
from gamenight.agents.loading import AgentSpec
from gamenight.envs import Game
from gamenight.envs.core.errors import whole_number
from gamenight.envs.core.fields import Ints
from gamenight.envs.core.game import as_game
from gamenight.envs.core.streams import checked_seed, derive_seed, derive_seeds
from gamenight.training.evaluation.intervals import Shares
from gamenight.training.evaluation.tables import AgentError, Played, Player, play_tables

MAX_GAMES = 10**8
# Games played side by side. Agents without `act_batch` get few, so that a failure loses few.
_BATCHED_GAMES, _LOOPED_GAMES = 2048, 16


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

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class _Tally:
    """Sums over whole seeds, whose memory does not grow with their number."""

    def __init__(self, players: int) -> None:
        self.shares = Shares()
        self.by_seat = np.zeros(players)
        self.wins = self.draws = self.capped = self.others_score = 0
        self.scores: Counter[int] = Counter()
        self.lengths: Counter[int] = Counter()

    def add(self, played: Played) -> None:
        players = len(self.by_seat)
        whole = played.finished.reshape(-1, players).all(1).repeat(players)
        mine = (played.seating == 0) & whole[:, None]
        shares = played.shares[mine].reshape(-1, players)
        self.shares.add(shares.mean(1))
        self.by_seat += shares.sum(0)
        self.wins += int((shares == 1).sum())
        self.draws += int(((shares > 0) & (shares < 1)).sum())
        self.capped += int(played.capped[whole].sum())
        self.others_score += int(played.scores[whole].sum() - played.scores[mine].sum())
        self.scores.update(played.scores[mine].tolist())
        self.lengths.update(played.decisions[whole].tolist())

    def result(self, game: Game, agent: str, against: str, seed: int) -> MatchResult:
        games = self.shares.count * game.players
        return MatchResult(
            *(game.name, game.version, game.options, agent, against, seed, version("gamenight")),
            games=games,
            win_share=self.shares.mean,
            ci95=self.shares.ci95(),
            fair_share=1 / game.players,
            wins=self.wins,
            draws=self.draws,
            losses=games - self.wins - self.draws,
            mean_score=sum(score * count for score, count in self.scores.items()) / games,
            mean_opponent_score=self.others_score / (games * (game.players - 1)),
            cap_share=self.capped / games,
            seat_shares=tuple((self.by_seat / self.shares.count).tolist()),
            score_counts=dict(sorted(self.scores.items())),
            length_counts=dict(sorted(self.lengths.items())),
        )


def load_player(spec: AgentSpec, game: Game, seed: int) -> Player:
    agent = load_agent(spec, game, seed)
    if isinstance(spec, str | os.PathLike):
        return Player(os.fspath(spec), agent)
    return Player(str(getattr(agent, "name", type(agent).__name__)), agent)


def evaluate(
    game: Game | str,
    agent: AgentSpec,
    against: AgentSpec,
    games: int = 2000,
    seed: int = 0,
    *,
    progress: Callable[[int], None] | None = None,
) -> MatchResult:
    """Plays `agent` in every seat on each chance seed, so `games` is rounded up to a multiple of the seats.

    `progress` is told how many games are done. If an agent fails, `AgentError.result` has the whole seeds.
    """
    game, seed = as_game(game), checked_seed(seed)
    rounds = -(-whole_number("games", games, 1, MAX_GAMES) // game.players)
    first = load_player(agent, game, derive_seed(seed, "agent"))
    others = load_player(against, game, derive_seed(seed, "opponents"))
    batched = hasattr(first.agent, "act_batch") and hasattr(others.agent, "act_batch")
    at_once = (_BATCHED_GAMES if batched else _LOOPED_GAMES) // game.players
    base, tally = derive_seeds(seed, "match", 1), _Tally(game.players)
    for start in range(0, rounds, at_once):
        seeds: Ints = np.add(base, np.arange(start, min(start + at_once, rounds), dtype=np.uint64))
        seating = np.tile(1 - np.eye(game.players, dtype=np.int64), (len(seeds), 1))
        try:
            tally.add(play_tables(game, [first, others], seating, seeds.repeat(game.players)))
        except AgentError as error:
            tally.add(error._played)
            error.result = tally.result(game, first.name, others.name, seed) if tally.shares.count else None
            raise
        if progress:
            progress(tally.shares.count * game.players)
    return tally.result(game, first.name, others.name, seed)
