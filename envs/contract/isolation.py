"""Checks that a game depends on its seed alone: not on copies, neighbours, threads or the process."""

import copy
import os
import pickle
import random
import subprocess
import sys

import numpy as np

from gamenight.envs.contract.playing import advance, env_of, require, transcript
from gamenight.envs.core.batch import BatchEnv
from gamenight.envs.core.game import Game

_IN_ANOTHER_PROCESS = """
import pickle, sys
from gamenight.envs.contract.playing import transcript
env = pickle.load(sys.stdin.buffer)
env.reset(seed=5)
print(transcript(env))
"""


def a_copy_goes_on_identically_and_independently(game: Game) -> None:
    env = env_of(game)
    env.reset(seed=0)
    transcript(env, most=3)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    expected = transcript(env)
    require(all(transcript(twin) == expected for twin in copies), "a copy goes on differently")


def another_process_plays_the_same_game(game: Game) -> None:
    env = env_of(game)
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    variables = os.environ | {"PYTHONHASHSEED": hash_seed, "PYTHONPATH": os.pathsep.join(sys.path)}
    env.reset(seed=5)
    expected = transcript(env)
    command = [sys.executable, "-c", _IN_ANOTHER_PROCESS]
    child = subprocess.run(command, input=pickle.dumps(env), capture_output=True, env=variables, check=False)
    require(child.returncode == 0, f"another process cannot load the game: {child.stderr.decode()[-500:]}")
    require(child.stdout.split()[-1].decode() == expected, "another process plays another game")


def environments_disturb_no_other_generator(game: Game) -> None:
    def global_generators() -> bytes:
        return pickle.dumps((random.getstate(), np.random.get_state()))

    before = global_generators()
    alone, first, second = env_of(game), env_of(game), env_of(game)
    alone.reset(seed=0)
    rng = np.random.default_rng(0)
    expected = [advance(alone, rng) for _ in alone.agent_iter(60)]
    first.reset(seed=0)
    rng, steps = np.random.default_rng(0), []
    for _ in first.agent_iter(60):
        second.reset()
        steps.append(advance(first, rng))
    require(steps == expected, "one environment disturbs another")
    require(global_generators() == before, "an environment uses a global generator")


def threads_change_no_result(game: Game) -> None:
    batches = [BatchEnv(game, 520, 0, action_features=True, threads=threads) for threads in (1, 2)]
    for batch in batches:
        batch.reset()
    for _ in range(12):
        one, other = (vars(batch.step(batch.sample_actions())) for batch in batches)
        require(all(np.array_equal(one[name], other[name]) for name in one), "two threads play other games")


CHECKS = (
    a_copy_goes_on_identically_and_independently,
    another_process_plays_the_same_game,
    environments_disturb_no_other_generator,
    threads_change_no_result,
)
