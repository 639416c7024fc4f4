"""Super Hack Override, by Carla and Nick Kopp (Weird Giraffe Games)."""

from dataclasses import replace

from gamenight.envs.kit import Board, GameDefinition

from . import legend, notation, picture, pointing, render
from .action_features import action_features
from .briefing import BRIEFING
from .effects import FACTORIALS
from .encoders import encoders
from .history import recount
from .options import SizedOptions, SuperHackOverrideOptions, fill_setup, fill_setup_v0
from .position import MAX_PLAYERS
from .rules import RULES


def _max_decisions(options: SuperHackOverrideOptions) -> int:
    goggles = 5 + min(2, options.players - 1)  # execute, order, name, swap, for, and the Puppets
    monorail = 2 + options.players
    return options.turn_cap * max(goggles, monorail)


GAME = GameDefinition(
    name="super_hack_override",
    version=1,
    title="Super Hack Override",
    summary=render.summary,
    options=SizedOptions,
    variants={"super_hack_override": {"size": "full"}, "super_hack_override_small": {"size": "small"}},
    rules=RULES,
    fill_setup=fill_setup,
    actions=notation.actions,
    num_outcomes=int(FACTORIALS[MAX_PLAYERS]),
    max_decisions=_max_decisions,
    encoders=encoders,
    action_features=action_features,
    describe=notation.describe,
    text=render.text,
    open_text=render.text,
    board=Board(picture.draw, pointing.gestures, pointing.instruction, legend.gloss),
    briefing=BRIEFING,
    recount=recount,
    legend=legend.legend,
    remark=legend.remark,
    takes_policies_of=0,
)
GAME_V0 = replace(
    GAME,
    version=0,
    options=SuperHackOverrideOptions,
    variants={},
    fill_setup=fill_setup_v0,
    takes_policies_of=None,
)
