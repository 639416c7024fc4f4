"""From an agent's name to the agent."""

import inspect
import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from gamenight.agents.agent import Agent, RandomAgent
from gamenight.agents.baseline import BaselineAgent, baselines_of
from gamenight.agents.checkpoint import POLICY_FILE, Checkpoint, read_checkpoint_for
from gamenight.agents.dispatch import Player
from gamenight.agents.generators import OwnGenerators
from gamenight.agents.language.llm import Llm, is_llm
from gamenight.agents.networks.afterstate.turn_search import MAX_SIMULATIONS
from gamenight.agents.policy import PolicyAgent
from gamenight.agents.pretrained import (
    PRETRAINED,
    is_bare,
    is_pretrained,
    newest,
    pinned,
    shipped,
    shipped_path,
)
from gamenight.agents.search.agent import DEFAULT_SIMULATIONS, SearchAgent, policy_behind
from gamenight.envs import Game, GamenightError
from gamenight.envs.core.game import as_game
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import quote, unknown

_FACTORY = re.compile(r"(?P<code>[A-Za-z_][\w.]*:[A-Za-z_][\w.]*)(?::.+)?")

_SUFFIX = ".safetensors"


@dataclass(frozen=True)
class AgentSource:
    """What a name stood for when it was looked up. It makes that agent again, here or in another process."""

    name: str
    make: Callable[[Game, int | None], Agent]
    is_factory: bool = False
    is_object: bool = False
    is_built_in: bool = False  # and needs no file of the user's
    pretrained: str | None = None  # what a bare `pretrained` in the name stood for

    @property
    def can_change(self) -> bool:
        return self.is_factory or self.is_object

    def factory(self) -> object:
        return imported("agent", _parts(self.name.strip())[0]) if self.is_factory else None

    def player(self, game: Game, seed: int | None) -> Player:
        if not self.is_factory:
            return Player(self.name, self.make(game, seed), pretrained=self.pretrained)
        generators, seed = OwnGenerators(), checked_seed(seed)
        return Player(self.name, generators.call_factory(partial(self.make, game, seed), seed), generators)


AgentSpec = str | os.PathLike[str] | Agent | AgentSource


def load_agent(agent: AgentSpec, game: Game | str, seed: int | None = None) -> Agent:
    """A built-in agent by name, a checkpoint by path, a language model by `llm:MODEL`, or `module:factory`.

    In `module:factory:TEXT`, the text is the factory's `argument`. An object that already has `act` is
    returned as it is.
    """
    game = as_game(game)
    return source_of(agent, game).player(game, None if seed is None else checked_seed(seed)).agent


def source_of(agent: AgentSpec, game: Game, pretrained_version: int | None = None) -> AgentSource:
    """What is resumed gives the `pretrained_version` that it was begun with."""
    if isinstance(agent, AgentSource):
        return agent
    if not isinstance(agent, str | os.PathLike):
        name = str(getattr(agent, "name", type(agent).__name__))
        make, policy = partial(_itself, _checked(agent, quote(agent))), policy_behind(agent)
        return AgentSource(name, make, is_object=True, pretrained=policy.stands_for if policy else None)
    given = os.fspath(agent)
    text = given.strip()
    if isinstance(agent, str) and _is_built_in(text, game):
        _refuse_if_also_a_run(text)
        return replace(built_in(given, game, pretrained_version), is_built_in=not files_of(text, game))
    if isinstance(agent, str) and is_llm(text):
        llm = Llm.named(text)
        return AgentSource(llm.name, llm.agent)
    exists = os.path.exists(text)  # noqa: PTH110, which raises for too long a name
    if (factory := _FACTORY.fullmatch(text)) and not exists and not factory["code"].endswith(_SUFFIX):
        return AgentSource(given, partial(_from_factory, text), is_factory=True)
    if exists or Path(text).suffix == _SUFFIX or "/" in text:
        return AgentSource(given, partial(_policy, text, read_checkpoint_for(game, Path(text), text)))
    raise unknown("agent", text, [*agent_names(game), "a checkpoint's path", "llm:MODEL", "module:factory"])


def built_in(given: str, game: Game, pretrained_version: int | None = None) -> AgentSource:
    """The built-in agent of that name, whatever the working folder holds."""
    name = given.strip().lower()
    if name == "random":
        return AgentSource(given, partial(RandomAgent, name))
    if is_bare(name):
        version = newest(game) if pretrained_version is None else pretrained_version
        make = partial(_under_bare_name, built_in(pinned(given, version), game).make, version)
        return AgentSource(given, make, pretrained=pinned(PRETRAINED, version))
    if is_pretrained(name):
        checkpoint = read_checkpoint_for(game, shipped_path(name, game), name)
        return AgentSource(given, partial(_policy, name, checkpoint))
    if _is_search(name):
        return AgentSource(given, _search_maker(given.strip(), game))
    return AgentSource(given, partial(_baseline, _baseline_kinds(game)[name]))


def agent_names(game: Game) -> list[str]:
    older = [pinned(PRETRAINED, version) for version in shipped(game)][:-1]
    return ["random", *baselines_of(game), "search", *[PRETRAINED] * bool(shipped(game)), *older]


def canonical_name(text: str, game: Game) -> str:
    """Equal for two ways of writing one agent."""
    text = text.strip()
    if not _is_built_in(text, game):
        return text if runs_code(text) else os.path.abspath(text.removesuffix(POLICY_FILE))  # noqa: PTH100
    name = pinned(text.lower(), newest(game))
    return f"search:{DEFAULT_SIMULATIONS}" if name == "search" else _baseline_kinds(game).get(name, name)


def runs_code(name: str) -> bool:
    """Whether it could be a `module:factory`, or a model that costs money. No file may make us load those."""
    return is_llm(name) or (bool(_FACTORY.fullmatch(name.strip())) and not _is_search(name))


