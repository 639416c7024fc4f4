from collections import Counter

import numpy as np
import pytest
from torch import nn

from gamenight.agents import load_agent
from gamenight.agents.dispatch import Player
from gamenight.envs import BatchEnv, GamenightError
from gamenight.training import train
from gamenight.training.algorithms.ppo.league import League
from tests.training.tiny import TINY, planned

# An exploiter lives for three iterations.
LEAGUE = TINY | {"algo": "league", "exploiters": 2, "exploiter_envs": 8, "exploiter_life": 384}


def plan_of(game="pick_a_pen", **config):
    return planned(game, LEAGUE | config)


def fingerprint(network):
    return network.export_weights()["score.weight"].tobytes()


@pytest.mark.parametrize(("game_name", "pause"), [("pick_a_pen", 128), ("super_hack_override", 1100)])
def test_a_resumed_league_equals_an_unbroken_one_on_other_threads(tmp_path, game_name, pause):
    late = LEAGUE | {"exploiter_start": 256, "freeze_every": 2, "magnet": 0.1, "magnet_steps": 500}
    late |= {"styles": {"gain": [-5, 5]}, "num_envs": 16, "exploiter_share": 0.25}
    train(game_name, late | {"threads": 1}, steps=pause, out=tmp_path / "broken")
    resumed = train(game_name, {"threads": 2}, steps=1700, out=tmp_path / "broken", resume=True)
    whole = train(game_name, late | {"threads": 2}, steps=1700, out=tmp_path / "whole")
    assert resumed.checkpoint.read_bytes() == whole.checkpoint.read_bytes()
    assert "exploiter/entropy" in whole.metrics[-1]


def test_a_retired_exploiter_stays_as_it_was_until_its_place_is_needed():
    league, pools = League(plan_of(), []), []
    for _ in range(10):
        league.iterate()
        pools.append([fingerprint(network) for network in league._exploiters])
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


def test_a_past_self_stays_as_it_was_until_its_place_is_needed():
    league, pools = League(plan_of(past_selves=2, freeze_every=2), []), []
    for _ in range(6):
        average = fingerprint(league.average)
        league.iterate()
        pools.append([fingerprint(network) for network in league._past_selves])
        assert average in pools[-1]
    first, second = zip(*pools, strict=True)
    assert (len(set(first[1:4])), len(set(first[3:6])), len(set(second[3:6]))) == (1, 3, 1)


def seats_by_table(envs, rivals):
    """How many games of each player count those rivals have, and how many seats the policy has in them."""
    theirs = np.isin(envs._opponent_of, rivals)
    return Counter(zip(envs.players[theirs].tolist(), envs._own_seats[theirs].tolist(), strict=True))


def test_exploiters_sit_alone_and_past_selves_around_the_policy_at_every_table():
    shares = {"exploiter_share": 0.25, "past_share": 0.2, "past_selves": 2, "smallest_table_weight": 3}
    league = League(plan_of(num_envs=120, exploiter_start=1, **shares), [])
    assert not seats_by_table(league.envs, [0, 1])
    league.iterate()
    league.iterate()
    for exploiter in (0, 1):
        assert seats_by_table(league.envs, [exploiter]) == {(2, 1): 9, (3, 2): 3, (4, 3): 3}
    for past_self in (2, 3):
        assert seats_by_table(league.envs, [past_self]) == {(2, 1): 3, (3, 1): 3, (4, 1): 3}
    assert seats_by_table(league.envs, [-1]) == {(2, 2): 43, (3, 3): 15, (4, 4): 14}
    assert set(seats_by_table(league._exploiter.envs, [0])) == {(2, 1), (3, 1), (4, 1)}


