"""A game in a package of its own reaches the command through an entry point."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.xdist_group("pig")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def installed(tmp_path):
    """Lays a package out as pip would, and gives a function that runs the command beside it."""
    site = tmp_path / "site"
    (metadata := site / "pig-1.0.dist-info").mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: pig\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text(
        "[gamenight.games]\npig = pig\nbroken = no_such\nmute = json\n"
    )
    shutil.copy(EXAMPLES / "pig.py", site)

    def run(line):
        command = [Path(sys.executable).with_name("gamenight"), *line.split()]
        variables = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)

    return run


@pytest.mark.slow
def test_the_command_plays_it_with_its_baseline_and_opens_its_records(installed):
    match = installed("evaluate pig --agent greedy --against random --games 2 --json --record games.jsonl")
    assert '"game": "pig"' in match.stdout, match.stderr
    assert "Pot: " in installed("replay games.jsonl").stdout


def test_an_edited_copy_wins_over_the_installed_game(installed, tmp_path):
    source = (EXAMPLES / "pig.py").read_text()
    (tmp_path / "mine.py").write_text(source.replace("Baseline(0,", "Baseline(7,"))
    code = """
import mine
from gamenight.agents import load_agent
from gamenight.envs import load_game
print(load_game("pig").definition is mine.GAME, load_agent("greedy", "pig").name)
"""
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=variables, capture_output=True)
    assert done.stdout == b"True greedy-v7\n", done.stderr


def test_a_broken_package_is_named_and_hides_no_other_game(installed):
    listed = installed("list")
    assert listed.returncode == 0
    assert "penk" in listed.stdout
    assert "pig" in listed.stdout
    assert "cannot import the game broken: ModuleNotFoundError: No module named 'no_such'" in listed.stderr
    assert "json is the entry point of mute, but does not register it" in listed.stderr
