"""Threads in the place of Ray's workers, so that all but Ray itself can be tested without it."""

import copy
import pickle
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from unittest.mock import patch

from gamenight.training.cluster.desk import Desk, Failure, serve
from gamenight.training.cluster.learner import RemoteLearner
from gamenight.training.cluster.shares import Worker
from gamenight.training.evaluation.tallies import package_version


class ThreadCrew:
    """One thread runs at a time, since they share torch's generator. `before_reduce(rank)` may raise."""

    def __init__(self, plan, opponents, before_reduce):
        plan = replace(plan, config=plan.config.model_copy(update={"threads": 1}))
        self._first_order = ("begin", package_version(), pickle.dumps(plan), opponents)
        self._count, self._before_reduce, self._threads = plan.config.workers, before_reduce, []
        self.hirings = 0

    def hire(self):
        self.dismiss()
        self.hirings += 1
        self._desk, self._barrier = Desk(self._count), threading.Barrier(self._count, timeout=600)
        self._turn, self._offered = threading.Lock(), [None] * self._count
        self.workers = [Worker(rank, self._all_reduce_of(rank)) for rank in range(self._count)]
        self._threads = [threading.Thread(target=self._work, args=[rank]) for rank in range(self._count)]
        for thread in self._threads:
            thread.start()
        self.ask([self._first_order] * self._count)

    def ask(self, orders):
        replies = copy.deepcopy(self._desk.ask(copy.deepcopy(orders)))
        if isinstance(replies, Failure):
            raise replies.error()
        return replies

    def dismiss(self):
        if self._threads:
            self._desk.close()
            self._barrier.abort()
        while self._threads:
            self._threads.pop().join()

    @contextmanager
    def _waiting(self):
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()

    def _all_reduce_of(self, rank):
        def all_reduce(tensor):
            self._before_reduce(rank)
            self._offered[rank] = tensor.clone()
            with self._waiting():
                self._barrier.wait()
                tensor.copy_(sum(self._offered))
                self._barrier.wait()

        return all_reduce

    def _work(self, rank):
        def call(name, *arguments):
            with self._waiting():
                return getattr(self._desk, name)(*arguments)

        with self._turn, suppress(Exception):  # `serve` has told the desk
            serve(self.workers[rank], rank, call)


@contextmanager
def on_threads(before_reduce=lambda rank: None):
    """Within, `train(workers=...)` uses threads. Yields the list of the crews that it makes."""
    crews = []

    def learner(plan, opponents, address, held):
        crews.append(ThreadCrew(plan, opponents, before_reduce))
        held.callback(crews[-1].dismiss)
        return RemoteLearner(plan, crews[-1])

    with patch("gamenight.training.launch._on_ray", learner), patch("gamenight.training.launch.require_ray"):
        yield crews
