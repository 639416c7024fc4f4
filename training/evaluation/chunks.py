"""A tournament's units of work, whose outcomes do not depend on who plays them or when."""

import contextlib
import itertools
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from functools import partial
from typing import NamedTuple

from gamenight.agents import Agent, load_agent
from gamenight.agents.loading import AgentSpec
from gamenight.envs import Game
from gamenight.envs.core.streams import derive_seed
from gamenight.training.evaluation.matches import play_rounds
from gamenight.training.evaluation.tables import AgentError, Player
from gamenight.training.evaluation.tallies import Tally

Loader = Callable[[Game, int], Agent]  # given the game and a seed

_WORTH_A_POOL = 2.0  # seconds of play, about what new processes take to start


class Chunk(NamedTuple):
    """Some rounds of the first agent against a table of the second."""

    game: Game
    names: tuple[str, str]
    specs: tuple[AgentSpec, AgentSpec]
    seed: int
    rounds: range
    record: bool


class Outcome(NamedTuple):
    names: tuple[str, str]
    tallies: list[Tally]  # of the first agent, and at a table of two also of the second
    records: bytes
    error: AgentError | None  # with one, the rest covers the games finished before it


def _seated(chunk: Chunk, loaders: Sequence[Loader] = ()) -> list[Player]:
    sides: Sequence[Loader] = loaders or [partial(load_agent, spec) for spec in chunk.specs]
    seeds = [derive_seed(chunk.seed, f"{side} of {chunk.names!a} from {chunk.rounds.start}") for side in "AB"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # given once already, when the agents were checked
        return [
            Player(name, load(chunk.game, seed))
            for name, load, seed in zip(chunk.names, sides, seeds, strict=True)
        ]


def play_chunk(chunk: Chunk, players: list[Player] | None = None) -> Outcome:
    seats, lines, failure = chunk.game.players, list[bytes](), None
    tallies = [Tally.empty(seats) for _ in range(2 if seats == 2 else 1)]
    try:
        for played in play_rounds(chunk.game, players or _seated(chunk), chunk.seed, chunk.rounds):
            for side, tally in enumerate(tallies):
                tally.add(played, side)
            if chunk.record:
                lines += played.record_lines(chunk.names)
    except AgentError as error:
        failure = error
    return Outcome(chunk.names, tallies, b"".join(lines), failure)


def play_elsewhere(pickled: bytes, loaders: Sequence[Loader] = ()) -> Outcome | None:
    """None if the game or an agent exists only in the first process, as one defined in a notebook does."""
    with contextlib.redirect_stdout(sys.stderr):
        try:
            chunk = pickle.loads(pickled)
            players = _seated(chunk, loaders)
        except Exception:
            return None
        return play_chunk(chunk, players)


def in_order(
    start: Callable[[Chunk], Callable[[], Outcome | None]], chunks: Iterator[Chunk], ahead: int
) -> Iterator[Outcome]:
    """Outcomes in the chunks' order, with at most `ahead` of them under way or waiting."""
    started = ((chunk, start(chunk)) for chunk in chunks)
    waiting = deque(itertools.islice(started, ahead))
    while waiting:
        chunk, finish = waiting.popleft()
        yield finish() or play_chunk(chunk)
        waiting.extend(itertools.islice(started, 1))


def play_on(executor: Executor, chunks: Iterator[Chunk], ahead: int) -> Iterator[Outcome]:
    return in_order(lambda chunk: executor.submit(play_elsewhere, pickle.dumps(chunk)).result, chunks, ahead)


def play_chunks(chunks: Iterator[Chunk], workers: int, eager: bool) -> Generator[Outcome, None, None]:
    """In order. Unless `eager`, this process plays until the work has proved long enough to share out."""
    began = time.monotonic()
    for chunk in chunks:
        if workers > 1 and (eager or time.monotonic() > began + _WORTH_A_POOL):
            yield from _in_processes(itertools.chain([chunk], chunks), workers)
        else:
            yield play_chunk(chunk)


def _follow(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive one that was killed."""

    def watch(first_seen: int) -> None:
        while os.getppid() == first_seen:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # On Windows a launcher may stand between the two.
    threading.Thread(
        target=watch, args=(parent if os.name == "posix" else os.getppid(),), daemon=True
    ).start()


def _in_processes(chunks: Iterator[Chunk], workers: int) -> Iterator[Outcome]:
    # Unlike the standard library's, these processes do not run the user's script again, and can be killed.
    from loky import ProcessPoolExecutor

    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    first = list(itertools.islice(chunks, workers))
    pool = ProcessPoolExecutor(len(first), env=one_thread, initializer=_follow, initargs=(os.getpid(),))
    try:
        yield from play_on(pool, itertools.chain(first, chunks), 4 * workers)
    except BrokenExecutor as error:
        raise ChildProcessError(
            "a worker process died: it was killed, ran out of memory, or an agent crashed it"
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
