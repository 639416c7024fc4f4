"""Pick a Pen: Hackers, by Reiner Knizia (999 Games, AMIGO)."""

from gamenight.envs.kit import Board, GameDefinition

from . import notation, picture, pointing, render
from .action_features import action_features
from .briefing import BRIEFING
from .draft import DRAFT
from .encoders import encoders
from .facts import facts
from .options import PickAPenOptions, fill_setup
from .position import NUMBERS
from .rules import RULES


def _max_decisions(options: PickAPenOptions) -> int:
    return options.players * options.rows * options.columns * (2 if options.level == 2 else 1)


GAME = GameDefinition(
    name="pick_a_pen",
    version=0,
    title="Pick a Pen: Hackers",
    summary=render.summary,
    options=PickAPenOptions,
    variants={f"pick_a_pen_level{level}": {"level": level} for level in (1, 2, 3)},
    rules=RULES,
    fill_setup=fill_setup,
    actions=notation.actions,
    num_outcomes=NUMBERS,
    max_decisions=_max_decisions,
    encoders=encoders,
    action_features=action_features,
    describe=notation.describe,
    text=render.text,
    board=Board(picture.draw, pointing.gestures, pointing.instruction),
    briefing=BRIEFING,
    facts=facts,
    draft=DRAFT,
)
