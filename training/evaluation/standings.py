"""How far a tournament has got, and keeping that on disk so that it can go on later."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pydantic import TypeAdapter

from gamenight.envs import GamenightError
from gamenight.envs.core.errors import quote
from gamenight.envs.core.files import write_atomically
from gamenight.training.evaluation.chunks import Outcome
from gamenight.training.evaluation.tallies import Tally

FORMAT = 1
PROGRESS_FILE = "progress.json"
MAX_BYTES = 2**28


@dataclass
class Standings:
    plan: dict[str, Any]  # all that decides the chunks and their outcomes
    tallies: dict[str, dict[str, Tally]]  # by the lone agent, then the table's
    chunks: int = 0
    games: int = 0
    record_bytes: int = 0
    format: int = FORMAT

    def after(self, outcome: Outcome) -> "Standings":
        """New standings, so that Ctrl-C never finds half a chunk counted."""
        tallies = {lone: dict(row) for lone, row in self.tallies.items()}
        players = len(outcome.tallies[0].by_seat)
        for (lone, table), tally in zip((outcome.names, outcome.names[::-1]), outcome.tallies, strict=False):
            if tally.shares.count:
                row = tallies.setdefault(lone, {})
                row[table] = row[table] + tally if table in row else tally
        games = self.games + outcome.tallies[0].shares.count * players
        return Standings(self.plan, tallies, self.chunks + 1, games, self.record_bytes + len(outcome.records))

    def save(self, folder: Path, records: IO[bytes] | None) -> None:
        if records and Path(records.name).is_file():
            records.flush()
            os.fsync(records.fileno())  # the games must be on disk before the count that includes them
        write_atomically(folder / PROGRESS_FILE, _AS_JSON.dump_json(self))


_AS_JSON = TypeAdapter(Standings)


def _check_sums(saved: Standings) -> None:
    players = saved.plan["options"]["players"]
    tallies = [Tally.empty(players) + tally for row in saved.tallies.values() for tally in row.values()]
    counted = sum(sum(tally.lengths.values()) for tally in tallies)
    if counted != saved.games * (2 if players == 2 else 1) or min(saved.chunks, saved.record_bytes) < 0:
        raise ValueError


def saved_standings(folder: Path, plan: dict[str, Any]) -> Standings:
    path = folder / PROGRESS_FILE
    if not path.is_file():
        raise GamenightError(f"there is no tournament to resume in {folder}; leave out resume to start one")
    if path.stat().st_size > MAX_BYTES:
        raise GamenightError(f"{path} is too large for a tournament: the limit is {MAX_BYTES >> 20} MiB")
    try:
        found = json.loads(path.read_bytes())
        if found["format"] != FORMAT:
            raise GamenightError(
                f"{path} has format {quote(found['format'])}, and this release reads {FORMAT}"
            )
        saved = _AS_JSON.validate_python(found)
        _check_sums(saved)
    except GamenightError:
        raise
    except (ValueError, LookupError, TypeError, RecursionError):
        raise GamenightError(f"{path} is damaged, or is not a tournament's progress") from None
    for key, value in plan.items():
        if (then := saved.plan.get(key)) != value:
            if isinstance(then, dict) and list(then) == list(value):
                key = next(name for name in value if then[name] != value[name])
                then, value = then[key], value[key]
            raise GamenightError(
                f"cannot resume in {folder}: {key} was {quote(then)}, and is now {quote(value)}"
            )
    return saved


def reopened_records(path: Path, length: int) -> IO[bytes]:
    """Drops the games written after the last save, which will be played again."""
    if (path.stat().st_size if path.is_file() else 0) < length:
        raise GamenightError(f"cannot resume: {path} no longer holds the games that were recorded in it")
    file = path.open("ab")
    file.truncate(length)
    return file
