"""Code Omega, by Grzegorz Rejchtman (Schmidt Spiele)."""

from gamenight.envs.code_omega import notation, picture, render
from gamenight.envs.code_omega.action_features import action_features
from gamenight.envs.code_omega.encoders import encoders
from gamenight.envs.code_omega.options import CodeOmegaOptions, fill_setup
from gamenight.envs.code_omega.position import BOARDS, MOST_DICE
from gamenight.envs.code_omega.rules import RULES
from gamenight.envs.kit import GameDefinition


def _max_decisions(options: CodeOmegaOptions) -> int:
    return options.most_rounds * options.players * (2 * options.timer + MOST_DICE)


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
    picture=picture.picture,
    recount=notation.recount,
)