def files_of(name: str, game: Game) -> list[Path]:
    """The user's checkpoint that a name would load, if any. The name must not be a `module:factory`."""
    text = name.strip()
    if not _is_built_in(text, game):
        return [Path(text)]
    return [Path(guide.strip()) for guide in text.split(":", 2)[2:] if not is_pretrained(guide)]


def _is_built_in(text: str, game: Game) -> bool:
    return text.lower() in ("random", *_baseline_kinds(game)) or is_pretrained(text) or _is_search(text)


def _is_search(name: str) -> bool:
    return name.partition(":")[0].strip().lower() == "search"


def _refuse_if_also_a_run(name: str) -> None:
    if os.path.isfile(Path(name, POLICY_FILE)):  # noqa: PTH113, which never raises
        raise GamenightError(
            f"{name} is both a built-in agent and a run's folder here; "
            f"write ./{name} for the run, or rename the folder"
        )


def _baseline_kinds(game: Game) -> dict[str, str]:
    """Each baseline, by its name with and without its version."""
    versioned = {f"{kind}-v{baseline.version}": kind for kind, baseline in baselines_of(game).items()}
    return versioned | {kind: kind for kind in versioned.values()}


def checkpoint_path(name: str, game: Game) -> Path:
    """For arguments that take a path or `pretrained`."""
    if not is_pretrained(name):
        return Path(name)
    _refuse_if_also_a_run(name)
    return shipped_path(name, game)


def _itself(agent: Agent, game: Game, seed: int | None) -> Agent:
    return agent


def _baseline(kind: str, game: Game, seed: int | None) -> Agent:
    return BaselineAgent(kind, game, seed, baselines_of(game)[kind])


def _policy(name: str, checkpoint: Checkpoint, game: Game, seed: int | None) -> PolicyAgent:
    return PolicyAgent(name, game, seed, checkpoint)


def _under_bare_name(
    make: Callable[[Game, int | None], Agent], version: int, game: Game, seed: int | None
) -> Agent:
    """Results and saved progress go by an object's name, so it keeps the one that it was asked for by."""
    agent = make(game, seed)
    policy = policy_behind(agent)
    assert policy
    assert isinstance(agent, PolicyAgent | SearchAgent)
    for named in (agent, policy):
        named.name = named.name.removesuffix(f"-v{version}")
    policy.stands_for = pinned(PRETRAINED, version)
    return agent


def _search_maker(text: str, game: Game) -> Callable[[Game, int | None], Agent]:
    parts = [part.strip() for part in text.split(":", 2)]  # a path may hold a colon of its own
    budget = parts[1] if len(parts) > 1 else str(DEFAULT_SIMULATIONS)
    if not re.fullmatch(r"[0-9]{1,18}", budget) or not all(parts):
        raise GamenightError(
            f"cannot read the agent {quote(text)}: write search, search:N, search:N:PATH or "
            f"search:N:pretrained, with N simulations from 1 to {MAX_SIMULATIONS}"
        )
    name = f"search:{int(budget)}"
    if len(parts) < 3:
        return partial(SearchAgent, name, simulations=int(budget))
    guide = partial(_policy, parts[2], read_checkpoint_for(game, checkpoint_path(parts[2], game), parts[2]))
    return partial(_guided_search, f"{name}:{parts[2]}", int(budget), guide)


def _guided_search(
    name: str,
    simulations: int,
    guide: Callable[[Game, int | None], PolicyAgent],
    game: Game,
    seed: int | None,
) -> Agent:
    return SearchAgent(name, game, seed, simulations, guide(game, seed))


def imported(what: str, name: str) -> Any:
    """What `module:name` stands for."""
    module, _, attribute = name.partition(":")
    try:
        return reduce(getattr, attribute.split("."), import_module(module))
    except Exception as error:
        raise GamenightError(f"cannot load {what} {name}: {type(error).__name__}: {error}") from error


def _parts(name: str) -> tuple[str, str | None]:
    module, attribute, *argument = name.split(":", 2)
    return f"{module}:{attribute}", argument[0] if argument else None


def _from_factory(name: str, game: Game, seed: int | None) -> Agent:
    code, argument = _parts(name)
    factory = imported("agent", code)
    if inspect.isclass(factory) and not issubclass(factory, Agent):
        factory = getattr(factory, "load_agent", factory)  # an algorithm's
    if not callable(factory) or (isinstance(factory, Agent) and not inspect.isclass(factory)):
        if argument is not None:
            raise GamenightError(f"{code} is no function, so it cannot be given {quote(argument)}")
        return _checked(factory, name)
    args, kwargs = _arguments_for(factory, code, {"game": game, "seed": seed}, argument)
    try:
        made = factory(*args, **kwargs)
    except Exception as error:
        raise GamenightError(f"{name} raised {type(error).__name__}: {error}") from error
    return _checked(made, f"what {name} returned")


def _arguments_for(
    factory: Any, name: str, offered: dict[str, Any], argument: str | None
) -> tuple[list[Any], dict[str, Any]]:
    """A parameter that has a default keeps it, unless it is called `game` or `seed`."""
    try:
        parameters = list(inspect.signature(factory).parameters.values())
    except ValueError:  # some built-in callables have none
        parameters = []
    unnamed = [value for key, value in offered.items() if key not in (one.name for one in parameters)]
    takes = next((one for one in parameters if one.name == "argument"), None)
    if argument is not None:
        if takes is None:
            raise GamenightError(f"{name} needs a parameter called argument, to be given {quote(argument)}")
        offered = offered | {"argument": argument}
    elif takes and takes.default is takes.empty:
        raise GamenightError(f"{name} needs its argument, such as a path: write {name}:ARGUMENT")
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
