import pytest

from gamenight.agents.language import retrying
from tests.agents.language.stand_in import running


@pytest.fixture
def server(monkeypatch):
    with running() as started:
        monkeypatch.setenv("OPENAI_BASE_URL", started.address)
        yield started


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(retrying, "_FIRST_PAUSE", 0.001)
