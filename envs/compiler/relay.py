"""Threads that share a short compiled job again and again, such as a batch's step.

Waking a thread, and passing it the GIL, takes about as long as stepping a few hundred games. So after a job
a helper stays in compiled code for a moment, and watches for the next.

The job's items are cut into blocks. Each thread begins at its own share, so that it keeps the same items in
its cache, and then takes whichever blocks are left. So nobody waits for a helper that is late or absent.
"""

import os
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from gamenight.envs.compiler import native
from gamenight.envs.compiler.jit import IS_PLAIN, compiled, kernel
from gamenight.envs.compiler.threads import Task, wait_for
from gamenight.envs.support.arrays import Ints

# job(first, last, work): does the items from `first` up to `last`.
Job = Callable[[int, int, Any], None]

_BLOCK = 32  # items
_SMALLEST_SHARE = 128  # items that are worth a thread
# The counters lie two cache lines apart. Those from _BLOCKS on hold the last round that took each block.
_ROUND, _THREADS, _DONE, _BLOCKS = 0, 1, 16, 32
_LOOKS = 30_000  # at a counter, before thread 0 sleeps
_BRISK = 200e-6  # seconds. After a longer gap between jobs, the caller may have better use for the cores.


@compiled
def _reaches(counters: Ints, index: int, count: int, patience: int) -> bool:
    idle = np.zeros(1, np.int64)
    for _ in range(patience):
        if native.load(counters, index) >= count:
            break
        native.add(idle, 0, 1)  # a pause that every processor has, and that leaves its sibling thread room
    return bool(native.load(counters, index) >= count)


@kernel
def _all_done(counters: Ints) -> bool:
    blocks = len(counters) - _BLOCKS
    return _reaches(counters, _DONE, native.load(counters, _ROUND) * blocks, _LOOKS)


@cache
def _patience() -> int:
    """How many looks outlast a brisk gap. Processors differ severalfold in the time that one takes."""
    unfinished = np.zeros(_BLOCKS + 1, np.int64)
    unfinished[_ROUND] = 1  # nobody does its block, so each wait runs to its end
    gave_up_at = [time.perf_counter() for _ in range(6) if not _all_done(unfinished)]
    return int(_LOOKS * 1.5 * _BRISK / np.diff(gave_up_at).min())


@cache
def _kernel_of(job: Job) -> Callable[..., bool]:
    @kernel
    def do_all(counters: Ints, items: int, thread: int, threads: int, patience: int, work: Any) -> bool:
        job(0, items, work)
        return True

    @kernel
    def take_part(counters: Ints, items: int, thread: int, threads: int, patience: int, work: Any) -> bool:
        """Thread 0 begins a round, and says whether it is complete. The others stay while rounds come."""
        blocks = len(counters) - _BLOCKS
        if thread == 0:
            native.add(counters, _ROUND, 1)
        while True:
            now, done = native.load(counters, _ROUND), 0
            if native.load(counters, _THREADS) != threads:
                return False
            for ahead in range(blocks):
                block = (blocks * thread // threads + ahead) % blocks
                cell = _BLOCKS + block
                if native.load(counters, cell) < now and native.replace(counters, cell, now - 1, now):
                    job(block * _BLOCK, min(items, (block + 1) * _BLOCK), work)
                    done += 1
            native.add(counters, _DONE, done)
            if thread == 0:
                return _reaches(counters, _DONE, now * blocks, _LOOKS)
            if not _reaches(counters, _ROUND, now + 1, patience):
                return True

    return do_all if IS_PLAIN else take_part


class Relay:
    """Runs a `@compiled` job over `items`. Its `work` is a tuple, whose arrays may change between runs."""

    def __init__(self, job: Job, items: int, work: Any) -> None:
        self._take_part = _kernel_of(job)
        self._items = items
        self._work = work
        self._counters = np.zeros(_BLOCKS - (-items // _BLOCK), np.int64)
        self._process = os.getpid()
        self._helpers: dict[int, Task[bool]] = {}
        self._ended = 0.0

    def run(self, threads: int) -> None:
        threads = 1 if IS_PLAIN else max(1, min(threads, self._items // _SMALLEST_SHARE))
        try:
            self._summon(threads)
            complete = self._take_part(self._counters, self._items, 0, threads, 0, self._work)
            while not complete:
                time.sleep(1e-5)  # the helper may be waiting for this very core
                self._dismiss_finished()
                complete = _all_done(self._counters)
        except BaseException:
            wait_for(self._helpers.values())  # no thread may still be writing when the caller sees the error
            self._helpers, self._counters = {}, np.zeros_like(self._counters)
            raise
        self._ended = time.perf_counter()

    def _summon(self, threads: int) -> None:
        if self._process != os.getpid():  # this is a forked child
            self._process = os.getpid()
            self._helpers = {}
        self._counters[_THREADS] = threads  # a helper that was called for another number leaves
        self._dismiss_finished()
        patience = _patience() if threads > 1 and time.perf_counter() - self._ended < _BRISK else 0
        for thread in range(1, threads):
            if thread not in self._helpers:
                arguments = (self._counters, self._items, thread, threads, patience, self._work)
                self._helpers[thread] = Task(partial(self._take_part, *arguments))

    def _dismiss_finished(self) -> None:
        for thread in [thread for thread, helper in self._helpers.items() if helper.is_done]:
            self._helpers.pop(thread).result()
