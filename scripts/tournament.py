"""`gamenight tournament`."""

import sys
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from gamenight.envs.support.errors import WriteError
from gamenight.scripts import arguments
from gamenight.scripts.arguments import AGENTS, AsJson, GameName, GameOptions, Players, Seed, chosen_game
from gamenight.scripts.output import explain_marks, print_table, progress_bar, tell
from gamenight.scripts.results import CsvFile, Curves, HtmlFile, RecordFile, result_files
from gamenight.training import AgentError, TournamentResult, tournament
from gamenight.training.evaluation.standings import PROGRESS_FILE
from gamenight.training.evaluation.tournaments import saved_game_id
from gamenight.training.reports.page import ONE_SIDED, ranked_names, rating_rows


def command(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=AGENTS)],
    players: Players = None,
    option: GameOptions = None,
    games: Annotated[int, typer.Option(help="For each match; rounded up to a multiple of the seats.")] = 2000,
    seed: Seed = 0,
    anchor: Annotated[str, typer.Option(help="The agent rated 0. It joins if it is not listed.")] = "random",
    workers: Annotated[int | None, typer.Option(help="Processes; one a core by default.")] = None,
    ray_address: arguments.RayAddress = None,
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
    table = chosen_game(saved_game_id(game, out) if out and resume else game, option, players)
    saved = out and out / PROGRESS_FILE
    if out:
        csv, html = csv or out / "results.csv", html or out / "report.html"
    json = out and out / "results.json"
    files = result_files(csv, html, curves, [*agents, anchor], record, saved, as_json=json)
    tables = None if as_json else partial(_print_standings, variant=table.variant)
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
    except (AgentError, WriteError, ChildProcessError, KeyboardInterrupt) as error:
        if saved and saved.exists():
            tell(f"The progress is saved in {out}; add --resume to go on.")
        if isinstance(error, AgentError | WriteError) and error.result:
            files.report(error.result, tables)
        raise
    files.report(result, tables)


def _print_standings(result: TournamentResult, variant: str) -> None:
    seats, names = result.options["players"], ranked_names(result)
    title = f"{variant}, {seats} players, {result.games:,} games, seed {result.seed}"
    print_table(title, *rating_rows(result), numeric_from=2)
    if any(one.one_sided for one in result.ratings):
        print(f"* {ONE_SIDED}")
    cells = {(one.agent, one.against): f"{100 * one.win_share:.1f}{one.mark}" for one in result.matches}
    rows = [[place, a, *(cells.get((a, b), "") for b in names)] for place, a in enumerate(names, 1)]
    heads = ["#", "Agent", *(f"v {place}" for place in range(1, len(names) + 1))]
    print()
    print_table(f"Win share %, alone against a table of each; fair is {100 / seats:.1f}", heads, rows, 2)
    explain_marks(result.matches)
