"""`tournament`: plays a schedule on processes or on Ray."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from gamenight.agents.loading import AgentSpec
from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.threads import MAX_THREADS, usable_cores
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import flag, quote, whole_number
from gamenight.envs.support.files import Location
from gamenight.training.evaluation.chunks import play_chunks
from gamenight.training.evaluation.reviewers import chosen_reviewer
from gamenight.training.evaluation.schedule import (
    Play,
    game_to_play,
    progress_folder,
    saved_pretrained_version,
)
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.tournaments import Tournament, TournamentResult, entrants_of
from gamenight.training.ray.address import checked_address


def _playing(schedule: Tournament, workers: int | None, ray_address: str | None, cleanup: ExitStack) -> Play:
    objects = [name for name, entrant in schedule.entrants.items() if entrant.source.is_object]
    if schedule.reviewer and schedule.reviewer.source.is_object:
        objects.append(schedule.reviewer.name)
    if ray_address is None:
        processes = 1 if objects or schedule.seats_a_model else workers or usable_cores()
        return lambda chunks: play_chunks(chunks, schedule.play_here, processes, workers is not None)
    if objects:
        raise GamenightError(
            f"on Ray an agent is a name, a path or module:factory, but {quote(objects[0])} is an object"
        )
    if schedule.seats_a_model:
        raise GamenightError(
            "a language model plays in this process; leave out Ray, and raise its concurrency"
        )
    address = checked_address(ray_address)
    from gamenight.training.ray.connection import connected
    from gamenight.training.ray.tasks import play_on_ray

    cleanup.enter_context(connected(address, usable_cores()))
    return lambda chunks: play_on_ray(chunks, schedule.play_here, workers)


def tournament(
    game: Game | str,
    agents: Iterable[AgentSpec] | Mapping[str, AgentSpec],
    games: int = 2000,
    seed: int = 0,
    *,
    anchor: str = "random",
    mixed: bool = False,
    adjust_luck: bool = False,
    reviewer: AgentSpec | None = None,
    workers: int | None = None,
    ray_address: str | None = None,
    out: Location | None = None,
    resume: bool = False,
    record: Location | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> TournamentResult:
    """Plays a match of `games` for each pairing, and rates the agents. `anchor`, rated 0, joins if absent.

    With `mixed`, each match seats as many different agents as it can. With `adjust_luck`, the ratings are
    fitted to shares from which luck was taken out, by the values of `reviewer`.

    Agents given by name, path or `module:factory` play on `workers` processes, by default one a core, which
    changes no result. If any is an object, this process plays everything. With `ray_address`, Ray tasks play
    instead. `out` is a folder that keeps the progress for `resume`. `progress` is told the games done, and
    their total. If an agent fails, `AgentError.result` has what was finished.
    """
    seed = checked_seed(seed)
    workers = None if workers is None else whole_number("workers", workers, 1, MAX_THREADS)
    folder = progress_folder(out, resume)
    game = game_to_play(game, folder if resume else None)
    Seating.lone(game).rounds_for(games)
    version = saved_pretrained_version(folder if resume else None)
    entrants, anchor = entrants_of(agents, str(anchor), game, version)
    judge = chosen_reviewer(game, adjust_luck, reviewer, (one.source for one in entrants.values()), version)
    is_mixed = flag("mixed", mixed) and game.players > 2
    file = None if record is None else Path(record)
    schedule = Tournament(game, entrants, games, seed, file, judge, anchor, is_mixed)
    with ExitStack() as held:
        return schedule.run(_playing(schedule, workers, ray_address, held), folder, resume, progress)
