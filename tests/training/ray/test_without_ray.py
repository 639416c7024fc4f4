import pickle
import socket
import sys
from importlib.machinery import ModuleSpec

import pytest

from gamenight.agents import load_agent
from gamenight.agents.entrant import Entrant
from gamenight.agents.loading import source_of
from gamenight.envs import GamenightError
from gamenight.training import exploit, tournament, train
from gamenight.training.evaluation.chunks import Chunk, play_chunk, play_elsewhere, seated
from gamenight.training.evaluation.seating import Seating
from gamenight.training.ray.address import check_release, checked_address
from tests.training.tiny import TINY


def test_plain_runs_do_not_import_ray(game, monkeypatch):
    class Finder:
        @staticmethod
        def find_spec(name, path=None, target=None):
            if name == "ray":
                asked.append(name)
                return ModuleSpec(name, None, is_package=True)
            return None

    asked = []
    monkeypatch.setattr(sys, "meta_path", [Finder, *sys.meta_path])
    train(game, TINY, steps=128, workers=1)
    tournament(game, ["greedy"], 2, workers=1)
    assert not asked
    assert "ray" not in sys.modules


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train pick_a_pen --workers 2", 'pip install "gamenight[ray]"'),
        ("tournament pick_a_pen greedy --ray-address local", 'pip install "gamenight[ray]"'),
        ("train pick_a_pen --workers 0", "workers must be a whole number from 1 to 1,024"),
        (
            "train pick_a_pen --workers 33",
            "num_envs and minibatch of at least 264, not 256 and 1024",
        ),
        ("train pick_a_pen --workers 2 --algo sb3", "only algo selfplay trains on Ray, not sb3"),
        ("train pick_a_pen --ray-address local --algo lookahead", "trains on Ray, not lookahead"),
        ("train pick_a_pen --workers 2 --device cuda", "train on the cpu, not 'cuda'"),
    ],
)
def test_a_refusal_is_one_line_and_leaves_nothing(command, tmp_path, monkeypatch, line, message):
    monkeypatch.setitem(sys.modules, "ray", None)
    status, _, errors = command(f"{line} --out run")
    assert (status, len(errors.splitlines())) == (2, 1)
    assert message in errors
    assert not list(tmp_path.glob("run/*"))


def test_objects_and_exploiters_stay_off_ray(game):
    with pytest.raises(GamenightError, match="but 'mine' is an object"):
        tournament(game, {"mine": load_agent("greedy", game)}, ray_address="local")
    with pytest.raises(GamenightError, match="an exploiter does not train on Ray"):
        exploit(game, "greedy", {"workers": 2})


@pytest.fixture
def as_if_ray_were_installed(monkeypatch):
    monkeypatch.setattr("gamenight.training.ray.address.require_extra", lambda *_: None)


@pytest.mark.usefixtures("as_if_ray_were_installed")
@pytest.mark.parametrize("address", ["", "127.0.0.1", "ray://127.0.0.1:1", "127.0.0.1:99999", "[:1", 6379])
def test_a_malformed_address_is_named(address):
    with pytest.raises(GamenightError, match="HOST:PORT, auto or local, not"):
        checked_address(address)


@pytest.mark.usefixtures("as_if_ray_were_installed")
def test_an_address_must_answer():
    with socket.socket() as head:
        head.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{head.getsockname()[1]}"
        with pytest.raises(GamenightError, match=f"no Ray cluster answers at {address}"):
            checked_address(address)
        head.listen()
        assert checked_address(f" {address}\n") == address
    assert checked_address("Auto") == "auto"


def test_a_checkpoint_travels_with_its_agent(game, tmp_path):
    path = train(game, TINY, steps=128, out=tmp_path / "a:b").checkpoint
    mine, greedy, guided = (
        Entrant(source_of(spec, game), game) for spec in (path, "greedy", f"search:3: {path}")
    )
    chunk = Chunk(game, ("mine", "greedy"), (mine, greedy), Seating.lone(game), 0, range(4), True)
    here = play_chunk(chunk, seated(chunk))
    path.unlink()
    assert play_elsewhere(pickle.dumps(chunk)).records == here.records != b""
    assert pickle.loads(pickle.dumps(guided)).player(0).agent.guide.checkpoint.description.steps == 128


def test_another_release_on_a_node_is_refused():
    with pytest.raises(GamenightError, match=r"not 0\.0\.0; install the same on every node"):
        check_release("0.0.0")
