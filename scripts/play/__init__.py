"""`gamenight play`."""

from pathlib import Path
from typing import Annotated

import typer

from gamenight.agents.dispatch import AgentFailedError
from gamenight.agents.pretrained import version_of
from gamenight.envs import Game, GamenightError, GameRecord, load_game
from gamenight.envs.core import registry
from gamenight.envs.core.records import HUMAN, numbered_record
from gamenight.envs.core.streams import checked_seed
from gamenight.envs.support.errors import listing
from gamenight.scripts.arguments import GameOptions, Players, checked_seconds, game_options
from gamenight.scripts.play.champion import champion_of
from gamenight.scripts.play.game_log import chosen_seat
from gamenight.scripts.play.loop import PlayLoop
from gamenight.scripts.play.saving import SaveFile
from gamenight.scripts.play.seats import as_recorded, seated
from gamenight.scripts.play.table import Table
from gamenight.scripts.play.terminal import Terminal

_AGAINST = (
    "Who takes the other seats: human, a built-in agent (see `gamenight list`), a path, llm:MODEL, "
    "or module:factory. Give it once for all, or once for each. The default is pretrained, where that fits."
)
_SEAT = "Your seat, from 0. With --watch, whose view is shown, or `all` for every secret."


def command(
    game: Annotated[str | None, typer.Argument(metavar="GAME", help="See `gamenight list`.")] = None,
    against: Annotated[list[str] | None, typer.Option(metavar="AGENT", help=_AGAINST)] = None,
    seat: Annotated[str | None, typer.Option(metavar="N", help=_SEAT)] = None,
    players: Players = None,
    option: GameOptions = None,
    seed: Annotated[int | None, typer.Option(help="Decides the dice. The default is a fresh one.")] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Take no seat, and watch agents play.")] = False,
    seconds: Annotated[float | None, typer.Option(help="Between moves, when watching; 1 by default.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="A new file to save to.")] = None,
    resume: Annotated[Path | None, typer.Option(metavar="FILE", help="A saved game to go on with.")] = None,
) -> None:
    """Play in the terminal, against agents or other people. The game is saved after every move."""
    terminal, against = Terminal(), against or []
    if terminal.is_live:
        terminal.say("Getting ready (the first run compiles)...", style="dim")
    if resume and (players is not None or option or seed is not None):
        raise GamenightError("a resumed game keeps its players, options and seed; leave those out")
    saved = _unfinished(resume, game) if resume else None
    rules = saved.game if saved else _new_game(game, option, players, len(against) + (not watch), seat)
    own_seat = chosen_seat(seat or "0", rules.players)

    notes: list[str] = []
    keeps_seats = seat is None and not watch
    if saved and keeps_seats:
        names = as_recorded(saved.agents, against)
    else:
        if not against:
            name, _, notes = champion_of(rules)
            against = [name]
        names = _seated_afresh(rules, against, own_seat, watch)
    seconds = checked_seconds(seconds, "--watch" if HUMAN in names else None)
    seed = checked_seed(saved.seed if saved else seed)
    version = version_of(saved.pretrained) if saved and keeps_seats and not against else None
    try:
        moves, replies = (saved.state.move_ids, saved.replies) if saved else ([], ())
        table = Table(rules, names, seed, moves, version, replies)
    except GamenightError as error:
        if against:
            raise
        raise GamenightError(f"{resume}: {error}; name who plays with --against or --seat") from None
    table.notes += notes

    if record:
        file = SaveFile.at(rules.variant, record)
    elif saved and keeps_seats:
        file = SaveFile(rules.variant, resume, saved.line())
    else:
        file = SaveFile(rules.variant)
    try:
        PlayLoop(terminal, table, file).run(own_seat, seconds)
    except AgentFailedError as error:
        raise AgentFailedError(f"{error}; resume with --against to seat another") from None


def _new_game(
    name: str | None, pairs: list[str] | None, players: int | None, named: int, seat: str | None
) -> Game:
    """Without --players, the table grows to hold the `named` players and the chosen seat."""
    if name is None:
        raise GamenightError(f"name a game ({listing(registry.names())}), or give --resume FILE")
    options = game_options(pairs, players)
    game = load_game(name, **options)
    needed = max(named, 1 + (chosen_seat(seat or "0", game.player_counts[-1]) or 0))
    return game.with_options(players=needed) if needed > game.players and "players" not in options else game


def _unfinished(path: Path, name: str | None) -> GameRecord:
    saved, count = numbered_record(path, 1)
    if count > 1:
        raise GamenightError(f"{path} holds {count:,} games; copy the line of one to a file of its own")
    if name is not None and load_game(registry.as_stored(name, saved.game.id)).id != saved.game.id:
        raise GamenightError(f"{path} is a game of {saved.game.id}, not {name}")
    if saved.is_over:
        raise GamenightError(f"the game in {path} is over; `gamenight replay` shows it")
    return saved


def _seated_afresh(game: Game, against: list[str], own_seat: int | None, watch: bool) -> list[str]:
    if own_seat is None and not watch:
        raise GamenightError("--seat all is for --watch; for more people, give --against human")
    names = seated(
        [HUMAN if seat == own_seat and not watch else None for seat in range(game.players)], against
    )
    if watch and HUMAN in names:
        raise GamenightError("--watch seats agents only; leave it out to play")
    return names
