"""docs/api.md is current, and lists all that the docs and examples use. `make golden` rewrites it."""

import ast
import re
from importlib import import_module

import pytest

from tests import api_tables
from tests.doc_tables import BLOCK
from tests.test_docs_snippets import PAGES, ROOT, program

TEXT = api_tables.PAGE.read_text(encoding="utf-8")
TABLES = {block[2]: block[0] for block in BLOCK.finditer(TEXT)}
MODULES = sorted({"gamenight.envs", "gamenight.agents", "gamenight.training", *TABLES} - {"commands"})


def is_listed(module, name):
    return f"{module}.{name}" in TABLES or bool(re.search(rf"(?m)^\| `{name}[`(]", TABLES.get(module, "")))


def test_the_page_is_current():
    assert "### `gamenight train`" in TEXT
    assert api_tables.page() == TEXT


@pytest.mark.parametrize("module", MODULES)
def test_no_public_name_is_missing(module):
    assert [name for name in import_module(module).__all__ if not is_listed(module, name)] == []


def test_the_docs_and_examples_import_only_listed_names():
    examples = [path.read_text(encoding="utf-8") for path in (ROOT / "examples").glob("*.py")]
    imported = {
        (node.module, alias.name)
        for source in (*map(program, PAGES), *examples)
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gamenight")
        for alias in node.names
    }
    assert ("gamenight.envs", "make") in imported
    assert [pair for pair in sorted(imported) if not is_listed(*pair)] == []
