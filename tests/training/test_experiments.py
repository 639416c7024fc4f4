"""`--set`, `config.toml`, `auto`, and what a run keeps at exact steps."""

import pickle
import shlex
import tomllib

import numpy as np
import pytest

from gamenight.agents.checkpoint import read_checkpoint
from gamenight.envs import GamenightError, load_game
from gamenight.training import evaluate, tournament, train
from gamenight.training.run.metrics import read_metrics
from tests.training.ray.thread_group import on_threads
from tests.training.tiny import TINY, TINY_TOML, planned

SETS = " ".join(f"--set {key}={value}" for key, value in TINY.items())


def weights_of(path):
    return read_checkpoint(path).weights


def test_a_super_hack_override_run_says_where_each_changed_setting_came_from(command, tmp_path):
    (tmp_path / "my.toml").write_text(TINY_TOML + "clip = 0.3\nentropy = 0.1\nepochs = 1")
    sets = (
        "--set Entropy=0.07 --set bonuses.verb=-0.2 --set options.max_turns=9 --set opponents=greedy,random"
    )
    status, out, _ = command(
        f"train super_hack_override --config my.toml {sets} --players 2 --steps 1 --out a"
    )
    rows = {" ".join(line.split()) for line in out.splitlines()}
    assert status == 0
    assert rows >= {
        "entropy 0.07 --set",
        "bonuses.verb -0.2 --set",
        "options.max_turns 9 --set",
        'opponents ["greedy","random"] --set',
        "clip 0.3 my.toml",
        "options.players 2 the command",
        "position_width 96 the shipped config",
    }
    assert not any(row.startswith(("epochs", "seed")) for row in rows)
    assert "entropy 0.07 the saved run" in " ".join(
        command("train super_hack_override --resume --out a")[1].split()
    )
    play = shlex.split(out.splitlines()[-1].partition("gamenight ")[2])
    assert play == ["play", "super_hack_override", "-o", "max_turns=9", "--against", "a/policy.safetensors"]
    assert command([*play, "--watch"])[0] == 0


@pytest.mark.parametrize(
    ("sets", "message"),
    [
        ("--set entrpy=1", "did you mean entropy"),
        ("--set entropy=0,1", "entropy must be a number"),
        ("--set entropy.x=1", "entropy must be a number"),
        ("--set options=3", "options must be a table"),
        ("--set options.levle=2", "did you mean level"),
        ("--set options.level=2 -o level=3", "options.level is given twice"),
        ("--set steps=5 --minutes 1", "not both"),
        ("--set bonuses={} --set bonuses.x=1", "set twice"),
        ("--set a..b=1", "a key is like"),
        ("--set =1", "takes KEY=VALUE"),
    ],
)
def test_a_bad_assignment_is_one_line(command, sets, message, tmp_path):
    status, _, errors = command(f"train pick_a_pen {sets}")
    assert (status, errors.count("\n"), list(tmp_path.iterdir())) == (2, 1, [])
    assert message in errors


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("pick_a_pen", "--algo auto -o level=2 --minutes 0.0001 --seed 3"),
        ("pick_a_pen", "--algo examples.dqn:DQN --set width=8 --steps 256"),
        ("super_hack_override", "--algo sb3 --steps 256 --init pretrained --set temperature=null"),
        ("code_omega", "--steps 256 --set mixed_options.board_seed=4,5 --players 3"),
        ("code_omega", "--steps 256 -o board_seed=7"),
    ],
)
def test_config_toml_repeats_the_run(command, tmp_path, name, flags):
    assert command(f"train {name} {SETS} {flags} --out a")[0] == 0
    assert command(f"train {name} --config a/config.toml --out b")[0] == 0
    first, second = (read_checkpoint(tmp_path / one) for one in "ab")
    np.testing.assert_equal(first.weights, second.weights)
    assert first.description.model_dump(exclude={"config"}) == second.description.model_dump(
        exclude={"config"}
    )


