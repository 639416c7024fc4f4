"""Measures the shipped policies, and rewrites the table in docs/results.md.

Finished matches are kept in runs/results.json under their checkpoint's digest, so a stopped run goes on.
"""

import hashlib
import json
import re
from pathlib import Path

from gamenight.agents.loading import agent_names
from gamenight.envs import Game
from gamenight.envs.core import registry
from gamenight.envs.core.files import write_atomically
from gamenight.envs.core.game import variants
from gamenight.training import evaluate

ROOT = Path(__file__).parents[1]
KEPT, PAGE = ROOT / "runs" / "results.json", ROOT / "docs" / "results.md"
SEED = 20261225  # used for nothing else
# A heading, the agent, the table that it plays, and the games.
COLUMNS = [
    ("`expert`", "pretrained", "expert", 4000),
    ("`greedy`", "pretrained", "greedy", 1000),
    ("`random`", "pretrained", "random", 400),
    ("`search:1000`", "pretrained", "search:1000", 400),
    ("Search on top", "search:32:pretrained", "pretrained", 200),
]


def tables() -> list[Game]:
    shipped = [
        game for name in registry.names() for game in variants(name) if "pretrained" in agent_names(game)
    ]
    return [game.with_options(players=count) for game in shipped for count in game.player_counts]


def key(game: Game, agent: str, against: str, games: int) -> str:
    digest = hashlib.sha256((ROOT / "checkpoints" / f"{game.variant}.safetensors").read_bytes()).hexdigest()
    return f"{digest[:12]} {game.variant} {game.players} {agent} {against} {games} {SEED}"


def write_page(cells: dict[str, str]) -> None:
    heads = ["Variant", "Players", *(column[0] for column in COLUMNS)]
    rows = [heads, ["---"] * len(heads)]
    for game in tables():
        figures = [cells.get(key(game, *match), "not measured") for _, *match in COLUMNS]
        rows.append([f"`{game.variant}`", str(game.players), *figures])
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    page = re.sub(
        r"(?s)(<!-- generated: results -->\n).*?(<!-- end -->)", rf"\1{table}\2", PAGE.read_text("utf-8")
    )
    write_atomically(PAGE, page.encode())


def main() -> None:
    KEPT.parent.mkdir(exist_ok=True)
    cells = json.loads(KEPT.read_text()) if KEPT.exists() else {}
    for _, agent, against, games in COLUMNS:
        for game in tables():
            name = key(game, agent, against, games)
            if name not in cells:
                result = evaluate(game, agent, against, games, SEED)
                share, low, high = (f"{100 * value:.1f}" for value in (result.win_share, *result.ci95))
                cells[name] = f"**{share}** ({low}-{high}), {result.mean_score:.1f}"
                write_atomically(KEPT, json.dumps(cells, indent=1).encode())
                print(name, cells[name], flush=True)
            write_page(cells)


if __name__ == "__main__":
    main()
