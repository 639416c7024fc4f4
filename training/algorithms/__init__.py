"""The learning algorithms, and the table from a config's `algo` to its class."""

from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

from gamenight.envs import Game, GamenightError
from gamenight.envs.support.errors import one_of
from gamenight.training.algorithms.base import Algorithm

# Each name has one or more classes. A game gets the first that has a network for it.
ALGORITHMS = {
    "selfplay": ["gamenight.training.algorithms.ppo.learner:PPO"],
    "league": ["gamenight.training.algorithms.ppo.league:League"],
    "lookahead": [
        "gamenight.training.algorithms.ntuple_td.learner:NTupleTD",
        "gamenight.training.algorithms.afterstate_td.learner:AfterstateTD",
    ],
    "sb3": ["gamenight.training.sb3.learner:Sb3PPO"],
}


def algorithm_for(algo: str, game: Game, network: str | None = None) -> type[Algorithm[Any]]:
    """With `network`, the class that trains that one, as a stored run needs."""
    for kind in _classes(one_of("algo", algo, ALGORITHMS)):
        names = kind.network_names(game)
        if network in names if network else names:
            return kind
    raise GamenightError(f"algo {algo} has no network {network or 'at all'} for {game.name}")


def algo_that_trains(network: str, game: Game) -> str | None:
    """The first algorithm whose new runs could start from a checkpoint of that network."""
    return next(
        (algo for algo in ALGORITHMS if algorithm_for(algo, game).network_names(game)[-1] == network), None
    )


def _classes(algo: str) -> Iterator[type[Algorithm[Any]]]:
    return map(resolve_name, ALGORITHMS[algo])
