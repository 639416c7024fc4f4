"""One record that the browser has open, and the moves that go on with it."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from gamenight.agents.dispatch import AgentFailedError
from gamenight.agents.language.llm import is_llm
from gamenight.agents.loading import runs_code
from gamenight.agents.pretrained import is_bare, version_of
from gamenight.envs import Game, GamenightError, GameRecord, State, View
from gamenight.envs.core.records import HUMAN, numbered_record
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import ServiceError, printable
from gamenight.envs.support.files import write_atomically
from gamenight.scripts.output import tell
from gamenight.scripts.play.champion import Champion, champion_of
from gamenight.scripts.play.game_log import GameLog, is_human
from gamenight.scripts.play.hints import Advice, advice, analyzed
from gamenight.scripts.play.saving import new_record_file
from gamenight.scripts.play.table import Table
from gamenight.scripts.web.folder import Stamp
from gamenight.scripts.web.roster import Roster
from gamenight.training import Review, review

_MODULES = defaultdict[str, threading.RLock](threading.RLock)


class StaleError(GamenightError):
    """The page that asked no longer shows the game as it is."""


class SeatError(AgentFailedError):
    """The agent in that seat failed, or cannot be loaded."""

    def __init__(self, message: str, seat: int) -> None:
        super().__init__(message)
        self.seat = seat


def begin(game: Game, names: Sequence[str], roster: Roster) -> Path:
    for name in names:
        roster.check(name, game)
    with _alone_in(*names):
        table = Table(game, names, checked_seed(None))
    return new_record_file(Path(), game.variant, table.record().line())


@contextmanager
def _alone_in(*names: str) -> Iterator[None]:
    """Nobody wrote their agent for threads, and two games may share its module."""
    with ExitStack() as held:
        for module in sorted(
            {name.partition(":")[0] for name in names if runs_code(name) and not is_llm(name)}
        ):
            held.enter_context(_MODULES[module])
        yield


class OpenGame:
    """The file is the game: each move is saved before it is shown. Agents are loaded once one is needed."""

    def __init__(self, path: Path, number: int, roster: Roster) -> None:
        self.path = path
        self.number = number
        self._stamp: Stamp | None = Stamp.of(path)
        self.record, self.games_in_file = numbered_record(path, number)
        self._roster = roster
        self._table: Table | None = None
        self._review: Review | None = None
        self.game = self.record.game
        self.people = [seat for seat, name in enumerate(self.names) if name == HUMAN]
        self.log = GameLog(self.game)
        for move in self.record.state.move_ids:
            self.log.play(move)

    @property
    def names(self) -> list[str]:
        return [HUMAN if is_human(name) else name.strip() for name in self.record.agents]

    @property
    def state(self) -> State:
        return self.log.state

    @property
    def is_current(self) -> bool:
        return self._stamp == Stamp.of(self.path)

    @property
    def goes_on(self) -> bool:
        """Saving one game of a file would cost the others."""
        return not self.record.is_over and self.games_in_file == 1

    @property
    def can_undo(self) -> bool:
        has_moved = any(state.player in self.people for state in self.log.decisions)
        return self.goes_on and len(self.people) == 1 and has_moved

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(map(printable, self._table.notes))) if self._table else []

    @property
    def simultaneous(self) -> int:
        """How many decisions in a row, from this one, are made at the same time."""
        count = self.game.definition.simultaneous
        return count(self.state.position[0], self.game.setup[0]) if count and self.state.player >= 0 else 1

    def move(self, action: int) -> None:
        """A person's."""
        action = self.state.identify(action)
        with self._playing() as table:
            table.notes.clear()
            self._play(table, action)

    def step(self) -> None:
        """An agent's next decision, and those that others make at the same time."""
        with self._playing() as table:
            if self.state.is_chance:  # the record ended before a roll
                self._save(table)
                return
            for _ in range(self.simultaneous):
                if table.state.player in table.players:
                    self._play(table, self._agents_action(table))

    def undo(self) -> None:
        with self._playing() as table:
            if table.undo_refusal:
                raise GamenightError(table.undo_refusal)
            with _alone_in(*self.names):
                self._save(table.undone())

    def reseat(self, seat: int, name: str) -> None:
        """People keep their seats, since a game without them shows every secret."""
        names = self.names
        if seat not in range(len(names)) or HUMAN in (names[seat], name):
            raise GamenightError("only an agent can be replaced, and only by another")
        newcomer = self._trial_of(name)
        keeps_version = any(is_bare(other) for other in names[:seat] + names[seat + 1 :])
        pretrained = self.record.pretrained if keeps_version else newcomer.pretrained
        names[seat] = name
        self._write(replace(self.record, agents=tuple(names), pretrained=pretrained))
        self._table = None

    def advice(self, view: View) -> tuple[str, Advice]:
        """With the adviser's name. An agent that is being watched speaks for itself, if it can."""
        if self.goes_on and not self.people:
            with suppress(SeatError), self._playing() as table:
                player = table.players[view.seat]
                is_past = view.history != self.state.known_history(view.seat)
                if hasattr(player.agent, "analyze") and not (player.has_memory and is_past):
                    with _alone_in(player.name), player.generators.in_use():
                        return player.name, analyzed(player, view)
        return self._champion.name, advice(self._champion, view)

    def review(self) -> Review:
        if not self.record.is_over:
            raise GamenightError("a game is reviewed once it is over")
        if self._review is None:
            self._review = review(self.record, self._champion.player.agent, first_number=self.number)
        return self._review

    @cached_property
    def _champion(self) -> Champion:
        return champion_of(self.game)

    @contextmanager
    def _playing(self) -> Iterator[Table]:
        """After any fault, the game is read from its file again, and its agents are made afresh."""
        try:
            yield self._table or self._seated()
        except BaseException:
            self._stamp = None
            raise

    def _seated(self) -> Table:
        record, names = self.record, self.names
        given = (
            checked_seed(record.seed),
            self.state.move_ids,
            version_of(record.pretrained),
            record.replies,
        )
        try:
            for name in names:
                self._roster.check(name, self.game)
            with _alone_in(*names):
                self._table = Table(self.game, names, *given)
        except GamenightError:
            self._blame_a_seat()
            raise
        return self._table

    def _blame_a_seat(self) -> None:
        for seat, name in enumerate(self.names):
            try:
                self._trial_of(name)
            except GamenightError as error:
                raise SeatError(f"seat {seat}: {error}", seat) from None

    def _trial_of(self, name: str) -> Table:
        """Refuses an agent that may not, or cannot, be loaded."""
        self._roster.check(name, self.game)
        with _alone_in(name):
            return Table(self.game, [name] + [HUMAN] * (self.game.players - 1), 0)

    def _agents_action(self, table: Table) -> int:
        seat = table.state.player
        try:
            with _alone_in(self.names[seat]):
                return table.agents_action()
        except AgentFailedError as error:
            cause, fault = error.__cause__, str(error)
            if self.game.has_secrets and cause and not isinstance(cause, ServiceError):
                tell(f"error: {error}")  # what it raised may name its cards
                fault = f"agent {self.names[seat]}, in seat {seat}, raised {type(cause).__name__}; "
                fault += "the server's terminal says more"
            raise SeatError(fault, seat) from None

    def _play(self, table: Table, action: int) -> None:
        table.play(action)
        self._save(table)
        if table.state.is_terminal:
            with _alone_in(*self.names):
                table.end()

    def _save(self, table: Table) -> None:
        self._write(table.record())
        self._table = table
        self.log = table.log

    def _write(self, record: GameRecord) -> None:
        if not self.is_current:
            raise StaleError(f"something else has written to {self.path}")
        write_atomically(self.path, record.line())
        self._stamp = Stamp.of(self.path)
        self.record = record
