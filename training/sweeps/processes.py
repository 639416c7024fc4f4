"""Running a sweep's tasks on this machine's cores."""

import os
import signal
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress

from gamenight.training.evaluation.workers import worker_pool
from gamenight.training.sweeps.task import Outcome, Task, Tick

_TICK_SECONDS = 0.5
_SAVING_SECONDS = 10  # that a run is given to end its iteration and save
DIED = "its process died: it was killed, ran out of memory, or crashed"


class _Worker:
    """A pool of one, since a process that dies takes its whole pool down."""

    def __init__(self) -> None:
        self.pool = worker_pool(1)
        self._pid: Future[int] = self.pool.submit(os.getpid)

    def interrupt(self) -> None:
        """A run saves at its first Ctrl-C, and the worker ignores any more."""
        if self._pid.done() and not self._pid.exception():
            with suppress(OSError):
                os.kill(self._pid.result(), signal.SIGINT)


def run_in_processes(tasks: Sequence[Task], workers: int) -> Generator[Tick, None, None]:
    waiting, idle = deque(tasks), list[_Worker]()
    under_way: dict[Future[Outcome], tuple[Task, _Worker]] = {}
    try:
        while waiting or under_way:
            while waiting and len(under_way) < workers:
                task, worker = waiting.popleft(), idle.pop() if idle else _Worker()
                under_way[worker.pool.submit(task.perform)] = task, worker
            ended = []
            for future in wait(under_way, _TICK_SECONDS, FIRST_COMPLETED).done:
                task, worker = under_way.pop(future)
                if error := future.exception():
                    worker.pool.shutdown(kill_workers=True)
                    ended.append((task, _lost(error)))
                else:
                    idle.append(worker)
                    ended.append((task, future.result()))
            yield [task for task, _ in under_way.values()], ended
    finally:
        busy = [worker for _, worker in under_way.values()]
        try:
            for worker in busy:
                worker.interrupt()
            wait(under_way, _SAVING_SECONDS)
        finally:
            for worker in (*idle, *busy):
                worker.pool.shutdown(kill_workers=True)


def _lost(error: BaseException) -> Outcome:
    details = str(error.__cause__ or error)
    if isinstance(error, KeyboardInterrupt):
        return Outcome("it was stopped by a signal")
    if isinstance(error, BrokenExecutor) and not error.__cause__:
        return Outcome(DIED, details)
    cause = details.strip('"\n ').rpartition("\n")[2]
    return Outcome(f"another process cannot load its game, algorithm or opponents ({cause})", details)
