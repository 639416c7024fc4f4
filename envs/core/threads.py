"""Running a kernel over slices of a batch on several cores.

Numba's own `prange` is no use here: its OpenMP layer kills a forked child, and its workqueue layer aborts
when two Python threads call it at once.
"""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

from gamenight.envs.core.fields import Ints

T = TypeVar("T")
U = TypeVar("U")

MAX_THREADS = 256


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "gamenight")  # it starts threads only as they are needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads


def in_slices(task: Callable[[Ints], T], games: Ints, threads: int, smallest: int = 256) -> list[T]:
    """`task`'s result for each slice of `games`. A slice under `smallest` is not worth waking a thread."""
    count = min(threads, len(games) // smallest)
    if count <= 1:
        return [task(games)]
    mine, *others = (games[len(games) * i // count : len(games) * (i + 1) // count] for i in range(count))
    futures = [_pool().submit(task, part) for part in others]
    try:
        return [task(mine), *(future.result() for future in futures)]
    except BaseException:
        wait(futures)  # no thread may still be writing when the caller sees the error
        raise


def in_blocks(task: Callable[[Ints], T], games: Ints, threads: int, size: int) -> list[T]:
    """`task`'s result for each block of about `size` games, in no order.

    Each thread takes the next block when it is free, so none waits for a core that is slow or busy.
    """
    count = -(-len(games) // size)
    if count <= 1:
        return [task(games)]
    waiting = deque(games[len(games) * i // count : len(games) * (i + 1) // count] for i in range(count))
    results = []

    def work(take: Callable[[], Ints]) -> None:
        while True:
            try:
                block = take()
            except IndexError:
                return
            results.append(task(block))

    # From opposite ends, so that two cores each keep the same games in their caches.
    futures = [_pool().submit(work, waiting.pop) for _ in range(min(threads, count) - 1)]
    try:
        work(waiting.popleft)
    finally:
        waiting.clear()
        faults = [future.exception() for future in futures if not future.cancel()]
    if fault := next(filter(None, faults), None):
        raise fault
    return results


def together(mine: Callable[[], T], other: Callable[[], U], threads: int) -> tuple[T, U]:
    """Both results, of tasks that must not depend on each other."""
    if threads == 1:
        return mine(), other()
    future = _pool().submit(other)
    try:
        return mine(), future.result()
    finally:
        wait([future])
