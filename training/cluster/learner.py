"""The driver's stand-in for a learner whose work is done elsewhere."""

import copy
import time
import warnings
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, Protocol

from gamenight.envs.support.arrays import Tensors
from gamenight.training.cluster.desk import Order, WorkerLostError
from gamenight.training.cluster.shares import games_of_each, joined, part_of
from gamenight.training.learner import new_network, under
from gamenight.training.networks import Network, load_weights
from gamenight.training.plan import Plan

_MOST_RESTARTS = 3  # in a row, with no new iteration between them


class Crew(Protocol):
    def hire(self) -> None:
        """Starts new workers at step 0, in the place of any earlier ones."""

    def ask(self, orders: Sequence[Order]) -> list[Any]:
        """Each worker's reply to its order."""


class RemoteLearner:
    """Workers do only as they are told, so the clock, the saves and the decision to stop all stay here.

    If one is lost, new ones play again from the last state that was fetched. They reach the same weights,
    so the run and its log go on as if nothing had happened.
    """

    def __init__(self, plan: Plan, crew: Crew) -> None:
        self.steps, self._config, self._crew = 0, plan.config, crew
        self._stride = plan.config.num_envs * plan.config.horizon
        self._policy = copy.deepcopy(new_network(plan)).eval()
        try:
            crew.hire()
            self._tell("warm_up")
            self._keep(joined(self._tell("state")))
        except WorkerLostError as error:
            raise ChildProcessError(f"the Ray workers could not start: {error}") from None

    @property
    def policy(self) -> Network:
        load_weights(self._policy, under("average", self.state()))
        return self._policy

    def warm_up(self) -> None:
        """The workers have done so already."""

    def iterate(self) -> dict[str, float]:
        if time.monotonic() > self._kept_at + self._config.save_seconds:
            self.state()  # a run without a folder is never saved
        rows = self._surviving(lambda: self._tell("iterate"))
        self.steps += self._stride
        names = dict.fromkeys(name for row in rows for name in row)
        return {name: fmean(row[name] for row in rows if name in row) for name in names}

    def state(self) -> Tensors:
        if int(self._kept["steps"]) != self.steps:
            self._keep(joined(self._surviving(lambda: self._tell("state"))))
        return self._kept

    def restore(self, state: Tensors) -> None:
        self.steps = int(state["steps"])
        self._keep(state)
        self._surviving(self._hand_out)

    def _keep(self, state: Tensors) -> None:
        self._kept, self._kept_at = state, time.monotonic()

    def _tell(self, name: str) -> list[Any]:
        return self._crew.ask([(name,)] * self._config.workers)

    def _hand_out(self) -> list[Any]:
        num_envs = self._config.num_envs
        shares = games_of_each(num_envs, self._config.workers)
        return self._crew.ask([("restore", part_of(self._kept, games, num_envs)) for games in shares])

    def _surviving(self, task: Callable[[], list[Any]]) -> list[Any]:
        kept, restarts = int(self._kept["steps"]), 0
        while True:
            try:
                if restarts:
                    self._crew.hire()
                    self._hand_out()
                    for _ in range(kept, self.steps, self._stride):
                        self._tell("iterate")
                return task()
            except WorkerLostError as error:
                if (restarts := restarts + 1) > _MOST_RESTARTS:
                    raise ChildProcessError(
                        f"gave up on the Ray workers after {_MOST_RESTARTS} restarts, "
                        f"though any save can be resumed: {error}"
                    ) from None
                warnings.warn(f"lost a Ray worker, so going on from step {kept:,}: {error}", stacklevel=1)
