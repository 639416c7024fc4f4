"""Finding the move in a reply. Where a reply could mean two things it is refused, never guessed at."""

import re
import unicodedata
from collections.abc import Iterator, Mapping

_CHARACTERS_READ = 20_000  # from the end, where the conclusion is
_LABEL = re.compile(r"\b(?:move|answer|action)[*_\"' ]{0,4}:[*_\s]*")
_TOKEN = re.compile(r"[^\W\d_]+|\d+|\S|\n")
# What may stand inside a move without ending it. Any other punctuation ends one.
_FILLERS = frozenset([*",:*_`\"'[]\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}", "and"])

Tokens = tuple[str, ...]


class UnreadableError(Exception):
    """The message tells the model what was wrong."""


def read_move(reply: str, moves: Mapping[str, int]) -> int:
    """The id of the move that `reply` chooses. `moves` has each legal one's id by its notation."""
    notation = _Notation(moves)
    text = _folded(reply[-_CHARACTERS_READ:]).rpartition("</think>")[2]
    # From the surest sign of a choice to the weakest: a label, a line to itself, any mention.
    labelled = (line for part in _LABEL.split(text)[:0:-1] for line in part.splitlines()[:1])
    named = next(filter(None, map(notation.mentions, labelled)), None)
    named = named or notation.whole_lines(text) or notation.mentions(text)
    if len(named) > 1:
        raise UnreadableError("it names more than one move")
    action = named.pop() if named else None
    if action is None:
        raise UnreadableError("it names none of the legal moves")
    return action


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
        self._fillers = _FILLERS - self._verbs - self._arguments

    def mentions(self, text: str) -> set[int | None]:
        return {action for action, _ in self._found(self._tokens(text))}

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
                yield (action if last == end else None), last - start
            start = last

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
