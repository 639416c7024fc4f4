"""The files that `evaluate` and `tournament` can write their results to."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

from gamenight.envs import GamenightError
from gamenight.envs.support.errors import WriteError
from gamenight.envs.support.files import FileKind
from gamenight.scripts.output import tell
from gamenight.training import AgentError, write_csv, write_report
from gamenight.training.evaluation.standings import PROGRESS_FILE
from gamenight.training.reports.page import REPORT, has_curves, run_curves
from gamenight.training.reports.spreadsheet import CSV, Result
from gamenight.training.run.metrics import read_metrics

R = TypeVar("R", bound=Result)
_JSON = FileKind("a gamenight result", rb'\{"format": \d+, "game": .*"(games_per_match|package_version)": ')

CsvFile = Annotated[Path | None, typer.Option("--csv", help="Write a row for each match to this file.")]
HtmlFile = Annotated[Path | None, typer.Option("--html", help="Write a self-contained report to this file.")]
RecordFile = Annotated[Path | None, typer.Option(help="Write every game to this new file, as JSON Lines.")]
OutFolder = Annotated[
    Path | None, typer.Option(help="A folder for the progress, results.json, results.csv and report.html.")
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from the progress in --out.")]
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
    json: Path | None
    runs: list[Path]
    progress: Path | None

    @contextmanager
    def kept_on_failure(self, print_tables: Callable[[Any], None] | None) -> Iterator[None]:
        """Reports what was finished before an agent or a write failed."""
        try:
            yield
        except (AgentError, WriteError, ChildProcessError, KeyboardInterrupt) as error:
            if self.progress and self.progress.exists():
                tell(f"The progress is saved in {self.progress.parent}; add --resume to go on.")
            if isinstance(error, AgentError | WriteError) and error.result:
                self.report(error.result, print_tables)
            raise

    def report(self, result: R, print_tables: Callable[[R], None] | None) -> None:
        """Prints the result, as JSON without `print_tables`, and writes the files even if that fails."""
        try:
            if print_tables:
                print_tables(result)
            else:
                print(json.dumps(result.to_dict()), flush=True)
        finally:
            self._write(result)

    def _write(self, result: Result) -> None:
        """One that fails does not stop the others."""
        writers: list[tuple[Path | None, Callable[[Path], None]]] = [
            (self.json, lambda path: _JSON.write(path, json.dumps(result.to_dict()).encode() + b"\n")),
            (self.csv, lambda path: write_csv(result, path)),
            (self.html, lambda path: write_report(result, path, self.runs)),
        ]
        faults = []
        for path, write in writers:
            try:
                if path:
                    write(path)
            except GamenightError as error:
                faults.append(str(error))
        if faults:
            raise WriteError("; ".join(faults))


def result_files(
    csv: Path | None,
    html: Path | None,
    curves: list[Path] | None,
    agents: Iterable[str],
    record: Path | None = None,
    out: Path | None = None,
) -> ResultFiles:
    """Checks now whatever could fail after the games."""
    if out:
        csv, html = csv or out / "results.csv", html or out / "report.html"
    as_json, progress = out and out / "results.json", out and out / PROGRESS_FILE
    agents = list(agents)
    taken = [os.path.realpath(agent) for agent in agents if os.path.isfile(agent)]  # noqa: PTH113, which never raises
    for path in filter(None, (csv, html, as_json, record, progress)):
        if os.path.realpath(path) in taken:
            raise GamenightError(f"{path} is named for two purposes; give each output a file of its own")
        taken.append(os.path.realpath(path))
    for kind, output in ((CSV, csv), (REPORT, html), (_JSON, as_json)):
        if output:
            kind.check(output)
    if curves and not html:
        raise GamenightError("--curves are drawn in the report; add --html FILE")
    for run in curves or []:
        run_curves(run)
    return ResultFiles(csv, html, as_json, curves or (_runs_of(agents) if html else []), progress)


def _runs_of(agents: list[str]) -> list[Path]:
    runs = []
    for path in (Path(agent) for agent in agents if os.path.exists(agent)):  # noqa: PTH110
        run = path if path.is_dir() else path.parent
        if any(map(has_curves, read_metrics(run))):
            runs.append(run)
    return runs
