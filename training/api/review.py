"""`review`: judges every move of recorded games."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

import numpy as np

from gamenight.agents.loading import AgentSpec, source_of
from gamenight.envs import Game, GamenightError, GameRecord, read_records
from gamenight.envs.support.errors import quote
from gamenight.envs.support.files import Location
from gamenight.training.evaluation.stats import package_version
from gamenight.training.reviews.calibration import CalibrationSums
from gamenight.training.reviews.judge import Judge
from gamenight.training.reviews.results import GameReview, Review
from gamenight.training.reviews.spool import Spool
from gamenight.training.reviews.summaries import AgentSums, reviewed_game


def review(
    record: GameRecord | Iterable[GameRecord] | Location,
    reviewer: AgentSpec = "pretrained",
    *,
    first_number: int = 1,
    progress: Callable[[int], None] | None = None,
) -> Review:
    """The win share that each move lost against the reviewer's best, judged on what its seat knew.

    `record` is one game, several, or the path of a file of them. They are numbered from `first_number`.
    `progress` is told how many are done.
    """

    @lru_cache(8)
    def judge_for(game: Game) -> Judge:
        try:
            return Judge(source_of(reviewer, game), game)
        except GamenightError as error:
            if reviewer != "pretrained":
                raise
            raise GamenightError(f"{error}; name another reviewer, such as expert or a checkpoint") from None

    games, calibration = Spool[GameReview](), CalibrationSums()
    sums = defaultdict[str, AgentSums](AgentSums)
    name = ""
    for number, one in enumerate(_records(record), first_number):
        judge = judge_for(one.game)
        name = judge.name
        games.append(game := reviewed_game(judge, one, number))
        for agent in dict.fromkeys(player.agent for player in game.players):
            sums[agent].add(game, [player for player in game.players if player.agent == agent])
        if one.state.is_terminal and game.decisions:
            chances = np.array([decision.chances for decision in game.decisions])
            calibration.add(chances, np.array([player.win_share for player in game.players]))
        if progress:
            progress(len(games))
    if not games:
        raise GamenightError("there are no games to review")
    results = ((agent, one.result()) for agent, one in sums.items())
    agents = sorted(results, key=lambda pair: (pair[1].mean_loss is None, pair[1].mean_loss or 0))
    return Review(name, package_version(), dict(agents), calibration.result(), games)


def _records(given: object) -> Iterator[GameRecord]:
    if isinstance(given, str | os.PathLike):
        given = read_records(given)
    for one in given if isinstance(given, Iterable) else [given]:
        if not isinstance(one, GameRecord):
            raise GamenightError(f"review takes a path, or what read_records() gives, not {quote(one)}")
        yield one
