"""`gamenight train`."""

import shlex
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from gamenight.agents.baseline import baselines_of
from gamenight.agents.checkpoint import CUSTOM, Description
from gamenight.agents.loading import built_in, source_of
from gamenight.agents.policy import PolicyAgent
from gamenight.envs import Game, load_game
from gamenight.envs.core.settings import spell
from gamenight.envs.core.streams import derive_seed
from gamenight.envs.support.extras import require_train_extra
from gamenight.scripts import arguments
from gamenight.scripts.arguments import GameName, GameOptions, RayAddress, assigned_values, game_options
from gamenight.scripts.output import print_matches, print_settings, progress_bar, say, showing_training, tell
from gamenight.training import MatchResult, evaluate
from gamenight.training.api.train import carry_out
from gamenight.training.config.merge import request_for
from gamenight.training.config.plan import make_plan
from gamenight.training.config.settings import RunConfig


def command(
    game: GameName,
    config: arguments.ConfigFile = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A config key, over the file's. Repeat it for more."),
    ] = None,
    players: arguments.TrainedPlayers = None,
    option: GameOptions = None,
    minutes: Annotated[float | None, typer.Option(help="The run's total time; 1 by default.")] = None,
    steps: Annotated[int | None, typer.Option(help="Its total decisions instead; repeatable.")] = None,
    seed: Annotated[int | None, typer.Option(help="0 by default.")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder; runs/VARIANT by default.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the folder's last save.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a run in the folder.")] = False,
    algo: arguments.Algo = None,
    init: arguments.Init = None,
    device: arguments.Device = None,
    workers: Annotated[
        int | None, typer.Option(help="Above 1, Ray processes that share the work; here, without an address.")
    ] = None,
    ray_address: RayAddress = None,
) -> None:
    """Train a policy, then show how it fares against the baselines."""
    flags: dict[str, object] = {"algo": algo, "init": init, "minutes": minutes, "steps": steps, "seed": seed}
    flags |= {"device": device, "workers": workers, "options": game_options(option, players)}
    request = request_for(game, config, flags, assigned_values(assignments))
    out = out or Path("runs") / request.game.variant
    try:
        require_train_extra()
        from gamenight.training.algorithms import AUTO
        from gamenight.training.run.launch import prepare

        job = prepare(request, out=out, resume=resume, overwrite=overwrite)
        if request.values.get("algo") == AUTO:
            say(f"auto chose {job.plan.config.algo} for {job.plan.games[0].variant}.")
        print_settings(job.changed)
        with progress_bar("Training") as show:
            run = carry_out(job, ray_address, showing_training(show))
    except KeyboardInterrupt:
        tell(f"Stopped. If training had begun, go on from its last save with --resume --out {out}")
        raise typer.Exit(130) from None
    if not run.metrics:
        tell("The run has already had its budget; give a larger total to go on.")
    assert isinstance(run.agent, PolicyAgent)
    trained = run.agent.checkpoint.description
    policy = f"{run.config['algo']}:" * trained.network.startswith(CUSTOM) + str(run.checkpoint)
    say(f"Trained for {run.steps:,} steps in {run.seconds:.0f} s. The policy is {policy}")
    _report(policy, run.agent.game.id, trained)
    say(f"To play against it: {_play_command(policy, job.plan.games[0])}")


def _play_command(policy: str, game: Game) -> str:
    program = Path(sys.argv[0])
    is_off_path = program.name == "gamenight" and not shutil.which("gamenight")
    name = game.name if load_game(game.name).id == game.id else game.id
    variant = game.definition.variants.get(game.variant, {})
    defaults = load_game(game.id).options
    usual = load_game(game.id, **variant).options | {key: defaults[key] for key in variant}
    changed = {key: value for key, value in game.options.items() if value != usual[key]}
    options = [word for key, value in changed.items() for word in ("-o", spell({key: value}))]
    return shlex.join(
        [sys.argv[0] if is_off_path else "gamenight", "play", name, *options, "--against", policy]
    )


def _report(name: str, game_id: str, trained: Description) -> None:
    config = RunConfig.model_construct(
        **{key: trained.config[key] for key in RunConfig.model_fields if key in trained.config}
    )
    plan = make_plan(game_id, config, trained.network)
    games, seed = -(-plan.config.report_games // len(plan.games)), derive_seed(plan.config.seed, "report")
    rivals = ["random", *baselines_of(plan.games[0])]
    matches = [(table, rival) for table in plan.report_games for rival in rivals if games]
    results: list[MatchResult] = []
    if matches:
        policy = source_of(name, plan.games[0])
        with progress_bar("Evaluating") as show:
            for table, rival in matches:
                show(len(results) / len(matches), f"{table.players} players, against {rival}")
                results.append(evaluate(table, policy, built_in(rival, table), games, seed))
            show(1, "")
        print_matches("Its win share on fresh seeds, in every seat:", results)
