import csv
import json
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.dom import minidom

import numpy as np
import psutil
import pytest

from gamenight.agents.checkpoint import read_checkpoint
from gamenight.envs import GamenightError
from gamenight.scripts.arguments import value_lists
from gamenight.training import evaluate, sweep, train
from gamenight.training.config.merge import request_for
from gamenight.training.run.launch import prepare
from gamenight.training.run.metrics import read_metrics
from gamenight.training.sweeps.grid import for_sweep
from tests.training.tiny import TINY

SMALL = TINY | {"check_games": 4, "report_games": 20}
FLAGS = "pick_a_pen --players 2 " + " ".join(f"--set {key}={value}" for key, value in SMALL.items())


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def policies(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("policy.safetensors")}


@pytest.fixture
def _in_this_process(monkeypatch):
    """For tests that are not about the processes, which take seconds to start."""

    def in_turn(tasks, workers):
        yield from (([], [(task, task.perform())]) for task in tasks)

    monkeypatch.setattr("gamenight.training.api.sweep_runner.run_in_processes", in_turn)


@pytest.mark.slow
@pytest.mark.usefixtures("_in_this_process")
def test_a_pick_a_pen_sweep_is_its_plain_runs_and_says_the_same_in_every_form(command, game, tmp_path):
    status, out, _ = command(
        f"sweep {FLAGS} --set Learning-Rate=1e-9,0.01 --seeds 2 --seed 4 --steps 1280 --out s"
    )
    folder = tmp_path / "s"
    result = json.loads((folder / "results.json").read_bytes())
    assert (status, result["seeds"], list(result["settings"])) == (
        0,
        [4, 5],
        ["learning_rate=1e-09", "learning_rate=0.01"],
    )
    plain = train(game, TINY | {"learning_rate": 0.01}, steps=1280, seed=5).agent.checkpoint.weights
    np.testing.assert_equal(read_checkpoint(folder / result["runs"][3]["folder"]).weights, plain)

    finals, curves = rows_of(folder / "finals.csv"), rows_of(folder / "curves.csv")
    assert [int(row["steps"]) for row in curves if row["against"] == "expert"] == [*range(128, 1281, 128)] * 4
    assert all(float(row["ci95_low"]) <= float(row["win_share"]) <= float(row["ci95_high"]) for row in curves)
    page = (folder / "report.html").read_text(encoding="utf-8")
    for share, row in zip(result["shares"], rows_of(folder / "shares.csv"), strict=True):
        own = [
            one for one in finals if (one["setting"], one["against"]) == (share["setting"], share["against"])
        ]
        assert (
            share["win_share"] == float(row["win_share"]) == np.mean([float(one["win_share"]) for one in own])
        )
        assert f"{100 * share['win_share']:.1f}" in out
        assert f"<td>{100 * share['win_share']:.1f}</td>" in page
    for difference in rows_of(folder / "differences.csv"):
        assert difference["verdict"].endswith("is better") or difference["verdict"] in out
    names = [
        f"{against}-{kind}" for against in ("greedy", "expert") for kind in ("by-steps", "by-time", "final")
    ]
    assert page.count("<svg") == len(names)
    for name in names:
        assert "learning_rate=0.01" in minidom.parse(str(folder / "figures" / f"{name}.svg")).toxml()
        assert b"/Type3" not in (folder / "figures" / f"{name}.pdf").read_bytes()


