"""All that it takes to write a game of your own. `docs/adding-a-game.md` walks through one."""

from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import (
    CHANCE,
    TERMINAL,
    ActionBlock,
    BasePosition,
    BaseSetup,
    Encoding,
    Facts,
    GameDefinition,
    Rules,
    Turn,
)
from gamenight.envs.core.fields import Record, feature, field
from gamenight.envs.core.seats import highest, seat_after
from gamenight.envs.core.settings import Options
from gamenight.envs.core.streams import Stream, below
from gamenight.envs.support.arrays import Floats, Ints

__all__ = [
    "CHANCE",
    "TERMINAL",
    "ActionBlock",
    "BasePosition",
    "BaseSetup",
    "Encoding",
    "Facts",
    "Floats",
    "GameDefinition",
    "Ints",
    "Options",
    "Record",
    "Rules",
    "Stream",
    "Turn",
    "below",
    "compiled",
    "feature",
    "field",
    "highest",
    "seat_after",
]
