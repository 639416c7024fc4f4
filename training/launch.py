"""Starting or resuming a run. Everything is checked before anything in its folder changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
from threadpoolctl import threadpool_limits
from torch import nn

from gamenight.agents import Agent, load_agent
from gamenight.agents.boards import boards_of
from gamenight.agents.policy import OwnEncoder
from gamenight.agents.tensor_files import Tensors
from gamenight.envs import GamenightError
from gamenight.envs.core.streams import derive_seed
from gamenight.training.api import Progress, Run
from gamenight.training.boards import BoardLearner
from gamenight.training.cluster.address import LOCAL, checked_address, require_ray
from gamenight.training.layers import new_config, resumed_config
from gamenight.training.league import League
from gamenight.training.learner import Learner, checked_device
from gamenight.training.lookahead.learner import LookaheadLearner
from gamenight.training.plan import Plan, check_for_ray, make_plan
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
    opponents: Sequence[Agent] = (),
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
    seed = derive_seed(plan.config.seed, "opponents")
    opponents = opponents or [load_agent(name, plan.games[0], seed) for name in plan.config.fixed_opponents]

    with (
        folder.claimed() if folder else nullcontext(),
        _torch_borrowed(plan.threads_each),
        ExitStack() as held,
    ):
        if folder and folder.holds_a_run() and not (resume or overwrite):
            raise GamenightError(
                f"{out} already holds a run: resume it, overwrite it, or choose another folder"
            )
        learner = _on_ray(plan, opponents, address, held) if address else _learner(plan, opponents, start)
        session = Session(plan, learner, folder, progress, 0.0)
        if folder and resume:
            state, stored = folder.last_save()  # again, now that nobody else can be saving
            session.learner.restore(state)
            session.seconds = stored["seconds"]
        session.warm_up()
        metrics = session.run()
        agent = session.agent(plan.games[0], derive_seed(plan.config.seed, "agent"))
    return Run(
        agent, out, plan.config.model_dump(mode="json"), session.learner.steps, session.seconds, metrics
    )


def _learner(plan: Plan, opponents: Sequence[Agent], start: Tensors | None) -> Learner:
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


def _on_ray(plan: Plan, opponents: Sequence[Agent], address: str, held: ExitStack) -> Learner:
    from gamenight.training.cluster.crew import ray_crew
    from gamenight.training.cluster.learner import RemoteLearner

    return RemoteLearner(plan, held.enter_context(ray_crew(plan, opponents, address)))


@contextmanager
def _torch_borrowed(threads: int) -> Iterator[None]:
    """Leaves the thread counts and torch's generator as the caller had them.

    A saved policy plays in NumPy, whose idle threads would spin on the cores that the learner needs.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with threadpool_limits(threads, "blas"), torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(before)
