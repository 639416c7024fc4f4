"""Many games at once: stepping, action features, search and memory."""

import tracemalloc
from collections.abc import Iterator
from functools import partial

import numpy as np

from gamenight.agents.search.agent import DEFAULT_SIMULATIONS, SearchAgent
from gamenight.envs import BatchEnv, Game, GamenightError
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.compiler.relay import Relay
from gamenight.envs.compiler.threads import usable_cores
from gamenight.envs.core.moves import zero
from gamenight.envs.support.arrays import Floats
from gamenight.training.benchmark.pgx_peer import PGX, pgx_cases
from gamenight.training.benchmark.timing import DECISIONS, Bench, Case, Row

SIZES = (1024, 4096, 16384)
BATCH, NO_COPY, WRITE_LIMIT = "batch", "copy=False", "write limit"
_MEMORY_CASES = ((10_000, False), (100_000, False), (10_000, True))  # games, and whether with features
_STAGGER = 32  # moves
_SEARCHES_A_CORE = 4


def _thread_counts() -> list[int]:
    return sorted({1, min(2, usable_cores()), usable_cores()})


def _staggered(game: Game, size: int, action_features: bool = False, copy: bool = True) -> BatchEnv:
    """Games of one length would stay in step, and a short run would then time only one stage of them."""
    batch = BatchEnv(game, size, 0, action_features=action_features, copy=copy)
    batch.reset()
    for move in range(_STAGGER):
        batch.step(batch.sample_actions(), where=np.arange(size) % _STAGGER > move)
    return batch


class _Loop:
    """It holds each step until the next is made, as a user's loop does."""

    def __init__(self, batch: BatchEnv) -> None:
        self._batch = batch

    def step(self, threads: int) -> int:
        self._batch.threads = threads
        self._held = self._batch.step(self._batch.sample_actions())
        return self._batch.num_envs


@compiled
def _zero_rows(first: int, last: int, work: tuple[Floats, int]) -> None:
    floats, each = work
    zero(floats[first * each : last * each])


def _write(relay: Relay, games: int, threads: int) -> int:
    relay.run(threads)
    return games


def _stepping(game: Game) -> Iterator[Case]:
    for size in SIZES:
        games = _Loop(_staggered(game, size))
        observations = np.zeros((size, game.encoder().size), np.float32)
        zeroing = Relay(_zero_rows, size, (observations.reshape(-1), observations.shape[1]))
        for threads in _thread_counts():
            yield Row(game.variant, BATCH, DECISIONS, size, threads), partial(games.step, threads)
            if size == SIZES[0]:
                overwriting = partial(_Loop(_staggered(game, size, copy=False)).step, threads)
                yield Row(game.variant, NO_COPY, DECISIONS, size, threads), overwriting
            write = partial(_write, zeroing, size, threads)
            yield Row(game.variant, WRITE_LIMIT, DECISIONS, size, threads), write


def batch(bench: Bench) -> list[Row]:
    cases = [case for game in bench.games for case in _stepping(game)]
    try:
        cases += pgx_cases(SIZES, usable_cores())
    except ImportError:
        bench.skip(f"{PGX}: pip install pgx")
    return bench.timed(cases)


def features(bench: Bench) -> list[Row]:
    batches = {game.variant: _Loop(_staggered(game, SIZES[0], action_features=True)) for game in bench.games}
    cases: list[Case] = [
        (Row(name, "with action features", DECISIONS, SIZES[0], threads), partial(games.step, threads))
        for name, games in batches.items()
        for threads in _thread_counts()
    ]
    return bench.timed(cases)


def _search(agent: SearchAgent, games: BatchEnv) -> int:
    views = games.views()
    games.step(agent.act_batch(views))
    return agent.simulations * int(np.count_nonzero(np.diff(views.offsets) > 1))  # no forced move is searched


def search(bench: Bench) -> list[Row]:
    cores, cases = usable_cores(), []
    for game in bench.games:
        agent = SearchAgent("search", game, 0, DEFAULT_SIMULATIONS)
        games = _staggered(game, _SEARCHES_A_CORE * cores)
        row = Row(game.variant, f"search:{agent.simulations}", "simulations/s", games.num_envs, cores)
        cases.append((row, partial(_search, agent, games)))
    return bench.timed(cases)


def _peak_bytes(game: Game, size: int, action_features: bool) -> int:
    tracemalloc.start()
    try:
        games = BatchEnv(game, size, 0, action_features=action_features)
        first = games.reset()
        games.step(games.sample_actions())
        del first  # a user's loop holds it till here
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def memory(bench: Bench) -> list[Row]:
    rows = []
    for index, game in enumerate(bench.games):
        bench.show(index / len(bench.games))
        _staggered(game, 1, action_features=True)  # so that the compiler's memory is not counted
        for size, action_features in _MEMORY_CASES:
            case = "memory with action features" if action_features else "memory"
            try:
                peak = _peak_bytes(game, size, action_features)
            except GamenightError as error:
                bench.skip(f"{game.variant} {case}: {error}")
            else:
                rows.append(Row(game.variant, case, "bytes/game", size, runs=[peak / size]))
    return rows