def test_fixed_opponents_sit_at_every_table_beside_the_rivals():
    plan = plan_of(num_envs=120, exploiter_share=0.25, opponent_share=0.5, exploiter_tables="smallest")
    league = League(plan, [Player("random", load_agent("random", plan.games[0], 0))])
    assert not seats_by_table(league.envs, [1, 2])
    league.iterate()
    assert np.bincount(league.envs.players)[2:].tolist() == [61, 30, 29]
    for exploiter in (1, 2):
        assert seats_by_table(league.envs, [exploiter]) == {(2, 1): 15}
    assert set(seats_by_table(league.envs, [0])) == {(2, 1), (3, 1), (4, 1)}


def test_every_rival_has_a_game_however_few_there_are():
    league = League(plan_of(num_envs=24, exploiters=3, past_selves=3, smallest_table_weight=20), [])
    league.iterate()
    assert set(league.envs._opponent_of) == {-1, *range(6)}


@pytest.mark.xdist_group("super_hack_override")
def test_a_stored_config_is_not_refused_for_the_keys_that_its_run_left_unread():
    asked = {"algo": "league", "past_share": 0, "magnet": 0, "options": {"players": 2}}
    stored = planned("super_hack_override", asked).config.model_dump(mode="json")
    assert planned("super_hack_override", stored).config.model_dump(mode="json") == stored
    of_release = stored | {"past_selves": 4, "freeze_every": 4, "exploiter_tables": "smallest"}
    assert planned("super_hack_override", of_release).config.past_selves == 4


def test_exploiters_can_keep_to_the_smallest_table():
    league = League(plan_of(exploiter_tables="smallest"), [])
    league.iterate()
    assert seats_by_table(league.envs, [0, 1]) == {(2, 1): 8}
    assert set(league._exploiter.envs.players) == {2}


def test_a_past_self_has_its_own_style_in_each_game():
    league = League(plan_of(num_envs=64, styles={"gain": [-1000, 1000]}), [])
    league.next_rollout()
    rival, place = league._past_players[0], league.plan.games[0].action_encoder.slices["gain"].start
    batch = BatchEnv(league.plan.games[0], 64, seed=0, action_features=True)
    step, liking = batch.reset(), rival.styles[:, place]
    assert (np.count_nonzero(rival.styles), liking.min() < -500, liking.max() > 500) == (64, True, True)
    for _ in range(20):
        step = batch.step(batch.sample_actions())
    turn, checked = np.abs(liking) > 300, 0
    for game, action in zip(np.flatnonzero(turn), rival.choose(batch, turn), strict=True):
        rows = slice(*step.offsets[game : game + 2])
        liked = step.action_features[rows, place] * np.sign(liking[game])
        assert liked[step.legal_actions[rows] == action] == liked.max()
        checked += liked.max() > liked.min()
    assert checked > 10


def test_what_a_league_cannot_do_is_refused():
    with pytest.raises(GamenightError, match="league takes no network or encoder of your own"):
        train("pick_a_pen", LEAGUE, nn.Linear(510, 80), steps=1)
    with pytest.raises(GamenightError, match="only algo selfplay trains on Ray, not league"):
        train("pick_a_pen", LEAGUE | {"workers": 2}, steps=1)
    with pytest.raises(GamenightError, match="unknown action feature in styles 'haste'"):
        train("pick_a_pen", LEAGUE | {"styles": {"haste": [0, 1]}}, steps=1)
    with pytest.raises(GamenightError, match="past_share = 0 does not read styles"):
        train("pick_a_pen", LEAGUE | {"styles": {"gain": [0, 1]}, "past_share": 0}, steps=1)
    with pytest.raises(GamenightError, match="without a magnet does not read magnet_steps"):
        train("pick_a_pen", LEAGUE | {"magnet_steps": 5}, steps=1)
    for share, kept in ((0.1, 1), (0.8, 8)):
        with pytest.raises(
            GamenightError, match=f"keeps {kept} of 10 games for 2 exploiters, .* 3 player counts"
        ):
            train("pick_a_pen", LEAGUE | {"num_envs": 10, "exploiter_share": share}, steps=1)
