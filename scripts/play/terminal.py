"""Writing to the terminal and reading from it, or to and from whatever stands in for one."""

import os
import sys
from contextlib import suppress
from types import ModuleType

from rich.console import Console
from rich.text import Text

from gamenight.envs.support.errors import printable

_PLAIN_WIDTH = 100
_WIPE = "\x1b[H\x1b[2J"
_WIPE_SCROLLBACK = "\x1b[3J"  # goes second: some terminals push a wiped screen into their scrollback


class Terminal:
    def __init__(self) -> None:
        self.is_live = sys.stdout.isatty()
        self.is_interactive = self.is_live and sys.stdin.isatty()
        self._console = Console(
            force_terminal=self.is_live,
            color_system="auto" if self.is_live and not os.environ.get("NO_COLOR") else None,
            width=None if self.is_live else _PLAIN_WIDTH,
        )
        self._can_wipe = self.is_live and not self._console.is_dumb_terminal
        self._readline: ModuleType | None = None
        if self.is_interactive:
            with suppress(ImportError):  # Windows has none
                import readline  # gives input() its editing keys

                self._readline = readline

    @property
    def width(self) -> int:
        return self._console.width

    @property
    def height(self) -> int:
        return self._console.height if self.is_live else sys.maxsize

    def say(self, *lines: Text | str, style: str = "") -> None:
        texts = (
            Text("\n".join(map(printable, line.split("\n"))), style) if isinstance(line, str) else line
            for line in lines
        )
        if lines:
            self._console.print(Text("\n").join(texts))

    def ask(self, prompt: str) -> str:
        """Raises EOFError at the end of the input."""
        try:
            typed = input(prompt).removeprefix("\ufeff").strip()
        except UnicodeDecodeError:
            typed = "\N{REPLACEMENT CHARACTER}"
        except EOFError:
            print()
            raise
        if not sys.stdin.isatty():
            print(printable(typed))  # nothing else echoes it
        return typed

    def page(self, *lines: Text) -> None:
        with self._console.capture() as drawn:  # written at once with the wipe, or the screen flickers
            self.say(*lines)
        print((_WIPE if self._can_wipe else "\n") + drawn.get(), end="", flush=True)

    def forget(self) -> None:
        """Leaves nothing for the next person to scroll back to, or to recall with the up key."""
        if self._readline:
            self._readline.clear_history()
        if self.is_live:
            print(_WIPE + _WIPE_SCROLLBACK if self._can_wipe else "\n" * self.height, end="", flush=True)
