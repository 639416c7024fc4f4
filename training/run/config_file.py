"""The `config.toml` that repeats a run."""

import hashlib
import itertools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from gamenight.agents.checkpoint import CUSTOM, Description
from gamenight.envs.support.errors import printable
from gamenight.envs.support.files import write_atomically, writing
from gamenight.training.config.merge import pinned_names

_LARGEST = 2**20  # bytes, as for any config


def write_config(folder: Path, trained: Description) -> None:
    """A file that a user has written or edited is left alone, and the next free name is taken."""
    body = _text(trained).encode()
    names = itertools.chain(["config.toml"], (f"config-{number}.toml" for number in itertools.count(2)))
    path = next(path for name in names if _is_free(path := folder / name))
    write_atomically(path, _heading(body) + body)


def _text(trained: Description) -> str:
    config = trained.config | {"temperature": trained.temperature}
    config |= pinned_names(config, trained.pretrained_version)
    notes = []
    if config["minutes"] and trained.steps:
        notes.append(f"The run was given {config['minutes']:g} minutes, and took these steps.")
        config |= {"minutes": None, "steps": trained.steps}
    own = [
        name.removeprefix(CUSTOM) for name in (trained.network, trained.encoder) if name.startswith(CUSTOM)
    ]
    if own:
        notes.append(f"It also needs your own {' and '.join(own)}.")
    return "".join(f"# {printable(note)}\n" for note in notes) + tomli_w.dumps(_without_none(config))


def _without_none(table: Mapping[str, Any]) -> dict[str, Any]:
    """TOML has no null."""
    kept = {key: value for key, value in table.items() if not _holds_none(value)}
    return {key: _without_none(value) if isinstance(value, Mapping) else value for key, value in kept.items()}


def _holds_none(value: Any) -> bool:
    return value is None or (isinstance(value, list) and any(map(_holds_none, value)))


def _heading(body: bytes) -> bytes:
    digest = hashlib.sha256(body).hexdigest()[:12]
    return f"# Give this file to `gamenight train --config` to repeat the run. ({digest})\n".encode()


def _is_free(path: Path) -> bool:
    with writing(path):
        if not path.exists():
            return True
        if not path.is_file() or path.stat().st_size > _LARGEST:
            return False
        heading, newline, body = path.read_bytes().partition(b"\n")
    return heading + newline == _heading(body)
