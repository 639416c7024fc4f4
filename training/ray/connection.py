"""Joining a Ray cluster, or starting one on this machine, for the length of a call."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import ray

from gamenight.envs import GamenightError
from gamenight.training.ray.address import AUTO, LOCAL


@contextmanager
def connected(address: str, cpus: int) -> Iterator[None]:
    """A Ray that is started here gets `cpus`. A caller's own connection is used, and left open."""
    if ray.is_initialized():
        if address not in (LOCAL, AUTO, (joined := ray.get_runtime_context().gcs_address)):
            raise GamenightError(f"this process has joined Ray at {joined}, not {address}; leave that out")
        yield
        return
    with ExitStack() as cleanup:
        if address == LOCAL:
            cleanup.enter_context(kept_private())
        cleanup.callback(ray.shutdown, wait_for_processes=True)
        _join(address, cpus)
        yield


@contextmanager
def kept_private() -> Iterator[None]:
    """A head that starts within listens on loopback only, and calls nobody.

    Even with the dashboard and usage statistics off, Ray's API server asks the clouds' metadata services
    where it is, and no setting stops that. Nothing here needs that server.
    """
    variables = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, keeps Ray on loopback on Linux too
    }
    with (
        patch.dict(os.environ, variables),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # that variable, as read on import
        patch("ray._private.node.Node.start_api_server"),
    ):
        yield


def _join(address: str, cpus: int) -> None:
    own = {"num_cpus": cpus, "num_gpus": 0, "include_dashboard": False} if address == LOCAL else {}
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **own)
    except Exception as error:
        what = "start Ray" if address == LOCAL else f"join Ray at {address}"
        raise GamenightError(f"cannot {what}: {' '.join(str(error).split())[:300]}") from error
    finally:
        if on_terminate is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray replaces it for good


def cpus_of_nodes() -> list[int]:
    return [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
