"""Trains the default learner on three seeds for docs/results.md, and draws the curves of its first minute."""

from functools import partial
from statistics import median
from typing import Any

import matplotlib.pyplot as plt
from measurements import ROOT, built_in_variants, figures, kept, share, write_table

from gamenight.envs import Game
from gamenight.training import evaluate, train

SEEDS = (1, 2, 3)
MATCH_SEED = 20261227
GAMES = 2000
RIVALS = {"greedy": ("#0072b2", "-"), "expert": ("#d55e00", "--")}


def minute(game: Game, seed: int) -> dict[str, Any]:
    run = train(game.with_options(players=2), {"threads": 1}, minutes=1, seed=seed)
    table = game.with_options(**run.config["report_options"])
    drawn = ["seconds", *(f"win_share/{rival}" for rival in RIVALS)]
    return {
        "steps": run.steps,
        "live": [{key: row[key] for key in drawn} for row in run.metrics if "win_share/greedy" in row],
        "final": {name: figures(evaluate(table, run.agent, name, GAMES, MATCH_SEED)) for name in RIVALS},
    }


def five_minutes(game: Game, seed: int) -> dict[str, Any]:
    run = train(game.with_options(players=2), minutes=5, seed=seed)
    match = evaluate(game, run.agent, "expert", 2 * GAMES, MATCH_SEED)
    return {"steps": run.steps, "final": {"expert": figures(match)}}


def median_steps(runs: list[dict[str, Any]]) -> str:
    return f"{median(run['steps'] for run in runs) / 1e6:.1f}M"


def middle(runs: list[dict[str, Any]], rival: str) -> str:
    """The median seed's share and interval, then the other two's."""
    worst, match, best = sorted((run["final"][rival] for run in runs), key=lambda match: match["win_share"])
    return f"{share(match)}; {100 * worst['win_share']:.1f}, {100 * best['win_share']:.1f}"


def draw(curves: dict[str, list[dict[str, Any]]]) -> None:
    figure, grid = plt.subplots(2, 4, figsize=(11, 5), sharey=True, layout="constrained")
    for axes, (variant, runs) in zip(grid.flat, curves.items(), strict=False):
        for rival, (colour, dashes) in RIVALS.items():
            for run in runs:
                points = [(row["seconds"], 100 * row[f"win_share/{rival}"]) for row in run["live"]]
                axes.plot(*zip(*points, strict=True), dashes, color=colour, label=f"against {rival}")
        axes.axhline(50, color="grey", linewidth=0.5)
        axes.set(title=variant, xlim=(0, 62), ylim=(0, 101), xlabel="seconds")
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid[:, 0]:
        axes.set_ylabel("win share, %")
    lines = {line.get_label(): line for line in grid.flat[0].lines if line.get_label().startswith("against")}
    grid.flat[-1].axis("off")
    grid.flat[-1].legend(
        handles=lines.values(), title="Two players, three seeds", loc="center", frameon=False
    )
    figure.savefig(ROOT / "docs" / "pictures" / "curves.png", dpi=100)


def main() -> None:
    curves = {
        game.variant: [
            kept(f"{game.variant} minute {seed}", f"{GAMES} {MATCH_SEED}", partial(minute, game, seed))
            for seed in SEEDS
        ]
        for game in built_in_variants()
    }
    curves = {variant: runs for variant, runs in curves.items() if all(runs)}
    rows = [["Variant", "Steps", *(f"Against `{rival}`" for rival in RIVALS)]]
    for variant, runs in curves.items():
        rows.append([f"`{variant}`", median_steps(runs), *(middle(runs, rival) for rival in RIVALS)])
    write_table("docs/results.md", "minute", rows)
    draw(curves)

    rows = [["Variant", "Steps", "Against `expert`"]]
    for game in (game for game in built_in_variants() if game.facts):
        inputs = f"{2 * GAMES} {MATCH_SEED}"
        runs = [
            kept(f"{game.variant} five {seed}", inputs, partial(five_minutes, game, seed)) for seed in SEEDS
        ]
        if all(runs):
            rows.append([f"`{game.variant}`", median_steps(runs), middle(runs, "expert")])
    write_table("docs/results.md", "five", rows)


if __name__ == "__main__":
    main()
