"""`gamenight evaluate`."""

import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from gamenight.envs.support.errors import WriteError
from gamenight.scripts.arguments import AGENTS, AsJson, GameName, GameOptions, Players, Seed, chosen_game
from gamenight.scripts.output import print_matches, progress_bar
from gamenight.scripts.results import CsvFile, Curves, HtmlFile, RecordFile, result_files
from gamenight.training import AgentError, MatchResult, evaluate


def command(
    game: GameName,
    agent: Annotated[str, typer.Option(help=AGENTS)],
    against: Annotated[str, typer.Option(help="The agent in all other seats.")],
    players: Players = None,
    option: GameOptions = None,
    games: Annotated[int, typer.Option(help="Rounded up to a multiple of the seats.")] = 2000,
    seed: Seed = 0,
    as_json: AsJson = False,
    csv: CsvFile = None,
    html: HtmlFile = None,
    curves: Curves = None,
    record: RecordFile = None,
) -> None:
    """Play one agent against a table of another, in every seat."""
    table = chosen_game(game, option, players)
    files = result_files(csv, html, curves, [agent, against], record)

    def print_table(result: MatchResult) -> None:
        title = f"{agent} at {table.variant}, seed {seed}; the fair share is {result.fair_share:.1%}"
        print_matches(title, [result])

    def progress(done: int) -> None:
        show(min(1, done / games), f"{done:,} games")

    tables = None if as_json else print_table
    try:
        with progress_bar("Playing") as show, redirect_stdout(sys.stderr):  # an agent may print
            result = evaluate(table, agent, against, games, seed, record=record, progress=progress)
    except (AgentError, WriteError) as error:
        if error.result:
            files.report(error.result, tables)
        raise
    files.report(result, tables)
