"""Asking for what only an extra installs."""

from importlib import import_module
from importlib.util import find_spec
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


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    if missing := [name for name in modules if not find_spec(name)]:
        raise GamenightError(f'{purpose} needs {", ".join(missing)}: pip install "gamenight[{extra}]"')


def require_train_extra(*more: str) -> None:
    require_extra("train", "training", "torch", "tensorboard", "threadpoolctl", *more)
