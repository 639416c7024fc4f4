"""`evaluate`: plays one match, and saves its progress if asked to."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import AgentSource, AgentSpec, source_of
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.core.streams import checked_seed, derive_seed
from gamenight.envs.support.files import Location
from gamenight.training.evaluation.matches import Match, warn_if_not_held_out
from gamenight.training.evaluation.reviewers import chosen_reviewer
from gamenight.training.evaluation.saved_match import SavedMatch
from gamenight.training.evaluation.schedule import (
    game_to_play,
    introduce,
    progress_folder,
    saved_pretrained_version,
)
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.stats import MatchResult


def evaluate(
    game: Game | str,
    agent: AgentSpec,
    against: AgentSpec | Sequence[AgentSpec],
    games: int = 2000,
    seed: int = 0,
    *,
    adjust_luck: bool = False,
    reviewer: AgentSpec | None = None,
    out: Location | None = None,
    resume: bool = False,
    record: Location | None = None,
    progress: Callable[[int], None] | None = None,
) -> MatchResult:
    """Plays `agent` in every seat on each chance seed, so `games` is rounded up to a multiple of the seats.

    `against` is one agent for all other seats, or a list with one for each. `adjust_luck` adds a share with a
    narrower interval, by the values of `reviewer`. `out` is a folder that keeps the progress for `resume`.
    `record` is a new file for the games. `progress` is told how many are done. If an agent fails,
    `AgentError.result` has the whole seeds.
    """
    folder = progress_folder(out, resume)
    game, seed = game_to_play(game, folder if resume else None), checked_seed(seed)
    Seating.lone(game).rounds_for(games)
    version = saved_pretrained_version(folder if resume else None)
    sources, seating = _table(game, agent, against, version)
    judge = chosen_reviewer(game, adjust_luck, reviewer, sources.values(), version)
    if folder:
        entrants = {role: Entrant(source, game) for role, source in sources.items()}
        introduce(list(entrants.values()), game)
        match = SavedMatch(
            game, entrants, games, seed, None if record is None else Path(record), judge, seating
        )
        return match.run(
            lambda chunks: (match.play_here(chunk) for chunk in chunks),
            folder,
            resume,
            progress and (lambda done, _: progress(done)),
        )
    players = [source.player(game, derive_seed(seed, role)) for role, source in sources.items()]
    for player in players:
        warn_if_not_held_out(player, game)
    with nullcontext() if record is None else closing(RecordWriter(record)) as records:
        return Match(game, players, seating, seed, judge).play_all(games, records, progress)


def _table(
    game: Game, agent: AgentSpec, against: AgentSpec | Sequence[AgentSpec], pretrained_version: int | None
) -> tuple[dict[str, AgentSource], Seating]:
    """The players by their roles. An opponent that is given twice is one player in two places."""
    given: list[Any] = list(against) if isinstance(against, list | tuple) else [against]
    free = game.players - 1
    if len(given) not in (1, free):
        raise GamenightError(
            f"{len(given)} opponents are given for {game.players} players; "
            f"give one for all other seats, or one for each of the {free}"
        )
    keys = [os.fspath(one) if isinstance(one, str | os.PathLike) else id(one) for one in given]
    opponents = dict(zip(keys, given, strict=True))
    sources = {"agent": source_of(agent, game, pretrained_version)}
    for number, opponent in enumerate(opponents.values(), 1):
        sources["opponents" + f" {number}" * (number > 1)] = source_of(opponent, game, pretrained_version)
    places = [1 + list(opponents).index(key) for key in keys]
    return sources, Seating((0, *places * (free // len(given))), is_mixed=len(opponents) > 1)
