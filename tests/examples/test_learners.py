import re
import subprocess
import sys
from pathlib import Path

import pytest

from gamenight.envs import load_game
from gamenight.training import evaluate, train, write_dataset

EXAMPLES = Path(__file__).parents[2] / "examples"
LEARNERS = {"ppo": "pick_a_pen", "dqn": "pick_a_pen", "recurrent_ppo": "super_hack_override"}


def run(name, *arguments, folder):
    command = [sys.executable, EXAMPLES / f"{name}.py", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return float(re.search(r"against greedy \(([\d.]+)%", done.stdout)[1]) / 100


@pytest.mark.parametrize("name", LEARNERS)
def test_it_is_short_and_uses_no_private_name(name):
    source = (EXAMPLES / f"{name}.py").read_text(encoding="utf-8")
    listed = (EXAMPLES.parent / "docs" / "api.md").read_text(encoding="utf-8")
    assert len(source.splitlines()) <= 170
    assert not re.search(r"\._[a-z]", source)
    used = set(re.findall(r"\b(?:kit|envs|plan|inputs|views|memory|sequences|buffer|replay)\.(\w+)", source))
    assert [one for one in used - {"training"} if not re.search(rf"[`.]{one}[`(]", listed)] == []


@pytest.mark.slow
@pytest.mark.parametrize(("name", "game"), LEARNERS.items())
def test_it_runs_as_a_script(name, game, tmp_path):
    run(name, "--minutes", "0.01", "--out", "run", folder=tmp_path)
    assert (tmp_path / "run" / "policy.safetensors").is_file()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algo", "name", "steps"),
    [
        ("ppo:PPO", "pick_a_pen", 100_000),
        ("dqn:DQN", "pick_a_pen", 100_000),
        ("recurrent_ppo:RecurrentPPO", "super_hack_override", 200_000),
    ],
)
def test_it_soon_beats_random_play(algo, name, steps):
    game = load_game(name, players=2)
    agent = train(game, {"check_games": 0}, algo=f"examples.{algo}", steps=steps).agent
    assert evaluate(game, agent, "random", 400, seed=3).ci95[0] > 0.8


@pytest.mark.slow
def test_the_clone_of_the_pick_a_pen_expert_beats_greedy(tmp_path):
    write_dataset("pick_a_pen", "expert", games=250, out=tmp_path)
    assert run("behaviour_cloning", "--root", ".", folder=tmp_path) > 0.7
