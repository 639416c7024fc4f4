"""Penk!, by Simone Luciani (Cranio Creations)."""

from gamenight.envs.kit import Board, GameDefinition, Turn

from . import notation, picture, pointing, render, turn
from .action_features import action_features
from .briefing import BRIEFING
from .encoders import encoders
from .facts import FACTS
from .options import PenkOptions, fill_setup
from .position import CELLS, CLOSED_TO_END, FACES, REROLLS, SIDE
from .rules import RULES


def _max_decisions(options: PenkOptions) -> int:
    # Every turn fills a cell, and the game goes on only while this many columns have a clear one.
    open_columns = SIDE - CLOSED_TO_END + 1
    return options.players * (CELLS - open_columns + 1) * (REROLLS + 1)


GAME = GameDefinition(
    name="penk",
    version=0,
    title="Penk!",
    summary=render.summary,
    options=PenkOptions,
    rules=RULES,
    fill_setup=fill_setup,
    actions=notation.actions,
    num_outcomes=FACES,
    max_decisions=_max_decisions,
    encoders=encoders,
    action_features=action_features,
    describe=notation.describe,
    text=render.text,
    board=Board(picture.draw, pointing.gestures, pointing.instruction),
    briefing=BRIEFING,
    turn=Turn(turn.stops, turn.back_up, turn.TABLE),
    facts=FACTS,
)
