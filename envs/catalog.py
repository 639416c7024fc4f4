"""The games on offer, and their entries in other libraries' registries."""

import re
from functools import partial

import gymnasium
import pettingzoo

from gamenight.envs.adapters.aec import make
from gamenight.envs.adapters.parallel import parallel_env
from gamenight.envs.core import registry
from gamenight.envs.core.definition import GameDefinition
from gamenight.envs.support.errors import GamenightError, quote, whole_number

# Each is a name, a version of its rules, and where its definition is, beside this module.
_BUILT_IN = (
    ("pick_a_pen", 0, "pick_a_pen:GAME"),
    ("penk", 0, "penk:GAME"),
    ("super_hack_override", 0, "super_hack_override:GAME_V0"),
    ("super_hack_override", 1, "super_hack_override:GAME"),
    ("code_omega", 0, "code_omega:GAME"),
)
_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")


def _enter(name: str, version: int, game: GameDefinition | str) -> None:
    registry.add(name, version, game)
    game_id = f"{name}-v{version}"
    env_id = f"gamenight/{game_id}"
    # Both entries find the game by its id, so they serve a later definition of the same version too.
    if env_id in gymnasium.registry:
        return
    gymnasium.register(
        env_id,
        entry_point="gamenight.agents.one_seat:OneSeatEnv",
        vector_entry_point="gamenight.agents.one_seat:OneSeatVectorEnv",
        kwargs={"game": game_id},
    )
    if hasattr(pettingzoo, "register"):  # some libraries pin a PettingZoo from before its registry
        pettingzoo.register("aec", env_id, partial(make, game_id))
        pettingzoo.register("parallel", env_id, partial(parallel_env, game_id))


def register_game(definition: GameDefinition) -> None:
    """Offers a game of your own by its name, here and as `gamenight/NAME-vVERSION` in other libraries.

    Call it in the module that holds the game's options. Versions of one game stand side by side, and
    registering a version again replaces it.
    """
    if not isinstance(definition, GameDefinition):
        raise GamenightError(f"register_game takes a GameDefinition, not {quote(definition)}")
    name = definition.name
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise GamenightError(
            f"a game's name is 1 to 64 of a-z, 0-9 and _, starting with a letter, not {quote(name)}"
        )
    if registry.is_built_in(name):
        raise GamenightError(f"{name} is a built-in game; choose another name")
    registry.load_installed(name)  # now, or it would later replace this one
    _enter(name, whole_number("a game's version", definition.version, 0, 10**6), definition)


def register_built_in_games() -> None:
    for name, version, place in _BUILT_IN:
        _enter(name, version, f"gamenight.envs.{place}")
