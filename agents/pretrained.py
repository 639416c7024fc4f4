"""The shipped policies, by name: `pretrained` is a variant's newest, and `pretrained-v0` its first."""

import re
from pathlib import Path

from gamenight import checkpoints
from gamenight.envs import Game, GamenightError

PRETRAINED = "pretrained"

_NAME = re.compile(r"pretrained(?:-v([0-9]{1,7}))?")
_BARE = re.compile(r"(search\s*:[^:]*:\s*)?pretrained")


def is_pretrained(name: str) -> bool:
    return bool(_NAME.fullmatch(name.strip().lower()))


def is_bare(name: str) -> bool:
    """Whether the agent is `pretrained`, or a search guided by it, without a version."""
    return bool(_BARE.fullmatch(name.strip().lower()))


def pinned(name: str, version: int) -> str:
    """An agent's name, with that version if it lacks one."""
    return f"{name.strip()}-v{version}" if is_bare(name) else name


def version_of(stored: object) -> int:
    """That of what a file says `pretrained` stood for. One that does not say means v0."""
    found = _NAME.fullmatch(str(stored))
    return int(found[1] or 0) if found else 0


def shipped(game: Game) -> dict[int, Path]:
    """By version, with the newest last."""
    paths = Path(checkpoints.__file__).parent.glob(f"{game.variant}-v[0-9]*.safetensors")
    return dict(sorted((int(path.stem.rpartition("-v")[2]), path) for path in paths))


def newest(game: Game) -> int:
    return max(shipped(game), default=0)


def shipped_path(name: str, game: Game) -> Path:
    paths = shipped(game)
    if not paths:
        raise GamenightError(f"no pretrained policy ships for {game.variant}; train one, and give its path")
    version = int(name.strip().lower().partition("-v")[2] or max(paths))
    if version not in paths:
        there = ", ".join(f"v{number}" for number in paths)
        raise GamenightError(f"there is no pretrained-v{version} for {game.variant} here, only {there}")
    return paths[version]
