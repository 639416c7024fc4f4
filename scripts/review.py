"""`gamenight review`."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gamenight.envs.core.records import Exchange, count_records, numbered_record
from gamenight.scripts.arguments import AGENTS, AsJson
from gamenight.scripts.output import interval, print_table, progress_bar, reply_lines, say, shorten
from gamenight.scripts.results import HtmlFile
from gamenight.training import Review, review, write_report
from gamenight.training.reports.page import REPORT
from gamenight.training.reviews.results import Decision, GameReview

_LONGEST_REPLY = 400  # characters; the page, the JSON and `replay` have all of it
_UNITS = "losses and luck are in points of win share"


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Game records, from `play` or --record.")],
    game: Annotated[int | None, typer.Option(metavar="N", help="Only this game of the file, from 1.")] = None,
    reviewer: Annotated[str, typer.Option(help=AGENTS)] = "pretrained",
    as_json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Judge every move of recorded games, and say how lucky each player was."""
    if html:
        REPORT.check(html)
    total = 1 if game is not None else count_records(file)
    with progress_bar("Reviewing") as show, redirect_stdout(sys.stderr):
        result = review(
            file if game is None else numbered_record(file, game)[0],
            reviewer,
            progress=lambda done: show(done / max(done, total), f"{done:,} games"),
            first_number=game or 1,
        )
    try:
        if as_json:
            sys.stdout.writelines(result.json_parts())
            print(flush=True)
        else:
            _print_review(result)
    finally:
        if html:
            write_report(result, html)


def _print_review(result: Review) -> None:
    if len(result.games) == 1:
        print_game_review(result.games[0], result.reviewer)
    else:
        _print_agents(result)
    say(result.calibration.verdict)


def _print_agents(result: Review) -> None:
    heads = [
        "Agent",
        "Games",
        "Decisions",
        "Mean loss",
        "95% interval",
        "Luck",
        "Doubtful",
        "Bad",
        "Very bad",
    ]
    rows, worst = [], []
    for name, agent in result.agents.items():
        loss = (_points(agent.mean_loss), interval(agent.ci95, digits=2) if agent.ci95 else "")
        rows.append(
            [name, agent.games, agent.decisions, *loss, f"{100 * agent.luck:+.1f}", *agent.marks.values()]
        )
        worst += [[name, *_cells(one.decision), one.game] for one in agent.worst]
    print_table(f"{len(result.games):,} games, reviewed by {result.reviewer}; {_UNITS}", heads, rows)
    print()
    print_table("The worst moves", ["Agent", "Played", "Better", "Mark", "Loss", "Move", "Game"], worst, 4)
    for agent in result.agents.values():
        for one in agent.worst:
            _print_replies(f"Game {one.game}, move", one.decision)
    for name, agent in result.agents.items():
        if agent.forfeits:
            say(f"{name} forfeited {agent.forfeits:,} of {agent.games:,} games; its loss omits that.")


def print_game_review(game: GameReview, reviewer: str) -> None:
    rows = [
        [one.seat, one.agent, one.decisions, _points(one.mean_loss), f"{100 * one.luck:+.1f}"]
        for one in game.players
    ]
    print_table(
        f"Reviewed by {reviewer}; {_UNITS}", ["Seat", "Agent", "Decisions", "Mean loss", "Luck"], rows, 2
    )
    print()
    worst = [[one.seat, *_cells(decision)] for one in game.players for decision in one.worst]
    print_table("The worst moves", ["Seat", "Played", "Better", "Mark", "Loss", "Move"], worst, 4)
    for player in game.players:
        for decision in player.worst:
            _print_replies("Move", decision)
        if player.forfeit is not None:
            say(f"Seat {player.seat} gave no legal move, and forfeited the game.")
            _print_endings(player.seat, player.forfeit)


def _print_replies(lead: str, decision: Decision) -> None:
    if decision.replies:
        say(f"{lead} {decision.number}, {decision.move}:")
        _print_endings(decision.seat, decision.replies)


def _print_endings(seat: int, exchanges: Sequence[Exchange]) -> None:
    endings = [one._replace(reply=shorten(one.reply[::-1], _LONGEST_REPLY)[::-1]) for one in exchanges]
    for line in reply_lines(seat, endings):
        say(line)


def _points(loss: float | None) -> str:
    return "" if loss is None else f"{100 * loss:.2f}"


def _cells(decision: Decision) -> list[object]:
    return [decision.move, decision.best, decision.mark or "", f"{100 * decision.loss:.1f}", decision.number]
