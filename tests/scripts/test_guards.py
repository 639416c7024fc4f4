"""What every command owes its user."""

import errno
import os
import shutil
from importlib.metadata import requires, version
from importlib.resources import files
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from gamenight.envs.compiler import threads
from tests.training.tiny import TINY_TOML

MATCH = "evaluate pick_a_pen --agent greedy --against random --games 4"
TOURNAMENT = "tournament pick_a_pen greedy --games 4 --workers 1"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{MATCH} --seed 1 --seed=2", "--seed is given 2 times"),
        ("exploit penk --agent greedy --from-weights --from-scratch", "--from-scratch is given 2 times"),
        ("play pick_a_pen --against random --seconds 2", "--seconds does nothing without --watch"),
        ("replay games.jsonl --seconds 2", "--seconds does nothing without --gif"),
    ],
)
def test_a_flag_is_never_dropped(command, line, words):
    status, _, err = command(line)
    assert status == 2
    assert words in err


def test_a_run_may_have_a_baselines_name_but_must_then_be_told_apart(command):
    Path("tiny.toml").write_text(TINY_TOML.replace("_games = 0", "_games = 2"))
    Path("random").mkdir()  # which holds no run
    assert command("train pick_a_pen --players 2 --config tiny.toml --steps 128 --out greedy")[0] == 0
    assert "both a built-in agent and a run's folder" in command(MATCH)[2]
    assert command(MATCH.replace("greedy", "./greedy"))[0] == 0


@pytest.mark.parametrize("line", [MATCH, TOURNAMENT])
def test_a_result_is_shown_and_the_other_files_written_when_one_cannot_be(command, monkeypatch, line):
    replace = os.replace

    def full(source, target):
        if Path(target).suffix == ".csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full)
    status, out, err = command(f"{line} --json --csv m.csv --html m.html")
    assert (status, "win_share" in out, Path("m.html").exists()) == (1, True, True)
    assert "cannot write m.csv: No space left" in err


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
@pytest.mark.parametrize("line", [MATCH, TOURNAMENT])
def test_a_result_is_shown_when_its_games_cannot_be_recorded(command, line):
    status, out, err = command(f"{line} --json --record /dev/full")
    assert (status, "win_share" in out) == (1, True)
    assert "cannot write /dev/full" in err


def test_outputs_replace_their_own_kind_only(command):
    assert [command(f"{MATCH} --csv m.csv --html m.html")[0] for _ in range(2)] == [0, 0]
    assert [command(f"{TOURNAMENT} --out out{more}")[0] for more in ("", " --resume")] == [0, 0]
    assert command(f"{MATCH} --csv m.html")[0] == command(f"{MATCH} --html m.csv")[0] == 2
    Path("out/results.json").write_text('{"mine": 1}')
    assert "results.json: it already exists" in command(f"{TOURNAMENT} --out out --resume")[2]


@pytest.mark.parametrize(
    "line",
    [
        "evaluate pick_a_pen --games 2 --against random --agent",
        "evaluate pick_a_pen -o bonus=true --games 2 --against random --agent",
        "evaluate penk --against random --agent",
        "tournament pick_a_pen --games 2 --workers 1",
    ],
)
def test_a_name_sends_the_terminal_no_commands(command, line):
    name = "\x1b[2J\x9bx.safetensors"
    shutil.copy(files("gamenight.checkpoints") / "pick_a_pen_level1-v0.safetensors", name)
    _, out, err = command([*line.split(), name])
    assert "?[2J?x.safetensors" in out + err
    assert not {"\x1b", "\x9b"} & set(out + err)


def test_workers_stop_without_pgrep(command, monkeypatch):
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert command(TOURNAMENT.replace("--workers 1", "--workers 2"))[::2] == (0, "")


def test_the_cores_are_those_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr("loky.backend.context._cpu_count_cgroup", lambda cores: 1)
    assert threads.usable_cores.__wrapped__() == 1


def test_the_requirements_admit_only_what_can_work():
    wanted = {one.name: one.specifier for one in map(Requirement, requires("gamenight")) if not one.marker}
    tested = Version(version("numba"))
    assert "1.0.0" not in wanted["gymnasium"]  # it lacks AutoresetMode
    assert tested in wanted["numba"]
    assert f"{tested.major}.{tested.minor + 1}" not in wanted["numba"]
