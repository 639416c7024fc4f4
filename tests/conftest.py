import gc
import os
import re
import socket
from importlib import import_module
from pathlib import Path

import pytest

from gamenight.agents import baseline
from gamenight.envs import load_game, register_game
from gamenight.envs.core import registry
from gamenight.scripts.main import main
from tests.scenes import GAMES


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps each game's tests on one worker, so that a cold cache is not filled twice."""
    for item in items:
        if named := re.search("|".join(GAMES), item.nodeid):
            item.add_marker(pytest.mark.xdist_group(named[0]))
        elif "pig" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("pig"))


def pytest_collection_finish():
    """Compiling makes millions of objects, and each full collection would walk all of torch's too."""
    gc.freeze()
    gc.set_threshold(100_000)


@pytest.fixture(autouse=True, scope="session")
def no_real_model():
    """OpenAI's client, here and in any child process, can only reach a port of ours that refuses it."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        for name in [name for name in os.environ if name.startswith("OPENAI_")]:
            patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture
def game():
    return load_game("pick_a_pen", players=2)


@pytest.fixture
def pig(monkeypatch):
    """Registers the worked example for one test alone, since others count the games."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "examples")
    monkeypatch.setattr(registry, "_games", dict(registry._games))
    register_game(import_module("pig").GAME)
    added = {game: dict(named) for game, named in baseline._baselines._added.items()}
    monkeypatch.setattr(baseline._baselines, "_added", added)


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs `gamenight` in this process, in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("gamenight.scripts.output._PLAIN_LINE_SECONDS", 10**6)  # however slow a cold run is

    def run(line):
        status = main(line.split() if isinstance(line, str) else [str(word) for word in line])
        return status, *capsys.readouterr()

    return run
