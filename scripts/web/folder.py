"""The working folder: the records, runs and reports in it, and nothing outside it."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from gamenight.agents.checkpoint import POLICY_FILE, read_checkpoint
from gamenight.envs import GamenightError
from gamenight.envs.core.records import first_heading
from gamenight.envs.support.errors import printable, quote
from gamenight.training.reports.page import REPORT
from gamenight.training.run.metrics import METRICS_FILE

MOST_LISTED = 200  # of each kind, the newest
MOST_SEARCHED = 50_000  # files and folders, the least deep first
_UNSPELLABLE = re.compile(r"[\x00-\x1f\ud800-\udfff]")
_SKIPPED = {"__pycache__", "node_modules", "site-packages"}


class Stamp(NamedTuple):
    """It differs once a file has been written to."""

    changed: int
    size: int
    inode: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_mtime_ns, status.st_size, status.st_ino)


def is_inside(name: str | Path) -> bool:
    """Whether it exists within the working folder, wherever its links lead."""
    try:
        return Path(name).resolve(strict=True).is_relative_to(Path.cwd().resolve())
    except (OSError, ValueError, RuntimeError):
        return False


def served_file(name: str, suffix: str, what: str) -> Path:
    """From the working folder. A file outside it gets the same error as a missing one."""
    if not (is_inside(name) and (path := Path(name).resolve()).is_file() and path.suffix.lower() == suffix):
        raise GamenightError(f"the served folder has no {what} {quote(name)}")
    return path.relative_to(Path.cwd().resolve())


class Listing:
    def __init__(self) -> None:
        files = []
        for entry in islice(_entries(), MOST_SEARCHED):
            with suppress(OSError):
                if entry.is_file(follow_symlinks=False) and not _UNSPELLABLE.search(entry.path):
                    files.append((Stamp.of(Path(entry)), Path(entry)))
        self._files = sorted(files, reverse=True)

    def records(self) -> list[dict[str, Any]]:
        return self._described(lambda path: path.suffix.lower() == ".jsonl", _record)

    def runs(self) -> list[dict[str, Any]]:
        return self._described(lambda path: path.name == POLICY_FILE, _run)

    def reports(self) -> list[dict[str, Any]]:
        return self._described(lambda path: path.suffix.lower() == ".html", _report)

    def _described(
        self, is_wanted: Callable[[Path], bool], describe: Callable[[Path], dict[str, Any]]
    ) -> list[dict[str, Any]]:
        found = (_cached(describe, path, stamp) for stamp, path in self._files if is_wanted(path))
        return list(islice(filter(None, found), MOST_LISTED))


def _entries() -> Iterator[os.DirEntry[str]]:
    folders = deque([os.curdir])
    while folders:
        with suppress(OSError), os.scandir(folders.popleft()) as entries:
            for entry in entries:
                if not entry.name.startswith(".") and entry.name not in _SKIPPED:
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    yield entry


@lru_cache(4096)
def _cached(describe: Callable[[Path], dict[str, Any]], path: Path, stamp: Stamp) -> dict[str, Any]:
    """Empty for a file that is something else."""
    try:
        return describe(path)
    except (GamenightError, OSError):
        return {}


def _record(path: Path) -> dict[str, Any]:
    game, agents, is_over = first_heading(path)
    return {
        "file": path.as_posix(),
        "game": printable(game),
        "seats": list(map(printable, agents)),
        "over": is_over,
    }


def _run(path: Path) -> dict[str, Any]:
    """With `./`, its name cannot be taken for a built-in agent or a module."""
    trained = read_checkpoint(path).description
    return {
        "name": f"./{path.parent.as_posix()}",
        "trained": trained,
        "has_log": path.with_name(METRICS_FILE).is_file(),
    }


def _report(path: Path) -> dict[str, Any]:
    return {"file": path.as_posix()} if REPORT.is_in(path) else {}
