"""The loop of `play`: show, ask and move, until the game ends or someone leaves."""

import shlex
import time
from functools import cache, partial

from gamenight.agents.loading import runs_code
from gamenight.envs.core.records import HUMAN
from gamenight.scripts.output import say
from gamenight.scripts.play.champion import champion_of
from gamenight.scripts.play.game_log import Snapshot
from gamenight.scripts.play.prompt import Prompt, QuitError, UndoError, is_quit
from gamenight.scripts.play.saving import SaveFile
from gamenight.scripts.play.screen import Screen
from gamenight.scripts.play.table import Table
from gamenight.scripts.play.terminal import Terminal
from gamenight.scripts.review import print_game_review
from gamenight.training import review


class PlayLoop:
    def __init__(self, terminal: Terminal, table: Table, file: SaveFile) -> None:
        self._terminal = terminal
        self._table = table
        self._file = file
        self._screen = Screen(terminal, table.game, table.names)
        self._champion = cache(partial(champion_of, table.game))
        self._hands_over = len(table.people) > 1 and table.game.has_secrets
        self._at_keyboard: int | None = None

    def run(self, watched_seat: int | None, seconds: float) -> None:
        """The arguments matter only with no person seated."""
        self._file.write(self._table.record().line())
        try:
            if self._table.people:
                self._play()
            else:
                self._watch(watched_seat, seconds)
            self._screen.result(self._table.state)
            self._table.end()
            if self._table.people:
                self._offer_review()
        except (QuitError, EOFError):
            pass
        except KeyboardInterrupt:
            print()  # to get off the line with the ^C
            raise
        finally:
            if self._hands_over and not self._table.state.is_terminal:
                self._terminal.forget()
            self._show_notes()
            self._farewell()

    def _play(self) -> None:
        while not (table := self._table).state.is_terminal:
            seat = table.state.player
            try:
                self._move(self._persons_action(seat) if seat in table.people else table.agents_action())
            except UndoError:
                self._table = table.undone()
                self._file.write(self._table.record().line())
        self._show(table.people[0] if self._at_keyboard is None else self._at_keyboard)

    def _offer_review(self) -> None:
        if self._terminal.ask("Review the game? [y/N]> ").lower() not in ("y", "yes"):
            return
        table, champion = self._table, self._champion()
        self._terminal.say(*(f"Note: {note}" for note in champion.notes), style="yellow")
        self._terminal.say("Reviewing (the first review compiles)...", style="dim")
        print_game_review(review(table.record(), champion.player.agent).games[0], champion.name)

    def _watch(self, seat: int | None, seconds: float) -> None:
        table = self._table
        earlier: Snapshot | None = None
        while True:
            snapshot = table.log.snapshot(seat)
            self._screen.show(snapshot, earlier, "Just now" if earlier else "So far", "Ctrl-C stops. ")
            if table.state.is_terminal:
                return
            self._show_notes()
            if self._terminal.is_live:
                time.sleep(seconds)
            earlier = snapshot
            self._move(table.agents_action())

    def _move(self, action: int) -> None:
        self._table.play(action)
        self._file.write(self._table.record().line())

    def _persons_action(self, seat: int) -> int:
        """Even a forced move is asked for: skipping it would tell the others that it was forced."""
        if self._hands_over and seat != self._at_keyboard:
            self._terminal.forget()
            self._terminal.say(f"Pass the keyboard to seat {seat}.", style="bold")
            if is_quit(self._terminal.ask("Press Enter when nobody else is looking> ")):
                raise QuitError
        self._at_keyboard = seat
        table = self._table
        history = partial(self._screen.history, table.log.snapshot(seat))
        view, show = table.state.view(seat), partial(self._show, seat)
        action = Prompt(self._screen, view, self._champion, show, history, table.undo_refusal).action()
        if self._hands_over:
            self._terminal.forget()  # at once: an agent may think for a while before the next person's turn
        return action

    def _show(self, seat: int) -> None:
        earlier = self._table.last_seen.get(seat)
        self._screen.show(self._table.log.snapshot(seat), earlier, "Latest" if earlier else "So far")
        self._show_notes()

    def _show_notes(self) -> None:
        for notes in (self._table.notes, self._file.notes):
            self._terminal.say(*(f"Note: {note}" for note in dict.fromkeys(notes)), style="yellow")
            notes.clear()

    def _farewell(self) -> None:
        table, path = self._table, str(self._file.path)
        is_whole = self._file.content == table.record().line()
        if table.state.is_terminal and is_whole:
            lead, words = "To see it again", ["replay", path]
        else:
            lead, words = "To go on", ["play", "--resume", path]
            if any(map(runs_code, table.names)):
                words += [f"--against={name}" for name in table.names if name != HUMAN]
        saved = "The game is saved" + ", but for its last move" * (not is_whole)
        say(f"{saved}. {lead}: gamenight {shlex.join(words)}")  # unwrapped, to copy
