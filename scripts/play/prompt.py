"""Asking a person for one move."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches

from rich.text import Text

from gamenight.envs import View
from gamenight.envs.adapters.text import legal_moves
from gamenight.envs.support.errors import quote
from gamenight.scripts.play.champion import Champion
from gamenight.scripts.play.hints import hint
from gamenight.scripts.play.matching import examples, moves_with, named_move, near_matches, words_of
from gamenight.scripts.play.screen import Screen

_SHORT_LIST = 25
_EXAMPLES = 6
_LONGEST_INPUT = 200
_COMMANDS = {
    "moves": "list every legal move; `moves WORDS` those with these words",
    "hint": "the shipped policy's top moves, and its estimate of winning",
    "undo": "take back your last move, if you are the only person",
    "history": "all that you have seen happen",
    "board": "show the board again",
    "rules": "the rules, and how moves are written",
    "help": "this list",
    "quit": "save and leave; so do Ctrl-C and Ctrl-D",
}
_ALIASES = {"?": "help", "exit": "quit"}


class QuitError(Exception):
    """Someone asked to leave."""


class UndoError(Exception):
    """Someone asked to take a move back."""


def is_quit(typed: str) -> bool:
    return _ALIASES.get(typed.lower(), typed.lower()) == "quit"


class Prompt:
    """It is given a view and no state, so it has no secret to let slip."""

    def __init__(
        self,
        screen: Screen,
        view: View,
        champion: Callable[[], Champion],
        show_board: Callable[[], None],
        show_history: Callable[[], None],
        undo_refusal: str,
    ) -> None:
        self._screen = screen
        self._say = screen.terminal.say
        self._view = view
        self._champion = champion
        self._show_board = show_board
        self._show_history = show_history
        self._undo_refusal = undo_refusal
        self._actions = legal_moves(view)
        self._moves = list(self._actions)
        self._is_numbered = not any(move.isdecimal() for move in self._moves)
        self._listed: Sequence[str] = []  # what a number picks from

    def action(self) -> int:
        self._board()
        while True:
            enter = f" [Enter: {self._listed[0]}]" if len(self._listed) == 1 else ""
            if move := self._read(self._screen.terminal.ask(f"seat {self._view.seat}{enter}> ")):
                return self._actions[move]

    def _read(self, typed: str) -> str | None:
        """The move, or None after answering anything else."""
        words = words_of(typed)
        command = _ALIASES.get(words[0], words[0]) if words else ""
        if len(typed) > _LONGEST_INPUT:
            self._say(f"That is longer than {_LONGEST_INPUT} characters.", style="yellow")
        elif not typed and len(self._listed) == 1:
            return self._listed[0]
        elif not words:
            self._say("Type a move, a number from the list, or `help`.")
        elif move := named_move(typed, self._moves):
            return move
        elif typed.isdecimal() and self._is_numbered:
            if 1 <= int(typed) <= len(self._listed):
                return self._listed[int(typed) - 1]
            self._say(f"The list goes from 1 to {len(self._listed)}.", style="yellow")
        elif command == "moves":
            self._search(" ".join(words[1:]), most=len(self._moves))
        elif command in _COMMANDS and len(words) == 1:
            self._obey(command)
        else:
            self._search(typed, most=_SHORT_LIST)
        return None

    def _obey(self, command: str) -> None:
        if command == "quit":
            raise QuitError
        {
            "hint": self._hint,
            "undo": self._undo,
            "history": self._show_history,
            "board": self._board,
            "rules": self._rules,
            "help": self._help,
        }[command]()

    def _undo(self) -> None:
        if not self._undo_refusal:
            raise UndoError
        self._say(self._undo_refusal, style="yellow")

    def _board(self) -> None:
        self._show_board()
        count = len(self._moves)
        if count <= _SHORT_LIST:
            self._say("Type a move or its number, or: hint, undo, rules, help, quit", style="bold")
            self._list(self._moves)
        else:
            self._say("Type a move or part of one, or: moves, hint, undo, rules, help, quit", style="bold")
            self._say(f"There are {count}, such as:")
            self._list(examples(self._moves, _EXAMPLES))

    def _search(self, typed: str, most: int) -> None:
        if found := moves_with(typed, self._moves) if typed else self._moves:
            self._list(found[:most])
            if len(found) > most:
                self._say(f"and {len(found) - most} more: type more of the move, or `moves {typed}`.")
            return
        fault = f"{quote(typed)} is not a legal move here."
        if command := get_close_matches(typed.lower(), _COMMANDS, 1, cutoff=0.7):
            self._say(f"{fault} Did you mean `{command[0]}`?", style="yellow")
        elif near := near_matches(typed, self._moves):
            self._say(f"{fault} Did you mean:", style="yellow")
            self._list(near)
        else:
            self._say(f"{fault} `moves` lists them, and `help` the commands.", style="yellow")

    def _list(self, moves: Sequence[str], remarks: Mapping[str, str] = {}) -> None:
        self._listed, digits = moves, len(str(len(moves)))
        entries = [
            Text.assemble(
                (f"{number:>{digits}}) " * self._is_numbered, "cyan"),
                self._screen.painter.paint(move),
                (self._remark(move), "dim"),
                f" {remarks.get(move, '')}".rstrip(),
            )
            for number, move in enumerate(moves, 1)
        ]
        column = max(map(len, entries)) + 2
        across = max(1, self._screen.terminal.width // column)
        for first in range(0, len(entries), across):
            line = Text()
            for place, entry in enumerate(entries[first : first + across]):
                line.append(" " * (2 + place * column - len(line))).append(entry)
            self._say(line)

    def _remark(self, move: str) -> str:
        game, position = self._view.game, self._view.batched.positions.records[0]
        remark = game.definition.remark
        words = remark(position, game.setup[0], self._actions[move]) if remark else ""
        return words and f" ({words})"

    def _hint(self) -> None:
        champion = self._champion()
        lines, moves = hint(champion, self._view)
        self._say(*(f"Note: {note}" for note in champion.notes), style="yellow")
        self._say(*lines)
        self._list(list(moves), moves)

    def _rules(self) -> None:
        game = self._view.game
        self._say(game.definition.title, style="bold")
        self._say(game.definition.summary(game.settings), "")
        self._say("How moves are written", style="bold")
        self._say(*(f"  {block.notation}" for block in game.definition.actions(game.settings)))
        self._say("", "`board` shows the board again.")

    def _help(self) -> None:
        self._say(
            "Type a move in any letter case, or its number in the latest list.",
            "Part of a move lists those that have it. When one is left, Enter plays it.",
            *(f"  {command:<9}{meaning}" for command, meaning in _COMMANDS.items()),
        )
