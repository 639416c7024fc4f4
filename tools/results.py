"""Measures the shipped policies, and rewrites their tables in docs/results.md and the README."""

import hashlib
import time
from collections.abc import Callable
from statistics import fmean
from typing import Any

import numpy as np
from measurements import built_in_variants, figures, kept, mark, share, write_table
from scipy.stats import binomtest

from gamenight.agents import load_agent
from gamenight.agents.pretrained import shipped, shipped_path
from gamenight.envs import BatchEnv, Game
from gamenight.training import evaluate, exploit

PAGE = "docs/results.md"
SEED = 20261226  # used for nothing else
ON_TOP = "search:32:pretrained"
LONGER, LONGER_GAMES = "search:128:pretrained", {"pick_a_pen_level2": 1000, "penk": 2000}
# Against the version before, with three or four players. There, Pick a Pen's luck costs more than it saves.
CROWDED_GAMES = {
    "pick_a_pen_level1": 36_000,
    "pick_a_pen_level2": 2400,
    "pick_a_pen_level3": 4800,
    "penk": 2400,
}
GAMES = {
    "expert": 4000,
    "greedy": 2000,
    "random": 2000,
    "search:1000": 400,
    "staller": 2000,
    "pretrained-v0": 4000,
}
GAMES_AT = {
    ("super_hack_override", "greedy"): 4000,
    ("pick_a_pen_level3", "search:1000"): 200,
    ("penk", "pretrained-v0"): 40_000,
}
# At Code Omega, random play and search seldom crack a code, so their games run to every limit.
FEWER = {"random": 200, "search:1000": 20}
RACES = 20_000
MINUTES = 5
MISSING = "not measured"

Result = dict[str, Any] | None


def champions() -> list[Game]:
    games = [game for game in built_in_variants() if shipped(game)]
    return [game.with_options(split="test") if "split" in game.options else game for game in games]


def tables() -> list[Game]:
    return [game.with_options(players=count) for game in champions() for count in game.player_counts]


def measured(game: Game, what: str, size: int, measure: Callable[[], Any]) -> Result:
    digest = hashlib.sha256(shipped_path("pretrained", game).read_bytes()).hexdigest()[:12]
    return kept(f"{game.variant} {game.players}p {what}", f"{size} {digest} {SEED}", measure)


def match(game: Game, against: str, agent: str = "pretrained") -> Result:
    games = 200 if agent == ON_TOP else GAMES.get(against, 2000)
    if game.name == "code_omega":
        if "search" in agent + against and game.players > 2:
            return None
        games = FEWER.get(against, games)
    games = GAMES_AT.get((game.variant, against), games)
    what = "on-top" if agent == ON_TOP else against
    if against == "pretrained-v0" and game.facts:
        games = games if game.players == 2 else CROWDED_GAMES[game.variant]
        if game.players == 2 or game.name == "penk":
            return measured(game, what, games, lambda: adjusted(game, agent, against, games))
    return measured(game, what, games, lambda: figures(evaluate(game, agent, against, games, SEED)))


def adjusted(game: Game, agent: str, against: str, games: int) -> dict[str, Any]:
    result = evaluate(game, agent, against, games, SEED, adjust_luck=True)
    return {"games": result.games, "win_share": result.adjusted_share, "ci95": result.adjusted_ci95}


def move_seconds(game: Game, name: str) -> list[float]:
    """Of the processor, for each move of five games that it plays in every seat."""
    agent, batch, seconds = load_agent(name, game, SEED), BatchEnv(game, 1, SEED, encoder=None), []
    batch.reset()
    for _ in range(5):
        is_over = False
        while not is_over:
            began = time.process_time()
            actions = agent.act_batch(batch.views())
            seconds.append(time.process_time() - began)
            is_over = batch.step(actions).done[0]
    return seconds


def thinking_longer(game: Game) -> list[str]:
    games = LONGER_GAMES.get(game.variant, 600)

    def measure() -> dict[str, Any]:
        result = adjusted(game, LONGER, "pretrained", games)
        bare, searching = move_seconds(game, "pretrained"), move_seconds(game, LONGER)
        return result | {"seconds": [fmean(bare), fmean(searching), max(searching)]}

    result = measured(game, "longer", games, measure)
    if result is None:
        return [MISSING] * 5
    return [f"{result['games']:,}", share(result), *(f"{1000 * one:.1f}" for one in result["seconds"])]


def share_if_measured(result: Result) -> str:
    return share(result) if result else MISSING


def share_and_score(result: Result) -> str:
    return f"{share(result)}, {result['mean_score']:.1f}" if result else MISSING


