"""Playing chunk after chunk, and saving the progress so that it can be resumed."""

import itertools
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from gamenight.agents.checkpoint import weights_digest
from gamenight.agents.dispatch import Player
from gamenight.agents.entrant import Entrant
from gamenight.agents.language.llm import is_llm
from gamenight.agents.pretrained import version_of
from gamenight.agents.search.agent import policy_behind
from gamenight.envs import Game, GamenightError
from gamenight.envs.core import registry
from gamenight.envs.core.game import as_game, as_stored
from gamenight.envs.core.records import RecordWriter
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.files import Location, claimed
from gamenight.training.evaluation.chunks import Chunk, Outcome, play_chunk, seated
from gamenight.training.evaluation.journal import JOURNAL_FILE, Journal
from gamenight.training.evaluation.matches import first_chance_seed, pretrained_used, warn_if_not_held_out
from gamenight.training.evaluation.reviewers import Reviewer
from gamenight.training.evaluation.standings import (
    PROGRESS_FILE,
    Standings,
    damaged,
    reopened_records,
    require_same_plan,
    saved_standings,
)
from gamenight.training.evaluation.stats import package_version
from gamenight.training.evaluation.tables import AgentError

R = TypeVar("R")
Play = Callable[[Iterator[Chunk]], Generator[Outcome, None, None]]

_SAVE_SECONDS = 2.0


@dataclass
class Schedule(ABC, Generic[R]):
    """All the games of a tournament or a match."""

    kind: ClassVar[str]

    game: Game
    entrants: dict[str, Entrant]
    games: int  # for each match, before they are rounded up
    seed: int
    record: Path | None
    reviewer: Reviewer | None
    # Both are set while it runs with a language model, whose chunks take long and are paid for.
    _journal: Journal | None = field(default=None, init=False)
    _progress_in_chunk: Callable[[int], None] | None = field(default=None, init=False)

    @property
    def seats_a_model(self) -> bool:
        return any(entrant.probe.model for entrant in self.entrants.values())

    @property
    @abstractmethod
    def rounds(self) -> int:
        """In each match."""

    @property
    @abstractmethod
    def matches(self) -> int: ...

    @abstractmethod
    def chunks(self) -> Iterator[Chunk]: ...

    @abstractmethod
    def has_seated(self, number: int, agents: Sequence[str]) -> bool:
        """Whether those names could be the table of that round."""

    @abstractmethod
    def result(self, standings: Standings) -> R: ...

    def seated(self, chunk: Chunk) -> list[Player]:
        return seated(chunk)

    def play_here(self, chunk: Chunk) -> Outcome:
        """All the agents are looked at, since those of one module may share its globals."""
        for entrant in self.entrants.values():
            entrant.check(afresh=False)
        players = self.seated(chunk)
        try:
            return play_chunk(chunk, players, self._journal, self._progress_in_chunk)
        finally:
            for entrant in self.entrants.values():
                entrant.after_playing()

    def plan(self) -> dict[str, Any]:
        """None is what an older file lacks."""
        return {
            "game": self.game.name,
            "game_version": self.game.version,
            "options": self.game.options,
            "agents": {name: _identity(entrant.probe) for name, entrant in self.entrants.items()},
            "order": list(self.entrants),
            "games_per_match": self.rounds * self.game.players,
            "seed": self.seed,
            "package_version": package_version(),
            "record": self.record and str(self.record.resolve()),
            "reviewer": self.reviewer and _identity(self.reviewer.player()),
            "pretrained": pretrained_used((one.probe for one in self.entrants.values()), self.reviewer),
        }

    def resume(self, saved: Standings) -> None:
        for name, entrant in self.entrants.items():
            entrant.resume(saved.traits.get(name))

    def run(
        self, play: Play, folder: Path | None, resume: bool, progress: Callable[[int, int], None] | None
    ) -> R:
        total, next_save = self.matches * self.rounds * self.game.players, 0.0

        def save() -> None:
            nonlocal next_save
            if folder:
                traits = {name: entrant.traits for name, entrant in self.entrants.items()}
                replace(standings, traits=traits).save(folder, records)
            next_save = time.monotonic() + _SAVE_SECONDS

        with ExitStack() as held:
            if folder:
                held.enter_context(claimed(folder))
            standings, records = self._resumed(folder) if folder and resume else self._begun(folder)
            if records:
                held.callback(records.close)
            if self.seats_a_model and folder:
                self._journal = held.enter_context(closing(Journal(folder / JOURNAL_FILE, resume)))
            if self.seats_a_model and progress:
                self._progress_in_chunk = lambda done: progress(standings.games + done, total)
            save()
            played = (
                standings  # a chunk that fails is reported but not saved, so a resume plays it again whole
            )
            chunks = itertools.islice(self.chunks(), standings.chunks, None)
            try:
                with ExitStack() as playing:
                    playing.callback(save)
                    for outcome in playing.enter_context(closing(play(chunks))):
                        played = standings.after(outcome)
                        if records:
                            records.write(outcome.records)
                        if outcome.error:
                            raise outcome.error
                        standings = played
                        if self._journal and not self._journal.is_empty:
                            save()
                            self._journal.clear()
                        if time.monotonic() > next_save:
                            save()
                        if progress:
                            progress(standings.games, total)
            except (AgentError, WriteError) as error:
                error.result = self.result(played) if played.games else None
                raise
        return self.result(standings)

    def _begun(self, folder: Path | None) -> tuple[Standings, RecordWriter | None]:
        if folder is not None and (folder / PROGRESS_FILE).exists():
            raise GamenightError(
                f"{folder} already holds a tournament or a match; resume it, or choose another folder"
            )
        return Standings(self.plan(), {}), RecordWriter(self.record) if self.record else None

    def _resumed(self, folder: Path) -> tuple[Standings, RecordWriter | None]:
        saved = saved_standings(folder)
        if saved.kind != self.kind:
            raise GamenightError(f"{folder} holds a {saved.kind}, not a {self.kind}")
        require_same_plan(folder, saved.plan, self.plan())
        self.resume(saved)
        played = [len(chunk.rounds) for chunk in itertools.islice(self.chunks(), saved.chunks)]
        if (len(played), sum(played) * self.game.players) != (saved.chunks, saved.games):
            raise damaged(folder)
        return saved, reopened_records(self.record, saved, self._has_played) if self.record else None

    def _has_played(self, record: Any) -> bool:
        """Whether a line of records, as JSON, is one of these games."""
        number = (record["seed"] - int(first_chance_seed(self.seed)[0])) % 2**64
        is_same_game = (record["game"], record["options"]) == (self.game.name, self.game.options)
        return is_same_game and self.has_seated(number, record["agents"])


