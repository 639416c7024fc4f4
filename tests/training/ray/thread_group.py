"""Threads in the place of Ray's actors, so that all but Ray itself can be tested without it."""

import copy
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

from gamenight.training.evaluation.stats import package_version
from gamenight.training.ray.failures import as_own_error
from gamenight.training.ray.learner import RemotePPO
from gamenight.training.ray.worker import Worker


class ThreadGroup:
    """One thread runs at a time, since they share torch's generator. `before_reduce(rank)` may raise."""

    def __init__(self, plan, opponents, before_reduce):
        plan = replace(plan, config=plan.config.model_copy(update={"threads": 1}))
        self._beginning = (package_version(), pickle.dumps(plan), opponents)
        self._count = plan.config.workers
        self._before_reduce = before_reduce
        self._turn = threading.Lock()
        self.starts = 0

    def start(self):
        self.starts += 1
        self._barrier = threading.Barrier(self._count, timeout=600)
        self._offered = [None] * self._count
        self.workers = [Worker(rank, self._all_reduce_of(rank)) for rank in range(self._count)]
        self.call("begin", [self._beginning] * self._count)

    def call(self, method, arguments):
        def work(worker, its):
            with self._turn:
                return copy.deepcopy(getattr(worker, method)(*copy.deepcopy(its)))

        with ThreadPoolExecutor(self._count) as pool:
            calls = [pool.submit(work, *pair) for pair in zip(self.workers, arguments, strict=True)]
            for finished in as_completed(calls):
                if error := finished.exception():
                    self._barrier.abort()
                    raise as_own_error(error)
        return [call.result() for call in calls]

    def _all_reduce_of(self, rank):
        def all_reduce(tensor):
            self._before_reduce(rank)
            self._offered[rank] = tensor.clone()
            self._turn.release()
            try:
                self._barrier.wait()
                tensor.copy_(sum(self._offered))
                self._barrier.wait()
            finally:
                self._turn.acquire()

        return all_reduce


@contextmanager
def on_threads(before_reduce=lambda rank: None):
    """Within, `train(workers=...)` uses threads. Yields the list of the groups that it makes."""
    groups = []

    @contextmanager
    def learner(plan, opponents, address):
        groups.append(ThreadGroup(plan, opponents, before_reduce))
        yield RemotePPO(plan, groups[-1])

    with (
        patch("gamenight.training.ray.learner.on_ray", learner),
        patch("gamenight.training.ray.address.require_extra"),
    ):
        yield groups
