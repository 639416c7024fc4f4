"""The games on offer, and their entries in other libraries' registries."""

from functools import partial

import pettingzoo

from gamenight.envs.adapters.aec import make
from gamenight.envs.core import registry
from gamenight.envs.core.definition import GameDefinition

# Each name is a package beside this module; each number is the version of its rules.
_BUILT_IN = {
    "pick_a_pen": 0,
}


def _enter(name: str, version: int, game: GameDefinition | str) -> None:
    registry.add(name, game)
    if hasattr(pettingzoo, "register"):  # some libraries pin a PettingZoo from before its registry
        pettingzoo.register("aec", f"gamenight/{name}-v{version}", partial(make, name))


def register_built_in_games() -> None:
    for name, version in _BUILT_IN.items():
        _enter(name, version, f"gamenight.envs.{name}")
