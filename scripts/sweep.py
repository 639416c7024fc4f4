"""`gamenight sweep`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from gamenight.envs.support.extras import require_train_extra
from gamenight.scripts import arguments
from gamenight.scripts.arguments import AsJson, GameName, GameOptions, RayAddress, game_options, value_lists
from gamenight.scripts.output import print_settings, print_table, progress_bar, say, tell
from gamenight.training import SweepResult
from gamenight.training.evaluation.stats import MET_NOTE
from gamenight.training.reports import sweep_tables


def command(
    game: GameName,
    out: Annotated[Path, typer.Option(help="The sweep's folder, for its runs and its report.")],
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=A,B", help="A config key and its values. Repeat it for a grid."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Runs of each setting; 3 by default.")] = None,
    config: arguments.ConfigFile = None,
    players: arguments.TrainedPlayers = None,
    option: GameOptions = None,
    minutes: Annotated[float | None, typer.Option(help="Each run's time; 1 by default.")] = None,
    steps: Annotated[int | None, typer.Option(help="Its decisions instead; repeatable.")] = None,
    seed: Annotated[int | None, typer.Option(help="The first seed; 0 by default.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on with the sweep in the folder.")] = False,
    algo: arguments.Algo = None,
    init: arguments.Init = None,
    device: arguments.Device = None,
    workers: Annotated[int | None, typer.Option(help="Runs at once; one a core by default.")] = None,
    ray_address: RayAddress = None,
    as_json: AsJson = False,
) -> None:
    """Train a grid of settings with several seeds, and report which are better."""
    require_train_extra()
    from gamenight.training.api.sweep_runner import ERROR_FILE, Sweep

    flags: dict[str, object] = {"algo": algo, "init": init, "minutes": minutes, "steps": steps, "seed": seed}
    flags |= {"device": device, "options": game_options(option, players)}
    planned = Sweep.planned(game, value_lists(assignments), config, flags, seeds, out, resume)
    if not as_json:
        first, *others = (cell.job.changed for cell in planned.cells)
        print_settings([setting for setting in first if all(setting in other for other in others)])
    try:
        with progress_bar("Sweeping") as show:
            result = planned.carry_out(
                workers, ray_address, lambda fraction, done, total: show(fraction, f"{done} of {total} runs")
            )
    except KeyboardInterrupt:
        tell(f"Stopped. Go on with --resume --out {out}")
        raise typer.Exit(130) from None
    if as_json:
        print(json.dumps(result.to_dict()), flush=True)
    else:
        _print(result)
    for run in result.failures:
        where = out / run.folder / ERROR_FILE
        tell(f"error: the run with {run.setting} and seed {run.seed} failed: {run.error} (see {where})")
    if result.failures:
        raise typer.Exit(1)


def _print(result: SweepResult) -> None:
    if (others := sweep_tables.side_effects(result)).rows:
        say()
        print_table("These keys differ between the settings too:", others.heads, others.rows, numeric_from=2)
    for against in sweep_tables.opponents(result):
        say()
        shares = sweep_tables.share_table(result, against)
        print_table(f"Against {against}, with {sweep_tables.table_sizes(result)}:", shares.heads, shares.rows)
        pairs = sweep_tables.difference_table(result, against)
        if pairs.rows:
            print_table("", pairs.heads, pairs.rows, numeric_from=3)
        if pairs.note:
            say(pairs.note)
    if any(share.met_in_training for share in result.shares):
        say(MET_NOTE)
    say()
    say(f"The report is {result.report}, with its figures and tables beside it.")
