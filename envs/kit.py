"""All that a game imports, ours too. `docs/adding-a-game.md` walks through one."""

from gamenight.envs.compiler.bits import as_words, has, lowest, size
from gamenight.envs.compiler.jit import compiled
from gamenight.envs.core.definition import (
    CHANCE,
    TERMINAL,
    ActionBlock,
    BasePosition,
    BaseSetup,
    Board,
    Briefing,
    Draft,
    Encoding,
    Facts,
    GameDefinition,
    Gesture,
    Rules,
    Turn,
    TurnTable,
)
from gamenight.envs.core.encoder import fraction
from gamenight.envs.core.fields import Record, dtype_of, feature, field
from gamenight.envs.core.moves import listed
from gamenight.envs.core.seats import highest, seat_after, steps_to
from gamenight.envs.core.settings import Options
from gamenight.envs.core.streams import MAX_SEED, Stream, below, uniform, weighted
from gamenight.envs.drawing import scenery, style
from gamenight.envs.drawing.canvas import Canvas
from gamenight.envs.drawing.raster import Pixels
from gamenight.envs.drawing.style import Box
from gamenight.envs.support.arrays import Flags, Floats, Ints, Records

__all__ = [
    "CHANCE",
    "MAX_SEED",
    "TERMINAL",
    "ActionBlock",
    "BasePosition",
    "BaseSetup",
    "Board",
    "Box",
    "Briefing",
    "Canvas",
    "Draft",
    "Encoding",
    "Facts",
    "Flags",
    "Floats",
    "GameDefinition",
    "Gesture",
    "Ints",
    "Options",
    "Pixels",
    "Record",
    "Records",
    "Rules",
    "Stream",
    "Turn",
    "TurnTable",
    "as_words",
    "below",
    "compiled",
    "dtype_of",
    "feature",
    "field",
    "fraction",
    "has",
    "highest",
    "listed",
    "lowest",
    "scenery",
    "seat_after",
    "size",
    "steps_to",
    "style",
    "uniform",
    "weighted",
]
