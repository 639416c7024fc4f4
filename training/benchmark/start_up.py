"""From `import` to the first step, in new processes."""

import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from gamenight.envs import Game, make
from gamenight.training.benchmark.timing import Bench, Row

WARM, COLD = "warm start", "cold start"
_MOST_RUNS = 3
_PROGRAM = """
import json, sys, time
began = time.perf_counter()
from gamenight.envs import make
env = make(sys.argv[1], **json.loads(sys.argv[2]))
env.reset(seed=0)
env.step(env.last()[0]["action_mask"].argmax())
print(time.perf_counter() - began)
"""


def _seconds(game: Game, **variables: str) -> float:
    command = [sys.executable, "-P", "-c", _PROGRAM, game.id, json.dumps(game.given_options)]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        fault = (done.stderr.strip() or f"status {done.returncode}").splitlines()[-1]
        raise OSError(f"a new process could not start {game.variant}: {fault}")
    return float(done.stdout.split()[-1])


def warm(bench: Bench) -> list[Row]:
    rows, runs = [Row(game.variant, WARM, "s") for game in bench.games], min(bench.runs, _MOST_RUNS)
    for run in range(runs):
        for index, (row, game) in enumerate(zip(rows, bench.games, strict=True)):
            bench.show((run + index / len(rows)) / runs)
            if not run:
                _fill_cache(game)
            row.runs.append(_seconds(game))
    return rows


def _fill_cache(game: Game) -> None:
    env = make(game.id, **game.given_options)
    env.reset()
    env.last()


def cold(bench: Bench) -> list[Row]:
    """Once each, since it takes so long."""
    rows = []
    for index, game in enumerate(bench.games):
        bench.show(index / len(bench.games))
        with TemporaryDirectory() as empty:
            rows.append(Row(game.variant, COLD, "s", runs=[_seconds(game, GAMENIGHT_CACHE_DIR=empty)]))
    return rows
