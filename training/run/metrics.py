"""Reading a run's log, which has a JSON object a line."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gamenight.envs.support.files import read_lines

METRICS_FILE = "metrics.jsonl"
_LONGEST_LINE = 2**20  # characters
_TAIL_BYTES = 2**14


def read_metrics(folder: Path) -> Iterator[dict[str, float]]:
    """Its whole rows; a kill may have cut the last one short."""
    return filter(None, map(_row, _lines(folder)))


def latest_row(folder: Path) -> dict[str, float]:
    """Read from the end of a log that is still growing. It is empty if there is none yet."""
    with suppress(OSError), (folder / METRICS_FILE).open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return next(filter(None, map(_row, reversed(file.read().splitlines()))), {})
    return {}


def lines_up_to(folder: Path, steps: int) -> Iterator[str]:
    """All but the rows after `steps`, and one that was cut short. Somebody's own lines stay."""
    for line in _lines(folder):
        row = _row(line)
        is_dropped = row["steps"] > steps if row else line.startswith("{") and not line.endswith("\n")
        if not is_dropped:
            yield line.removesuffix("\n") + "\n"


def _lines(folder: Path) -> Iterator[str]:
    if (folder / METRICS_FILE).is_file():
        yield from (line for _, line in read_lines(folder / METRICS_FILE, "log", _LONGEST_LINE))


def _row(line: str | bytes) -> dict[str, Any] | None:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) and isinstance(row.get("steps"), int) else None
