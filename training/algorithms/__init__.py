"""The learning algorithms, and the table from a config's `algo` to its class."""

import inspect
from collections.abc import Collection, Iterator
from pkgutil import resolve_name
from typing import Any

from gamenight.agents.checkpoint import is_own_algo, read_checkpoint
from gamenight.agents.loading import imported
from gamenight.agents.networks.patterns import patterns_of
from gamenight.agents.pretrained import PRETRAINED, shipped, shipped_path
from gamenight.envs import Game, GamenightError
from gamenight.envs.support.errors import quote, unknown
from gamenight.training.algorithms.base import Algorithm
from gamenight.training.config.settings import RunConfig

AUTO = "auto"
# Each name has one or more classes. A new run gets the first that suits its game.
ALGORITHMS = {
    "selfplay": ["gamenight.training.algorithms.ppo.learner:PPO"],
    "league": ["gamenight.training.algorithms.ppo.league:League"],
    "lookahead": [
        "gamenight.training.algorithms.ntuple_td.learner:NTupleTD",
        "gamenight.training.algorithms.afterstate_td.learner:AfterstateTD",
    ],
    "sb3": ["gamenight.training.sb3.learner:Sb3PPO"],
}


def algorithm_for(
    algo: str, game: Game, network: str | None = None, keys: Collection[str] = ()
) -> type[Algorithm[Any]]:
    """With `network`, the class that trains that one, as a stored run needs. `keys` are a new run's."""
    if is_own_algo(algo):
        return checked_algorithm(imported("algorithm", algo), algo)
    if algo not in ALGORITHMS:
        raise unknown("algo", algo, [*ALGORITHMS, AUTO, "MODULE:CLASS"])
    for kind in _classes(algo):
        if network in kind.network_names(game) if network else kind.suits(game, keys):
            return kind
    raise GamenightError(f"algo {algo} has no network {network or 'at all'} for {game.name}")


def checked_algorithm(kind: object, name: str) -> type[Algorithm[Any]]:
    if not (isinstance(kind, type) and issubclass(kind, Algorithm)):
        raise GamenightError(
            f"{name} is not an algorithm: that is a subclass of gamenight.training.kit.Algorithm"
        )
    if inspect.isabstract(kind):
        raise GamenightError(f"the algorithm {name} lacks {', '.join(sorted(kind.__abstractmethods__))}")
    if not (isinstance(kind.config_type, type) and issubclass(kind.config_type, RunConfig)):
        raise GamenightError(
            f"the config_type of {name} must be a subclass of RunConfig, not {quote(kind.config_type)}"
        )
    for method in ("make_network", "policy", "check"):
        if inspect.isfunction(inspect.getattr_static(kind, method, None)):
            raise GamenightError(f"{name}.{method} must be a @classmethod, since it is called without a run")
    return kind


def strongest_algo(game: Game) -> str:
    """That of the variant's champion. Without one, looking ahead wins where a game is prepared for it."""
    if shipped(game):
        return str(read_checkpoint(shipped_path(PRETRAINED, game)).description.config["algo"])
    is_prepared = patterns_of(game) or game.definition.turn or game.definition.facts
    return "lookahead" if is_prepared and not game.has_secrets else "selfplay"


def algos_that_train(network: str, game: Game) -> Iterator[str]:
    for algo in ALGORITHMS:
        if any(network in kind.network_names(game) for kind in _classes(algo)):
            yield algo


def _classes(algo: str) -> Iterator[type[Algorithm[Any]]]:
    return map(resolve_name, ALGORITHMS[algo])
