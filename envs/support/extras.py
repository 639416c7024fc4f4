"""Importing what only the `render` extra installs."""

from importlib import import_module
from typing import Any

from gamenight.envs.support.errors import GamenightError


def from_render_extra(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise GamenightError(
            f'pictures need {package}, which is not installed: pip install "gamenight[render]"'
        ) from None
