"""The workers' all-reduce, which goes straight between them."""

import os
import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

import psutil
from torch import Tensor, distributed

AllReduce = Callable[[Tensor], object]  # replaces a tensor with its sum over the workers


class Rendezvous:
    """Where the workers find each other's addresses. Each calls it on a thread of its own."""

    def __init__(self) -> None:
        self._values: dict[str, bytes] = {}
        self._changed = threading.Condition()

    def set(self, key: str, value: bytes) -> None:
        with self._changed:
            self._values[key] = value
            self._changed.notify_all()

    def get(self, key: str) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: key in self._values)
            return self._values[key]


class _Store(distributed.Store):  # type: ignore[name-defined, misc]
    """Torch's own listens on every network, and looks its callers up in DNS."""

    def __init__(self, call: Callable[..., Any]) -> None:
        super().__init__()
        self._call = call

    def set(self, key: str, value: str) -> None:
        self._call("set", key, value)

    def get(self, key: str) -> bytes:
        return bytes(self._call("get", key))

    def wait(self, keys: list[str], timeout: timedelta | None = None) -> None:
        for key in keys:
            self.get(key)

    def all_reduce(self, tensor: Tensor) -> None:
        """A method, so that its holder keeps this object alive, which torch does not."""
        distributed.all_reduce(tensor)


def join_group(rank: int, workers: int, host: str, call: Callable[..., Any]) -> AllReduce:
    """On the network that has `host`, since the machine's name often means loopback.

    `call(method, *arguments)` calls the `Rendezvous`.
    """
    for name, addresses in psutil.net_if_addrs().items():
        if any(one.address == host for one in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)
    store = _Store(call)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=workers)
    return store.all_reduce
