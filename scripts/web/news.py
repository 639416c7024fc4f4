"""A seat's history as a list for people: who did what, with a run of rolls or deals on one line."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from gamenight.envs import Game

_DECISION = re.compile(r"(?:seat |p)(\d+): (.*)")
_ABOUT_A_SEAT = re.compile(r"seat|p\d+\S*|you")


def told(game: Game, seat: int | None, lines: Sequence[str]) -> list[dict[str, Any]]:
    """Each item has its `text`, and the `seat` that decided, if its line names one."""
    board, items = game.definition.board, list[dict[str, Any]]()
    glossed = (board.gloss(line, seat) for line in lines) if board else lines
    for word, run in groupby(filter(None, glossed), _first_word):
        if _ABOUT_A_SEAT.fullmatch(word):
            items += map(_item, run)
        else:
            rests = (line.removeprefix(word) for line in run)
            items.append({"seat": None, "text": word + ",".join(rests)})
    return items


def _first_word(line: str) -> str:
    return line.partition(" ")[0]


def _item(line: str) -> dict[str, Any]:
    found = _DECISION.fullmatch(line)
    return {"seat": int(found[1]), "text": found[2]} if found else {"seat": None, "text": line}
