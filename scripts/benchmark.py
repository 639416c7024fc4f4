"""`gamenight benchmark`."""

import json
import sys
from contextlib import redirect_stdout
from itertools import groupby
from typing import Annotated, Any

import typer

from gamenight.scripts.arguments import AsJson
from gamenight.scripts.output import print_table, progress_bar
from gamenight.training.benchmark.suite import SECTIONS, benchmark

_SECTIONS_HELP = f"{', '.join(SECTIONS)}, or default: all but learning. Repeat it for more."


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[GAME]...", help="Games or variants; by default the built-in ones."),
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
        print(json.dumps(report))
    else:
        _print_report(report)
    for reason in report["skipped"]:
        print(f"left out: {reason}", file=sys.stderr)


def _figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 100 or isinstance(value, int) else f"{value:.2f}"


def _cells(row: dict[str, Any]) -> list[str]:
    runs = row["runs"]
    spread = f"{(max(runs) - min(runs)) / row['median']:.0%}" if len(runs) > 1 and row["median"] else ""
    figures = [_figure(row[key]) for key in ("games", "threads", "median")]
    return [row["subject"], row["case"], *figures, row["unit"], spread, _figure(row["cores"])]


def _print_report(report: dict[str, Any]) -> None:
    for facts in (report["hardware"], report["versions"]):
        print(", ".join(f"{key} {value}" for key, value in facts.items()))
    heads = ["Subject", "Case", "Games", "Threads", "Median", "Unit", "Range", "Cores busy"]
    for section, rows in groupby(report["rows"], lambda row: row["section"]):
        columns = zip(heads, *map(_cells, rows), strict=True)
        used, *cells = zip(*(column for column in columns if any(column[1:])), strict=True)
        print()
        print_table(section, used, cells, numeric_from=2)
