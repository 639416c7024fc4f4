"""The disk cache may never serve stale code. These run tiny kernels of their own, in other processes."""

import ctypes
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from gamenight.envs.compiler.jit import compiled, kernel
from gamenight.envs.compiler.kernel_cache import _announce
from gamenight.envs.compiler.pipeline import _Whole
from gamenight.envs.core.fields import Record, dtype_of, field

CALLEE = """
import numpy as np
from gamenight.envs.compiler.jit import compiled
TABLE = np.array([{entry}])
@compiled
def read(values, index):
    return values[index] + TABLE[0] + {added}
"""
CALLER = """
import sys, numpy as np
from callee import read
from gamenight.envs.compiler.jit import kernel
@kernel
def run(values, index):
    return read(values, index)
try:
    print(run(np.zeros(4, np.int64)[:2], int(sys.argv[1])), "cached" if run.stats.cache_hits else "compiled")
except IndexError:
    print("IndexError")
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "caller.py").write_text(CALLER)

    def start(entry=0, added=0, index=0, **variables):
        source = CALLEE.format(entry=entry, added=added)
        if not (tmp_path / "callee.py").exists() or (tmp_path / "callee.py").read_text() != source:
            (tmp_path / "callee.py").write_text(source)
        settings = {"GAMENIGHT_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_BOUNDSCHECK": "0"} | variables
        command = [sys.executable, "-B", "caller.py", str(index)]
        return subprocess.Popen(
            command, cwd=tmp_path, env=os.environ | settings, stdout=subprocess.PIPE, text=True
        )

    return start


def said(process):
    return process.communicate(timeout=120)[0].strip()


@pytest.mark.slow
def test_the_cache_serves_several_processes_and_nothing_stale_or_damaged(start, tmp_path):
    assert [said(process).split()[0] for process in [start() for _ in range(3)]] == ["0"] * 3
    assert said(start()) == "0 cached"
    assert said(start(added=5)) == "5 compiled"
    assert said(start(added=5, entry=2)) == "7 compiled"
    assert said(start(index=3, NUMBA_BOUNDSCHECK="1")) == "IndexError"
    for stored in (tmp_path / "cache").iterdir():
        stored.write_bytes(stored.read_bytes()[:-9])
    assert said(start()) == "0 compiled"


@pytest.mark.slow
def test_kernels_run_with_nowhere_to_write(start, tmp_path):
    assert said(start(GAMENIGHT_CACHE_DIR=str(tmp_path / "caller.py" / "cache"))) == "0 compiled"


class Planted(Record):
    cells = field(np.int8, 2, 3)
    beyond = field(np.int8, 8)


@compiled
def read_cell(planted, row):
    return planted.cells[row, 0]


@pytest.mark.bounds
@pytest.mark.skipif(
    os.environ.get("NUMBA_BOUNDSCHECK") != "1", reason="shows that the second pass checks bounds"
)
def test_a_planted_read_out_of_range_raises():
    read = kernel(lambda records, row: read_cell(records[0], row))
    records = np.zeros(1, dtype_of(Planted))
    assert read(records, 1) == 0
    with pytest.raises(IndexError):
        read(records, 2)


@pytest.mark.parametrize("on_terminal", [True, False])
def test_only_a_terminal_is_told_of_compiling_and_only_once(on_terminal, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("GAMENIGHT_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    for cached in (False, True):
        _announce.cache_clear()
        assert (kernel(lambda: 1)(), kernel(lambda: 2)()) == (1, 2)
        assert capsys.readouterr().err.count("compiling") == (on_terminal and not cached)


@pytest.mark.slow
def test_a_cache_that_others_may_write_to_is_never_loaded(start, tmp_path):
    cache = tmp_path / "cache"
    assert said(start()) == "0 compiled"
    next(cache.iterdir()).chmod(0o666)
    assert said(start()) == "0 compiled"
    cache.chmod(0o777)
    assert said(start()) == "0 compiled"
    assert said(start()) == "0 cached"  # from a private folder inside it


def test_ctrl_c_in_a_callback_of_the_compiler_is_not_swallowed(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMENIGHT_CACHE_DIR", str(tmp_path))
    finalize, press = (
        _Whole._finalize_specific,
        ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT)),
    )
    monkeypatch.setattr(_Whole, "_finalize_specific", lambda library: (press(), finalize(library)))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    double = kernel(lambda number: 2 * number)
    try:
        with pytest.raises(KeyboardInterrupt):
            double(2)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert double(2) == 4
