"""The strongest ready player of a game: the default opponent, and the giver of hints."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from gamenight.agents import Agent, load_agent
from gamenight.agents.agent import BatchAgent
from gamenight.agents.loading import agent_names
from gamenight.envs import Game, GamenightError

PRETRAINED = "pretrained"


class Champion(NamedTuple):
    name: str
    agent: Agent
    notes: list[str]  # why it is not `pretrained`, or may be weak


@contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """For the first page to show: printed at once, they would be wiped off the screen."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes += [f"{one.message}." for one in caught]


def champion_of(game: Game) -> Champion:
    names, notes = agent_names(game), list[str]()
    fault = f"no pretrained policy ships for {game.variant}"
    if PRETRAINED in names:
        try:
            with noting_warnings(notes):
                return Champion(PRETRAINED, load_agent(PRETRAINED, game), notes)
        except GamenightError as error:
            fault = str(error)
    name = "expert" if "expert" in names else "search"
    return Champion(name, load_agent(name, game), [f"{fault}, so {name} stands in."])


def reseed(agent: Agent, seed: int) -> None:
    """Makes a built-in agent's next choice independent of how many it has made in this process."""
    if isinstance(agent, BatchAgent):
        agent._rng = np.random.default_rng(seed)
