import json
import re
import runpy
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest

from gamenight.agents import load_agent
from gamenight.envs.core import registry
from gamenight.training.benchmark import batches, learners, start_up, suite
from gamenight.training.benchmark.pgx_peer import PGX
from gamenight.training.benchmark.ratios import ratios
from gamenight.training.benchmark.timing import Bench, Row
from tests.scenes import GAMES

TOOL = Path(__file__).parents[2] / "tools" / "performance.py"
BRIEF = "benchmark Pick_a_Pen_level1 --runs 2 --seconds 0.001"


def bench(game, minutes=1):
    return Bench([game], 2, 1e-9, minutes, lambda share: None, pytest.fail)


def test_the_report_has_each_section_names_an_absent_peer_and_fills_the_page(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    monkeypatch.setattr(batches, "SIZES", (32,))
    monkeypatch.setattr(batches, "_MEMORY_CASES", ((1000, False), (4000, False)))
    sections = ["aec", "state", "batch", "features", "views", "search", "memory"]
    status, out, err = command(f"{BRIEF} --json " + " ".join(f"--section {name}" for name in sections))
    report = json.loads(out)
    assert status == 0
    assert f"left out: {PGX}: pip install pgx" in err
    assert list(dict.fromkeys(row["section"] for row in report["rows"])) == [*sections, "ratios"]
    assert list(report) == ["format", "hardware", "versions", "settings", "skipped", "rows"]
    assert {row["subject"] for row in report["rows"]} == {
        "pick_a_pen_level1",
        "PettingZoo connect_four_v3",
        "OpenSpiel connect_four",
    }
    assert all(0 < min(row["runs"]) <= row["median"] <= max(row["runs"]) for row in report["rows"])
    small, large = (row["median"] for row in report["rows"] if row["section"] == "memory")
    assert small == pytest.approx(large, rel=0.05)
    assert large > 2 * 4 * 510
    monkeypatch.syspath_prepend(TOOL.parent)
    page = runpy.run_path(str(TOOL))["tables"](report)
    assert "| AEC / PettingZoo |" in page
    assert "| State / OpenSpiel, moves only |" in page
    assert "| pick_a_pen_level1, uint8, copy=False |" in page
    assert "| pick_a_pen_level1, write limit |" in page
    assert "| pick_a_pen_level1, copy=False |" in page


def test_clones_of_code_omega_are_timed_early_and_late(command):
    _, out, _ = command("benchmark code_omega_easy --section clones --runs 1 --seconds 0.001")
    assert "time of a clone's view, after 2,000 moves / 100" in out


@pytest.mark.slow
def test_the_table_shows_training_and_start_up(command):
    status, out, _ = command(f"{BRIEF.replace('--runs 2', '--runs 1')} --section training --section warm")
    assert status == 0
    assert "samples/s" in out
    assert re.search(r"pick_a_pen_level1 +warm start +\d+\.\d\d +s", out)


def test_the_learners_race_and_need_only_the_train_extra(command, monkeypatch):
    monkeypatch.setattr(learners, "_MATCH_GAMES", 4)
    status, out, _ = command("benchmark --section learning --minutes 0.002 --json")
    report = json.loads(out)
    assert (status, report["skipped"]) == (0, [])
    times = [row["subject"] for row in report["rows"] if row["unit"] == "s"]
    assert times == ["pick_a_pen_level1", learners.STOCK]


def test_an_outside_game_is_measured_only_when_named(pig, monkeypatch):
    broken = EntryPoint("broken", "no_such_module", registry.ENTRY_POINTS)
    monkeypatch.setattr(registry, "_installed", lambda: {"broken": broken})
    assert {game.name for game in suite._chosen_games([])} == set(GAMES)
    assert [game.name for game in suite._chosen_games(["Pig", "penk"])] == ["penk", "pig"]


def test_a_cold_start_has_an_empty_cache_of_its_own(game, monkeypatch):
    program = "import os; print(len(os.listdir(os.environ['GAMENIGHT_CACHE_DIR'])))"
    monkeypatch.setattr(start_up, "_PROGRAM", program)
    assert start_up.cold(bench(game))[0].runs == [0]


def test_runs_are_interleaved(game):
    order = []
    cases = [(Row(name, "", ""), lambda name=name: order.append(name) or 1) for name in "ab"]
    assert [len(row.runs) for row in bench(game).timed(cases)] == [2, 2]
    assert "".join(order) == "aabbaabb"


def test_a_race_stops_at_the_mark_or_at_the_limit(game, monkeypatch):
    monkeypatch.setattr(learners, "_MATCH_GAMES", 100)

    def learn(seconds):
        return load_agent("expert" if seconds >= 3 else "random", game, 0), seconds

    for limit, expected in ((60, (learners.REACHED, 3)), (1.5, (learners.GAVE_UP, 1.5))):
        time, _ = learners._race("learner", learn, game, bench(game, limit / 60))
        assert (time.case, time.median) == expected


def test_ratios_compare_like_with_like():
    rates = [
        ("penk", "batch", 1024, 1, 30),
        ("penk", "batch", 16384, 1, 40),
        ("penk", "batch", 16384, 2, 60),
        ("penk", "write limit", 16384, 1, 75),
        ("penk", "write limit", 16384, 2, 100),
        ("penk", "copy=False", 1024, 1, 60),
        ("penk", learners.REACHED, None, None, 2),
        (learners.STOCK, learners.GAVE_UP, None, None, 80),
        (PGX, "batch", 1024, None, 10),
        (PGX, "batch, a device a core", 1024, 2, 40),
    ]
    rows = [Row(subject, case, "", games, threads, [rate]) for subject, case, games, threads, rate in rates]
    assert [(one.subject, one.case, one.median) for one in ratios(rows)] == [
        ("penk", "batch / Pgx, 1,024 games", 3),
        ("penk", "batch / Pgx, each at its best", 1.5),
        ("penk", "batch / copy=False, 1,024 games", 0.5),
        ("penk", "batch / write limit", 0.6),
        ("penk", "two threads / one, 16,384 games", 1.5),
        ("penk", "time to learn / MaskablePPO, at most", 0.025),
    ]


def test_a_slow_spell_that_begins_within_a_turn_spoils_only_that_turns_ratio():
    rates = {"copy=False": [10, 10, 10, 5, 5], "batch": [10, 10, 5, 5, 5]}
    (ratio,) = ratios([Row("penk", case, "", 1024, 1, runs) for case, runs in rates.items()])
    assert (ratio.runs, ratio.median) == ([1, 1, 0.5, 1, 1], 1)


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ("pink", "unknown game or variant 'pink' (did you mean penk?)"),
        ("--section bach", "unknown section 'bach' (did you mean batch?)"),
        ("--runs 0", "runs must be a whole number from 1 to 100"),
        ("--seconds nan", "seconds must be above 0 and at most 60"),
        ("--minutes -1", "minutes must be above 0"),
    ],
)
def test_bad_input_is_named(command, arguments, fault):
    status, out, err = command(f"benchmark {arguments}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert fault in err
