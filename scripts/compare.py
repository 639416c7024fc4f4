"""`gamenight compare`."""

import json
import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from gamenight.envs import GamenightError
from gamenight.scripts import arguments
from gamenight.scripts.arguments import AGENTS, AsJson, GameName, GameOptions, Players, Seed, chosen_game
from gamenight.scripts.output import interval, print_matches, progress_bar, say
from gamenight.training import AgentError, Comparison, compare
from gamenight.training.evaluation.comparing import GREATEST_MARGIN, LEAST_MARGIN, UNDECIDED, WITHIN
from gamenight.training.evaluation.seating import MAX_GAMES


def command(
    game: GameName,
    a: Annotated[str, typer.Argument(metavar="A", help=AGENTS)],
    b: Annotated[str, typer.Argument(metavar="B", help="The agent to compare it with.")],
    players: Players = None,
    option: GameOptions = None,
    margin: Annotated[
        float, typer.Option(metavar="POINTS", help="A lead too small to matter, in points of win share.")
    ] = 1,
    max_games: Annotated[int, typer.Option(help="Stop here, even if undecided.")] = MAX_GAMES,
    seed: Seed = 0,
    adjust_luck: arguments.AdjustLuck = False,
    reviewer: arguments.LuckReviewer = None,
    as_json: AsJson = False,
) -> None:
    """Play until it is clear whether A is stronger than B, weaker, or within the margin."""
    if not LEAST_MARGIN <= margin / 100 <= GREATEST_MARGIN:
        limits = f"{100 * LEAST_MARGIN:g} to {100 * GREATEST_MARGIN:g}"
        raise GamenightError(f"--margin is in points of win share, from {limits}, not {margin:g}")
    table = chosen_game(game, option, players)

    def report(result: Comparison) -> None:
        if as_json:
            print(json.dumps(result.to_dict()))
        else:
            _print_verdict(result, table.variant)

    def progress(games: int, bounds: tuple[float, float]) -> None:
        """An interval narrows with the root of the games, and one as narrow as the margin settles it."""
        done = max(games / max_games, (margin / 100 / (bounds[1] - bounds[0])) ** 2)
        show(min(1, done), f"{games:,} games, lead {interval(bounds)}")

    try:
        with progress_bar("Playing") as show, redirect_stdout(sys.stderr):
            result = compare(
                *(table, a, b, margin / 100, seed),
                adjust_luck=adjust_luck,
                reviewer=reviewer,
                max_games=max_games,
                progress=progress,
            )
    except AgentError as error:
        if error.result:
            report(error.result)
        raise
    report(result)


def _print_verdict(result: Comparison, variant: str) -> None:
    for match in result.matches:
        print_matches(f"{match.agent} at {variant}, seed {match.seed}", [match])
        print()
    a, b = result.a, result.b
    verdicts = {
        WITHIN: f"{a} and {b} are within the margin of {100 * result.margin:g} points",
        UNDECIDED: f"{a} against {b} is undecided",
    }
    say(f"{verdicts.get(result.verdict, f'{a} is {result.verdict} than {b}')}, after {result.games:,} games.")
    lead = f"{100 * result.lead:+.1f} points ({interval(result.ci95)})"
    say(f"Its lead is {lead}. Only this interval allows for the early stop.")
