"""`gamenight train`."""

from pathlib import Path
from typing import Annotated

import typer

from gamenight.agents.baseline import baselines_of
from gamenight.agents.checkpoint import CUSTOM, Description
from gamenight.agents.loading import built_in, source_of
from gamenight.agents.policy import PolicyAgent
from gamenight.envs.core.streams import derive_seed
from gamenight.scripts.arguments import GameName, GameOptions, RayAddress, game_options
from gamenight.scripts.output import print_matches, progress_bar, say, showing_training, tell
from gamenight.training import MatchResult, evaluate
from gamenight.training.api.train import carry_out
from gamenight.training.config.merge import request_for
from gamenight.training.config.plan import make_plan
from gamenight.training.config.settings import RunConfig


def command(
    game: GameName,
    config: Annotated[Path | None, typer.Option(help="A TOML file, over the variant's own config.")] = None,
    players: Annotated[int | None, typer.Option(help="Train for this count only, instead of all.")] = None,
    option: GameOptions = None,
    minutes: Annotated[float | None, typer.Option(help="The run's total time; 1 by default.")] = None,
    steps: Annotated[int | None, typer.Option(help="Its total decisions instead; repeatable.")] = None,
    seed: Annotated[int | None, typer.Option(help="0 by default.")] = None,
    out: Annotated[Path | None, typer.Option(help="The run's folder; runs/VARIANT by default.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from the folder's last save.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a run in the folder.")] = False,
    algo: Annotated[
        str | None, typer.Option(help="selfplay (the default), league, lookahead, sb3, or MODULE:CLASS.")
    ] = None,
    init: Annotated[
        str | None, typer.Option(help="Start from these weights: a checkpoint, a run, or pretrained.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu (the default), cuda, mps or auto.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="Above 1, Ray processes that share the work; here, without an address.")
    ] = None,
    ray_address: RayAddress = None,
) -> None:
    """Train a policy, then show how it fares against the baselines."""
    flags: dict[str, object] = {"algo": algo, "init": init, "minutes": minutes, "steps": steps, "seed": seed}
    flags |= {"device": device, "workers": workers, "options": game_options(option, players)}
    request = request_for(game, config, flags)
    out = out or Path("runs") / request.game.variant
    try:
        with progress_bar("Training") as show:
            run = carry_out(request, out, resume, overwrite, ray_address, showing_training(show))
    except KeyboardInterrupt:
        tell(f"Stopped. If training had begun, go on from its last save with --resume --out {out}")
        raise typer.Exit(130) from None
    if not run.metrics:
        tell("The run has already had its budget; give a larger total to go on.")
    assert isinstance(run.agent, PolicyAgent)
    trained = run.agent.checkpoint.description
    policy = f"{run.config['algo']}:" * trained.network.startswith(CUSTOM) + str(run.checkpoint)
    if init and not (resume or "algo" in request.values):
        say(f"The algorithm was {run.config['algo']}, which trains the network of {init}.")
    say(f"Trained for {run.steps:,} steps in {run.seconds:.0f} s. The policy is {policy}")
    _report(policy, run.agent.game.id, trained)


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
