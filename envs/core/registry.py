"""The games by name and version. A game's package is imported when it is first asked for."""

import re
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name

from gamenight.envs.core.definition import GameDefinition
from gamenight.envs.support.errors import GamenightError, one_of, unknown

ENTRY_POINTS = "gamenight.games"

# A definition, or for one of ours its place, as `module:name`.
_games: dict[tuple[str, int], GameDefinition | str] = {}


def add(name: str, version: int, game: GameDefinition | str) -> None:
    _games[name, version] = game


def names() -> list[str]:
    """Those that are registered, and then those that installed packages offer."""
    return list(dict.fromkeys([*(name for name, _ in _games), *_installed()]))


def registered() -> list[str]:
    """Every version's id, such as `penk-v0`."""
    return [f"{name}-v{version}" for name, version in _games]


def is_built_in(name: str) -> bool:
    return any(known == name and isinstance(game, str) for (known, _), game in _games.items())


def split(game_id: str) -> tuple[str, int | None]:
    """The name and the version in `penk-v0`. A bare name has no version."""
    name = game_id.strip().lower()
    found = re.fullmatch(r"(.+)-v([0-9]{1,7})", name)
    return (found[1], int(found[2])) if found else (name, None)


def versions(name: str) -> list[int]:
    """Oldest first."""
    load_installed(name)
    found = sorted(version for known, version in _games if known == name)
    if not found and name in _installed():
        raise GamenightError(
            f"{_installed()[name].module} is the entry point of {name}, but does not register it"
        )
    if not found:
        raise unknown("game", name, names())
    return found


def definition(game_id: str) -> GameDefinition:
    """A bare name means the newest version."""
    name, version = split(game_id if isinstance(game_id, str) else one_of("game", game_id, names()))
    known = versions(name)
    if version is not None and version not in known:
        there = ", ".join(f"v{number}" for number in known)
        raise GamenightError(f"there is no {name}-v{version} here, only {there}")
    game = _games[name, known[-1] if version is None else version]
    found: GameDefinition = resolve_name(game) if isinstance(game, str) else game
    return found


def as_stored(game_id: str, stored: str) -> str:
    """What a name means when it is given with a stored thing: if it is bare, the `stored` id's version."""
    name, version = split(game_id)
    return stored if version is None and name == split(stored)[0] else game_id


@cache
def _installed() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=ENTRY_POINTS)}


def load_installed(name: str) -> None:
    """Imports an installed game's module, which registers it with its baselines."""
    entry = None if is_built_in(name) else _installed().get(name)
    try:
        if entry:
            import_module(entry.module)
    except Exception as error:
        raise GamenightError(f"cannot import the game {name}: {type(error).__name__}: {error}") from error
