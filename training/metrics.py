"""Reading a run's log, which has a JSON object a line."""

import contextlib
import json
from pathlib import Path

METRICS_FILE = "metrics.jsonl"


def read_metrics(folder: Path) -> list[dict[str, float]]:
    """Its whole lines; a kill may have cut the last one short."""
    rows = []
    with contextlib.suppress(FileNotFoundError):
        for line in (folder / METRICS_FILE).read_text("utf-8-sig", "replace").splitlines():
            with contextlib.suppress(ValueError):
                rows.append(json.loads(line))
    return [row for row in rows if isinstance(row, dict) and isinstance(row.get("steps"), int)]
