"""One record that the browser has open, and the moves that go on with it."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path

from gamenight.agents.dispatch import AgentFailedError
from gamenight.agents.loading import runs_code
from gamenight.agents.pretrained import is_bare, version_of
from gamenight.envs import Game, GamenightError, GameRecord, State, View
from gamenight.envs.core.records import HUMAN, numbered_record, record_line
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import printable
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

_USERS_CODE = threading.RLock()  # nobody wrote their agent for threads, and two games may share its module


class StaleError(GamenightError):
    """The page that asked no longer shows the game as it is."""


def begin(game: Game, names: Sequence[str], roster: Roster) -> Path:
    for name in names:
        roster.check(name, game)
    with _turn_of(names):
        table = Table(game, names, checked_seed(None))
    return new_record_file(Path(), game.variant, table.record())


def _turn_of(names: Sequence[str]) -> AbstractContextManager[object]:
    return _USERS_CODE if any(map(runs_code, names)) else nullcontext()


class OpenGame:
    """The file is the game: each move is saved before it is shown. Agents are loaded once one is needed."""

    def __init__(self, path: Path, number: int, roster: Roster) -> None:
        self.path = path
        self.number = number
        self._stamp: Stamp | None = Stamp.of(path)
        self._record, self.games_in_file = numbered_record(path, number)
        self._roster = roster
        self._table: Table | None = None
        self._review: Review | None = None
        self.game = self._record.game
        self.names = [HUMAN if is_human(name) else name.strip() for name in self._record.agents]
        self.people = [seat for seat, name in enumerate(self.names) if name == HUMAN]
        self.log = GameLog(self.game)
        for move in self._record.state.move_ids:
            self.log.play(move)

    @property
    def state(self) -> State:
        return self.log.state

    @property
    def is_current(self) -> bool:
        return self._stamp == Stamp.of(self.path)

    @property
    def goes_on(self) -> bool:
        """Saving one game of a file would cost the others."""
        return not self.state.is_terminal and self.games_in_file == 1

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
        with self._playing() as table:
            action = table.state.identify(action)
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
            self._save(table.undone())

    def reseat(self, seat: int, name: str) -> None:
        """People keep their seats, since a game without them shows every secret."""
        if seat not in range(len(self.names)) or HUMAN in (self.names[seat], name) or not self.goes_on:
            raise GamenightError("only an agent can be replaced, by another, in a game that goes on")
        names = [name if other == seat else own for other, own in enumerate(self.names)]
        self._roster.check(name, self.game)
        with _turn_of([name]):
            newcomer = Table(self.game, [name] * len(names), 0)  # refuses one that cannot be loaded
        record = self.record()
        keeps_version = any(is_bare(own) for other, own in enumerate(names) if other != seat)
        pretrained = record.pretrained if keeps_version else newcomer.pretrained
        self._write(record_line(self.state, names, record.seed, self.log.moves, pretrained))
        self._stamp = None

    def record(self) -> GameRecord:
        seed = self._table.seed if self._table else self._record.seed
        pretrained = self._table.pretrained if self._table else self._record.pretrained
        return GameRecord(self.state, tuple(self.names), tuple(self.log.moves), seed, pretrained)

    def advice(self, view: View) -> tuple[str, Advice]:
        """With the adviser's name. An agent that is being watched speaks for itself, if it can."""
        if self.goes_on and not self.people:
            with self._playing() as table:
                player = table.players[view.seat]
                is_past = view.history != self.state.known_history(view.seat)
                if hasattr(player.agent, "analyze") and not (player.has_memory and is_past):
                    with player.generators.in_use():
                        return player.name, analyzed(player, view)
        return self._champion.name, advice(self._champion, view)

    @cached_property
    def _champion(self) -> Champion:
        return champion_of(self.game)

    def review(self) -> Review:
        if not self.state.is_terminal:
            raise GamenightError("a game is reviewed once it is over")
        if self._review is None:
            self._review = review(self.record(), self._champion.player.agent, first_number=self.number)
        return self._review

    @contextmanager
    def _playing(self) -> Iterator[Table]:
        """After any fault, the game is read from its file again, and its agents are made afresh."""
        if not self.goes_on:
            raise GamenightError("this game is over, or shares its file with others, so it cannot go on")
        try:
            with _turn_of(self.names):
                yield self._table or self._seated()
        except BaseException:
            self._stamp = None
            raise

    def _seated(self) -> Table:
        seed = checked_seed(self._record.seed)
        version = version_of(self._record.pretrained)
        try:
            for name in self.names:
                self._roster.check(name, self.game)
            self._table = Table(self.game, self.names, seed, self.state.move_ids, version)
        except GamenightError as error:
            raise AgentFailedError(str(error)) from None
        return self._table

    def _agents_action(self, table: Table) -> int:
        try:
            return table.agents_action()
        except AgentFailedError as error:
            if not (self.game.has_secrets and error.__cause__):
                raise
            tell(f"error: {error}")  # what it raised may name its cards
            seat, kind = table.state.player, type(error.__cause__).__name__
            raise AgentFailedError(
                f"agent {self.names[seat]}, in seat {seat}, raised {kind}; the server's terminal says more"
            ) from None

    def _play(self, table: Table, action: int) -> None:
        table.play(action)
        self._save(table)
        if table.state.is_terminal:
            table.end()

    def _save(self, table: Table) -> None:
        self._write(table.record())
        self._table = table
        self.log = table.log

    def _write(self, content: bytes) -> None:
        if not self.is_current:
            raise StaleError(f"something else has written to {self.path}")
        write_atomically(self.path, content)
        self._stamp = Stamp.of(self.path)
