"""Starting a run from a checkpoint's weights, and those weights as a torch module."""

from dataclasses import replace
from typing import Any

from torch import nn

from gamenight.agents.checkpoint import (
    CUSTOM,
    Checkpoint,
    Description,
    check_fit,
    is_own_algo,
    read_checkpoint,
)
from gamenight.agents.loading import checkpoint_path
from gamenight.agents.policy import require_own_parts
from gamenight.agents.pretrained import pinned
from gamenight.envs import Game, GamenightError
from gamenight.envs.support.errors import listing, quote
from gamenight.training.algorithms import AUTO, algorithm_for, algos_that_train, checked_algorithm
from gamenight.training.algorithms.base import Algorithm
from gamenight.training.algorithms.torch_algorithm import TorchAlgorithm
from gamenight.training.algorithms.torch_network import TorchNetwork
from gamenight.training.config.merge import Request
from gamenight.training.config.plan import Plan


def module_of(name: str, checkpoint: Checkpoint, game: Game, algo: str | type | None) -> nn.Module:
    trained = checkpoint.description
    if trained.encoder.startswith(CUSTOM) or (algo is None and trained.network.startswith(CUSTOM)):
        if is_own_algo(own := trained.config["algo"]):
            raise GamenightError(
                f"{name} needs the code of its algorithm; if you trust that, give algo={own!r}"
            )
        require_own_parts(name, trained, None, None)
    algo = algo or next(algos_that_train(trained.network, game), "selfplay")
    kind = (
        algorithm_for(algo, game, trained.network)
        if isinstance(algo, str)
        else checked_algorithm(algo, quote(algo))
    )
    if not issubclass(kind, TorchAlgorithm):
        raise GamenightError(f"{kind.__name__} is no TorchAlgorithm, so it has no torch module")
    plan = kind.stored_plan(checkpoint, game)
    with plan.seeded_globals("policy"):
        module: TorchNetwork = kind.network_with(plan, checkpoint.weights)
    module.loaded_from = trained
    module.seal()
    return module


def is_loaded(network: object) -> bool:
    """Whether it is one of ours from `load_network`, with no change but to its weights' values."""
    if not (isinstance(network, TorchNetwork) and network.loaded_from):
        return False
    return _is_plain(network) and not network.loaded_from.network.startswith(CUSTOM)


def _is_plain(module: TorchNetwork) -> bool:
    return not module.is_altered() and all(weight.requires_grad for weight in module.parameters())


def with_module(request: Request, module: object) -> Request:
    """The run starts from the module's weights as they are now, and leaves the module alone."""
    if not (isinstance(module, TorchNetwork) and module.loaded_from):
        raise GamenightError(
            f"init must be a path, pretrained, or a module from load_network, not {quote(module)}; "
            "give a module of your own as network"
        )
    if request.start or request.values.get("init"):
        raise GamenightError("a run can start from only one set of weights; leave out init or network")
    if not _is_plain(module):
        raise GamenightError("init takes weights alone; with new layers or frozen ones, give it as network")
    check_fit("the module", module.loaded_from, request.game)
    return replace(request, start=Checkpoint(module.loaded_from, module.export_weights()), fine_tunes=True)


def with_checkpoint(request: Request) -> Request:
    """Reads the one that the config's `init` names."""
    if not (name := request.values.get("init")):
        return request
    version = request.pretrained_version
    start = read_checkpoint(checkpoint_path(name if version is None else pinned(name, version), request.game))
    check_fit(name, start.description, request.game)
    return replace(request, start=start, fine_tunes=True)


def with_algo(request: Request, network: object, encoder: object) -> Request:
    """Unless one was asked for, the algorithm is the first that trains the checkpoint's network."""
    assert request.start
    trained, asked = request.start.description, request.values.get("algo")
    name = request.values.get("init") or "the module"
    if asked == AUTO:
        asked, request = None, request.with_algo("selfplay", AUTO)
    if asked and is_own_algo(asked):
        return request
    if trained.network.startswith(CUSTOM) and is_own_algo(own := trained.config["algo"]):
        raise GamenightError(f"{name} needs the code of its algorithm; if you trust that, give algo {own}")
    for part, given in (("network", network), ("encoder", encoder)):
        stored = getattr(trained, part)
        if stored.startswith(CUSTOM) != (given is not None):
            remedy = "give that again" if given is None else "leave yours out"
            raise GamenightError(f"{name} was trained with the {part} {stored}; {remedy}")
    if network is not None:
        return request
    able = list(algos_that_train(trained.network, request.game))
    if not able:
        raise GamenightError(f"{name} needs the network {trained.network}: upgrade gamenight")
    if asked and asked not in able:
        algorithm_for(asked, request.game)  # an unknown name has an error of its own
        raise GamenightError(
            f"{name} has the network {trained.network}, which algo {asked} does not train; "
            f"choose from {listing(able)}"
        )
    return request if asked else request.with_algo(able[0], "the init")


def with_settings(request: Request, kind: type[Algorithm[Any]]) -> Request:
    assert request.start
    kind.require_fit(request.values.get("init") or "the module", request.start.description)
    needed, game = kind.settings_for(request.start), request.game
    for key, value in needed.items():
        asked = request.values.get(key, value)
        if asked != value and not (key == "encoder" and game.encoder(asked) is game.encoder(value)):
            raise GamenightError(
                f"the weights to start from need {key} = {quote(value)}, not {quote(asked)}; leave that out"
            )
    defaults = kind.fine_tuning(request.start.description) if request.fine_tunes else {}
    return replace(request, inherited=defaults | needed)


def with_lineage(plan: Plan[Any], trained: Description) -> Plan[Any]:
    """The run keeps the version of the checkpoint's network, and remembers whom that has met."""
    is_older = trained.network.rpartition("-v")[0] == plan.network_name.rpartition("-v")[0] != ""
    name = trained.network if is_older else plan.network_name
    return replace(plan, network_name=name, earlier_opponents=tuple(trained.opponents))