def test_a_users_own_or_edited_config_toml_is_kept_at_pick_a_pen(game, tmp_path):
    mine, ours = tmp_path / "config.toml", tmp_path / "config-2.toml"
    mine.write_text(TINY_TOML)
    train(game, mine, steps=1, out=tmp_path)
    train(game, steps=256, out=tmp_path, resume=True)
    assert (mine.read_text(), tomllib.loads(ours.read_text())["steps"]) == (TINY_TOML, 256)
    ours.write_text(ours.read_text() + "# my note\n")
    train(game, steps=384, out=tmp_path, resume=True)
    assert ours.read_text().endswith("my note\n")
    assert (tmp_path / "config-3.toml").is_file()


@pytest.mark.parametrize(
    "config",
    [{}, {"algo": "lookahead"}, {"algo": "sb3"}, {"algo": "examples.dqn:DQN"}, {"workers": 2}],
    ids=str,
)
def test_pick_a_pen_checks_and_snapshots_are_at_exact_steps_and_change_nothing(game, config, tmp_path):
    config = TINY | config
    watched = config | {"check_steps": 192, "snapshot_steps": 200, "check_games": 4}
    with on_threads():
        plain, shorter = (train(game, config, steps=steps).agent.checkpoint.weights for steps in (640, 384))
        train(game, watched, steps=256, out=tmp_path)
        run = train(game, watched, steps=640, out=tmp_path, resume=True)
    np.testing.assert_equal(run.agent.checkpoint.weights, plain)
    rows = [row for row in read_metrics(tmp_path) if "win_share/greedy" in row]
    assert [row["steps"] for row in rows] == [192, 256, 384, 576, 640]  # and where each call ended
    assert all(
        row["ci95_low/expert"] <= row["win_share/expert"] < row["ci95_high/expert"] for row in rows[:1]
    )
    assert sorted(times := [row["training_seconds"] for row in rows]) == times
    assert [int(path.stem) for path in run.snapshots] == [200, 400, 600]
    np.testing.assert_equal(weights_of(run.snapshots[1]), shorter)  # no step after 400 has a part in it


def test_pick_a_pen_snapshots_enter_a_tournament_and_go_with_their_run(game, tmp_path):
    run = train(game, TINY | {"snapshot_steps": 128}, steps=384, out=tmp_path)
    assert len(tournament(game, run.snapshots, games=2, workers=1).ratings) == 4
    np.testing.assert_equal(weights_of(run.snapshots[-1]), weights_of(run.checkpoint))
    notes = tmp_path / "snapshots" / "best.safetensors"
    notes.write_text("mine")
    assert train(game, TINY, steps=128, out=tmp_path, overwrite=True).snapshots == []
    assert notes.exists()
    with pytest.raises(GamenightError, match="snapshot_steps needs out"):
        train(game, TINY | {"snapshot_steps": 128})


def test_progress_offers_the_present_pick_a_pen_agent(game):
    seen, agents = [], []
    run = train(game, TINY, steps=256, progress=lambda now: (seen.append(now), agents.append(now.agent)))
    np.testing.assert_equal(
        agents[0].checkpoint.weights, train(game, TINY, steps=128).agent.checkpoint.weights
    )
    np.testing.assert_equal(agents[1].checkpoint.weights, run.agent.checkpoint.weights)
    assert evaluate(game, agents[0], "random", 2).games == 2
    assert pickle.loads(pickle.dumps(seen[0])) == (128, seen[0].seconds, 0.5, {})
    with pytest.raises(GamenightError, match="training has moved on"):
        _ = seen[0].agent


@pytest.mark.parametrize(
    ("name", "config", "algo"),
    [
        ("pick_a_pen", {}, "lookahead"),
        ("penk", {}, "lookahead"),
        ("super_hack_override", {}, "league"),
        ("code_omega", {}, "selfplay"),
        ("pick_a_pen", {"workers": 2}, "selfplay"),
        ("pick_a_pen", {"init": "pretrained"}, "lookahead"),
    ],
)
def test_auto_is_the_strongest_learner_that_can_run_with_its_own_shipped_config(name, config, algo):
    assert planned(name, config, algo="Auto").config == planned(name, config, algo=algo).config


def test_auto_says_what_it_chose_at_pick_a_pen_and_resumes_and_ppo_is_the_default(command):
    assert "auto chose lookahead" in command(f"train pick_a_pen {SETS} --algo auto --steps 1")[1]
    assert "for 256 steps" in command("train pick_a_pen --algo auto --steps 256 --resume")[1]
    assert planned(load_game("pick_a_pen"), {}).config.algo == "selfplay"
