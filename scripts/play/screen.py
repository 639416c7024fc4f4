"""What a page shows: who is seated, the board, what happened lately, and the result."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from rich.text import Text

from gamenight.envs import Game, State
from gamenight.envs.support.errors import printable
from gamenight.scripts.play.board import Painter
from gamenight.scripts.play.game_log import Snapshot
from gamenight.scripts.play.terminal import Terminal

_MOST_NEWS_LINES = 8
_LINES_BELOW_BOARD = 9  # as a rule; a fixed number keeps the board's parts in one order
_LONGEST_NAME = 40


class Screen:
    def __init__(self, terminal: Terminal, game: Game, names: Sequence[str]) -> None:
        self.terminal = terminal
        self.painter = Painter(game)
        self._names = [_shortened(printable(" ".join(name.split()))) for name in names]

    def show(self, snapshot: Snapshot, earlier: Snapshot | None, news_title: str, title: str = "") -> None:
        """`earlier` is what the same seat saw before. Its news are cut short only in a terminal."""
        terminal = self.terminal
        seats = ", ".join(f"{seat} {name}" for seat, name in enumerate(self._names))
        room = terminal.height - _LINES_BELOW_BOARD
        board = self.painter.board(snapshot.board, earlier.board if earlier else "", terminal.width, room)
        news = snapshot.history[len(earlier.history) if earlier else 0 :]
        lines = self._flowed(f"{news_title}:", news or ["nothing"])
        if terminal.is_live and len(lines) > _MOST_NEWS_LINES:
            lines[: 1 - _MOST_NEWS_LINES] = [Text(f"{news_title}, in part:", "bold")]
        # The legend goes first, as the part that a short terminal can best let scroll away.
        legend = [Text(line, "dim") for line in snapshot.legend] + [Text()] * bool(snapshot.legend)
        terminal.page(*legend, Text(f"{title}Seats: {seats}", "dim"), *board, *lines)

    def history(self, snapshot: Snapshot) -> None:
        self.terminal.say(*self._flowed("So far:", snapshot.history or ["nothing"]))

    def result(self, state: State) -> None:
        payoffs = state.payoffs()
        scores = state.scores()
        say = self.terminal.say
        winners = [seat for seat, payoff in enumerate(payoffs) if payoff == max(payoffs)]
        listed = " and ".join(f"seat {seat} ({self._names[seat]})" for seat in winners)
        verdict = f"The winner is {listed}" if len(winners) == 1 else f"A tie between {listed}"
        say(verdict + ", at the limit on the game's length" * state.is_capped + ".", style="bold")
        say(f"Scores: {', '.join(f'{score} for seat {seat}' for seat, score in enumerate(scores))}.")

    def _flowed(self, title: str, history: Sequence[str]) -> list[Text]:
        """Lines break between events, never inside one."""
        lines, events = [Text.assemble((title, "bold"))], list(_merged(history))
        for number, event in enumerate(events, 1):
            if len(lines[-1]) + len(event) + 2 > self.terminal.width:
                lines.append(Text(" "))
            lines[-1].append(" ").append(self.painter.paint(event)).append(";" * (number < len(events)))
        return lines


def _merged(history: Sequence[str]) -> Iterable[str]:
    """`die 1` and `die 4` become `die 1, 4`."""
    for stem, run in groupby(history, lambda line: line.rpartition(" ")[0]):
        yield f"{stem} {', '.join(line.rpartition(' ')[2] for line in run)}".strip()


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]
