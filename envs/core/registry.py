"""The games by name. A game's package is imported when it is first asked for."""

from importlib import import_module

from gamenight.envs.core.definition import GameDefinition
from gamenight.envs.support.errors import one_of

_games: dict[str, GameDefinition | str] = {}


def add(name: str, game: GameDefinition | str) -> None:
    """`game` is a definition, or the name of a module that holds one as `GAME`."""
    _games[name] = game


def names() -> list[str]:
    return list(_games)


def definition(name: str) -> GameDefinition:
    game = _games[one_of("game", name, _games)]
    found: GameDefinition = import_module(game).GAME if isinstance(game, str) else game
    return found
