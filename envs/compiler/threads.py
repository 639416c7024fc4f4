"""Running a kernel over slices of a batch on several cores.

Numba's own `prange` is no use here: its OpenMP layer kills a forked child, and its workqueue layer aborts
when two Python threads call it at once.
"""

import _thread
import atexit
import os
import threading
from collections.abc import Callable, Iterable
from functools import cache, partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar, cast

from gamenight.envs.support.arrays import Ints

T = TypeVar("T")
U = TypeVar("U")

MAX_THREADS = 256


@cache
def usable_cores() -> int:
    """As far as the process's affinity and a container's quota allow."""
    from loky import cpu_count  # slow to import

    return min(int(cpu_count()), MAX_THREADS)


class Task(Generic[T]):
    """A call that runs on another thread.

    Ctrl-C inside `concurrent.futures` or `Thread.start` can leave a lock held, and every later step would
    then hang. So this makes only calls that are atomic.
    """

    def __init__(self, call: Callable[[], T]) -> None:
        self.is_done = False
        self._result: Any = None
        self._error: BaseException | None = None
        self._finished = SimpleQueue[None]()
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            _thread.start_new_thread(_serve, (inbox,))
        inbox.put((self, call))

    def wait(self) -> None:
        if not self.is_done:
            self._finished.get()

    def result(self) -> T:
        self.wait()
        if self._error:
            raise self._error
        return cast(T, self._result)


_idle: list[SimpleQueue[Any]] = []  # the inboxes of the threads that have nothing to do
_running: set[Task[Any]] = set()


def _serve(inbox: SimpleQueue[Any]) -> None:
    while True:
        task, call = inbox.get()
        _running.add(task)
        try:
            task._result = call()
        except BaseException as error:
            task._error = error
        del call  # whose arrays may be waiting to be used again
        _idle.append(inbox)
        _running.remove(task)
        task.is_done = True
        task._finished.put(None)
        del task


def wait_for(tasks: Iterable[Task[Any]]) -> None:
    for task in list(tasks):
        task.wait()


atexit.register(wait_for, _running)
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=_idle.clear)
    os.register_at_fork(after_in_child=_running.clear)


def in_slices(task: Callable[[Ints], T], games: Ints, threads: int, smallest: int = 256) -> list[T]:
    """`task`'s result for each slice of `games`. A slice under `smallest` is not worth waking a thread."""
    count = min(threads, len(games) // smallest)
    if count <= 1:
        return [task(games)]
    mine, *others = (games[len(games) * i // count : len(games) * (i + 1) // count] for i in range(count))
    started = [Task(partial(task, part)) for part in others]
    try:
        return [task(mine), *(one.result() for one in started)]
    except BaseException:
        wait_for(started)  # no thread may still be writing when the caller sees the error
        raise


def together(mine: Callable[[], T], other: Callable[[threading.Event], U], threads: int) -> tuple[T, U]:
    """Both results, of tasks that must not depend on each other.

    Only `mine` feels Ctrl-C, so users' code goes there. `other` should end soon once its event is set.
    """
    abandoned = threading.Event()
    if threads == 1:
        return mine(), other(abandoned)
    task = Task(partial(other, abandoned))
    try:
        return mine(), task.result()
    finally:
        abandoned.set()
        task.wait()
