"""Level 3's tables of all that a line can look like."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby, product
from typing import NamedTuple

import numpy as np

from gamenight.envs.kit import Ints

from ..position import NUMBERS
from ..sheets import combination

BASE = NUMBERS + 1  # a line's code has its numbers, or its colours from 1, as digits; 0 is an empty cell
# What a match in an empty cell would do: 0 has no neighbour, 1 leaves the longest run as it is, 2 lengthens
# it for no points yet, and 3 to 5 gain at least 2, 4 and 6 points.
STAKES = 6

# A line's numbers, or its colours, renamed 1, 2, ... in order of appearance.
Shape = tuple[int, ...]


class LineTables(NamedTuple):
    """A line's `pair` is `first[code of its numbers] + rank[code of its colours]`."""

    first: Ints
    rank: Ints
    wanted: Ints  # by code, 3 bits a cell: the symbol that would make the longest run there
    ids: Ints  # by pair; a line and its mirror image share one
    stakes: Ints  # by pair, 6 bits a cell: the stake of its wanted number, and above it that of its colour


def renamed(cells: Iterable[int]) -> Shape:
    names = {0: 0}
    return tuple(names.setdefault(cell, len(names)) for cell in cells)


@cache
def longest_run(shape: Shape) -> int:
    return max((len(list(run)) for symbol, run in groupby(shape) if symbol), default=1)


@cache
def _matches(shape: Shape) -> list[tuple[int, int]]:
    """For each cell: the longest run after a match there, and the neighbour to match. (0, 0) for none."""
    found = []
    for place, cell in enumerate(shape):
        beside = [at for at in (place - 1, place + 1) if not cell and 0 <= at < len(shape) and shape[at]]
        runs = [(longest_run((*shape[:place], shape[at], *shape[place + 1 :])), at) for at in beside]
        found.append(max(runs, default=(0, 0)))
    return found


def _stake(run: int, grown: int, other_run: int) -> int:
    if grown <= run:
        return int(grown > 0)
    return 2 + min(3, (combination(grown, other_run) - combination(run, other_run)) // 2)


def _stakes(numbers: Shape, colours: Shape) -> int:
    bits = 0
    for kind, (own, other) in enumerate(((numbers, colours), (colours, numbers))):
        for place, (grown, _) in enumerate(_matches(own)):
            bits |= _stake(longest_run(own), grown, longest_run(other)) << 6 * place + 3 * kind
    return bits


@cache
def line_tables(length: int) -> LineTables:
    lines = list(product(range(BASE), repeat=length))
    places: dict[Shape, int] = {}
    shape_of = np.array([places.setdefault(renamed(line), len(places)) for line in lines])
    by_empty_cells: dict[tuple[bool, ...], list[Shape]] = {}
    for shape in places:
        by_empty_cells.setdefault(tuple(map(bool, shape)), []).append(shape)

    first, rank = np.zeros((2, len(places)), np.int16)
    pairs: list[tuple[Shape, Shape]] = []
    for filled, shapes in by_empty_cells.items():
        for index, shape in enumerate(() if all(filled) else shapes):  # a full line needs no facts
            first[places[shape]], rank[places[shape]] = len(pairs), index
            pairs += [(shape, colours) for colours in shapes]
    ids: dict[tuple[Shape, ...], int] = {}
    mirrored = [min(pair, tuple(renamed(shape[::-1]) for shape in pair)) for pair in pairs]

    matches = np.array([_matches(shape) for shape in places])[shape_of]
    symbols = np.take_along_axis(np.array(lines), matches[..., 1], 1) * (matches[..., 0] > 0)
    return LineTables(
        first[shape_of],
        rank[shape_of],
        (symbols @ 8 ** np.arange(length)).astype(np.int32),
        np.array([ids.setdefault(pair, len(ids)) for pair in mirrored], np.int16),
        np.array([_stakes(*pair) for pair in pairs], np.int64),
    )
