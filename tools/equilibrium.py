"""Measures exact exploitability at Super Hack Override's small table, for docs/exploitability.md."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from measurements import ROOT, kept, write_table

from gamenight.agents.loading import source_of
from gamenight.envs import load_game
from gamenight.training import exploit, train
from gamenight.training.exact.best_response import reach_probs
from gamenight.training.exact.policies import probs_of
from gamenight.training.exact.tree import GameTree

GAME = load_game("super_hack_override", size="small")
SEEDS = (1, 2, 3)
STEPS = 2_000_000
SNAPSHOT_STEPS = 200_000
EXPLOITER = {"config": {"threads": 1}, "steps": 600_000, "seed": 20270101}
RUNS = {"with the magnet": ({}, "#0072b2"), "without": ({"magnet": 0.0}, "#d55e00")}


def exact_share(agent: Any, against: Any) -> float:
    """Over both seats. A match's luck would hide gains as small as these."""
    tree = GameTree(GAME)
    players = (source_of(spec, GAME).player(GAME, 0) for spec in (agent, against))
    own, other = (reach_probs(tree, probs_of(player, tree))[tree.sequences] for player in players)
    payoffs = tree.chances @ (own * np.flip(other, 1) * tree.payoffs)
    return float(payoffs.mean() + 1) / 2


def found(agent: Any) -> dict[str, Any]:
    """What the best response wins, and what a trained exploiter does."""
    exploiter = exploit(GAME, agent, **EXPLOITER).exploiter
    return {"exact": exploit(GAME, agent, exact=True).win_share, "trained": exact_share(exploiter, agent)}


def curve(config: dict[str, Any], seed: int) -> dict[str, Any]:
    settings = config | {"threads": 1, "check_games": 0, "snapshot_steps": SNAPSHOT_STEPS}
    with TemporaryDirectory() as folder:
        run = train(GAME, settings, steps=STEPS, seed=seed, out=Path(folder, "run"))
        snapshots = sorted(Path(folder, "run", "snapshots").iterdir(), key=lambda path: int(path.stem))
        points = [(int(path.stem), exploit(GAME, path, exact=True).exploitability) for path in snapshots]
        return {"points": points} | (found(run.agent) if seed == SEEDS[0] else {})


def draw(curves: dict[str, list[dict[str, Any]]]) -> None:
    figure, axes = plt.subplots(figsize=(6.5, 3.6), layout="constrained")
    for name, runs in curves.items():
        for run in runs:
            steps, exploitability = zip(*run["points"], strict=True)
            label = f"PPO {name}" if run is runs[0] else None
            axes.plot([step / 1e6 for step in steps], exploitability, color=RUNS[name][1], label=label)
    axes.set(xlabel="steps, in millions", ylabel="exact exploitability", yscale="log", xlim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(title="Three seeds each", frameon=False, loc="lower left")
    figure.savefig(ROOT / "docs" / "pictures" / "exploitability.png", dpi=100)


def row(name: str, result: dict[str, Any]) -> list[str]:
    exact, trained = result["exact"], result["trained"]
    return [name, f"{100 * exact:.2f}", f"{100 * trained:.2f}", f"{(trained - 0.5) / (exact - 0.5):.0%}"]


def main() -> None:
    inputs = f"{STEPS} {EXPLOITER['steps']} {EXPLOITER['seed']}"
    curves = {
        name: [kept(f"{GAME.variant} {name} {seed}", inputs, partial(curve, config, seed)) for seed in SEEDS]
        for name, (config, _) in RUNS.items()
    }
    results = {
        f"`{name}`": kept(f"{GAME.variant} found {name}", inputs, partial(found, name))
        for name in ("random", "greedy")
    }
    if all(results.values()) and all(map(all, curves.values())):
        results |= {f"PPO {name}": runs[0] for name, runs in reversed(curves.items())}
        heads = ["Agent", "Best response, %", "Trained exploiter, %", "Part of the gain found"]
        write_table("docs/exploitability.md", "found", [heads, *map(row, results, results.values())])
        draw(curves)


if __name__ == "__main__":
    main()
