import re
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def measurements(tmp_path, monkeypatch):
    """The tools' shared module, working in an empty folder."""
    monkeypatch.syspath_prepend(ROOT / "tools")
    module = import_module("measurements")
    monkeypatch.setattr(module, "ROOT", tmp_path)
    monkeypatch.setattr(module, "DATA", tmp_path / "measurements.json")
    monkeypatch.setattr(sys, "argv", ["tool"])
    return module


def test_the_pages_tables_are_those_of_the_data_file(measurements, tmp_path, monkeypatch):
    shutil.copy(ROOT / "tools" / "measurements.json", tmp_path)
    (tmp_path / "docs").mkdir()
    pages = {name: (ROOT / name).read_text("utf-8") for name in ("README.md", "docs/results.md")}
    for name, text in pages.items():
        (tmp_path / name).write_text(re.sub(r"(<!-- generated: .*\n)", r"\1stale\n", text), "utf-8")
    sys.argv.append("nothing")  # so that a missing entry is not measured
    monkeypatch.setattr(import_module("curves"), "draw", lambda curves: None)
    for tool in ("results", "curves"):
        import_module(tool).main()
    assert {name: (tmp_path / name).read_text("utf-8") for name in pages} == pages


def test_only_chosen_entries_that_are_missing_or_stale_are_measured(measurements):
    assert measurements.kept("penk minute 1", "old", lambda: 1) == 1
    assert measurements.kept("penk minute 1", "old", pytest.fail) == 1
    sys.argv += ["penk", "minute"]
    assert measurements.kept("penk 2p expert", "old", pytest.fail) is None
    assert measurements.kept("penk minute 1", "new", lambda: 2) == 2


def test_forgetting_removes_only_the_entries_with_every_word(measurements):
    names = ["penk minute 1", "penk 2p expert", "code_omega_easy minute 1"]
    for name in names:
        measurements.kept(name, "", lambda: "old")
    with pytest.raises(SystemExit, match="no entry's name has all of these words: pink"):
        measurements.forget(["pink"])
    measurements.forget(["minute", "penk"])
    assert [measurements.kept(name, "", lambda: "new") for name in names] == ["new", "old", "old"]
