"""`gamenight train`."""

from pathlib import Path
from typing import Annotated

import typer

from gamenight.agents.baseline import baselines_of
from gamenight.agents.loading import built_in, source_of
from gamenight.agents.policy import PolicyAgent
from gamenight.envs.core.streams import derive_seed
from gamenight.scripts.arguments import GameName, GameOptions, RayAddress, game_options
from gamenight.scripts.output import print_matches, progress_bar, say, showing_training, tell
from gamenight.training import MatchResult, Run, evaluate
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
        str | None, typer.Option(help="selfplay, league, lookahead or sb3; the config's by default.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu (the default), cuda, mps or auto.")] = None,
    workers: Annotated[
        int | None, typer.Option(help="Above 1, Ray processes that share the work; here, without an address.")
    ] = None,
    ray_address: RayAddress = None,
) -> None:
    """Train a policy, then show how it fares against the baselines."""
    flags: dict[str, object] = {"algo": algo, "minutes": minutes, "steps": steps, "seed": seed}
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
    say(f"Trained for {run.steps:,} steps in {run.seconds:.0f} s. The policy is {run.checkpoint}")
    _report(run)


def _report(run: Run) -> None:
    assert isinstance(run.agent, PolicyAgent)
    config = RunConfig.model_validate({key: run.config[key] for key in RunConfig.model_fields})
    plan = make_plan(run.agent.game.id, config, run.agent.checkpoint.description.network)
    games, seed = -(-plan.config.report_games // len(plan.games)), derive_seed(plan.config.seed, "report")
    rivals = ["random", *baselines_of(plan.games[0])]
    matches = [(table, rival) for table in plan.report_games for rival in rivals if games]
    results: list[MatchResult] = []
    if matches:
        policy = source_of(str(run.checkpoint), plan.games[0])
        with progress_bar("Evaluating") as show:
            for table, rival in matches:
                show(len(results) / len(matches), f"{table.players} players, against {rival}")
                results.append(evaluate(table, policy, built_in(rival, table), games, seed))
            show(1, "")
        print_matches("Its win share on fresh seeds, in every seat:", results)
