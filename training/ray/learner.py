"""The driver's stand-in for PPO, whose work is done by a group of workers."""

import copy
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import Any, Protocol

from gamenight.agents.entrant import Entrant
from gamenight.agents.networks.decisions import Network
from gamenight.envs import Game, GamenightError
from gamenight.envs.support.arrays import Tensors
from gamenight.envs.support.errors import quote
from gamenight.training.algorithms.base import Algorithm, under
from gamenight.training.algorithms.ppo.learner import PPO
from gamenight.training.algorithms.torch_network import load_arrays
from gamenight.training.config.algorithms import PpoConfig
from gamenight.training.config.plan import Plan
from gamenight.training.config.settings import RunConfig
from gamenight.training.ray.failures import WorkerLostError
from gamenight.training.ray.worker import games_of_each, joined, shard_of

_MOST_RESTARTS = 3  # in a row, with no new iteration between them
_LEAST_SHARD = 8  # of the games, and of a minibatch, for each worker


class WorkerGroup(Protocol):
    def start(self) -> None:
        """Starts new workers at step 0, in the place of any earlier ones."""

    def call(self, method: str, arguments: Sequence[tuple[Any, ...]]) -> list[Any]:
        """Calls a method of every `Worker`, each with its own arguments."""


def check_for_ray(config: RunConfig) -> None:
    if config.algo != "selfplay":
        raise GamenightError(f"only algo selfplay trains on Ray, not {config.algo}; leave out the workers")
    if config.device.strip().lower() not in ("cpu", "auto"):
        raise GamenightError(f"Ray's workers train on the cpu, not {quote(config.device)}")
    if min(config.num_envs, config.minibatch) < (least := _LEAST_SHARD * config.workers):
        raise GamenightError(
            f"{config.workers} workers need num_envs and minibatch of at least {least}, "
            f"not {config.num_envs} and {config.minibatch}: both are split among them"
        )


@contextmanager
def on_ray(plan: Plan[PpoConfig], opponents: Sequence[Entrant], address: str) -> Iterator["RemotePPO"]:
    from gamenight.training.ray.worker_group import ray_workers

    with ray_workers(plan, opponents, address) as workers:
        yield RemotePPO(plan, workers)


class RemotePPO(Algorithm[PpoConfig]):
    """Workers do only as they are told, so the clock, the saves and the decision to stop all stay here.

    If one is lost, new ones play again from the last state that was fetched. They reach the same weights,
    so the run and its log go on as if nothing had happened.
    """

    def __init__(self, plan: Plan[PpoConfig], workers: WorkerGroup) -> None:
        super().__init__(plan)
        self._workers = workers
        self._average = copy.deepcopy(PPO.make_network(plan)).eval()
        try:
            workers.start()
            self._call("warm_up")
            self._keep(joined(self._call("state_dict")))
        except WorkerLostError as error:
            raise ChildProcessError(f"the Ray workers could not start: {error}") from None

    @classmethod
    def network_names(cls, game: Game) -> list[str]:
        return PPO.network_names(game)

    def warm_up(self) -> None:
        """The workers have done so already."""

    def iterate(self) -> dict[str, float]:
        if time.monotonic() > self._kept_at + self.config.save_seconds:
            self.state_dict()  # a run without a folder is never saved
        rows = self._surviving(lambda: self._call("iterate"))
        self.steps += self.steps_an_iteration
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: fmean(row[name] for row in rows if name in row) for name in names}

    def weights(self) -> Tensors:
        load_arrays(self._average, under("average", self.state_dict()))
        return self._average.export_weights()

    @classmethod
    def policy(cls, plan: Plan[PpoConfig], weights: Tensors) -> Network:
        return PPO.policy(plan, weights)

    def start_from(self, weights: Tensors) -> None:
        self._call("start_from", weights)
        self._keep(joined(self._call("state_dict")))

    def state_dict(self) -> Tensors:
        if int(self._kept["steps"]) != self.steps:
            self._keep(joined(self._surviving(lambda: self._call("state_dict"))))
        return self._kept

    def load_state_dict(self, state: Tensors) -> None:
        self.steps = int(state["steps"])
        self._keep(state)
        self._surviving(self._send_state)

    def _keep(self, state: Tensors) -> None:
        self._kept = state
        self._kept_at = time.monotonic()

    def _call(self, method: str, *arguments: Any) -> list[Any]:
        return self._workers.call("on_learner", [(method, *arguments)] * self.config.workers)

    def _send_state(self) -> list[Any]:
        num_envs = self.config.num_envs
        ranges = games_of_each(num_envs, self.config.workers)
        shards = [shard_of(self._kept, games, num_envs) for games in ranges]
        return self._workers.call("on_learner", [("load_state_dict", shard) for shard in shards])

    def _surviving(self, task: Callable[[], list[Any]]) -> list[Any]:
        kept = int(self._kept["steps"])
        restarts = 0
        while True:
            try:
                if restarts:
                    self._workers.start()
                    self._send_state()
                    for _ in range(kept, self.steps, self.steps_an_iteration):
                        self._call("iterate")
                return task()
            except WorkerLostError as error:
                if (restarts := restarts + 1) > _MOST_RESTARTS:
                    raise ChildProcessError(
                        f"gave up on the Ray workers after {_MOST_RESTARTS} restarts, "
                        f"though any save can be resumed: {error}"
                    ) from None
                warnings.warn(f"lost a Ray worker, so going on from step {kept:,}: {error}", stacklevel=1)
