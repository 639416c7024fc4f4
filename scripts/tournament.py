"""`gamenight tournament`."""

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gamenight.scripts.arguments import (
    AGENTS,
    AsJson,
    GameName,
    GameOptions,
    Players,
    RayAddress,
    Seed,
    chosen_game,
)
from gamenight.scripts.output import print_table, progress_bar
from gamenight.scripts.results import CsvFile, Curves, HtmlFile, RecordFile, result_files
from gamenight.training import AgentError, TournamentResult, tournament
from gamenight.training.evaluation.report import ONE_SIDED, ranked_names, rating_rows
from gamenight.training.evaluation.spreadsheet import write_file
from gamenight.training.evaluation.standings import PROGRESS_FILE


def command(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=AGENTS)],
    players: Players = None,
    option: GameOptions = None,
    games: Annotated[int, typer.Option(help="For each match; rounded up to a multiple of the seats.")] = 2000,
    seed: Seed = 0,
    anchor: Annotated[str, typer.Option(help="The agent rated 0. It joins if it is not listed.")] = "random",
    workers: Annotated[int | None, typer.Option(help="Processes; one a core by default.")] = None,
    ray_address: RayAddress = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A folder for the progress, results.json, results.csv and report.html."),
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the progress in --out.")] = False,
    as_json: AsJson = False,
    csv: CsvFile = None,
    html: HtmlFile = None,
    curves: Curves = None,
    record: RecordFile = None,
) -> None:
    """Play each agent against a table of every other, and rate them."""
    table, kept = chosen_game(game, option, players), []
    if out:
        csv, html = csv or out / "results.csv", html or out / "report.html"
        kept = [out / "results.json", out / PROGRESS_FILE]
    files = result_files(csv, html, curves, [*agents, anchor], record, *kept)

    def show_result(result: TournamentResult) -> None:
        text = json.dumps(result.to_dict())
        if out:
            write_file(kept[0], text + "\n")
        files.write(result)
        if as_json:
            print(text)
        else:
            _print_standings(result, table.variant)

    try:
        with progress_bar("Playing") as show, redirect_stdout(sys.stderr):
            result = tournament(
                *(table, agents, games, seed),
                anchor=anchor,
                workers=workers,
                ray_address=ray_address,
                out=out,
                resume=resume,
                record=record,
                progress=lambda done, total: show(done / total, f"{done:,} of {total:,} games"),
            )
    except (AgentError, ChildProcessError, KeyboardInterrupt) as error:
        if isinstance(error, AgentError) and error.result:
            show_result(error.result)
        if out and kept[1].exists():
            print(f"The progress is saved in {out}; add --resume to go on.", file=sys.stderr)
        raise
    show_result(result)


def _print_standings(result: TournamentResult, variant: str) -> None:
    seats, names = result.options["players"], ranked_names(result)
    title = f"{variant}, {seats} players, {result.games:,} games, seed {result.seed}"
    print_table(title, *rating_rows(result), numeric_from=2)
    if any(one.one_sided for one in result.ratings):
        print(f"* {ONE_SIDED}")
    rows = [
        [place, name, *(f"{100 * row[b]:.1f}" if b in row else "" for b in names)]
        for place, name in enumerate(names, 1)
        for row in [result.win_matrix[name]]
    ]
    heads = ["#", "Agent", *(f"v {place}" for place in range(1, len(names) + 1))]
    print_table(f"\nWin share %, alone against a table of each; fair is {100 / seats:.1f}", heads, rows, 2)
