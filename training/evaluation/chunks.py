"""A schedule's units of work, whose outcomes do not depend on who plays them or when."""

import contextlib
import itertools
import pickle
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import replace
from string import ascii_uppercase
from typing import Any, NamedTuple

from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.envs import Game
from gamenight.envs.core.streams import derive_seed
from gamenight.training.evaluation.journal import Journal
from gamenight.training.evaluation.matches import Match
from gamenight.training.evaluation.reviewers import Reviewer
from gamenight.training.evaluation.seating import Seating
from gamenight.training.evaluation.stats import MatchStats
from gamenight.training.evaluation.tables import AgentError
from gamenight.training.evaluation.workers import worker_pool

_WORTH_A_POOL = 2.0  # seconds of play, about what new processes take to start


class Chunk(NamedTuple):
    """Some rounds at one table."""

    game: Game
    names: tuple[str, ...]
    entrants: tuple[Entrant, ...]
    seating: Seating
    seed: int
    rounds: range
    record: bool
    reviewer: Reviewer | None = None


class Outcome(NamedTuple):
    names: tuple[str, ...]
    tallies: list[MatchStats]  # of the agents that the seating follows
    records: bytes
    error: AgentError | None  # with one, the rest covers the games finished before it
    generators: dict[str, Any] = {}  # the states of those that go on into the next chunk


PlayHere = Callable[[Chunk], Outcome]


def seated(chunk: Chunk) -> list[Player]:
    players = []
    for side, name, entrant in zip(ascii_uppercase, chunk.names, chunk.entrants, strict=False):
        seed = derive_seed(chunk.seed, f"{side} of {chunk.names!a} from {chunk.rounds.start}")
        players.append(replace(entrant.player(seed), name=name))
    return players


def play_chunk(
    chunk: Chunk,
    players: Sequence[Player],
    journal: Journal | None = None,
    progress: Callable[[int], None] | None = None,
) -> Outcome:
    """`progress` is told how many of its games are done, until all are."""
    match = Match(chunk.game, players, chunk.seating, chunk.seed, chunk.reviewer, journal)
    lines = list[bytes]()
    failure = None
    try:
        for played in match.play(chunk.rounds):
            if chunk.record:
                lines += played.record_lines(players)
            if progress and (done := match.tallies[0].shares.count) < len(chunk.rounds):
                progress(done * chunk.game.players)
    except AgentError as error:
        failure = error
    return Outcome(chunk.names, match.tallies, b"".join(lines), failure)


def play_elsewhere(pickled: bytes) -> Outcome | None:
    """None if the game or an agent is not the same here as in the first process, as in a notebook."""
    with contextlib.redirect_stdout(sys.stderr):
        try:
            chunk = pickle.loads(pickled)
            players = seated(chunk)
        except Exception:
            return None
        return play_chunk(chunk, players)


def in_order(
    start: Callable[[Chunk], Callable[[], Outcome | None]],
    chunks: Iterator[Chunk],
    play_here: PlayHere,
    ahead: int,
) -> Iterator[Outcome]:
    """Outcomes in the chunks' order, with at most `ahead` of them under way or waiting."""
    started = ((chunk, start(chunk)) for chunk in chunks)
    waiting = deque(itertools.islice(started, ahead))
    while waiting:
        chunk, finish = waiting.popleft()
        yield finish() or play_here(chunk)
        waiting.extend(itertools.islice(started, 1))


def play_chunks(
    chunks: Iterator[Chunk], play_here: PlayHere, workers: int, eager: bool
) -> Generator[Outcome, None, None]:
    """In order. Unless `eager`, this process plays until the work has proved long enough to share out."""
    began = time.monotonic()
    for chunk in chunks:
        if workers > 1 and (eager or time.monotonic() > began + _WORTH_A_POOL):
            yield from _in_processes(itertools.chain([chunk], chunks), play_here, workers)
        else:
            yield play_here(chunk)


def _in_processes(chunks: Iterator[Chunk], play_here: PlayHere, workers: int) -> Iterator[Outcome]:
    first = list(itertools.islice(chunks, workers))
    pool = worker_pool(len(first))

    def start(chunk: Chunk) -> Callable[[], Outcome | None]:
        return pool.submit(play_elsewhere, pickle.dumps(chunk)).result  # type: ignore[no-any-return]

    try:
        yield from in_order(start, itertools.chain(first, chunks), play_here, 4 * workers)
    except BrokenExecutor as error:
        raise ChildProcessError(
            "a worker process died: it was killed, ran out of memory, or an agent crashed it"
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
