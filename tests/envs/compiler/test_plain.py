"""With `NUMBA_DISABLE_JIT=1` every game plays as it does compiled, and a debugger can stop in its rules."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from gamenight.agents import load_agent
from gamenight.envs import BatchEnv
from tests.golden_files import digest, golden_files
from tests.scenes import GAMES, all_variants, brief

ROOT = Path(__file__).parents[3]


def without_the_jit(code, *arguments):
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", code, *arguments]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return done.stdout


def batch_digest(game):
    batch, greedy = BatchEnv(brief(game), 2, 0), load_agent("greedy", brief(game), 0)
    batch.reset()
    steps = [batch.step(batch.sample_actions()) for _ in range(45)]
    seen = [array for step in steps for array in (step.action_mask, step.rewards, step.final_scores)]
    return digest(*seen, greedy.act_batch(batch.views()))


@pytest.mark.slow
@pytest.mark.parametrize("name", GAMES)
def test_plain_python_gives_the_golden_playthroughs_and_the_compiled_batches(name):
    code = """
import sys
from tests.envs.compiler.test_plain import all_variants, batch_digest
from tests.golden_files import golden_files
for path, make in golden_files(sys.argv[1]).items():
    print(make() if path.name.endswith("-2p.txt") else "", end="")
print(*map(batch_digest, all_variants(sys.argv[1])))
"""
    variants = all_variants(name)
    golden = "".join(path.read_text() for path in golden_files(name) if path.name.endswith("-2p.txt"))
    assert without_the_jit(code, name) == golden + " ".join(map(batch_digest, variants)) + "\n"


def test_a_debugger_stops_in_a_rule_and_sees_the_position():
    code = """
import sys
from gamenight.envs import load_game
state = load_game("pick_a_pen").new_state()
while state.is_chance:
    state.apply(state.chance_outcomes()[0][0])

def trace(frame, event, argument):
    if frame.f_code.co_name == "apply_action" and frame.f_code.co_filename.endswith("rules.py"):
        print(frame.f_locals["position"].pens.tolist())

sys.settrace(trace)
state.apply(state.legal_actions()[0])
"""
    assert without_the_jit(code) == "[1, 1, 1, 1, 1]\n"
