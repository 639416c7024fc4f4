"""`gamenight evaluate`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from gamenight.scripts import arguments
from gamenight.scripts.arguments import AGENTS, AsJson, GameName, GameOptions, Players, Seed, game_options
from gamenight.scripts.output import print_matches, progress_bar
from gamenight.scripts.results import CsvFile, Curves, HtmlFile, OutFolder, RecordFile, Resume, result_files
from gamenight.training import MatchResult, evaluate
from gamenight.training.evaluation.schedule import saved_game_id

_AGAINST = "The agent in all other seats. For a mixed table, give it once for each."


def command(
    game: GameName,
    agent: Annotated[str, typer.Option(help=AGENTS)],
    against: Annotated[list[str], typer.Option(help=_AGAINST)],
    players: Players = None,
    option: GameOptions = None,
    games: Annotated[int, typer.Option(help="Rounded up to a multiple of the seats.")] = 2000,
    seed: Seed = 0,
    adjust_luck: arguments.AdjustLuck = False,
    reviewer: arguments.LuckReviewer = None,
    out: OutFolder = None,
    resume: Resume = False,
    as_json: AsJson = False,
    csv: CsvFile = None,
    html: HtmlFile = None,
    curves: Curves = None,
    record: RecordFile = None,
) -> None:
    """Play one agent against a table of others, in every seat."""
    if len(against) > 1 and "players" not in game_options(option, players):
        players = 1 + len(against)
    table = arguments.chosen_game(saved_game_id(game, out) if out and resume else game, option, players)
    files = result_files(csv, html, curves, [agent, *against], record, out)

    def print_table(result: MatchResult) -> None:
        title = f"{agent} at {table.variant}, seed {seed}; the fair share is {result.fair_share:.1%}"
        print_matches(title, [result])

    tables = None if as_json else print_table
    # An agent may print.
    with files.kept_on_failure(tables), progress_bar("Playing") as show, redirect_stdout(sys.stderr):
        result = evaluate(
            *(table, agent, against, games, seed),
            adjust_luck=adjust_luck,
            reviewer=reviewer,
            out=out,
            resume=resume,
            record=record,
            progress=lambda done: show(min(1, done / games), f"{done:,} games"),
        )
    files.report(result, tables)
