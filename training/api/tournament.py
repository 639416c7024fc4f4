"""`tournament`: plays a schedule on processes or on Ray, and saves its progress."""

import itertools
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from gamenight.agents.loading import AgentSpec
from gamenight.envs import Game, GamenightError
from gamenight.envs.compiler.threads import MAX_THREADS, usable_cores
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import WriteError, quote, whole_number
from gamenight.envs.support.files import Location, claimed
from gamenight.training.evaluation import tournaments
from gamenight.training.evaluation.chunks import Chunk, Outcome, play_chunks
from gamenight.training.evaluation.matches import rounds_for
from gamenight.training.evaluation.tables import AgentError
from gamenight.training.evaluation.tournaments import Schedule, TournamentResult, entrants_of, game_to_play
from gamenight.training.ray.address import checked_address

_SAVE_SECONDS = 2.0


def _playing(
    schedule: Schedule, workers: int | None, ray_address: str | None, cleanup: ExitStack
) -> Callable[[Iterator[Chunk]], Generator[Outcome, None, None]]:
    objects = [name for name, entrant in schedule.entrants.items() if entrant.source.is_object]
    if ray_address is None:
        processes = 1 if objects else workers or usable_cores()
        return lambda chunks: play_chunks(chunks, schedule.play_here, processes, workers is not None)
    if objects:
        raise GamenightError(
            f"on Ray an agent is a name, a path or module:factory, but {quote(objects[0])} is an object"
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
    workers: int | None = None,
    ray_address: str | None = None,
    out: Location | None = None,
    resume: bool = False,
    record: Location | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> TournamentResult:
    """Plays a match of `games` for each pairing, and rates the agents. `anchor`, rated 0, joins if absent.

    Agents given by name, path or `module:factory` play on `workers` processes, by default one a core, which
    changes no result. If any is an object, this process plays everything. With `ray_address`, Ray tasks play
    instead. `out` is a folder that keeps the progress for `resume`. `progress` is told the games done, and
    their total. If an agent fails, `AgentError.result` has what was finished.
    """
    seed = checked_seed(seed)
    workers = None if workers is None else whole_number("workers", workers, 1, MAX_THREADS)
    folder, record = (None if path is None else Path(path) for path in (out, record))
    if resume and folder is None:
        raise GamenightError("resume needs out, the folder of the tournament to go on with")
    game = game_to_play(game, folder if resume else None)
    rounds = rounds_for(games, game)
    schedule = Schedule(game, *entrants_of(agents, str(anchor), game), rounds, seed, record)
    total, next_save = len(schedule.pairings) * rounds * game.players, 0.0

    def save() -> None:
        nonlocal next_save
        if folder:
            traits = {name: entrant.traits for name, entrant in schedule.entrants.items()}
            replace(standings, traits=traits).save(folder, records)
        next_save = time.monotonic() + _SAVE_SECONDS

    with ExitStack() as held:
        play = _playing(schedule, workers, ray_address, held)
        if folder:
            held.enter_context(claimed(folder))
        resumed = tournaments.resume_from(schedule, folder) if folder and resume else None
        standings, records = resumed or tournaments.begin(schedule, folder)
        if records:
            held.callback(records.close)
        save()
        played = standings  # a chunk that fails is reported but not saved, so a resume plays it again whole
        chunks = itertools.islice(schedule.chunks(), standings.chunks, None)
        try:
            with ExitStack() as playing:
                playing.callback(save)
                for outcome in playing.enter_context(closing(play(chunks))):
                    played = standings.after(outcome)
                    if records:
                        records.write(outcome.records)
                    if outcome.error:
                        raise outcome.error
                    standings = played
                    if time.monotonic() > next_save:
                        save()
                    if progress:
                        progress(standings.games, total)
        except (AgentError, WriteError) as error:
            error.result = schedule.result(played) if played.games else None
            raise
    return schedule.result(standings)
