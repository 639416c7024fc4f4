"""`gamenight dataset`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from gamenight.scripts.arguments import AGENTS, GameName, GameOptions, Players, Seed, chosen_game
from gamenight.scripts.output import progress_bar, say
from gamenight.training import write_dataset


def command(
    game: GameName,
    agent: Annotated[str, typer.Option(help=AGENTS)],
    against: Annotated[
        str | None, typer.Option(help="The agent in the other seats; itself by default.")
    ] = None,
    players: Players = None,
    option: GameOptions = None,
    games: Annotated[
        int, typer.Option(help="Each gives an episode for every seat that the agent held.")
    ] = 1000,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="A Minari root; Minari's own by default.")] = None,
    name: Annotated[str | None, typer.Option(help="In the dataset's id; the agent's by default.")] = None,
    encoder: Annotated[str, typer.Option(help="features or raw.")] = "features",
    dtype: Annotated[str, typer.Option(help="Of the observations: float32 or uint8.")] = "float32",
    action_features: Annotated[bool, typer.Option(help="Whether observations have them.")] = True,
) -> None:
    """Write an agent's games as a Minari dataset, for offline learning."""
    table = chosen_game(game, option, players)
    with progress_bar("Playing") as show, redirect_stdout(sys.stderr):  # an agent may print
        dataset_id = write_dataset(
            *(table, agent, against, games, seed),
            out=out,
            name=name,
            encoder=encoder,
            dtype=dtype,
            action_features=action_features,
            progress=lambda done: show(done / games, f"{done:,} games"),
        )
    where = f", with MINARI_DATASETS_PATH set to {out}" if out else ""
    say(f'Wrote {games:,} games. Read them with minari.load_dataset("{dataset_id}"){where}')
