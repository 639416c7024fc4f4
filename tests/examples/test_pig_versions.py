"""Two versions of one game side by side: each stored thing gets the one that it was made with."""

import pickle
from contextlib import suppress
from dataclasses import replace

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import pytest
from safetensors.numpy import load_file

from gamenight.agents import load_agent, register_baseline
from gamenight.agents.baseline import baselines_of
from gamenight.envs import BatchEnv, GamenightError, load_game, make, read_records, register_game
from gamenight.envs.adapters.openspiel import spiel_game
from gamenight.training import evaluate, exploit, tournament, train
from tests.training.tiny import TINY, TINY_TOML

pytestmark = pytest.mark.usefixtures("pig")


def release_v1():
    """Its target is always 2, so that no game of v0 replays under it."""
    old = load_game("pig-v0").definition

    def fill_setup(options, setup):
        old.fill_setup(options.model_copy(update={"target": 2}), setup)

    register_game(replace(old, version=1, fill_setup=fill_setup))


def test_a_bare_name_is_the_newest_and_versions_differ():
    release_v1()
    old, new = load_game(" PIG-v0"), load_game("pig")
    assert (old.id, new.id, make("pig-v0").game) == ("pig-v0", "pig-v1", old)
    assert old != new == load_game("pig-v1")
    with pytest.raises(GamenightError, match="there is no pig-v2 here, only v0, v1"):
        load_game("pig-v2")
    with pytest.raises(GamenightError, match="must be of one variant"):
        BatchEnv([old, new], 2)


def test_other_libraries_ids_keep_their_version():
    release_v1()
    for version, short_name in enumerate(("gamenight_pig", "gamenight_pig_v1")):
        assert pettingzoo.make("aec", f"gamenight/pig-v{version}").unwrapped.game.version == version
        assert gymnasium.make(f"gamenight/pig-v{version}").unwrapped.game.version == version
        spiel_game(f"pig-v{version}")
        assert pyspiel.load_game(short_name).game.version == version


def test_a_runs_config_and_a_baseline_keep_to_their_version():
    release_v1()
    run = train("pig-v0", TINY, steps=128)
    assert train("pig", run.config).agent.game.id == "pig-v0"
    with pytest.raises(GamenightError, match="greedy-v0 was loaded for pig-v0, not pig-v1"):
        load_agent("greedy", "pig-v0").act(load_game("pig-v1").new_state().view(0))


def test_records_pickles_and_checkpoints_keep_their_version(tmp_path):
    match = evaluate("pig", "greedy", "greedy", 2, record=tmp_path / "games.jsonl")
    pickled, run = pickle.dumps(load_game("pig")), train("pig", TINY, steps=128, out=tmp_path / "run")
    release_v1()
    first, second = read_records(tmp_path / "games.jsonl")
    assert (first.state.scores()[0] + second.state.scores()[1]) / 2 == match.mean_score > 20
    assert pickle.loads(pickled).version == first.game.version == 0
    assert exploit("pig-v0", run.checkpoint, TINY, steps=128, games=2).exploiter.game.version == 0
    with pytest.raises(GamenightError, match=r"is for pig-v0 .*, not pig-v1"):
        load_agent(run.checkpoint, "pig")


def test_a_run_resumes_in_its_own_version(command, tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY_TOML)
    whole = train("pig", TINY, steps=256, out="whole")
    train("pig", TINY, steps=128, out="run")
    release_v1()
    status, _, errors = command("train pig-v1 --resume --out run")
    assert (status, errors.strip().endswith("the run to resume is of pig-v0, not pig-v1")) == (2, True)
    assert command("train pig --resume --steps 256 --out run")[0] == 0
    np.testing.assert_equal(load_file(tmp_path / "run/policy.safetensors"), load_file(whole.checkpoint))
    assert train("pig", TINY | {"game": "pig-v0"}, steps=128).agent.game.version == 0
    with pytest.raises(GamenightError, match="the config is for pig-v0, not pig-v1"):
        train("pig-v1", TINY | {"game": "pig-v0"}, steps=128)


@pytest.mark.slow
def test_a_tournament_resumes_in_its_own_version(command):
    def stop(*_):
        raise KeyboardInterrupt

    whole = tournament("pig", ["greedy", "search:2"], 4, workers=1)
    with suppress(KeyboardInterrupt):
        tournament("pig", ["greedy", "search:2"], 4, workers=1, out="t", progress=stop)
    release_v1()
    assert tournament("pig", ["greedy", "search:2"], 4, workers=1, out="t", resume=True) == whole
    assert command("tournament pig greedy search:2 --games 4 --out t --resume")[0] == 0


def test_a_baseline_serves_every_version_unless_it_names_one():
    release_v1()
    greedy = baselines_of(load_game("pig"))["greedy"]
    register_baseline("pig-v1", "newer", greedy)
    assert [list(baselines_of(load_game(f"pig-v{n}"))) for n in (0, 1)] == [["greedy"], ["greedy", "newer"]]
