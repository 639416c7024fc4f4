"""`gamenight benchmark`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from gamenight.scripts.arguments import AsJson
from gamenight.scripts.output import print_table, progress_bar
from gamenight.training.benchmark.suite import SECTIONS, Report, benchmark
from gamenight.training.benchmark.timing import Row

_SECTIONS_HELP = f"{', '.join(SECTIONS)}, or default: all but learning. Repeat it for more."


def command(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[GAME]...", help="Games or variants; by default all.")
    ] = None,
    section: Annotated[list[str] | None, typer.Option(help=_SECTIONS_HELP)] = None,
    runs: Annotated[int, typer.Option(help="Interleaved runs behind each median.")] = 5,
    seconds: Annotated[float, typer.Option(help="The length of each of them.")] = 0.1,
    minutes: Annotated[float, typer.Option(help="Each learner's time limit in the learning section.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Measure speed on this machine, beside PettingZoo, OpenSpiel and Pgx."""
    with progress_bar("Measuring") as show, redirect_stdout(sys.stderr):  # a peer may print
        report = benchmark(names or [], section or [], runs, seconds, minutes, show)
    if as_json:
        print(json.dumps(report.to_dict()))
    else:
        _print_report(report)
    for reason in report.skipped:
        print(f"left out: {reason}", file=sys.stderr)


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.2f}"


def _cells(row: Row) -> list[str]:
    spread = f"{(max(row.runs) - min(row.runs)) / row.median:.0%}" if len(row.runs) > 1 and row.median else ""
    figures = map(_figure, (row.games, row.threads, row.median))
    return [row.subject, row.case, *figures, row.unit, spread, _figure(row.cores)]


def _print_report(report: Report) -> None:
    for facts in (report.hardware, report.versions):
        print(", ".join(f"{key} {value}" for key, value in facts.items()))
    heads = ["Subject", "Case", "Games", "Threads", "Median", "Unit", "Range", "Cores busy"]
    for name, rows in report.sections.items():
        if rows:
            columns = zip(heads, *map(_cells, rows), strict=True)
            used, *cells = zip(*(column for column in columns if any(column[1:])), strict=True)
            print()
            print_table(name, used, cells, numeric_from=2)
    if report.targets:
        judged = [
            [
                one.subject,
                one.name,
                _figure(one.value),
                f"{one.bound} {one.goal:g}",
                "yes" if one.met else "no",
            ]
            for one in report.targets
        ]
        print()
        print_table("targets", ["Subject", "Figure", "Value", "Target", "Met"], judged, numeric_from=2)