def endings(result: Result) -> str:
    if result is None:
        return MISSING
    parts = (f"{100 * result[kind] / result['games']:.1f}" for kind in ("wins", "draws", "losses"))
    return " / ".join(parts) + mark(result)


def races(game: Game) -> dict[str, int]:
    """Counts one-round games' races, from what each seat observes when it calls done."""
    game = game.with_options(rounds=1)
    agent = load_agent("pretrained", game, SEED)
    batch = BatchEnv(game, RACES // game.players, SEED)
    step = batch.reset()
    playing = np.ones(batch.num_envs, np.bool_)
    solved = 0
    done = 2 * game.encoder().slices["strips"].shape[0] ** 2
    while playing.any():
        actions = np.zeros(batch.num_envs, np.int64)
        seen = game.encoder().unpack(step.observation)
        actions[playing] = agent.act_batch(batch.views(playing))
        in_time = seen["prize"] > 1 / 4  # a late call wins one die
        solved += int((playing & (actions == done) & (seen["whole"] == 1) & in_time).sum())
        step = batch.step(actions, where=playing)
        playing &= ~step.done
    return {"races": batch.num_envs * game.players, "solved": solved}


def solved_in_time(game: Game) -> str:
    counts = measured(game, "races", RACES, lambda: races(game))
    if counts is None:
        return MISSING
    low, high = binomtest(counts["solved"], counts["races"]).proportion_ci()
    return f"{100 * counts['solved'] / counts['races']:.2f} ({100 * low:.2f}-{100 * high:.2f})"


def exploited(game: Game) -> list[str]:
    def measure() -> dict[str, Any]:
        table = game.with_options(split="all", board_seed=0) if "split" in game.options else game
        found = exploit(table, "pretrained", {"threads": 1}, minutes=MINUTES, seed=SEED)
        final = {"win_share": found.match.win_share, "ci95": found.match.ci95}
        return {"steps": found.config["steps"], "gain": found.gain, "verdict": found.verdict, "match": final}

    result = measured(game, "exploit", MINUTES, measure)
    if result is None:
        return [MISSING] * 4
    steps = f"{result['steps'] / 1e6:.1f}M"
    return [steps, share(result["match"]), f"{100 * result['gain']:+.1f}", result["verdict"]]


def main() -> None:
    rivals = ["expert", "greedy", "random", "search:1000"]
    rows = [["Variant", "Players", *(f"`{name}`" for name in rivals), "Search on top"]]
    for game in tables():
        cells = [share_and_score(match(game, name)) for name in rivals]
        rows.append(
            [
                f"`{game.variant}`",
                str(game.players),
                *cells,
                share_if_measured(match(game, "pretrained", ON_TOP)),
            ]
        )
    write_table(PAGE, "matches", rows)

    rows = [["Variant", "2 players against `greedy`", "2 against `expert`", "4 against `expert`"]]
    for game in champions():
        pairings = [(game, "greedy"), (game, "expert"), (game.with_options(players=4), "expert")]
        rows.append([f"`{game.variant}`", *(share_if_measured(match(*pairing)) for pairing in pairings)])
    write_table("README.md", "headlines", rows)

    rivals = ["expert", "staller", "pretrained"]
    rows = [["Players", *(f"`{name}`" for name in rivals)]]
    for game in tables():
        if game.name == "super_hack_override":
            rows.append([str(game.players), *(endings(match(game, name)) for name in rivals)])
    write_table(PAGE, "draws", rows)

    rows = [["Variant", "Players", "Games", "Against `pretrained-v0`"]]
    for game in tables():
        if len(shipped(game)) > 1:
            result = match(game, "pretrained-v0")
            games = f"{result['games']:,}" if result else ""
            rows.append([f"`{game.variant}`", str(game.players), games, share_if_measured(result)])
    write_table(PAGE, "versions", rows)

    headings = ["Variant", "Games", "Share", "ms a move, bare", "With search", "Its longest"]
    rows = [[f"`{game.variant}`", *thinking_longer(game)] for game in champions() if game.facts]
    write_table(PAGE, "longer", [headings, *rows])

    rows = [[f"`{game.variant}`", solved_in_time(game)] for game in champions() if game.name == "code_omega"]
    write_table(PAGE, "races", [["Variant", "Solved in time, %"], *rows])

    rows = [[f"`{game.variant}`", *exploited(game)] for game in champions()]
    write_table(PAGE, "exploits", [["Variant", "Steps", "Exploiter's share", "Gain", "Verdict"], *rows])


if __name__ == "__main__":
    main()
