"""Code Omega, by Grzegorz Rejchtman (Schmidt Spiele)."""

from gamenight.envs.kit import Board, GameDefinition

from . import notation, picture, pointing, render
from .action_features import action_features
from .briefing import BRIEFING
from .components import BOARDS, MOST_DICE
from .encoders import encoders
from .options import CodeOmegaOptions, fill_setup
from .position import RACING, Position, Setup
from .rules import RULES


def _max_decisions(options: CodeOmegaOptions) -> int:
    return options.most_rounds * options.players * (2 * options.timer + MOST_DICE)


def _racers_to_move(position: Position, setup: Setup) -> int:
    return (int(position.racing) >> int(position.player)).bit_count() if position.phase == RACING else 1


GAME = GameDefinition(
    name="code_omega",
    version=0,
    title="Code Omega",
    summary=render.summary,
    options=CodeOmegaOptions,
    variants={f"code_omega_{side}": {"side": side} for side in ("easy", "hard")},
    rules=RULES,
    fill_setup=fill_setup,
    actions=notation.actions,
    num_outcomes=BOARDS,
    max_decisions=_max_decisions,
    encoders=encoders,
    action_features=action_features,
    describe=notation.describe,
    text=render.text,
    open_text=render.text,
    board=Board(picture.draw, pointing.gestures, pointing.instruction, notation.gloss),
    briefing=BRIEFING,
    recount=notation.recount,
    simultaneous=_racers_to_move,
)
