import numpy as np
import pytest
from torch import nn

from gamenight.agents import load_agent
from gamenight.agents.dispatch import Player
from gamenight.envs import GamenightError
from gamenight.training import train
from gamenight.training.algorithms.ppo.league import League
from gamenight.training.algorithms.training_envs import TrainingEnvs
from tests.training.tiny import TINY, planned

# An exploiter lives for three iterations.
LEAGUE = TINY | {"algo": "league", "exploiters": 2, "exploiter_envs": 8, "exploiter_life": 384}


def plan_of(game="pick_a_pen", **config):
    return planned(game, LEAGUE | config)


def fingerprint(network):
    return network.export_weights()["score.weight"].tobytes()


@pytest.mark.parametrize(("game_name", "pause"), [("pick_a_pen", 128), ("super_hack_override", 1100)])
def test_a_resumed_league_equals_an_unbroken_one_on_other_threads(tmp_path, game_name, pause):
    late = LEAGUE | {"exploiter_start": 256}
    train(game_name, late | {"threads": 1}, steps=pause, out=tmp_path / "broken")
    resumed = train(game_name, {"threads": 2}, steps=1700, out=tmp_path / "broken", resume=True)
    whole = train(game_name, late | {"threads": 2}, steps=1700, out=tmp_path / "whole")
    assert resumed.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    assert "exploiter/entropy" in whole.metrics[-1]


def test_a_retired_exploiter_stays_as_it_was_until_its_place_is_needed():
    league, pools = League(plan_of(), []), []
    for _ in range(10):
        league.iterate()
        pools.append([fingerprint(network) for network in league._pool])
    first, second = zip(*pools, strict=True)
    assert first[:4] == second[:4]  # nobody has retired yet
    assert (len(set(first[3:7])), len(set(second[3:7]))) == (1, 4)
    assert (len(set(first[6:10])), len(set(second[6:10]))) == (4, 1)


@pytest.mark.slow
def test_an_exploiter_learns_to_beat_a_policy_that_stands_still():
    config = {"num_envs": 8, "horizon": 32, "learning_rate": 1e-9, "temperature": 1.0}
    plan = plan_of(**config, exploiter_envs=128, exploiter_life=10**6, exploiter_learning_rate=3e-3)
    league = League(plan, [])
    scores = [league.iterate().get("exploiter/mean_score") for _ in range(16)]
    scores = [score for score in scores if score is not None]
    assert np.mean(scores[-3:]) > np.mean(scores[:3]) + 2


def test_exploiters_have_their_share_of_the_games_at_the_smallest_table():
    plan = plan_of(num_envs=120, exploiter_share=0.25, opponent_share=0.5)
    assert plan.config.games_against_exploiters == 30
    rivals = [Player("random", load_agent("random", plan.games[0], seed)) for seed in range(3)]
    envs = TrainingEnvs(plan, rivals[:1], exploiters=rivals[1:], exploiter_games=30)
    assert envs._opponent_of.max() == 0
    envs.admit_exploiters(True)
    assert np.bincount(envs.players)[2:].tolist() == [60, 30, 30]
    for exploiter in (1, 2):
        assert envs.players[envs._opponent_of == exploiter].tolist() == [2] * 15
    assert set(envs.players[envs._opponent_of == 0]) == {2, 3, 4}


def test_what_a_league_cannot_do_is_refused():
    with pytest.raises(GamenightError, match="league takes no network or encoder of your own"):
        train("pick_a_pen", LEAGUE, nn.Linear(510, 80), steps=1)
    with pytest.raises(GamenightError, match="only algo selfplay trains on Ray, not league"):
        train("pick_a_pen", LEAGUE | {"workers": 2}, steps=1)
    for share, kept in ((0.1, 1), (0.8, 8)):
        with pytest.raises(
            GamenightError, match=f"keeps {kept} of 10 games for 2 exploiters, .* 3 player counts"
        ):
            train("pick_a_pen", LEAGUE | {"num_envs": 10, "exploiter_share": share}, steps=1)
