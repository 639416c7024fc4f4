"""How far a tournament or a match has got, and keeping that on disk so that it can go on later."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from gamenight.agents.entrant import Traits
from gamenight.envs import GamenightError
from gamenight.envs.core.records import MAX_LINE, RecordWriter
from gamenight.envs.support.errors import quote
from gamenight.envs.support.files import read_text, write_atomically, writing
from gamenight.training.evaluation.chunks import Outcome
from gamenight.training.evaluation.stats import MatchStats

FORMAT = 2  # format 1 had only tournaments, without mixed tables or luck
PROGRESS_FILE = "progress.json"
_MOST_MIB = 256
_RECORD_BEGINS = b'{"format":'


@dataclass
class Standings:
    plan: dict[str, Any]  # all that decides the chunks and their outcomes
    tallies: dict[str, dict[str, MatchStats]]  # by an agent, then one that it played against
    chunks: int = 0
    games: int = 0
    record_bytes: int = 0
    traits: dict[str, Traits] = field(default_factory=dict)  # by agent
    generators: dict[str, Any] = field(default_factory=dict)  # their states, by agent
    format: int = FORMAT

    @property
    def kind(self) -> str:
        return str(self.plan.get("kind", "tournament"))

    def after(self, outcome: Outcome) -> "Standings":
        """New standings, so that Ctrl-C never finds half a chunk counted."""
        tallies = {lone: dict(row) for lone, row in self.tallies.items()}
        players = len(outcome.tallies[0].by_seat)
        for agent, stats in zip(outcome.names, outcome.tallies, strict=False):
            for other in outcome.names:
                if stats.shares.count and other != agent:
                    row = tallies.setdefault(agent, {})
                    row[other] = row[other] + stats if other in row else stats
        return replace(
            self,
            generators=outcome.generators,
            format=FORMAT,
            tallies=tallies,
            chunks=self.chunks + 1,
            games=self.games + outcome.tallies[0].shares.count * players,
            record_bytes=self.record_bytes + len(outcome.records),
        )

    def save(self, folder: Path, records: RecordWriter | None) -> None:
        if records:
            records.sync()  # the games must be on disk before the count that includes them
        content = json.loads(json.dumps(self, default=vars))
        text = json.dumps({"sha256": _checksum(content)} | content, separators=(",", ":"))
        write_atomically(folder / PROGRESS_FILE, text.encode())


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _adds_up(stats: MatchStats, players: int) -> bool:
    """A file may have no checksum, but it holds most sums in several ways."""
    seeds, total = stats.shares.count, stats.shares.total
    groups = np.array((MatchStats.empty(players) + stats).groups).sum(0)
    games = seeds * players
    counted = (stats.lengths.total(), stats.scores.total(), stats.others_scores.total() / (players - 1))
    shared = players * total - stats.wins  # what the draws brought
    return (
        all(count == games for count in counted)
        and np.allclose([groups[0], groups[2:].sum(), groups[1]], [seeds, seeds, total], rtol=1e-9)
        and math.isclose(sum(stats.by_seat), players * total, abs_tol=1e-6)
        and stats.draws / players - 1e-6 <= shared <= stats.draws / 2 + 1e-6
        and total**2 / seeds - 1e-6 <= stats.shares.squares <= total + 1e-6
        and 0 <= stats.capped <= games
    )


def _is_sound(saved: Standings) -> bool:
    players = saved.plan["options"]["players"]
    tallies = [stats for row in saved.tallies.values() for stats in row.values()]
    counted = sum(stats.lengths.total() for stats in tallies)
    seated = min(len(saved.plan["agents"]), players)
    cells = seated * (seated - 1) if players == 2 or saved.plan.get("mixed") else 1  # that count each game
    return (
        counted == saved.games * cells
        and min(saved.chunks, saved.record_bytes) >= 0
        and all(_adds_up(stats, players) for stats in tallies)
    )


def damaged(folder: Path) -> GamenightError:
    return GamenightError(
        f"{folder / PROGRESS_FILE} is damaged, or is not a tournament's or a match's progress"
    )


def saved_standings(folder: Path) -> Standings:
    path = folder / PROGRESS_FILE
    if not path.is_file():
        raise GamenightError(
            f"there is no match and no tournament to resume in {folder}; leave out resume to start one"
        )
    text = read_text(path, "progress", _MOST_MIB)
    try:
        found = json.loads(text)
        if found["format"] not in (1, FORMAT):
            raise GamenightError(
                f"{path} has format {quote(found['format'])}, and this release reads up to {FORMAT}"
            )
        # A file with traits always has a checksum.
        is_whole = found.pop("sha256", None) == _checksum(found) or "traits" not in found
        saved = TypeAdapter(Standings).validate_python(found)
        if is_whole and _is_sound(saved):
            return saved
    except GamenightError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
        pass
    raise damaged(folder)


def require_same_plan(folder: Path, saved: dict[str, Any], plan: dict[str, Any]) -> None:
    for key, value in plan.items():
        if (then := saved.get(key)) != value and key not in ("package_version", "pretrained"):
            if isinstance(then, dict) and list(then) == list(value):
                key = next(name for name in value if then[name] != value[name])
                then, value = then[key], value[key]
            raise GamenightError(
                f"cannot resume in {folder}: {key} was {quote(then)}, and is now {quote(value)}"
            )


def reopened_records(path: Path, saved: Standings, is_ours: Callable[[Any], bool]) -> RecordWriter:
    """Drops the games written after the last save, which will be played again. It cuts nothing else."""
    if not _holds_only(path, saved, is_ours):
        raise GamenightError(
            f"cannot resume: {path} no longer holds the games that were recorded in it, or holds others too"
        )
    if path.is_file():
        with writing(path), path.open("r+b") as file:
            file.truncate(saved.record_bytes)
    return RecordWriter(path, append=True)


def _holds_only(path: Path, saved: Standings, is_ours: Callable[[Any], bool]) -> bool:
    if not path.is_file():
        return not saved.record_bytes
    is_whole, games = not saved.record_bytes, 0
    with writing(path), path.open("rb") as file:
        while line := file.readline(MAX_LINE):
            if not line.endswith(b"\n"):  # as a kill leaves it
                could_be_ours = _RECORD_BEGINS.startswith(line[: len(_RECORD_BEGINS)])
                return is_whole and could_be_ours and not file.read(1)
            try:
                if not is_ours(json.loads(line)):
                    return False
            except (ValueError, LookupError, TypeError, RecursionError):
                return False
            games += 1
            is_whole |= (games, file.tell()) == (saved.games, saved.record_bytes)
    return is_whole
