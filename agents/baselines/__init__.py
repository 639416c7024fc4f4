"""Each game's hand-written players. A module named after the game lists them in `BASELINES`."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gamenight.agents.baseline import Baseline

_added: dict[str, dict[str, "Baseline"]] = {}


def register_baseline(game: str, name: str, baseline: "Baseline") -> None:
    """Makes `load_agent(name, ...)` work for a game of your own."""
    _added.setdefault(game, {})[name.lower()] = baseline


def baselines_of(game: str) -> dict[str, "Baseline"]:
    module = f"{__name__}.{game}"
    built_in: dict[str, Baseline] = import_module(module).BASELINES if find_spec(module) else {}
    return _added.get(game, {}) | built_in
