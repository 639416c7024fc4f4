"""The package as a user gets it: built into a wheel, and unpacked outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx2
import pytest

from tests.browser.driving import serving
from tests.scripts.web.tabs import Tab
from tests.training.tiny import TINY_TOML

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("pick_a_pen")]

ROOT = Path(__file__).parents[1]
# -S skips the editable install's hook, so only the wheel's files can be found.
COMMAND = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1].split()))
from gamenight.scripts import main
assert "unpacked" in main.__file__, main.__file__
sys.exit(main.main(sys.argv[2:]))
"""
TRAIN_EXTRA = "torch tensorboard filelock threadpoolctl stable_baselines3 sb3_contrib"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    shutil.copytree(
        ROOT,
        folder / "source",
        ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "runs", "build"),
    )
    build = [
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--no-isolation",
        "--outdir",
        folder,
        folder / "source",
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(folder / "unpacked")
    return folder / "unpacked"


def test_the_wheel_has_one_top_level_name_and_every_module_and_config(unpacked):
    assert {path.name.split("-")[0] for path in unpacked.iterdir()} == {"gamenight"}
    for folder in (unpacked / "gamenight").iterdir():
        files = (path for path in (ROOT / folder.name).rglob("*.*") if "__pycache__" not in path.parts)
        assert [
            path for path in files if not (unpacked / "gamenight" / path.relative_to(ROOT)).exists()
        ] == []


def test_it_serves_a_game_without_torch(unpacked, tmp_path):
    program = [sys.executable, "-S", "-c", COMMAND, TRAIN_EXTRA]
    with serving(tmp_path, program=program, variables=importing(unpacked)) as address:
        client = httpx2.Client(base_url=address, timeout=300, trust_env=False)
        assert "start.js" in client.get("/").text
        assert "class Board" in client.get("/static/board.js").text
        tab = Tab.begin(client, "pick_a_pen_level1", "human", "pretrained")
        tab.play_out()
        assert "Review by pretrained" in tab.get("/review").text


def importing(unpacked):
    return os.environ | {"PYTHONPATH": os.pathsep.join([str(unpacked), sysconfig.get_path("purelib")])}


def test_it_trains_and_evaluates_and_needs_torch_only_to_train(unpacked, tmp_path):
    def run(line, without=""):
        command = [sys.executable, "-S", "-c", COMMAND, without, *line.split()]
        return subprocess.run(command, cwd=tmp_path, env=importing(unpacked), capture_output=True, text=True)

    (tmp_path / "tiny.toml").write_text(TINY_TOML)
    refused = run("train pick_a_pen", without=TRAIN_EXTRA)
    assert (refused.returncode, len(refused.stderr.splitlines())) == (2, 1)
    assert 'pip install "gamenight[train]"' in refused.stderr
    assert run("train pick_a_pen --config tiny.toml --steps 128 --out run").returncode == 0
    played = run("evaluate pick_a_pen --agent run --against greedy --games 10 --json", without=TRAIN_EXTRA)
    assert '"games": 10' in played.stdout
    assert [path for path in unpacked.rglob("*.*") if path.suffix in (".kernel", ".nbi", ".nbc")] == []
