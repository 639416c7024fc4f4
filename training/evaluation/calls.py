"""Calls to language models that are under way, each model's on as many threads as it allows."""

import threading
from collections.abc import Callable
from queue import SimpleQueue
from typing import Generic, TypeVar

from gamenight.agents.language.agent import Answer, LanguageAgent

T = TypeVar("T")
Outcome = Answer | BaseException | None  # None: it was not made, since another had failed


class Calls(Generic[T]):
    """Each call has a tag, which comes back with its outcome.

    The threads are daemons, unlike those of `concurrent.futures`, so Ctrl-C waits for no reply.
    """

    def __init__(self, models: list[LanguageAgent]) -> None:
        self.pending = 0
        self._threads = {id(model): model.concurrency for model in models}
        self.capacity = sum(self._threads.values())
        self._inboxes = {key: SimpleQueue[tuple[T, Callable[[], Answer]] | None]() for key in self._threads}
        self._started = dict.fromkeys(self._threads, 0)
        self._outcomes = SimpleQueue[tuple[T, Outcome]]()
        self._is_stopped = False

    def start(self, model: LanguageAgent, tag: T, call: Callable[[], Answer]) -> None:
        """With a concurrency of 1 it runs here and now, since `ask` may need the main thread."""
        self.pending += 1
        if model.concurrency == 1:
            self._outcomes.put((tag, self._outcome(call, Exception)))
            return
        key = id(model)
        self._inboxes[key].put((tag, call))
        if self._started[key] < self._threads[key]:
            self._started[key] += 1
            threading.Thread(target=self._serve, args=(key,), daemon=True).start()

    def next(self) -> tuple[T, Outcome]:
        found = self._outcomes.get()
        self.pending -= 1
        return found

    def stop(self) -> None:
        """Calls that have not begun are not made."""
        self._is_stopped = True

    def close(self) -> None:
        self.stop()
        for key, inbox in self._inboxes.items():
            for _ in range(self._started[key]):
                inbox.put(None)

    def _serve(self, key: int) -> None:
        for tag, call in iter(self._inboxes[key].get, None):
            self._outcomes.put((tag, self._outcome(call, BaseException)))

    def _outcome(self, call: Callable[[], Answer], caught: type[BaseException]) -> Outcome:
        try:
            return None if self._is_stopped else call()
        except caught as error:
            self.stop()
            return error
