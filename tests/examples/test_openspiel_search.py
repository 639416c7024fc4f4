import re
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "openspiel_search.py"


@pytest.mark.slow
def test_all_three_algorithms_run_and_python_exits_cleanly(tmp_path):
    result = subprocess.run([sys.executable, EXAMPLE], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert re.fullmatch(
        r"MCTS .* Penk!: \[.*\]\nIS-MCTS .*: \[.*\]\nMCCFR has met \d{3,} .*\n", result.stdout
    )
