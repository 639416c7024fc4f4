"""`gamenight tournament`."""

import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from operator import attrgetter
from typing import Annotated

import typer

from gamenight.scripts import arguments
from gamenight.scripts.arguments import AGENTS, AsJson, GameName, GameOptions, Players, Seed, chosen_game
from gamenight.scripts.output import explain_marks, print_table, print_usage, progress_bar, say
from gamenight.scripts.results import CsvFile, Curves, HtmlFile, OutFolder, RecordFile, Resume, result_files
from gamenight.training import MatchResult, TournamentResult, tournament
from gamenight.training.evaluation.schedule import saved_game_id
from gamenight.training.reports.page import ONE_SIDED, ranked_names, rating_rows


def command(
    game: GameName,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=AGENTS)],
    players: Players = None,
    option: GameOptions = None,
    games: Annotated[int, typer.Option(help="For each match; rounded up to a multiple of the seats.")] = 2000,
    seed: Seed = 0,
    anchor: Annotated[str, typer.Option(help="The agent rated 0. It joins if it is not listed.")] = "random",
    mixed: Annotated[bool, typer.Option("--mixed", help="Seat different agents at each table.")] = False,
    adjust_luck: arguments.AdjustLuck = False,
    reviewer: arguments.LuckReviewer = None,
    workers: Annotated[int | None, typer.Option(help="Processes; one a core by default.")] = None,
    ray_address: arguments.RayAddress = None,
    out: OutFolder = None,
    resume: Resume = False,
    as_json: AsJson = False,
    csv: CsvFile = None,
    html: HtmlFile = None,
    curves: Curves = None,
    record: RecordFile = None,
) -> None:
    """Play each agent against a table of every other, and rate them."""
    table = chosen_game(saved_game_id(game, out) if out and resume else game, option, players)
    files = result_files(csv, html, curves, [*agents, anchor], record, out)
    tables = None if as_json else partial(_print_standings, variant=table.variant)
    with files.kept_on_failure(tables), progress_bar("Playing") as show, redirect_stdout(sys.stderr):
        result = tournament(
            *(table, agents, games, seed),
            anchor=anchor,
            mixed=mixed,
            adjust_luck=adjust_luck,
            reviewer=reviewer,
            workers=workers,
            ray_address=ray_address,
            out=out,
            resume=resume,
            record=record,
            progress=lambda done, total: show(done / total, f"{done:,} of {total:,} games"),
        )
    files.report(result, tables)


def _print_standings(result: TournamentResult, variant: str) -> None:
    seats = result.options["players"]
    title = f"{variant}, {seats} players, {result.games:,} games, seed {result.seed}"
    print_table(title, *rating_rows(result), numeric_from=2)
    if any(one.one_sided for one in result.ratings):
        print(f"* {ONE_SIDED}")
    if result.reviewer:
        say(f"The ratings have luck taken out, as measured by {result.reviewer}.")
    company = "at the tables that also seat each" if result.mixed else "alone against a table of each"
    _print_matrix(f"Win share %, {company}; fair is {100 / seats:.1f}", result, attrgetter("win_share"))
    if result.reviewer:
        _print_matrix("The same with luck taken out", result, attrgetter("adjusted_share"))
    explain_marks(result.matches)
    print_usage(result.matches)


def _print_matrix(title: str, result: TournamentResult, share_of: Callable[[MatchResult], float]) -> None:
    names = ranked_names(result)
    cells = {(one.agent, one.against): f"{100 * share_of(one):.1f}{one.mark}" for one in result.matches}
    rows = [[place, a, *(cells.get((a, b), "") for b in names)] for place, a in enumerate(names, 1)]
    print()
    print_table(title, ["#", "Agent", *(f"v {place}" for place in range(1, len(names) + 1))], rows, 2)
