"""The strongest ready player of a game: the default opponent, and the giver of hints."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gamenight.agents.dispatch import Player
from gamenight.agents.loading import agent_names, built_in
from gamenight.agents.pretrained import PRETRAINED
from gamenight.envs import Game, GamenightError

_NOTING = threading.RLock()  # the warnings' filters belong to the whole process


class Champion(NamedTuple):
    name: str
    player: Player
    notes: list[str]  # why it is not `pretrained`, or may be weak


@contextmanager
def noting_warnings(notes: list[str]) -> Iterator[None]:
    """For the first page to show: printed at once, they would be wiped off the screen."""
    with _NOTING, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        yield
    notes += [f"{one.message}." for one in caught]


def champion_of(game: Game) -> Champion:
    names, notes = agent_names(game), list[str]()
    fault = f"no pretrained policy ships for {game.variant}"
    if PRETRAINED in names:
        try:
            with noting_warnings(notes):
                return Champion(PRETRAINED, built_in(PRETRAINED, game).player(game, None), notes)
        except GamenightError as error:
            fault = str(error)
    name = "expert" if "expert" in names else "search"
    return Champion(name, built_in(name, game).player(game, None), [f"{fault}, so {name} stands in."])
