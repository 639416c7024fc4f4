"""The workers as Ray actors."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError

from gamenight.agents.entrant import Entrant
from gamenight.envs import GamenightError
from gamenight.envs.compiler.threads import usable_cores
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan
from gamenight.training.evaluation.stats import package_version
from gamenight.training.ray.address import LOCAL
from gamenight.training.ray.connection import connected, cpus_of_nodes
from gamenight.training.ray.failures import WorkerLostError, as_own_error
from gamenight.training.ray.gloo import Rendezvous, join_group
from gamenight.training.ray.worker import Worker

_LOCAL_WORKERS_A_CORE = 2
_START_SECONDS = 120  # for busy CPUs to come free


@contextmanager
def ray_workers(plan: Plan[PpoConfig], opponents: Sequence[Entrant], address: str) -> Iterator["ActorGroup"]:
    workers, threads = plan.config.workers, plan.config.threads or 1
    most = _LOCAL_WORKERS_A_CORE * usable_cores()
    if address == LOCAL and not ray.is_initialized() and workers > most:
        raise GamenightError(f"this machine takes at most {most} workers, not {workers}; give a Ray address")
    theirs = replace(plan, config=plan.config.model_copy(update={"threads": threads, "device": "cpu"}))
    try:
        pickled = cloudpickle.dumps(theirs)
    except Exception as error:
        raise GamenightError(f"cannot send your network or encoder to Ray's workers: {error}") from None
    with connected(address, workers * threads):
        if (room := sum(cpus // threads for cpus in cpus_of_nodes())) < workers:
            raise GamenightError(
                f"the Ray cluster has CPUs for {room} workers with threads = {threads}, not for {workers}"
            )
        group = ActorGroup(workers, threads, (package_version(), pickled, opponents))
        try:
            yield group
        finally:
            group.stop()


class TrainingWorker(Worker):
    def __init__(self, rank: int, workers: int, rendezvous: Any) -> None:
        def call(method: str, *arguments: Any) -> Any:
            return ray.get(getattr(rendezvous, method).remote(*arguments))

        super().__init__(rank, join_group(rank, workers, ray.util.get_node_ip_address(), call))


class ActorGroup:
    def __init__(self, workers: int, threads: int, beginning: tuple[Any, ...]) -> None:
        """`beginning` is the arguments of `Worker.begin`."""
        self._count = workers
        self._threads = threads
        self._beginning = beginning
        self._actors: list[Any] = []  # the workers, and last their rendezvous

    def start(self) -> None:
        self.stop()
        rendezvous = ray.remote(num_cpus=0, max_concurrency=self._count + 1)(Rendezvous).remote()
        worker = ray.remote(num_cpus=self._threads)(TrainingWorker)
        self._actors = [worker.remote(rank, self._count, rendezvous) for rank in range(self._count)]
        self._actors.append(rendezvous)
        self.call("__ray_ready__", [()] * self._count, _START_SECONDS)
        self.call("begin", [self._beginning] * self._count)

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]], limit: int | None = None) -> list[Any]:
        asked = zip(self._actors, arguments, strict=False)
        waiting = calls = [getattr(actor, method).remote(*its) for actor, its in asked]
        try:
            while waiting:  # one by one, since after a failure the others would wait for ever
                finished, waiting = ray.wait(waiting, timeout=limit)
                if not finished:
                    raise WorkerLostError(f"the cluster's CPUs were still busy after {limit} seconds")
                ray.get(finished)
            return list(ray.get(calls))
        except RayError as error:
            raise as_own_error(error) from None

    def stop(self) -> None:
        while self._actors:
            ray.kill(self._actors.pop())
