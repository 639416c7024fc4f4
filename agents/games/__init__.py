"""What each game adds to the agents: its baselines, and its patterns for learning.

One of ours has a package here under its name, which registers those as an outside game's module would.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Generic, TypeVar

from gamenight.envs import Game
from gamenight.envs.core import registry

T = TypeVar("T")


class PerGame(Generic[T]):
    """Named things for each game. Those added under a bare name serve all of that game's versions."""

    def __init__(self) -> None:
        self._added: dict[tuple[str, int | None], dict[str, T]] = {}

    def add(self, game_id: str, name: str, thing: T) -> None:
        registry.load_installed(registry.split(game_id)[0])  # now, or its own would later replace this
        self._added.setdefault(registry.split(game_id), {})[name] = thing

    def of(self, game: Game) -> dict[str, T]:
        _import_ours(game.name)
        return self._added.get((game.name, None), {}) | self._added.get((game.name, game.version), {})

    def is_taken(self, game_id: str, name: str) -> bool:
        """Whether a version of a built-in game has that name already."""
        game = registry.split(game_id)[0]
        if not registry.is_built_in(game):
            return False
        _import_ours(game)
        wanted = registry.split(game_id)[1]
        versions = registry.versions(game) if wanted is None else [wanted]
        return any(name in self._added.get((game, version), {}) for version in (None, *versions))


def _import_ours(game: str) -> None:
    if registry.is_built_in(game) and find_spec(package := f"{__name__}.{game}"):
        import_module(package)
