from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from gamenight.scripts.web.app import make_app


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Starts a server in this process. What must stay out of its reach goes in its parent folder."""
    Path(tmp_path, "served").mkdir()
    monkeypatch.chdir(tmp_path / "served")
    monkeypatch.syspath_prepend(tmp_path / "served")
    return lambda *agents: TestClient(make_app(agents), base_url="http://127.0.0.1:8642")


@pytest.fixture
def client(serve):
    return serve()
