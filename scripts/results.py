"""The files that `evaluate` and `tournament` can write their results to."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from gamenight.envs import GamenightError
from gamenight.training import write_csv, write_report
from gamenight.training.evaluation.report import run_curves
from gamenight.training.evaluation.spreadsheet import Result

CsvFile = Annotated[Path | None, typer.Option("--csv", help="Write a row for each match to this file.")]
HtmlFile = Annotated[Path | None, typer.Option("--html", help="Write a self-contained report to this file.")]
RecordFile = Annotated[Path | None, typer.Option(help="Write every game to this new file, as JSON Lines.")]
Curves = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="RUN",
        help="A run's folder, for the report's learning curves; the agents' own by default. Repeatable.",
    ),
]


@dataclass(frozen=True)
class ResultFiles:
    csv: Path | None
    html: Path | None
    runs: list[Path]

    def write(self, result: Result) -> None:
        if self.csv:
            write_csv(result, self.csv)
        if self.html:
            write_report(result, self.html, self.runs)


def result_files(
    csv: Path | None,
    html: Path | None,
    curves: list[Path] | None,
    agents: Iterable[str],
    *others: Path | None,
) -> ResultFiles:
    """Checks now whatever could fail after the games. `others` are further files that will be written."""
    agents, paths = list(agents), [path for path in (csv, html, *others) if path]
    taken = [os.path.realpath(agent) for agent in agents if os.path.isfile(agent)]  # noqa: PTH113, which never raises
    for path in paths:
        if os.path.realpath(path) in taken:
            raise GamenightError(f"{path} is named for two purposes; give each output a file of its own")
        taken.append(os.path.realpath(path))
        _check_writable(path)
    if curves and not html:
        raise GamenightError("--curves are drawn in the report; add --html FILE")
    for run in curves or []:
        run_curves(run)
    return ResultFiles(csv, html, curves or (_runs_of(agents) if html else []))


def _check_writable(path: Path) -> None:
    if path.is_dir():
        raise GamenightError(f"cannot write {path}: it is a folder; name a file")
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if nearest != path and not nearest.is_dir():
        raise GamenightError(f"cannot write {path}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise GamenightError(f"cannot write {path}: permission denied")


def _runs_of(agents: list[str]) -> list[Path]:
    runs = []
    for path in (Path(agent) for agent in agents if os.path.exists(agent)):  # noqa: PTH110
        run = path if path.is_dir() else path.parent
        try:
            run_curves(run)
        except GamenightError:
            continue
        runs.append(run)
    return runs
