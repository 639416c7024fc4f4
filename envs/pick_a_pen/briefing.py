"""What a language model is told of Pick a Pen beyond its rules. These words are part of `prompt-v1`."""

from gamenight.envs.kit import Briefing

from .options import PickAPenOptions

_LEVELS = {
    1: "`R3x` is crossed out, and the box at the end of a row holds that row's points.",
    2: "The boxes at the ends of the rows and below the columns are open as `[ ]`, crossed out as `[x]`, or "
    "scored as `[7]`. Your score is the sum of your boxes and any bonus. A line is scored only once, so "
    "scoring it early gives up the numbers that you would add later. Right after you write, you may be "
    "asked for `score row`, `score column`, `score both` or `score none`, which are about the lines through "
    "that cell.",
    3: "A run is a stretch of neighbouring cells of one line, without a gap. The boxes at the ends of the "
    "rows and below the columns hold each line's points as it stands, and your score is their sum.",
}


def _guide(options: PickAPenOptions) -> str:
    return (
        "Turns go up the seats and round again, and a reroll does not change that order. A pen that you "
        "leave can be taken by the next player. You write only on your own sheet, and must take a pen even "
        "if it hurts.\n"
        "`take red r1c2` writes the red pen's number in row 1, column 2. On a sheet, `.` is empty, and `R3` "
        f"is a red 3; O, G, B and P are the other colours. {_LEVELS[options.level]}"
    )


BRIEFING = Briefing(_guide, history_lines=0)
