"""Running a kernel over slices of a batch on several cores.

Numba's own `prange` is no use here: its OpenMP layer kills a forked child, and its workqueue layer aborts
when two Python threads call it at once.
"""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

from gamenight.envs.support.arrays import Ints

T = TypeVar("T")
U = TypeVar("U")

MAX_THREADS = 256


@cache
def usable_cores() -> int:
    """As far as the process's affinity and a container's quota allow."""
    from loky import cpu_count  # slow to import

    return min(int(cpu_count()), MAX_THREADS)


@cache
def pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(MAX_THREADS, "gamenight")  # it starts threads only as they are needed


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=pool.cache_clear)  # a child has none of its parent's threads


def in_slices(task: Callable[[Ints], T], games: Ints, threads: int, smallest: int = 256) -> list[T]:
    """`task`'s result for each slice of `games`. A slice under `smallest` is not worth waking a thread."""
    count = min(threads, len(games) // smallest)
    if count <= 1:
        return [task(games)]
    mine, *others = (games[len(games) * i // count : len(games) * (i + 1) // count] for i in range(count))
    futures = [pool().submit(task, part) for part in others]
    try:
        return [task(mine), *(future.result() for future in futures)]
    except BaseException:
        wait(futures)  # no thread may still be writing when the caller sees the error
        raise


def together(mine: Callable[[], T], other: Callable[[threading.Event], U], threads: int) -> tuple[T, U]:
    """Both results, of tasks that must not depend on each other.

    Only `mine` feels Ctrl-C, so users' code goes there. `other` should end soon once its event is set.
    """
    abandoned = threading.Event()
    if threads == 1:
        return mine(), other(abandoned)
    future = pool().submit(other, abandoned)
    try:
        return mine(), future.result()
    finally:
        abandoned.set()
        wait([future])
