"""Where the driver's orders meet the workers' replies."""

import textwrap
import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any, NamedTuple

from gamenight.envs import GamenightError

_LONGEST_MESSAGE = 200

Order = tuple[Any, ...]  # a method's name, and its arguments


class WorkerLostError(ChildProcessError):
    """A worker died, or could not start. Others may be able to take its place."""


class Desk:
    """Every worker gets one order, and replies once, before any gets the next. Each has its own thread."""

    def __init__(self, workers: int) -> None:
        self._orders = [SimpleQueue[Order | None]() for _ in range(workers)]
        self._replies = SimpleQueue[tuple[int, Any]]()
        self._notices, self._posted = dict[str, bytes](), threading.Condition()

    def ask(self, orders: Sequence[Order]) -> "list[Any] | Failure":
        for waiting, order in zip(self._orders, orders, strict=True):
            waiting.put(order)
        replies: dict[int, Any] = {}
        while len(replies) < len(orders):
            rank, reply = self._replies.get()
            if isinstance(reply, Failure):  # the others may be waiting for that worker's gradient
                return reply
            replies[rank] = reply
        return [replies[rank] for rank in range(len(orders))]

    def take(self, rank: int) -> Order | None:
        return self._orders[rank].get()

    def trade(self, rank: int, reply: Any) -> Order | None:
        self._replies.put((rank, reply))
        return self.take(rank)

    def post(self, key: str, notice: bytes) -> None:
        """For the workers to find each other."""
        with self._posted:
            self._notices[key] = notice
            self._posted.notify_all()

    def read(self, key: str) -> bytes:
        with self._posted:
            self._posted.wait_for(lambda: key in self._notices)
            return self._notices[key]

    def fail(self, failure: "Failure") -> None:
        self._replies.put((-1, failure))

    def close(self) -> None:
        for waiting in self._orders:
            waiting.put(None)


class Failure(NamedTuple):
    """An error as one line, since its class may exist only where it was raised."""

    message: str
    would_recur: bool = False

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        if isinstance(error, GamenightError):
            return cls(str(error), would_recur=True)
        gist = str(error).strip().rpartition("\n")[2]  # Ray's errors begin with a traceback
        return cls(textwrap.shorten(f"{type(error).__name__}: {gist}", _LONGEST_MESSAGE, placeholder="..."))

    def error(self) -> Exception:
        return GamenightError(self.message) if self.would_recur else WorkerLostError(self.message)


def serve(worker: object, rank: int, call: Callable[..., Any]) -> None:
    """Carries out orders until the desk closes. `call(name, *arguments)` calls a method of the desk."""
    try:
        order = call("take", rank)
        while order is not None:
            name, *arguments = order
            order = call("trade", rank, getattr(worker, name)(*arguments))
    except Exception as error:
        call("fail", Failure.of(error))
        raise
