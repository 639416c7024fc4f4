"""A game's text view, coloured and fitted to the terminal. It goes by the look of the text alone."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from rich.text import Text

from gamenight.envs import Game

_COLOURS = {
    "red": "bright_red",
    "orange": "dark_orange",
    "yellow": "yellow",
    "green": "green",
    "blue": "dodger_blue1",
    "purple": "medium_orchid",
}
_MARKS = {
    r"(?im)^(?:seat |p)\d+(?=:)": "bold",
    r"(?i)(?:seat |p)\d+ \(you\)": "bold cyan",
    r"(?<!\S)\(\d+\)": "bold green",
    r"\[[\d ]+\]": "cyan",
    r"(?<!\S)(?:[.#_]{2,}|[.x?]|\[x\])(?!\S)": "dim",
    r"#": "not dim bold yellow",
    r"\b[A-Z]\d+x\b": "dim strike",
}
_CHANGED = "reverse"
_WORD = re.compile(r"\[ \]|[^\s,]+")
_GAP = 3
_OWN = "(you)"

Block = list[Text]


class Painter:
    def __init__(self, game: Game) -> None:
        rules = game.definition.summary(game.settings)
        # Only in a game whose rules speak of red is R4 taken for a red 4.
        self._styles = {
            rf"\b(?:{name}\b(?: \d+\b)?|{name[0].upper()}\d+x?\b)": style
            for name, style in _COLOURS.items()
            if re.search(rf"\b{name}\b", rules)
        } | _MARKS

    def paint(self, line: str) -> Text:
        text = Text(line)
        for pattern, style in self._styles.items():
            text.highlight_regex(pattern, style)
        return text

    def board(self, text: str, earlier: str, width: int, height: int) -> list[Text]:
        """Paragraphs stand side by side where they fit, and what differs from `earlier` stands out."""
        heading, *blocks = ([self.paint(line) for line in part.split("\n")] for part in text.split("\n\n"))
        for block, old in zip(blocks, earlier.split("\n\n")[1:], strict=False):
            _mark_changes(block, old.split("\n"))
        # A paragraph of one line is a remark, and would make every column as wide as itself.
        runs = groupby(blocks, lambda block: len(block) > 1)
        rows = [row for is_panel, run in runs for row in _side_by_side(list(run), width * is_panel)]
        if sum(len(row) + 1 for row in [heading, *rows]) > height:
            # The top will scroll away, so what the reader needs most goes last.
            rows = [*sorted(rows, key=lambda row: _OWN in row[0].plain), heading]
        else:
            rows.insert(0, heading)
        return [line for row in rows for line in (*row, Text())]


def _mark_changes(block: Block, old: Sequence[str]) -> None:
    if len(block) != len(old):
        return
    for line, old_line in zip(block, old, strict=True):
        words, old_words = list(_WORD.finditer(line.plain)), _WORD.findall(old_line)
        if len(words) == len(old_words):
            changed = [word for word, was in zip(words, old_words, strict=True) if word[0] != was]
        else:
            edits = SequenceMatcher(None, old_words, [word[0] for word in words]).get_opcodes()
            changed = [word for kind, _, _, low, high in edits if kind != "equal" for word in words[low:high]]
        for word in changed:
            line.stylize(_CHANGED, *word.span())


def _side_by_side(blocks: Sequence[Block], width: int) -> Iterator[Block]:
    column = max((len(line) for block in blocks for line in block), default=0) + _GAP
    across = max(1, (width + _GAP) // column)
    for first in range(0, len(blocks), across):
        group = blocks[first : first + across]
        row = [Text() for _ in range(max(map(len, group)))]
        for place, block in enumerate(group):
            for line, part in zip(row, block, strict=False):
                line.append(" " * (place * column - len(line))).append(part)
        yield row
