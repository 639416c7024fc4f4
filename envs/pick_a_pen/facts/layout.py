"""Where a sheet's facts go, and how their ids are laid out."""

import math
from collections.abc import Callable
from itertools import accumulate
from typing import NamedTuple

from gamenight.envs.kit import Floats, Ints, compiled

from ..position import NUMBERS, PENS, Sheet

SYMBOLS = NUMBERS + PENS  # a sheet's first slots: one for each number, then one for each colour
GRADES = 4


class SheetReader(NamedTuple):
    """What one level reads of one sheet. Its ids and slots begin at 0."""

    kinds: int
    slots: int
    describe: Callable[[Sheet, Ints, Floats], None]
    grades: Ints  # by the id of a symbol's fact: how welcome pens of that number or colour are


def blocks(first: int, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    """Ids come in blocks, each a small table laid out row by row. Where each starts, and the last ends."""
    return tuple(accumulate(map(math.prod, shapes), initial=first))


@compiled
def put(facts: Ints, amounts: Floats, slot: int, fact: int) -> None:
    facts[slot], amounts[slot] = fact, 1


@compiled
def clear(facts: Ints, amounts: Floats, first: int, count: int) -> None:
    for slot in range(first, first + count):
        facts[slot], amounts[slot] = 0, 0
