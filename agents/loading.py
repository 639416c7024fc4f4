"""From an agent's name to the agent."""

import inspect
import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from gamenight import checkpoints
from gamenight.agents.agent import Agent, RandomAgent
from gamenight.agents.baseline import BaselineAgent
from gamenight.agents.baselines import baselines_of
from gamenight.agents.checkpoint import read_checkpoint
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.search.agent import DEFAULT_SIMULATIONS, MAX_SIMULATIONS, SearchAgent
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.errors import quote, unknown
from gamenight.envs.core.game import as_game
from gamenight.envs.core.streams import checked_seed

AgentSpec = str | os.PathLike[str] | Agent

_FACTORY = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)")


def agent_names(game: Game) -> list[str]:
    return ["random", *baselines_of(game.name), "search", *["pretrained"] * _shipped_path(game).is_file()]


def _shipped_path(game: Game) -> Path:
    return Path(checkpoints.__file__).with_name(f"{game.variant}.safetensors")


def _shipped(game: Game) -> Path:
    if not _shipped_path(game).is_file():
        raise GamenightError(f"no pretrained policy ships for {game.variant}; train one, and give its path")
    return _shipped_path(game)


def load_agent(agent: AgentSpec, game: Game | str, seed: int | None = None) -> Agent:
    """A built-in agent by name, a checkpoint by path, or your own by `module:factory`.

    An object that already has `act` is returned as it is.
    """
    game, seed = as_game(game), checked_seed(seed)
    if not isinstance(agent, str | os.PathLike):
        return _checked(agent, quote(agent))
    text = os.fspath(agent).strip()
    name = text.lower() if isinstance(agent, str) else ""
    if name == "random":
        return RandomAgent(name, game, seed)
    for kind, baseline in baselines_of(game.name).items():
        if name in (kind, f"{kind}-v{baseline.version}"):
            return BaselineAgent(kind, game, seed, baseline)
    if name == "pretrained":
        return PolicyAgent(name, game, seed, read_checkpoint(_shipped(game)))
    if _is_search(name):
        return _search(text, game, seed)
    if Path(text).suffix == ".safetensors" or "/" in text or os.path.exists(text):  # noqa: PTH110 (too long a name)
        return PolicyAgent(text, game, seed, read_checkpoint(Path(text)))
    if named := _FACTORY.fullmatch(text):
        return _from_factory(named[1], named[2], game, seed)
    raise unknown("agent", text, [*agent_names(game), "a checkpoint's path", "module:factory"])


def runs_code(name: str) -> bool:
    """Whether `load_agent` could take this name for a `module:factory`."""
    return bool(_FACTORY.fullmatch(name.strip())) and not _is_search(name)


def _is_search(name: str) -> bool:
    return name.partition(":")[0].strip().lower() == "search"


def _search(text: str, game: Game, seed: int) -> SearchAgent:
    parts = [part.strip() for part in text.split(":", 2)]  # a path may hold a colon of its own
    budget = parts[1] if len(parts) > 1 else str(DEFAULT_SIMULATIONS)
    if not re.fullmatch(r"[0-9]{1,18}", budget) or not all(parts):
        raise GamenightError(
            f"cannot read the agent {quote(text)}: write search, search:N, search:N:PATH or "
            f"search:N:pretrained, with N simulations from 1 to {MAX_SIMULATIONS}"
        )
    name, guide = f"search:{int(budget)}", None
    if len(parts) == 3:
        path = _shipped(game) if parts[2].lower() == "pretrained" else Path(parts[2])
        name, guide = f"{name}:{parts[2]}", PolicyAgent(parts[2], game, seed, read_checkpoint(path))
    return SearchAgent(name, game, seed, int(budget), guide)


def _from_factory(module: str, attribute: str, game: Game, seed: int) -> Agent:
    name = f"{module}:{attribute}"
    try:
        factory: Any = import_module(module)
        for part in attribute.split("."):
            factory = getattr(factory, part)
    except Exception as error:
        raise GamenightError(f"cannot load agent {name}: {type(error).__name__}: {error}") from error
    if not callable(factory) or (isinstance(factory, Agent) and not inspect.isclass(factory)):
        return _checked(factory, name)
    args, kwargs = _arguments_for(factory, name, {"game": game, "seed": seed})
    try:
        made = factory(*args, **kwargs)
    except Exception as error:
        raise GamenightError(f"{name} raised {type(error).__name__}: {error}") from error
    return _checked(made, f"what {name} returned")


def _arguments_for(factory: Any, name: str, offered: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """A parameter that has a default keeps it, unless it is called `game` or `seed`."""
    try:
        parameters = list(inspect.signature(factory).parameters.values())
    except ValueError:  # some built-in callables have none
        parameters = []
    unnamed = [value for key, value in offered.items() if key not in (one.name for one in parameters)]
    args, kwargs = [], {}
    for one in parameters:
        needed = one.default is one.empty and one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        if one.name not in offered and not needed:
            continue
        if one.name not in offered and (not unnamed or one.kind is one.KEYWORD_ONLY):
            raise GamenightError(f"{name} must take (game, seed), (game) or no arguments")
        value = offered[one.name] if one.name in offered else unnamed.pop(0)
        if one.kind is one.POSITIONAL_ONLY:
            args.append(value)
        else:
            kwargs[one.name] = value
    return args, kwargs


def _checked(agent: object, name: str) -> Agent:
    if not isinstance(agent, Agent) or inspect.isclass(agent):
        raise GamenightError(f"{name} is not an agent: an agent is an object with a method act(view)")
    return agent
