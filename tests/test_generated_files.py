"""A failure here is a change to rules, encoders or baselines. If it is meant, `make golden` records it."""

import re

import pytest

from tests import doc_tables
from tests.golden_files import golden_files
from tests.scenes import GAMES

FILES = golden_files()


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_golden_file_is_reproduced(path):
    assert FILES[path]().splitlines() == path.read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("name", GAMES)
def test_doc_tables_are_current(name):
    text = (doc_tables.FOLDER / f"{name}.md").read_text(encoding="utf-8")
    assert [block[2] for block in doc_tables.BLOCK.finditer(text)] == list(doc_tables.SECTIONS)
    assert doc_tables.page(name) == text


@pytest.mark.parametrize("name", GAMES[1:])
def test_every_game_page_has_the_same_headings(name):
    first, other = (
        (doc_tables.FOLDER / f"{game}.md").read_text(encoding="utf-8") for game in (GAMES[0], name)
    )
    assert re.findall(r"(?m)^## .*", other) == re.findall(r"(?m)^## .*", first)


def test_the_table_of_config_keys_is_current():
    text = doc_tables.TRAINING.read_text(encoding="utf-8")
    assert "| `learning_rate` |" in text
    assert doc_tables.training_page() == text
