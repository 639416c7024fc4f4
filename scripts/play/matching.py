"""From what a person typed to the legal moves that it may mean."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

_NEAR_MATCHES = 4
_LEAST_LIKENESS = 0.45


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\s,]+", text.casefold())


def named_move(typed: str, moves: Sequence[str]) -> str | None:
    """The move that is surely meant. No guess counts."""
    wanted, spelled = words_of(typed), [words_of(move) for move in moves]
    readings = [
        [words == wanted for words in spelled],
        ["".join(words) == "".join(wanted) for words in spelled],
    ]
    # A first word that all share may go, unless what is left could be a search or a number from the list.
    shares_verb = len({words[0] for words in spelled if len(words) > 1}) == 1
    if shares_verb and wanted and not typed.isdecimal() and len(moves_with(typed, moves)) < 2:
        readings.append(["".join(words[1:]) == "".join(wanted) for words in spelled])
    return next((moves[fits.index(True)] for fits in readings if sum(fits) == 1), None)


def moves_with(typed: str, moves: Sequence[str]) -> list[str]:
    """Those that have all the typed words or parts of words, in any order; the shortest first."""
    wanted = words_of(typed)
    found = [move for move in moves if _has_all(words_of(move), wanted)]
    found = found or [move for move in moves if "".join(words_of(move)).startswith("".join(wanted))]
    return sorted(found, key=lambda move: len(words_of(move)))


def _has_all(words: list[str], wanted: list[str]) -> bool:
    spare = list((Counter(words) - Counter(wanted)).elements())
    for part in (Counter(wanted) - Counter(words)).elements():
        # 1 is no part of 10, and a single letter is in too many words.
        fits = (word for word in spare if (part in word if len(part) > 1 else word.startswith(part)))
        if part.isdecimal() or (word := next(fits, None)) is None:
            return False
        spare.remove(word)
    return True


def near_matches(typed: str, moves: Sequence[str]) -> list[str]:
    """The likest first, judged without spaces, and with or without a move's first word."""
    wanted = "".join(words_of(typed))

    def likeness(move: str) -> float:
        return max(SequenceMatcher(None, "".join(words_of(move)[skip:]), wanted).ratio() for skip in (0, 1))

    likest = sorted(moves, key=likeness, reverse=True)[:_NEAR_MATCHES]
    return [move for move in likest if likeness(move) >= _LEAST_LIKENESS]


def examples(moves: Sequence[str], count: int) -> list[str]:
    """About `count` moves, spread over the first words and over the moves of each."""
    kinds: dict[str, list[str]] = {}
    for move in moves:
        kinds.setdefault(move.partition(" ")[0], []).append(move)
    each = max(1, count // len(kinds))
    spread = (
        kind[(len(kind) - 1) * step // max(1, each - 1)] for kind in kinds.values() for step in range(each)
    )
    return list(dict.fromkeys(spread))[:count]
