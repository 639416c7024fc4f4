"""From `import` to the first step, in new processes."""

import json
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from gamenight.envs import Game
from gamenight.training.benchmark.timing import Bench, Row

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


def _warm_seconds(game: Game, run: int) -> float:
    if run == 0:
        _seconds(game)  # it fills the cache
    return _seconds(game)


def _cold_seconds(game: Game, run: int) -> float:
    with TemporaryDirectory() as empty:
        return _seconds(game, GAMENIGHT_CACHE_DIR=empty)


def warm(bench: Bench) -> list[Row]:
    return bench.each_game("warm start", "s", _warm_seconds, most_runs=3)


def cold(bench: Bench) -> list[Row]:
    return bench.each_game("cold start", "s", _cold_seconds, most_runs=1)
