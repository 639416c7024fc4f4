"""Every Python block in the README and the docs runs as written: a process and an empty folder a page."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent


def program(page):
    """The page with all but its Python blanked out, so that a traceback gives the page's line numbers."""
    lines = []
    for token in MarkdownIt().parse(page.read_text(encoding="utf-8-sig")):
        words = token.info.lower().split() if token.type == "fence" else []
        if words[:1] in (["python"], ["python3"], ["py"]) and "not-run" not in words:  # it needs an account
            lines += [""] * (token.map[0] + 1 - len(lines)) + token.content.splitlines()
    return "\n".join(lines)


def run(page, folder):
    script = folder / f"{page.stem}.md.py"
    script.write_text(program(page), encoding="utf-8")
    # The page on adding a game tells its reader to put the examples on the path.
    variables = os.environ | {"PYTHONPATH": str(ROOT / "examples")}
    command = [sys.executable, script.name]
    return subprocess.run(
        command,
        cwd=folder,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )


PAGES = [page for page in (ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))) if program(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
@pytest.mark.slow
def test_a_pages_snippets_run(page, tmp_path):
    result = run(page, tmp_path)
    assert result.returncode == 0, result.stderr[-3000:]


def test_a_broken_snippet_is_caught_at_its_line(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("```python\nx = 0\n```\n\n```sh\nls -l\n```\n\n- In a list:\n  ```py\n  1 / x\n  ```\n")
    result = run(page, tmp_path)
    assert result.returncode == 1
    assert "line 11" in result.stderr
    assert "ZeroDivisionError" in result.stderr
