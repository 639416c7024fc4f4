"""Limiting the threads of torch and BLAS for the length of a run."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch
from threadpoolctl import threadpool_limits


class _BorrowedThreads:
    """The last of several runs at once gives the caller's thread counts back.

    A saved policy plays in NumPy, whose idle threads would spin on the cores that the learner needs.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._runs = 0
        self._restore = ExitStack()

    @contextmanager
    def limited_to(self, threads: int) -> Iterator[None]:
        with self._lock:
            if not self._runs:
                self._callers = torch.get_num_threads()
                self._restore.enter_context(threadpool_limits(threads, "blas"))
            self._runs += 1
            torch.set_num_threads(threads)
        try:
            yield
        finally:
            with self._lock:
                self._runs -= 1
                torch.set_num_threads(self._callers)  # with OpenMP, each thread has a count of its own
                if not self._runs:
                    self._restore.close()


limited_to = _BorrowedThreads().limited_to
