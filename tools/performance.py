"""Fills the tables of docs/performance.md from a file of `gamenight benchmark --json`."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from measurements import markdown, write_block

TITLES = {
    "ratios": "Ratios",
    "aec": "The AEC loop",
    "state": "Single states",
    "clones": "Clones",
    "batch": "Batches",
    "features": "Batches with action features",
    "views": "Batches with views",
    "search": "Search",
    "memory": "Memory",
    "warm": "Start-up, warm",
    "cold": "Start-up, cold",
    "training": "Training",
    "learning": "Time to learn",
}


def figure(value: float) -> str:
    """To three digits."""
    value = float(f"{value:.3g}")
    for scale, letter in ((1e6, "M"), (1e3, "k")):
        if value >= scale:
            return f"{value / scale:g}{letter}"
    return f"{value:g}"


def table(title: str, cells: Iterable[tuple[str, str, str]]) -> str:
    """From each cell's row, column and text."""
    rows: dict[str, dict[str, str]] = {}
    for row, column, text in cells:
        rows.setdefault(row, {})[column] = text
    heads = list(dict.fromkeys(column for row in rows.values() for column in row))
    body = [[name, *(row.get(head, "") for head in heads)] for name, row in rows.items()]
    return f"### {title}\n\n" + markdown([["", *heads], *body])


def row_cell(row: dict[str, Any]) -> tuple[str, str, str]:
    sizes = [f"{key}: {row[key]:,}" for key in ("games", "threads") if row[key]]
    if row["section"] == "ratios":  # there are more of them than variants
        return row["case"], row["subject"], figure(row["median"])
    if row["section"] == "batch":
        name = row["subject"] if row["case"] == "batch" else f"{row['subject']}, {row['case']}"
        if row["threads"] is None:  # the peer chooses its own
            return name, f"{sizes[0]}, any threads", figure(row["median"])
        return name, ", ".join(sizes), figure(row["median"])
    return row["subject"], ", ".join([row["case"], *sizes]), figure(row["median"])


def tables(report: dict[str, Any]) -> str:
    machine = report["hardware"]
    settings = report["settings"]
    versions = ", ".join(f"{name} {version}" for name, version in report["versions"].items())
    parts = [
        f"{machine['processor']}, {machine['cores']} cores, {machine['system']}; {versions}. "
        f"Medians of {settings['runs']} runs of {settings['seconds']:g} s.\n",
    ]
    for section, title in TITLES.items():
        if rows := [row for row in report["rows"] if row["section"] == section]:
            units = " and ".join(dict.fromkeys(row["unit"] for row in rows))
            parts.append(table(title if section == "ratios" else f"{title}, in {units}", map(row_cell, rows)))
    return "\n".join([*parts, *(f"Left out: {reason}\n" for reason in report["skipped"])])


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: python tools/performance.py BENCHMARK.json")
    write_block("docs/performance.md", "benchmark", tables(json.loads(Path(sys.argv[1]).read_bytes())))


if __name__ == "__main__":
    main()
