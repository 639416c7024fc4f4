"""Many games at once: stepping, action features, search and memory."""

import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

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
BYTES = "uint8, copy=False"
FEATURES = "with action features"
BATCH = "batch"
NO_COPY = "copy=False"
HISTORY = "history=True"
VIEWS = "with views"
VIEWS_AND_HISTORY = "with views, history=True"
WRITE_LIMIT = "write limit"
_MEMORY_CASES = ((10_000, False), (100_000, False), (10_000, True))  # games, and whether with features
_STAGGER = 32  # moves
_SEARCHES_A_CORE = 4


def _staggered(game: Game, size: int, **options: Any) -> BatchEnv:
    """Games of one length would stay in step, and a short run would then time only one stage of them."""
    batch = BatchEnv(game, size, 0, **options)
    batch.reset()
    for move in range(_STAGGER):
        batch.step(batch.sample_actions(), where=np.arange(size) % _STAGGER > move)
    return batch


def _on_threads(game: Game, case: str, size: int, work: Callable[[int], object]) -> Iterator[Case]:
    """`work` handles `size` games on the number of threads that it is given."""

    def counted(threads: int) -> int:
        work(threads)
        return size

    for threads in sorted({1, min(2, usable_cores()), usable_cores()}):
        yield Row(game.variant, case, DECISIONS, size, threads), partial(counted, threads)


def _stepping(game: Game, case: str, size: int, with_views: bool = False, **options: Any) -> list[Case]:
    games = _staggered(game, size, **options)
    held: list[object] = []  # each step, until the next is made, as in a user's loop

    def step(threads: int) -> None:
        games.threads = threads
        held[:] = [games.step(games.sample_actions()), with_views and games.views()]

    return list(_on_threads(game, case, size, step))


@compiled
def _zero_rows(first: int, last: int, work: tuple[Floats, int]) -> None:
    floats, each = work
    zero(floats[first * each : last * each])


def batch(bench: Bench) -> list[Row]:
    cases: list[Case] = []
    for game in bench.games:
        cases += _stepping(game, NO_COPY, SIZES[0], copy=False)
        cases += _stepping(game, HISTORY, SIZES[0], history=True)
        width = game.encoder().size
        for size in SIZES:
            cases += _stepping(game, BATCH, size)
            cases += _stepping(game, BYTES, size, dtype="uint8", copy=False)[-1:]
            zeroing = Relay(_zero_rows, size, (np.zeros(size * width, np.float32), width))
            cases += _on_threads(game, WRITE_LIMIT, size, zeroing.run)
    try:
        cases += pgx_cases(SIZES, usable_cores())
    except ImportError:
        bench.skip(f"{PGX}: pip install pgx")
    return bench.timed(cases)


def features(bench: Bench) -> list[Row]:
    cases = (_stepping(game, FEATURES, SIZES[0], action_features=True, copy=False) for game in bench.games)
    return bench.timed([*chain(*cases)])


def views(bench: Bench) -> list[Row]:
    """As a match steps: without observations, and with the views that it hands to agents."""
    cases: list[Case] = []
    for game in bench.games:
        for case in (VIEWS, VIEWS_AND_HISTORY):
            cases += _stepping(game, case, SIZES[0], with_views=True, encoder=None, history=case != VIEWS)
    return bench.timed(cases)


def _search(agent: SearchAgent, games: BatchEnv) -> int:
    asked = games.views()
    games.step(agent.act_batch(asked))
    return agent.simulations * int(np.count_nonzero(np.diff(asked.offsets) > 1))  # no forced move is searched


def search(bench: Bench) -> list[Row]:
    cases: list[Case] = []
    for game in bench.games:
        agent = SearchAgent("search", game, 0, DEFAULT_SIMULATIONS)
        games = _staggered(game, _SEARCHES_A_CORE * usable_cores())
        row = Row(
            game.variant, f"search:{agent.simulations}", "simulations/s", games.num_envs, usable_cores()
        )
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
    for game in bench.in_turn(bench.games):
        _staggered(game, 1, action_features=True)  # so that the compiler's memory is not counted
        for size, action_features in _MEMORY_CASES:
            case = "memory with action features" if action_features else "memory"
            try:
                peak = _peak_bytes(game, size, action_features)
                rows.append(Row(game.variant, case, "bytes/game", size, runs=[peak / size]))
            except GamenightError as error:
                bench.skip(f"{game.variant} {case}: {error}")
    return rows
