"""What a language model is told of Penk! beyond its rules. These words are part of `prompt-v1`."""

from collections.abc import Sequence

from gamenight.envs.kit import Briefing

from .actions import FIRST_MARK, FIRST_STRIKE
from .dice import NO_DICE
from .marks import MARKS
from .notation import describe, spell_hand
from .options import PenkOptions
from .position import Position, Setup


def _guide(options: PenkOptions) -> str:
    return (
        "Each die shows 1 to 5 or J with equal chances. A sheet's row `3x` needs three dice, and its column "
        "`5s` needs them to be 5s; the number in a cell is what the cell is worth.\n"
        "- `keep 3 3 J` keeps those dice and rerolls the others, and `keep none` rerolls all. A die that "
        "you kept may be rerolled next time.\n"
        "- `mark 1x2 3x5` marks the cell for one 2 and the cell for three 5s. It ends your turn, even if "
        "rerolls are left. Dice may be left over, and two cells may share a column.\n"
        "- `strike 4` crosses out the clear cells of your column of 4s, and ends your turn.\n"
        "Each row, and each column, with at least three marks scores its marked cells, so a cell can count "
        "twice. The points shown are those of the sheet as it stands. A line with a crossed-out cell can "
        f"score, but is no Penk. Seat 0 begins each round and seat {options.players - 1} ends it, also the "
        "last."
    )


def _shortlist(position: Position, setup: Setup, actions: Sequence[int]) -> tuple[list[int], str]:
    """Every keep and every set of cells would be up to 143 lines."""
    sets = [one for one in actions if FIRST_MARK <= one < FIRST_STRIKE and len(MARKS[one - FIRST_MARK]) > 1]
    listed = [one for one in actions if one == NO_DICE or (one >= FIRST_MARK and one not in sets)]
    others = []
    if position.rerolls_left:
        example = describe(position, setup, max(one for one in actions if one < FIRST_MARK))
        others.append(
            f"`keep` and any one to five of your dice {spell_hand(position.hand)}, such as `{example}`"
        )
    if sets:
        others.append(
            "`mark` and two or three of the cells above, if each has dice of its own, such as "
            f"`{describe(position, setup, sets[-1])}`"
        )
    return listed, "\n".join(f"Also legal: {other}." for other in others)


BRIEFING = Briefing(_guide, shortlist=_shortlist, history_lines=0, any_order=True)