def _identity(player: Player) -> str:
    checkpoint = getattr(policy_behind(player.agent) or player.agent, "checkpoint", None)
    if weights := getattr(checkpoint, "weights", None):
        return f"{player.name} (weights {weights_digest(weights)[:12]})"
    if player.model and is_llm(player.name):
        return f"{player.name} ({player.model.prompt})"
    own = str(getattr(player.agent, "name", player.name))
    return own if own.startswith(player.name.strip().lower()) else player.name


def introduce(entrants: Sequence[Entrant], game: Game) -> None:
    for entrant, other in itertools.permutations(entrants, 2):
        entrant.allow_for(other)
    for entrant in entrants:
        entrant.after_playing()  # loading one may have changed the globals of another
        warn_if_not_held_out(entrant.probe, game)


def progress_folder(out: Location | None, resume: bool) -> Path | None:
    if resume and out is None:
        raise GamenightError("resume needs out, the folder of the progress to go on from")
    return None if out is None else Path(out)


def saved_game_id(name: str, resumed: Path) -> str:
    """A bare name means the version that the games were begun with."""
    return registry.as_stored(name, _game_id(saved_standings(resumed).plan))


def _game_id(plan: dict[str, Any]) -> str:
    return f"{plan['game']}-v{plan['game_version']}"


def saved_pretrained_version(resumed: Path | None) -> int | None:
    """A bare `pretrained` means the one that the games were begun with."""
    return None if resumed is None else version_of(saved_standings(resumed).plan.get("pretrained"))


def game_to_play(given: Game | str, resumed: Path | None) -> Game:
    """A held-out option that is not given is that of the games to resume, or else the usual one."""
    if resumed is None:
        return as_game(given).for_matches()
    plan = saved_standings(resumed).plan
    game = as_game(as_stored(given, _game_id(plan)))
    saved = plan["options"]
    kept = {
        key: saved[key] for key in game.settings.held_out if key in saved and key not in game.given_options
    }
    return game.with_options(**kept)
