"""Every puzzle that a set of strips allows, the held-out fifth, and the 32 boards dealt from them."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from itertools import combinations, cycle, islice, permutations
from typing import NamedTuple, TypeVar

import numpy as np

from .components import BOARDS, CODES, MAX_OFFSET, SEGMENTS, STRIPS

Strips = tuple[tuple[int, int], ...]  # each strip's two black segments
Shape = tuple[int, ...]  # each row's offset
Code = tuple[int, ...]  # strips, in ascending order
T = TypeVar("T")

_HELD_OUT_EVERY = 5


class Board(NamedTuple):
    shape: Shape
    codes: tuple[Code, ...]


def both_ways(strip: tuple[int, int]) -> tuple[int, int]:
    """A strip's black segments as bits: as it is named, and turned end for end."""
    return sum(1 << segment for segment in strip), sum(1 << SEGMENTS - 1 - segment for segment in strip)


@lru_cache(maxsize=16)
def puzzles(strips: Strips, rows: int) -> Mapping[Shape, list[Code]]:
    """For each shape with ascending offsets, the codes with exactly one solution. Row order changes none."""
    ways = np.array([both_ways(strip) for strip in strips], np.int32)
    ways[ways[:, 0] == ways[:, 1], 1] = 0  # turning a symmetric strip makes no second solution
    found = {}
    for shifts in combinations(range(1, MAX_OFFSET + 1), rows - 1):
        shape = (0, *shifts)
        lines = reduce(np.bitwise_and.outer, [ways.ravel() << offset for offset in shape])
        layouts = np.array(np.unravel_index(np.flatnonzero(lines != 0), lines.shape))
        used, solutions = np.unique(np.bitwise_or.reduce(1 << layouts // 2), return_counts=True)
        codes = used[(solutions == 1) & (np.bitwise_count(used) == rows)].tolist()
        found[shape] = [tuple(strip for strip in range(STRIPS) if code >> strip & 1) for code in codes]
    return found


def _shuffled(items: Iterable[T], key: str) -> list[T]:
    """Ordered by a digest, which no platform or library version can change."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{key} {item}".encode()).digest())


def _in_split(split: str, shape: Shape, codes: list[Code]) -> list[Code]:
    """A shape and its mirror image have the same codes, and hold out the same fifth of them."""
    if split == "all":
        return codes
    canonical = min(shape, tuple(sorted(max(shape) - offset for offset in shape)))
    held_out = set(_shuffled(codes, f"split {canonical}")[::_HELD_OUT_EVERY])
    return [code for code in codes if (code in held_out) == (split == "test")]


@lru_cache(maxsize=16)
def generate(strips: Strips, rows: int, split: str, seed: int) -> tuple[Board, ...]:
    """No shape comes twice before all have come once, nor any of a shape's codes, in whatever row order."""
    decks = {
        shape: cycle(_shuffled(_in_split(split, shape, codes), f"codes {seed} {shape}"))
        for shape, codes in puzzles(strips, rows).items()
        if len(codes) >= CODES
    }
    shapes = _shuffled((order for shape in decks for order in permutations(shape)), f"shapes {seed}")
    return tuple(
        Board(shape, tuple(islice(decks[tuple(sorted(shape))], CODES)))
        for shape in islice(cycle(shapes), BOARDS)
    )
