"""Writing a sweep's report, figures, tables and JSON into its folder."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from gamenight.envs.support.files import write_atomically, writing
from gamenight.training.config.origins import flattened
from gamenight.training.reports import sweep_tables
from gamenight.training.reports.page import write_page
from gamenight.training.reports.spreadsheet import csv_bytes
from gamenight.training.sweeps.results import SweepResult, SweepRun

Row = dict[str, Any]

_FIGURE = re.compile(r"(greedy|expert|random)-(by-steps|by-time|final)\.(svg|pdf)")


def write_sweep(result: SweepResult) -> None:
    from gamenight.training.reports.sweep_figures import drawings  # slow to import

    folder = result.folder
    write_atomically(folder / "results.json", json.dumps(result.to_dict()).encode() + b"\n")
    tables = {
        "curves": [_of_run(result, run, asdict(point)) for run in result.runs for point in run.curve],
        "finals": [
            _of_run(result, run, {"steps": run.steps} | one) for run in result.runs for one in run.matches
        ],
        "shares": [_of_setting(result, one.setting) | asdict(one) for one in result.shares],
        "differences": [asdict(one) | {"verdict": one.verdict} for one in result.differences],
    }
    for name, rows in tables.items():
        write_atomically(folder / f"{name}.csv", csv_bytes([dict(_cells(row)) for row in rows]))
    figures = {against: list(drawings(result, against)) for against in sweep_tables.opponents(result)}
    with writing(folder / "figures"):
        (folder / "figures").mkdir(exist_ok=True)
        for path in (folder / "figures").iterdir():  # some may have no runs left to show
            if _FIGURE.fullmatch(path.name):
                path.unlink()
    for drawing in (one for some in figures.values() for one in some):
        write_atomically(folder / "figures" / f"{drawing.name}.svg", drawing.svg)
        write_atomically(folder / "figures" / f"{drawing.name}.pdf", drawing.pdf)
    configs = [flattened(config) for config in result.configs.values()]
    shared = {
        key: value for key, value in configs[0].items() if all(one.get(key) == value for one in configs)
    }
    values = {"result": result, "figures": figures, "tables": sweep_tables}
    write_page(
        "sweep.html", result.report, shared={k: v for k, v in shared.items() if v is not None}, **values
    )


def _of_setting(result: SweepResult, name: str) -> Row:
    """A varied key has a column of its own, under a name that no other column can have."""
    return {"setting": name} | {f"config.{key}": value for key, value in result.settings[name].items()}


def _of_run(result: SweepResult, run: SweepRun, row: Row) -> Row:
    return _of_setting(result, run.setting) | {"seed": run.seed} | row


def _cells(row: Row) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if key == "ci95":
            yield from zip(("ci95_low", "ci95_high"), value or (None, None), strict=True)
        else:
            yield key, json.dumps(value) if isinstance(value, list | dict) else value
