"""The arguments that several subcommands share."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from gamenight.envs import Game, GamenightError, load_game
from gamenight.envs.drawing.gif import LEAST_SECONDS, MOST_SECONDS
from gamenight.envs.support.errors import quote
from gamenight.training.config.origins import nested, tidy_key

AGENTS = "A built-in agent (see `gamenight list`), a checkpoint's path, llm:MODEL, or module:factory."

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
ConfigFile = Annotated[Path | None, typer.Option(help="A TOML file, over the variant's own config.")]
TrainedPlayers = Annotated[int | None, typer.Option(help="Train for this count only, instead of all.")]
Algo = Annotated[
    str | None,
    typer.Option(
        help="selfplay (the default), league, lookahead, sb3, auto for the strongest, or MODULE:CLASS."
    ),
]
Init = Annotated[
    str | None, typer.Option(help="Start from these weights: a checkpoint, a run, or pretrained.")
]
Device = Annotated[str | None, typer.Option(help="cpu (the default), cuda, mps or auto.")]
AdjustLuck = Annotated[
    bool,
    typer.Option("--adjust-luck", help="Also give the share with luck taken out, which is more precise."),
]
LuckReviewer = Annotated[
    str | None, typer.Option(help="Whose values measure the luck; pretrained by default, where that fits.")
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


def assigned_values(pairs: list[str] | None) -> dict[str, Any]:
    """`train --set`, as a config."""
    return nested((key, _value(text)) for key, text in _assignments(pairs).items())


def value_lists(pairs: list[str] | None) -> dict[str, list[Any]]:
    """`sweep --set`, as a grid."""
    return {key: [_value(one) for one in _split(key, text)] for key, text in _assignments(pairs).items()}


def _assignments(pairs: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for pair in pairs or []:
        key, _, text = pair.partition("=")
        if not (key.strip() and text.strip()):
            raise GamenightError(f"--set takes KEY=VALUE, like --set entropy=0.05, not {quote(pair)}")
        if (key := tidy_key(key)) in found:
            raise GamenightError(f"{key} is set twice; set it once")
        found[key] = text.strip()
    return found


def _split(key: str, text: str) -> list[str]:
    """At the commas that are outside brackets and quotes."""
    parts, depth = [""], 0
    for token in re.findall(r'"(?:[^"\\]|\\.)*+"|.', text, re.DOTALL):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    if depth or not all(map(str.strip, parts)):
        raise GamenightError(f"cannot read the values of {key} in {quote(text)}; write them like 0,0.05")
    return [part.strip() for part in parts]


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
