"""Starting or resuming a run. Everything is checked before anything in its folder changes."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import nn

from gamenight.agents.checkpoint import CUSTOM, Checkpoint, Description, is_own_algo
from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import runs_code, source_of
from gamenight.agents.networks.decisions import OwnEncoder
from gamenight.envs import Game, GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import stored_game
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.errors import quote
from gamenight.envs.support.memory import memory_left
from gamenight.training.algorithms import AUTO, algorithm_for, checked_algorithm, strongest_algo
from gamenight.training.algorithms.base import Algorithm
from gamenight.training.algorithms.policy_network import require_state_size
from gamenight.training.algorithms.torch_algorithm import checked_device
from gamenight.training.config.merge import (
    Request,
    changed_keys,
    new_config,
    origins,
    pinned_names,
    resumed_config,
)
from gamenight.training.config.origins import Setting, changed_settings
from gamenight.training.config.plan import Plan, make_plan
from gamenight.training.run import init, threads
from gamenight.training.run.folder import RunFolder
from gamenight.training.run.results import Progress, Run
from gamenight.training.run.trainer import Trainer


@dataclass(frozen=True)
class Job:
    """A run that has passed every check."""

    plan: Plan[Any]
    kind: type[Algorithm[Any]]
    folder: RunFolder | None
    resume: bool
    overwrite: bool
    start: Checkpoint | None = None  # whose weights a new run begins with
    changed: Sequence[Setting] = ()  # from the defaults

    def opponents(self) -> list[Entrant]:
        game, version = self.plan.games[0], self.plan.pretrained_version
        return [Entrant(source_of(name, game, version), game) for name in self.plan.config.fixed_opponents]

    @contextmanager
    def in_this_process(self, opponents: Sequence[Player]) -> Iterator[Algorithm[Any]]:
        with self.plan.seeded_globals("weights"):
            algorithm = self.kind(self.plan, opponents)
        if not hasattr(algorithm, "plan"):
            raise GamenightError(f"{self.kind.__name__}.__init__ must call super().__init__(plan, opponents)")
        yield algorithm

    def run_here(self, opponents: Sequence[Entrant], progress: Callable[[Progress], None] | None) -> Run:
        seed = derive_seed(self.plan.config.seed, "opponents")
        players = [one.source.player(self.plan.games[0], seed) for one in opponents]
        return self.run(self.in_this_process(players), opponents, progress)

    def run(
        self,
        learning: AbstractContextManager[Algorithm[Any]],
        opponents: Sequence[Entrant],
        progress: Callable[[Progress], None] | None,
    ) -> Run:
        plan, folder = self.plan, self.folder
        checked_device(plan.config.device)
        with (
            folder.claimed(self.resume, self.overwrite) if folder else nullcontext(),
            threads.limited_to(plan.threads_each),
            torch.inference_mode(False),  # which also turns gradients on, whatever the caller has set
            learning as algorithm,
        ):
            if self.start is not None:
                _start(algorithm, self.start)
            trainer = Trainer(algorithm, folder, progress, opponents)
            if folder and self.resume:
                trainer.restore(*folder.last_save())  # again, now that nobody else can be saving
            trainer.warm_up()
            metrics = trainer.run()
            agent = algorithm.agent(plan.games[0], derive_seed(plan.config.seed, "agent"))
        config = plan.config.model_dump(mode="json")
        return Run(agent, folder.path if folder else None, config, algorithm.steps, trainer.seconds, metrics)


def _start(algorithm: Algorithm[Any], start: Checkpoint) -> None:
    try:
        algorithm.start_from(start.weights)
    except GamenightError as error:
        trained = start.description
        raise GamenightError(
            f"cannot start from {trained.network}, of algo {trained.config['algo']}: {error}"
        ) from None


def prepare(
    request: Request,
    network: nn.Module | None = None,
    encoder: OwnEncoder | None = None,
    out: Path | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Job:
    if resume and (overwrite or out is None):
        raise GamenightError("resume needs the run's folder as out, and cannot go with overwrite")
    if out is not None and os.path.isfile(out):  # noqa: PTH113, which never raises
        raise GamenightError(f"cannot use {out} as a folder: it is a file")
    folder = None if out is None else RunFolder(out)
    if init.is_loaded(network):
        request, network = init.with_module(request, network), None
    stored = Description.model_validate(folder.last_save()[1]) if folder and resume else None
    if stored:
        if request.values.get("algo") == AUTO and not is_own_algo(stored.config["algo"]):
            request = request.with_algo(stored.config["algo"], "the saved run")
        kind, plan = _resumed_plan(request, stored, network, encoder)
    else:
        request, kind, plan = _new_plan(init.with_checkpoint(request), network, encoder)
    if not kind.takes_own_parts and not (network is None and encoder is None):
        raise GamenightError(
            f"{plan.config.algo} takes no network or encoder of your own; use selfplay or sb3"
        )
    require_state_size(network)
    kind.check(plan)
    if not resume:
        _refuse_unread(kind, plan, changed_keys(request, plan.config))
    _require_room(kind, plan)
    start = None if resume else request.start
    layers = origins(request, kind.config_type, stored.config if stored else None)
    changed = changed_settings(plan.config, plan.games[0], layers)
    return Job(plan, kind, folder, resume, overwrite, start, changed)


def _new_plan(
    request: Request, network: nn.Module | None, encoder: OwnEncoder | None
) -> tuple[Request, type[Algorithm[Any]], Plan[Any]]:
    game, start = request.game, request.start
    if start:
        request = init.with_algo(request, network, encoder)
    elif request.values.get("algo") == AUTO:
        needs_ppo = network is not None or encoder is not None or not _is_for_one_cpu(request.values)
        request = request.with_algo("selfplay" if needs_ppo else strongest_algo(game), AUTO)
    stored = start.description.network if start and network is None else None
    kind = _class_of(request, request.values.get("algo", "selfplay"), game, stored)
    if start:
        request = init.with_settings(request, kind)
    config = new_config(request, kind.config_type)
    network_name = kind.network_for(game, config, encoder is not None)
    plan = make_plan(request.game_id, config, network_name, network, encoder, request.pretrained_version)
    return request, kind, init.with_lineage(plan, start.description) if start else plan


def _is_for_one_cpu(values: Mapping[str, Any]) -> bool:
    return values.get("workers", 1) == 1 and values.get("device", "cpu").strip().lower() in ("cpu", "auto")


def _class_of(request: Request, algo: str, game: Game, network: str | None) -> type[Algorithm[Any]]:
    if request.algorithm:
        return checked_algorithm(request.algorithm, algo)
    return algorithm_for(algo, game, network, request.values)


def _resumed_plan(
    request: Request, stored: Description, network: nn.Module | None, encoder: OwnEncoder | None
) -> tuple[type[Algorithm[Any]], Plan[Any]]:
    """The run keeps its algorithm, and the versions of its game and network."""
    game_id = f"{stored.game}-v{stored.game_version}"
    if registry.split(registry.as_stored(request.given_name, game_id)) != registry.split(game_id):
        raise GamenightError(f"the run to resume is of {game_id}, not {request.game_id}")
    algo = stored.config["algo"]
    if is_own_algo(algo):
        algo = _named_again(algo, request.values.get("algo"))
    if (asked := request.values.get("algo", algo)) != algo:
        raise GamenightError(
            f"the run to resume has algo = {quote(algo)}, not algo = {quote(asked)}; leave that out"
        )
    # A stored factory is only given the game and a seed. Text for its argument could make it do far more.
    named = request.values.get("opponents", ())
    for name in stored.config["opponents"]:
        if runs_code(name) and name.count(":") > 1 and name not in named:
            raise GamenightError(
                f"the run to resume plays {name}; if you trust that, give its opponents again"
            )
    game = stored_game(stored.game, stored.game_version, stored.options)
    is_own = stored.network.startswith(CUSTOM)
    kind = _class_of(request, algo, game, None if is_own else stored.network)
    before = stored.config | {"algo": algo}
    written = pinned_names(stored.config, stored.pretrained_version)  # as in the run's config.toml
    values = {key: value for key, value in request.values.items() if (key, value) not in written.items()}
    config = resumed_config(replace(request, game_id=game_id, values=values), kind.config_type, before)
    network_name = kind.network_for(game, config, encoder is not None) if is_own else stored.network
    plan = make_plan(game_id, config, network_name, network, encoder, stored.pretrained_version)
    # A user's algorithm makes its own network, whose weights will show whether it is the same.
    for part in ("encoder",) if is_own_algo(algo) else ("network", "encoder"):
        if (was := getattr(stored, part)) != getattr(plan.description(0), part):
            raise GamenightError(f"the run to resume was trained with the {part} {was}; give that again")
    return kind, replace(plan, earlier_opponents=tuple(stored.earlier_opponents))


def _named_again(stored: str, asked: str | None) -> str:
    """A run's files never choose the algorithm's code. The class may since have moved to another module."""
    if asked is None or asked.partition(":")[2] != stored.partition(":")[2]:
        name = stored.replace("__main__:", "MODULE:")
        raise GamenightError(f"the run to resume has algo = {quote(name)}; if you trust that, give it again")
    return asked


def _refuse_unread(kind: type[Algorithm[Any]], plan: Plan[Any], keys: Sequence[str]) -> None:
    """An experiment with a key that is never read would compare a run with itself."""
    config = plan.config
    unread = kind.unread_keys(plan)
    if not config.fixed_opponents:
        unread["a run without fixed opponents"] = ("opponent_share",)
    if plan.encoder is not None:
        unread["an encoder of your own"] = ("encoder",)
    for reader, ignored in unread.items():
        if found := [key for key in ignored if key in keys]:
            raise GamenightError(f"{reader} does not read {', '.join(found)}; leave that out")
    tables = config.num_envs // len(plan.games)
    if "mixed_options" in keys and (most := max(map(len, config.mixed_options.values()), default=0)) > tables:
        raise GamenightError(f"mixed_options has {most} values, and num_envs has games for {tables} of them")


def _require_room(kind: type[Algorithm[Any]], plan: Plan[Any]) -> None:
    needs = kind.memory_needs(plan)
    total, left = sum(needs.values()), memory_left()
    if total > left:
        keys = max(needs, key=needs.__getitem__)
        named = " and ".join(f"{key} = {getattr(plan.config, key):,}" for key in keys)
        raise GamenightError(
            f"with {named}, this run needs about {total / 2**30:.1f} GiB, "
            f"and this process has {left / 2**30:.1f} left; choose less"
        )
