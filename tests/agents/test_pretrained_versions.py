"""`pretrained` is the newest policy. Results say which that was, and stored things keep theirs."""

import csv
import json
from contextlib import suppress
from pathlib import Path

import minari
import pytest

from gamenight.agents import load_agent, pretrained
from gamenight.agents.checkpoint import weights_digest
from gamenight.envs import GamenightError, load_game, read_records
from gamenight.training import (
    evaluate,
    load_network,
    review,
    tournament,
    train,
    write_csv,
    write_dataset,
    write_report,
)
from gamenight.training.api.sweep_runner import Sweep
from tests.training.tiny import TINY

pytestmark = pytest.mark.xdist_group("super_hack_override")
GAME = load_game("super_hack_override")


@pytest.fixture
def upgrade(monkeypatch):
    """Until it is called, only the first version ships."""
    both = pretrained.shipped
    monkeypatch.setattr(pretrained, "shipped", lambda game: {0: both(game)[0]})
    return lambda: monkeypatch.setattr(pretrained, "shipped", both)


def test_the_bare_name_is_the_newest_wherever_a_checkpoint_is_named():
    names = ("pretrained", " Pretrained-V1", "pretrained-v0")
    agents = [load_agent(name, GAME) for name in names]
    assert [agent.name for agent in agents] == ["pretrained", "pretrained-v1", "pretrained-v0"]
    assert [agent.checkpoint.description.steps == 90_024_000 for agent in agents] == [False, False, True]
    assert load_agent("search:2:pretrained", GAME).guide.checkpoint.description.game_version == 1
    assert load_agent("search:2:pretrained-v0", GAME).guide.checkpoint.description.game_version == 0
    assert load_network("pretrained-v0", GAME).loaded_from.game_version == 0
    assert load_agent("pretrained-v0", "penk").checkpoint.description.game == "penk"
    with pytest.raises(GamenightError, match="there is no pretrained-v2 for penk here, only v0, v1"):
        load_agent("pretrained-v2", "penk")


def test_the_newest_met_no_baseline():
    assert load_agent("pretrained", GAME).checkpoint.description.opponents == []


def test_every_result_says_which_played(command):
    result = evaluate(GAME, "pretrained", "random", 2, record="games.jsonl")
    assert (result.agent, result.to_dict()["pretrained"]) == ("pretrained", "pretrained-v1")
    for name in ("pretrained", "search:1:pretrained"):
        loaded = evaluate(GAME, load_agent(name, GAME), "random", 2)
        assert (loaded.agent, loaded.pretrained) == (name, "pretrained-v1")
    assert evaluate(GAME, "greedy", "random", 2).pretrained is None
    assert evaluate(GAME, "greedy", "random", 2, adjust_luck=True).pretrained == "pretrained-v1"
    record = next(read_records("games.jsonl"))
    assert (record.pretrained, review(record).reviewer) == ("pretrained-v1", "pretrained-v1")
    write_csv(result, "match.csv")
    write_report(result, "match.html")
    assert next(csv.DictReader(Path("match.csv").read_text().splitlines()))["pretrained"] == "pretrained-v1"
    assert "pretrained is pretrained-v1" in Path("match.html").read_text()
    for line in ("evaluate {} --agent random --against pretrained", "tournament {} pretrained --workers 1"):
        line = line.format(GAME.name) + " --games 2"
        assert "pretrained is pretrained-v1" in command(line)[1]
        assert json.loads(command(f"{line} --json")[1])["pretrained"] == "pretrained-v1"


@pytest.mark.parametrize("says_which", [True, False], ids=["this release", "0.1.0"])
def test_a_tournament_goes_on_with_its_own(upgrade, tmp_path, says_which):
    def stop(*_):
        raise KeyboardInterrupt

    whole = tournament(GAME, ["greedy", "pretrained"], 4, workers=1)
    with suppress(KeyboardInterrupt):
        tournament(GAME, ["greedy", "pretrained"], 4, workers=1, out=tmp_path, progress=stop)
    if not says_which:
        saved = json.loads((tmp_path / "progress.json").read_text())
        del saved["plan"]["pretrained"], saved["sha256"], saved["traits"]
        saved["format"] = 1
        (tmp_path / "progress.json").write_text(json.dumps(saved))
    upgrade()
    assert tournament(GAME, ["greedy", "pretrained"], 4, workers=1, out=tmp_path, resume=True) == whole
    assert whole.pretrained == "pretrained-v0"


def test_a_match_and_a_run_go_on_with_their_own(upgrade, tmp_path):
    match = evaluate(GAME, "pretrained", "random", 4, out=tmp_path / "match")
    config = TINY | {"opponents": ["pretrained"]}
    whole = train(GAME, config, steps=256, out=tmp_path / "whole")
    train(GAME, config, steps=128, out=tmp_path / "run")
    upgrade()
    assert evaluate(GAME, "pretrained", "random", 4, out=tmp_path / "match", resume=True) == match
    run = train(GAME, config, steps=256, out=tmp_path / "run", resume=True)
    assert run.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    met = [evaluate(GAME, run.agent, name, 2).met_in_training for name in ("pretrained-v0", "pretrained")]
    assert met == [True, False]


def test_a_runs_config_file_names_its_own_and_still_resumes_it(upgrade, tmp_path):
    config = {"opponents": ["pretrained"], "num_envs": 16, "horizon": 8, "check_games": 0}
    first = train(GAME, config, init="pretrained", steps=128, out=tmp_path / "run")
    upgrade()
    file = tmp_path / "run" / "config.toml"
    again = train(GAME, file)
    assert (again.config["init"], again.config["opponents"]) == ("pretrained-v0", ["pretrained-v0"])
    assert weights_digest(again.agent.checkpoint.weights) == weights_digest(first.agent.checkpoint.weights)
    assert train(GAME, file, steps=256, out=tmp_path / "run", resume=True).steps == 256


def test_a_sweep_is_planned_again_with_its_own(upgrade, tmp_path):
    asked = (GAME, {}, {"opponents": ["pretrained"]}, {"init": "pretrained", "steps": 128}, 1, tmp_path)
    first = Sweep.planned(*asked, resume=False)
    first.plan.write(tmp_path)
    upgrade()
    assert Sweep.planned(*asked, resume=True).plan == first.plan


def test_a_dataset_says_which_played(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset(write_dataset(GAME, "pretrained", games=1))
    assert dataset.id == "gamenight/super_hack_override/pretrained-v0"
    assert dataset.storage.metadata["gamenight"]["pretrained"] == "pretrained-v1"
    assert dataset.env_spec.kwargs["opponents"] == "pretrained-v1"