@pytest.mark.usefixtures("_in_this_process")
def test_a_resumed_pick_a_pen_sweep_takes_more_seeds_and_steps_and_nothing_else(command, tmp_path):
    first = f"sweep {FLAGS} --set entropy=0,0.05 --set check_steps=128 --set check_games=0".replace(
        "--set check_games=4", ""
    )
    assert command(f"{first} --seeds 2 --steps 256 --out whole")[0] == 0
    assert command(f"{first} --seeds 1 --steps 128 --out parts")[0] == 0
    assert command("sweep pick_a_pen --seeds 2 --steps 256 --out parts --resume")[0] == 0
    assert policies(tmp_path / "parts") == policies(tmp_path / "whole") != {}
    for flags, message in (
        ("", "already holds a sweep"),
        ("--resume --steps 128", "has steps = 256, not 128"),
        ("--resume --minutes 1", "has steps = 256, not None"),
        ("--resume --seeds 1", "has 2 seeds"),
        ("--resume --seed 1", "has seed = 0, not 1"),
        ("--resume --set clip=0.1", "has clip = 0.2, not 0.1"),
        ("--resume --set check_games=8", "has check_games = 0, not 8"),
        ("--resume --set check_steps=256", "has check_steps = 128, not 256"),
        ("--resume --set entropy=0.05", "give the same or none"),
        ("--resume --set entropy=0,0.1", "give the same or none"),
    ):
        status, _, errors = command(f"sweep pick_a_pen --out parts {flags}")
        assert (status, errors.count("\n")) == (2, 1)
        assert message in errors


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--set entrpy=0,1", "did you mean entropy"),
        ("--set entropy=0,0.o5", "with entropy=0.o5: config key entropy must be a number"),
        ("--set entropy=0,-1", "with entropy=-1"),
        ("--set entropy=0,", "cannot read the values"),
        ("--set entropy", "--set takes KEY=VALUE"),
        ("--set entropy=0 --set Entropy=1", "set twice"),
        ("--set entropy=0,0.0", "are the same setting"),
        ("--set options.level=1,4", "level must be"),
        ("--set bonuses.gian=0,1", "unknown action feature"),
        ("--set opponents=greedy,gredy", "did you mean greedy"),
        ("--set algo=selfplay,lookahead --set clip=0.1", "does not read clip"),
        ("--set encoder=raw,rae", "unknown encoder"),
        ("--set steps=1,2 --steps 3", "given twice"),
        ("--set seed=1,2", "seed cannot be part of the grid"),
        ("--set workers=1,2", "workers of its own"),
        ("--set report_games=0", "cannot be 0"),
        ("--device cuda:9", "not available"),
        ("--seeds 101", "seeds must be a whole number from 1 to 100"),
        ("--seeds 100 --set epochs=1,2,3,4,5,6,7,8,9,10,11", "at most 64 settings and 1,000 runs"),
        (" ".join(f"--set {key}=1,2,3,4,5,6,7,8,9" for key in "abcdefghijkl"), "at most 64 settings"),
        ("--workers 0", "workers must be"),
        ("--resume", "no sweep to resume"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written_at_pick_a_pen(command, tmp_path, flags, message):
    status, _, errors = command(f"sweep pick_a_pen {flags} --out s")
    assert (status, errors.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert message in errors


@pytest.mark.parametrize("grid", [[1], {"entropy": 0.1}, {"entropy": []}, {"entropy": [object()]}, {3: [1]}])
def test_a_grid_is_a_dict_of_lists(grid, tmp_path):
    with pytest.raises(GamenightError, match=r"grid|a key is like"):
        sweep("pick_a_pen", grid, out=tmp_path)


def test_a_users_files_in_the_folder_are_kept(tmp_path):
    (tmp_path / "curves.csv").write_text("mine")
    with pytest.raises(GamenightError, match=r"already has curves\.csv"):
        sweep("pick_a_pen", out=tmp_path)


def test_commas_inside_brackets_and_quotes_part_no_values():
    grid = value_lists(['opponents=[],["a,b","c"], greedy', 'x.Y="p,q",{"k":[1,2]},1e-3'])
    assert grid == {"opponents": [[], ["a,b", "c"], "greedy"], "x.y": ["p,q", {"k": [1, 2]}, 0.001]}


@pytest.mark.slow
def test_a_pick_a_pen_sweep_goes_on_past_runs_that_fail_and_names_them(game, tmp_path):
    algo, seen = "tests.training.sweeps.fragile:Fragile", []
    grid = {"fate": ["raise", "die", "=1+1 <i>$x$"]}
    result = sweep(
        game, grid, SMALL, algo=algo, seeds=2, steps=256, out=tmp_path, progress=lambda *now: seen.append(now)
    )
    assert [(run.setting, run.seed, run.error[:16]) for run in result.failures] == [
        ("fate=raise", 1, "KeyError: '<b>lo"),
        ("fate=die", 1, "its process died"),
    ]
    assert "fragile.py" in (tmp_path / result.failures[0].folder / "error.txt").read_text()
    assert ([share.seeds for share in result.shares], seen[-1]) == ([1, 1, 2] * 2, (1, 6, 6))
    page = result.report.read_text(encoding="utf-8")
    assert ("&lt;b&gt;lost" in page, "<b>lost" in page, "<i>" in page) == (True, False, False)
    assert rows_of(tmp_path / "shares.csv")[2]["config.fate"] == "'=1+1 <i>$x$"
    assert evaluate(game, tmp_path / result.runs[0].folder, "random", 2).games == 2
    with pytest.raises(GamenightError, match="if you trust that"):
        sweep(game, out=tmp_path, resume=True)


@pytest.mark.slow
@pytest.mark.usefixtures("_in_this_process")
def test_a_pick_a_pen_sweep_that_is_stopped_and_killed_ends_with_the_same_weights(command, tmp_path):
    line = f"sweep {FLAGS} --set entropy=0,0.05 --set save_seconds=0.2 --seeds 1 --steps 25600"
    program = Path(sys.executable).with_name("gamenight")
    log = tmp_path / "parts" / "runs" / "1-entropy=0" / "seed-0"
    for stop, flags, steps in ((signal.SIGTERM, "", 0), (signal.SIGKILL, "--resume", 10_000)):
        with subprocess.Popen(
            [program, *f"{line} --out parts {flags}".split()], stdout=subprocess.PIPE
        ) as run:
            while not any(row["steps"] > steps for row in read_metrics(log)):
                assert run.poll() is None
                time.sleep(0.05)
            workers = psutil.Process(run.pid).children()
            run.send_signal(stop)
        assert run.returncode == (130 if stop == signal.SIGTERM else -stop)
        deadline = time.monotonic() + 60
        while any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in workers):
            assert time.monotonic() < deadline
            time.sleep(0.1)
    assert command(f"{line} --out parts --resume")[0] == command(f"{line} --out whole")[0] == 0
    assert policies(tmp_path / "parts") == policies(tmp_path / "whole") != {}
    parts, whole = (rows_of(tmp_path / name / "curves.csv") for name in ("parts", "whole"))
    assert [(row["steps"], row["win_share"]) for row in parts] == [
        (row["steps"], row["win_share"]) for row in whole
    ]


@pytest.mark.slow
@pytest.mark.usefixtures("_in_this_process")
def test_a_resumed_pick_a_pen_sweep_pools_no_unlike_runs_and_keeps_no_stale_figure(game, tmp_path):
    rival, out = tmp_path / "rival", tmp_path / "s"
    train(game, TINY, steps=1, out=rival)
    first = sweep(game, None, SMALL | {"opponents": [str(rival)]}, seeds=1, steps=256, out=out)
    train(game, steps=512, out=out / first.runs[0].folder, resume=True)
    (failure,) = sweep(game, out=out, resume=True).failures
    assert ("holds a run with steps = 512" in failure.error, list((out / "figures").iterdir())) == (True, [])
    train(game, steps=256, out=rival, resume=True)
    with pytest.raises(GamenightError, match="has changed since the last save"):
        sweep(game, seeds=2, out=out, resume=True)


@pytest.mark.slow
@pytest.mark.usefixtures("_in_this_process")
def test_a_pick_a_pen_sweep_says_what_else_differs_and_compares_like_tables_alone(command, tmp_path):
    flags = FLAGS.replace("--players 2", "--set options.players=2,3 --set init=null,pretrained")
    out = command(f"sweep {flags} --seeds 1 --steps 1 --out s")[1]
    page = (tmp_path / "s" / "report.html").read_text(encoding="utf-8")
    assert all(words in text for words in ("algo=lookahead", "are not compared") for text in (out, page))
    pairs = [(row["first"][:17], row["second"][:17]) for row in rows_of(tmp_path / "s" / "differences.csv")]
    assert pairs == [("options.players=2",) * 2, ("options.players=3",) * 2] * 2


@pytest.mark.parametrize(
    ("config", "earlier", "check_steps"),
    [({}, None, 1280), ({}, 384, 1152), ({"check_steps": 7}, 384, 7), ({"check_seconds": 1}, None, None)],
)
def test_live_matches_are_spaced_by_the_budget_unless_the_config_says_how(config, earlier, check_steps):
    job = prepare(request_for("pick_a_pen", SMALL | config, {"steps": 12_800}))
    assert for_sweep(job, "check_seconds" in config, earlier).plan.config.check_steps == check_steps
