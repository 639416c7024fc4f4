"""Workers on Ray Train, and the desk between them and the driver. It loads torch in the workers only."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray import cloudpickle
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from gamenight.agents.entrant import Entrant
from gamenight.envs import GamenightError
from gamenight.envs.compiler.threads import usable_cores
from gamenight.training.cluster.address import LOCAL
from gamenight.training.cluster.connection import connected, cpus_of_nodes
from gamenight.training.cluster.desk import Desk, Failure, Order, WorkerLostError, serve
from gamenight.training.evaluation.tallies import package_version
from gamenight.training.plan import Plan

_LOCAL_WORKERS_A_CORE = 2
_LEAVING_SECONDS = 30


@contextmanager
def ray_crew(plan: Plan, opponents: Sequence[Entrant], address: str) -> Iterator["RayCrew"]:
    workers, threads = plan.config.workers, plan.config.threads or 1
    most = _LOCAL_WORKERS_A_CORE * usable_cores()
    if address == LOCAL and not ray.is_initialized() and workers > most:
        raise GamenightError(f"this machine takes at most {most} workers, not {workers}; give a Ray address")
    theirs = replace(plan, config=plan.config.model_copy(update={"threads": threads, "device": "cpu"}))
    try:
        pickled = cloudpickle.dumps(theirs)
    except Exception as error:
        raise GamenightError(f"cannot send your network or encoder to Ray's workers: {error}") from None
    with TemporaryDirectory(prefix="gamenight-") as scratch, connected(address, workers * threads) as is_ours:
        if (room := sum(cpus // threads for cpus in cpus_of_nodes())) < workers:
            raise GamenightError(
                f"the Ray cluster has CPUs for {room} workers with threads = {threads}, not for {workers}"
            )
        crew = RayCrew(workers, threads, scratch, ("begin", package_version(), pickled, opponents), is_ours)
        try:
            yield crew
        finally:
            crew.dismiss()


class RayCrew:
    """Ray Train's own restarts and checkpoints go unused, since they need a disk that all nodes share."""

    def __init__(self, workers: int, threads: int, scratch: str, first_order: Order, is_ours: bool) -> None:
        self._workers, self._threads, self._scratch = workers, threads, scratch
        self._first_order, self._ray_is_ours = first_order, is_ours
        self._desk: Any = None

    def hire(self) -> None:
        self.dismiss()
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        as_actor = ray.remote(num_cpus=0, max_concurrency=self._workers + 4, scheduling_strategy=here)
        self._desk = as_actor(_TrainingDesk).remote(self._workers)
        self._fitting = self._desk.fit.remote(self._desk, self._threads, self._scratch)
        self.ask([self._first_order] * self._workers)

    def ask(self, orders: Sequence[Order]) -> list[Any]:
        try:
            replies: list[Any] | Failure = ray.get(self._desk.ask.remote(orders))
        except RayError as error:
            raise WorkerLostError(Failure.of(error).message) from None
        if isinstance(replies, Failure):
            raise replies.error()
        return replies

    def dismiss(self) -> None:
        desk, self._desk = self._desk, None
        if desk is None:
            return
        with suppress(RayError):
            try:
                if not self._ray_is_ours:  # unless it ends in its own time, Ray Train leaves an actor behind
                    desk.close.remote()
                    ray.wait([self._fitting], timeout=_LEAVING_SECONDS)
            finally:
                ray.kill(desk)


class _TrainingDesk(Desk):
    """Ray Train runs from this actor, which unlike a thread of the driver can be stopped at any moment."""

    def fit(self, handle: Any, threads: int, scratch: str) -> None:
        os.environ["RAY_TRAIN_ENABLE_PREEMPTION_WATCHER"] = "0"  # a process whose warnings nobody would read
        try:
            from ray.train import FailureConfig, RunConfig, ScalingConfig
            from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer

            DataParallelTrainer(
                _work,
                train_loop_config={"desk": handle},
                scaling_config=ScalingConfig(
                    num_workers=len(self._orders), resources_per_worker={"CPU": threads}
                ),
                run_config=RunConfig(
                    storage_path=scratch,
                    failure_config=FailureConfig(controller_failure_limit=1, max_preemption_failures=0),
                ),
            ).fit()
        except Exception as error:
            causes = getattr(error, "worker_failures", {}).values()
            self.fail(Failure.of(next(iter(causes), error)))


def _work(given: dict[str, Any]) -> None:
    from ray.train import get_context
    from torch import distributed

    from gamenight.training.cluster.gloo import grouped
    from gamenight.training.cluster.shares import Worker

    def call(name: str, *arguments: Any) -> Any:
        return ray.get(getattr(given["desk"], name).remote(*arguments))

    rank, workers = get_context().get_world_rank(), get_context().get_world_size()
    with grouped(rank, workers, ray.util.get_node_ip_address(), call):
        serve(Worker(rank, distributed.all_reduce), rank, call)
