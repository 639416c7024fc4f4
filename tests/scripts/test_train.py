import signal
import subprocess
import sys
from pathlib import Path

import pytest

from gamenight.training.run.metrics import read_metrics
from tests.training.tiny import TINY_TOML

TRAIN = "train pick_a_pen --config tiny.toml --steps 1280"
# Sends the process a signal just before the given file is put in place for the fourth time.
SIGNALLED = """
import os, pathlib, sys
from gamenight.scripts.main import main
number, name, replace, saves = int(sys.argv[1]), sys.argv[2], pathlib.Path.replace, []
def signalling(source, target):
    saves.append(target.name)
    if saves.count(name) == 4 and target.name == name:
        os.kill(os.getpid(), number)
    return replace(source, target)
pathlib.Path.replace = signalling
sys.exit(main(sys.argv[3:]))
"""


@pytest.fixture(autouse=True)
def tiny_config(command):
    Path("tiny.toml").write_text(TINY_TOML + "save_seconds = 0\n")


def test_list_names_every_variant(command):
    status, out, _ = command("list")
    games = [line.split()[0] for line in out.splitlines()[3:12]]
    hacks = [f"super_hack_override-v{version}" for version in (0, 1, 1)]
    assert (status, games) == (0, ["pick_a_pen"] * 3 + ["penk", *hacks] + ["code_omega"] * 2)


def test_train_saves_a_policy_and_prints_its_results(command):
    Path("mine.toml").write_text(
        TINY_TOML.replace("report_games = 0", "report_games = 6") + "[options]\nbonus = true"
    )
    status, out, _ = command("train pick_a_pen --config mine.toml --steps 128 --players 3 -o Level=2")
    assert status == 0
    assert [line.split()[:3] for line in out.splitlines()[-4:-1]] == [
        [name, "3", "6"] for name in ("random", "greedy", "expert")
    ]
    evaluate = (
        "evaluate pick_a_pen --agent runs/pick_a_pen_level2/policy.safetensors --against random --games 3"
    )
    assert command(f"{evaluate} --players 3 -o level=2 -o bonus=true")[::2] == (0, "")
    assert command(f"{evaluate} --players 3 -o level=2")[2].startswith("warning: ")


@pytest.mark.parametrize(
    ("number", "name", "status", "steps"),
    [
        (signal.SIGKILL, "resume.safetensors", -9, 256),
        (signal.SIGKILL, "policy.safetensors", -9, 384),
        (signal.SIGINT, "resume.safetensors", 130, 384),
    ],
)
@pytest.mark.slow
def test_a_run_stopped_during_a_save_resumes_to_the_same_policy(command, number, name, status, steps):
    from gamenight.training.run.folder import RunFolder

    line = [sys.executable, "-c", SIGNALLED, str(int(number)), name, *TRAIN.split(), "--out", "broken"]
    stopped = subprocess.run(line, capture_output=True, text=True, timeout=300)
    assert (stopped.returncode, "Traceback" in stopped.stderr) == (status, False)
    assert RunFolder(Path("broken")).last_save()[1]["steps"] == steps
    assert command("train pick_a_pen --out broken --resume")[0] == command(f"{TRAIN} --out whole")[0] == 0
    assert Path("broken/policy.safetensors").read_bytes() == Path("whole/policy.safetensors").read_bytes()
    assert not list(Path("broken").glob("*.partial"))
    assert list(read_metrics(Path("broken")))[-1]["steps"] == 1280


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train chess", "unknown game 'chess'; choose from pick_a_pen, penk"),
        ("train pick_a_pen -o level=7", "level must be a whole number from 1 to 3, not 7"),
        ("train pick_a_pen -o level", "-o takes KEY=VALUE"),
        ("train pick_a_pen -o players=3 --players 2", "players is given twice"),
        ("train pick_a_pen --minutes 0", "minutes must be a number above 0"),
        ("train pick_a_pen --minutes 1 --steps 5", "give minutes or steps, not both"),
        ("train pick_a_pen --steps many", "Invalid value for '--steps'"),
        ("train pick_a_pen --algo dqn", "unknown algo 'dqn'; choose from selfplay, league, lookahead, sb3"),
        ("train pick_a_pen --config absent.toml", "cannot read the config absent.toml: No such file"),
        ("train pick_a_pen --resume", "there is no run to resume in runs/pick_a_pen_level1"),
        ("train pick_a_pen --out tiny.toml", "cannot use tiny.toml as a folder"),
        ("train pick_a_pen --fast", "No such option"),
        (
            "evaluate pick_a_pen --agent tiny.toml --against random",
            "tiny.toml is damaged, or is not a checkpoint",
        ),
        (
            "evaluate pick_a_pen --agent random --against random --games 0",
            "games must be a whole number from 1",
        ),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing_behind(command, line, message):
    status, out, err = command(line)
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert message in err
    assert [path.name for path in Path().iterdir()] == ["tiny.toml"]
