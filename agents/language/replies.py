"""Finding the move in a reply. Where a reply could mean two things it is refused, never guessed at."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import permutations

_MOST_REORDERED = 5  # words
_CHARACTERS_READ = 20_000  # from the end, where the conclusion is
# "Why this move:" and "reason for the action:" begin an explanation, not an answer.
# "Next move:" begins a plan.
_LABEL = re.compile(
    r"(?<!this )(?<!that )(?<!for the )(?<!next )\b(?:move|answer|action)[*_\"' ]{0,4}:[*_\s]*"
)
_REASON = re.compile(r"[.;(]|\b(?:because|since|as)\b")
_DOUBT = re.compile(
    r"\b(?:not|no|never|cannot|would|could|might|may|maybe|perhaps|if|unless|but|however|though|although"
    r"|instead|rather|avoid\w*|consider\w*|reject\w*|tempting|actually|wait|bad|weak|poor|worse|worst|risky"
    r"|waste\w*|mistake|wrong|illegal)\b|n['\N{RIGHT SINGLE QUOTATION MARK}]t\b|\?"
)
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S|\n")
# What may stand inside a move without ending it. Any other punctuation ends one.
_FILLERS = frozenset([*",:+&*_`\"'[]\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}", "and"])
# What writers put for a move's own last word, and what they put before one.
_SYNONYMS = frozenset(["jolly", "jollies", "joker", "wild", "flipped", "reversed", "rotated", "backwards"])
_LINKS = frozenset([*"-\N{EN DASH}\N{EM DASH};/(", "the", "a", "plus", "with", "also"])

Tokens = tuple[str, ...]


class UnreadableError(Exception):
    """The message tells the model what was wrong."""


def read_move(reply: str, moves: Mapping[str, int], any_order: bool = False) -> int:
    """The id of the move that `reply` chooses. `moves` has each legal one's id by its notation."""
    try:
        return _read(reply, _Notation(moves))
    except UnreadableError:
        if not any_order:
            raise
    return _read(reply, _Notation(_reordered(moves)))  # only now, since it is far slower


def _reordered(moves: Mapping[str, int]) -> dict[str, int]:
    spellings: dict[str, int] = {}
    for move, action in moves.items():
        verb, *words = move.split()
        if len(words) <= _MOST_REORDERED:
            spellings |= {" ".join([verb, *order]): action for order in permutations(words)}
    return spellings | dict(moves)


def _read(reply: str, notation: "_Notation") -> int:
    text = reply.rpartition("</think>")[2]
    if "<think>" in text:
        raise UnreadableError("it ends before its thinking does")
    text = _folded(text[-_CHARACTERS_READ:])
    named, context = _candidates(text, notation)
    if len(named) > 1:
        raise UnreadableError("it names more than one move")
    action = named.pop() if named else None
    if action is None:
        raise UnreadableError("it names none of the legal moves")
    if notation.has_doubt(context):
        raise UnreadableError("it weighs a move, but does not plainly choose it")
    return action


def _candidates(text: str, notation: "_Notation") -> tuple[set[int | None], str]:
    """The moves that a reply may be choosing, and the words that could take that back.

    A label is the surest sign of a choice, and the last one is final whatever follows it.
    """
    if len(labelled := _LABEL.split(text)) > 1:
        answer = labelled[-1].lstrip("`\n").partition("\n")[0]
        return notation.mentions(answer), _REASON.split(answer)[0]
    lines = [line for line in text.splitlines() if any(map(str.isalnum, line))]
    alone = notation.whole_lines(text)
    if alone and notation.whole_lines(lines[-1]):
        return alone, ""
    if alone and notation.whole_lines(lines[0]):
        return alone, text
    first = next((number for number, line in enumerate(lines) if notation.mentions(line)), 0)
    return notation.mentions(text), "\n".join(lines[first:])


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("\N{MULTIPLICATION SIGN}", "x")


class _Notation:
    """How the legal moves are spelled. None stands for what looks like a move but is not legal."""

    def __init__(self, moves: Mapping[str, int]) -> None:
        self._exact = {tuple(_TOKEN.findall(_folded(move))): action for move, action in moves.items()}
        self._unspaced: dict[str, int | None] = {}
        for tokens, action in self._exact.items():
            joined = "".join(tokens)
            self._unspaced[joined] = None if joined in self._unspaced else action
        self._longest = max(map(len, self._unspaced))
        self._verbs = {tokens[0] for tokens in self._exact}
        self._arguments = {token for tokens in self._exact for token in tokens[1:]}
        self._unfinished = {tokens[:length] for tokens in self._exact for length in range(1, len(tokens))}
        self._fillers = _FILLERS - self._verbs - self._arguments

    def mentions(self, text: str) -> set[int | None]:
        return {action for action, _ in self._found(self._tokens(text))}

    def has_doubt(self, text: str) -> bool:
        """Whether it has a word of denial or doubt that is no part of a move."""
        return not set(_DOUBT.findall(text)) <= self._verbs | self._arguments

    def whole_lines(self, text: str) -> set[int | None]:
        lines = (self._tokens(line.rstrip(".! ")) for line in text.splitlines())
        return {action for line in lines for action, length in self._found(line) if length == len(line)}

    def _tokens(self, text: str) -> Tokens:
        return tuple(token for token in _TOKEN.findall(text) if token not in self._fillers)

    def _found(self, tokens: Tokens) -> Iterator[tuple[int | None, int]]:
        """Each move, and how many tokens it takes."""
        start = 0
        while start < len(tokens):
            action, stop = self._longest_move(tokens, start)
            if stop == start and tokens[start] not in self._verbs:
                start += 1
                continue
            # An illegal move may begin like a legal one: "keep 1 2 6" must not be read as "keep 1 2".
            end = last = max(stop, start + 1)
            while last < len(tokens) and self._is_argument(tokens[last]):
                last += 1
            if last > end or stop > start:
                is_whole = last == end and not self._goes_on(tokens, start, end)
                yield (action if is_whole else None), last - start
            start = last

    def _goes_on(self, tokens: Tokens, start: int, end: int) -> bool:
        """Whether a longer move may be meant, in other words: "keep 3-3" must not be read as "keep 3"."""
        if tokens[start:end] not in self._unfinished:
            return False
        following = next((token for token in tokens[end : end + 4] if token not in _LINKS), "")
        return following in _SYNONYMS or self._is_argument(following)

    def _longest_move(self, tokens: Tokens, start: int) -> tuple[int | None, int]:
        found: tuple[int | None, int] = None, start
        joined = ""
        for stop, token in enumerate(tokens[start : start + self._longest], start + 1):
            joined += token
            if len(joined) > self._longest:
                break
            if joined in self._unspaced:
                found = self._exact.get(tokens[start:stop], self._unspaced[joined]), stop
        return found

    def _is_argument(self, token: str) -> bool:
        if token in ("a", "i"):  # more likely the next words of a sentence
            return False
        return token.isdigit() or (token.isalpha() and (len(token) == 1 or token in self._arguments))
