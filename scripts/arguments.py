"""The arguments that several subcommands share."""

import json
from typing import Annotated, Any

import typer

from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.drawing.gif import LEAST_SECONDS, MOST_SECONDS
from gamenight.envs.support.errors import quote

AGENTS = "A built-in agent (see `gamenight list`), a checkpoint's path, or module:factory."

GameName = Annotated[str, typer.Argument(metavar="GAME", help="A game's name; see `gamenight list`.")]
Players = Annotated[int | None, typer.Option(help="Seats at the table.")]
GameOptions = Annotated[
    list[str] | None,
    typer.Option("-o", "--option", metavar="KEY=VALUE", help="A game option. Repeat it for more."),
]
Seed = Annotated[int, typer.Option(help="Decides the dice and the agents' own choices.")]
RayAddress = Annotated[
    str | None,
    typer.Option(help="Run on this Ray cluster: its head's HOST:PORT, auto, or local to start one."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of a table.")]


def game_options(pairs: list[str] | None, players: int | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in [*(pairs or []), *([] if players is None else [f"players={players}"])]:
        key, equals, text = pair.partition("=")
        key, value = key.strip().lower().replace("-", "_"), _value(text.strip())
        if not equals or not key:
            raise GamenightError(f"-o takes KEY=VALUE, like -o level=2, not {quote(pair)}")
        if options.setdefault(key, value) != value:
            raise GamenightError(f"{key} is given twice, as {quote(options[key])} and {quote(value)}")
    return options


def _value(text: str) -> Any:
    """JSON, with the outer brackets of a list optional. Anything else is a word."""
    for candidate in (text, f"[{text}]") if "," in text else (text,):
        try:
            return json.loads(candidate)
        except (ValueError, RecursionError):
            continue
    return text


def checked_seconds(seconds: float | None, missing_flag: str | None) -> float:
    """`missing_flag` is one that was not given, and without which nothing is timed."""
    if seconds is None:
        return 1
    if not LEAST_SECONDS <= seconds <= MOST_SECONDS:
        raise GamenightError(f"--seconds must be from {LEAST_SECONDS} to {MOST_SECONDS}, not {seconds:g}")
    if missing_flag:
        raise GamenightError(f"--seconds does nothing without {missing_flag}")
    return seconds


def chosen_game(name: str, pairs: list[str] | None, players: int | None) -> Game:
    return load_game(name, **game_options(pairs, players))
