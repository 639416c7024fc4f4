"""Starting or resuming a run. Everything is checked before anything in its folder changes."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits
from torch import nn

from gamenight.agents.boards import boards_of
from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import source_of
from gamenight.agents.policy import OwnEncoder
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.arrays import Tensors
from gamenight.training.api import Progress, Run
from gamenight.training.boards import BoardLearner
from gamenight.training.cluster.address import LOCAL, checked_address, require_ray
from gamenight.training.footprint import require_room_for
from gamenight.training.layers import changed_keys, new_config, resumed_config
from gamenight.training.league import League
from gamenight.training.learner import Learner, checked_device
from gamenight.training.lookahead.learner import LookaheadLearner
from gamenight.training.plan import Plan, check_for_ray, make_plan, refuse_unread
from gamenight.training.run_folder import RunFolder
from gamenight.training.self_play import SelfPlay
from gamenight.training.session import Session


def launch(
    asked: Mapping[str, Any],
    network: nn.Module | None = None,
    encoder: OwnEncoder | None = None,
    out: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
    progress: Callable[[Progress], None] | None = None,
    opponents: Sequence[Player] = (),
    start: Tensors | None = None,
    ray_address: str | None = None,
) -> Run:
    """`opponents` stand in for those that the config names, and `start` holds weights to begin from."""
    if resume and (overwrite or out is None):
        raise GamenightError("resume needs the run's folder as out, and cannot go with overwrite")
    folder = None if out is None else RunFolder(out)
    stored = folder.last_save()[1] if folder and resume else None
    plan = make_plan(
        resumed_config(asked, stored["config"]) if stored else new_config(asked), network, encoder
    )
    if not stored:
        refuse_unread(plan, changed_keys(asked))
    address = None
    if plan.config.workers > 1 or ray_address is not None:
        if opponents or start is not None:
            raise GamenightError("an exploiter does not train on Ray; leave out the workers")
        check_for_ray(plan.config)
        require_ray("pandas", "pyarrow")
        address = checked_address(LOCAL if ray_address is None else ray_address)
    checked_device(plan.config.device)
    for part in ("network", "encoder"):
        if stored and stored[part] != getattr(plan.description(0), part):
            raise GamenightError(
                f"the run to resume was trained with the {part} {stored[part]}; give that again"
            )
    require_room_for(plan)
    game, seed = plan.games[0], derive_seed(plan.config.seed, "opponents")
    entrants = []
    if not opponents:
        entrants = [Entrant(source_of(name, game), game) for name in plan.config.fixed_opponents]
        opponents = [entrant.source.player(game, seed) for entrant in entrants]

    with (
        folder.claimed() if folder else nullcontext(),
        _borrowed_threads.limited_to(plan.threads_each),
        torch.inference_mode(False),  # which also turns gradients on, whatever the caller has set
        ExitStack() as held,
    ):
        if folder and not resume:
            folder.check_for_new_run(overwrite)
        learner = _on_ray(plan, entrants, address, held) if address else _learner(plan, opponents, start)
        session = Session(plan, learner, folder, progress, entrants)
        if folder and resume:
            session.restore(*folder.last_save())  # again, now that nobody else can be saving
        session.warm_up()
        metrics = session.run()
        agent = session.agent(plan.games[0], derive_seed(plan.config.seed, "agent"))
    return Run(
        agent, out, plan.config.model_dump(mode="json"), session.learner.steps, session.seconds, metrics
    )


def _learner(plan: Plan, opponents: Sequence[Player], start: Tensors | None) -> Learner:
    if plan.config.algo == "sb3":
        from gamenight.training.sb3.learner import Sb3Learner

        return Sb3Learner(plan, opponents)
    if plan.config.algo == "league":
        return League(plan, opponents)
    if plan.config.algo == "lookahead":
        if boards := boards_of(plan.games[0].name):
            return BoardLearner(plan, boards, opponents, start)
        return LookaheadLearner(plan, opponents, start)
    return SelfPlay(plan, opponents, start)


def _on_ray(plan: Plan, opponents: Sequence[Entrant], address: str, held: ExitStack) -> Learner:
    from gamenight.training.cluster.crew import ray_crew
    from gamenight.training.cluster.learner import RemoteLearner

    return RemoteLearner(plan, held.enter_context(ray_crew(plan, opponents, address)))


class _BorrowedThreads:
    """The thread counts of torch and BLAS. The last of several runs at once gives the caller's back.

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


_borrowed_threads = _BorrowedThreads()
