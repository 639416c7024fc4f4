"""Each game's hand-written players. A module named after the game lists them in `BASELINES`."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from gamenight.envs import GamenightError

if TYPE_CHECKING:
    from gamenight.agents.baseline import Baseline

_added: dict[str, dict[str, "Baseline"]] = {}


def register_baseline(game: str, name: str, baseline: "Baseline") -> None:
    """Makes `load_agent(name, ...)` work for a game of your own."""
    if name.lower() in ("random", "search", "pretrained", *_built_in(game)):
        raise GamenightError(f"{game} already has an agent called {name.lower()}; choose another name")
    _added.setdefault(game, {})[name.lower()] = baseline


def baselines_of(game: str) -> dict[str, "Baseline"]:
    return _added.get(game, {}) | _built_in(game)


def _built_in(game: str) -> dict[str, "Baseline"]:
    module = f"{__name__}.{game}"
    return import_module(module).BASELINES if find_spec(module) else {}
