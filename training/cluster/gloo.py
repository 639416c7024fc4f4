"""The workers' all-reduce, which goes straight between them."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from torch import distributed


class _DeskStore(distributed.Store):  # type: ignore[name-defined, misc]
    """Torch's own, which `TorchTrainer` uses, listens on every network and looks its callers up in DNS."""

    def __init__(self, call: Callable[..., Any]) -> None:
        super().__init__()
        self._call = call

    def set(self, key: str, value: str) -> None:
        self._call("post", key, value)

    def get(self, key: str) -> bytes:
        return bytes(self._call("read", key))

    def wait(self, keys: list[str], timeout: timedelta | None = None) -> None:
        for key in keys:
            self.get(key)


@contextmanager
def grouped(rank: int, workers: int, host: str, call: Callable[..., Any]) -> Iterator[None]:
    """On the network that has `host`. Gloo would go by the machine's name, which often means loopback."""
    import psutil  # Ray brings it

    for name, addresses in psutil.net_if_addrs().items():
        if any(one.address == host for one in addresses):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", name)
    store = _DeskStore(call)  # torch does not keep the Python object alive
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=workers)
    yield
