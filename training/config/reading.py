"""Reading a config from TOML."""

import re
import tomllib
from pathlib import Path
from typing import Any

from gamenight.envs import GamenightError
from gamenight.envs.support.files import read_text

_MOST_MIB = 1
_MOST_DOTS = 16  # in a key. tomllib's time and memory grow with the square of their number.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:{_KEY_PART}\.){{{_MOST_DOTS}}}")


def read_config(path: Path) -> dict[str, Any]:
    """The keys that a file gives, in lower case."""
    text = read_text(path, "config", _MOST_MIB)
    try:
        if _DEEP_KEY.search(text):
            raise GamenightError(f"a key has {_MOST_DOTS} dots or more")
        return _lower_keys(tomllib.loads(text))
    except GamenightError as error:
        raise GamenightError(f"config {path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise GamenightError(f"config {path} is not valid TOML: {error}") from None


def _lower_keys(table: dict[str, Any]) -> dict[str, Any]:
    lowered: dict[str, Any] = {}
    for key, value in table.items():
        name = key.strip().lower().replace("-", "_")
        if name in lowered:
            raise GamenightError(f"{name} is given twice")
        lowered[name] = _lower_keys(value) if isinstance(value, dict) else value
    return lowered
