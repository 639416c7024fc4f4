from collections import Counter
from itertools import product

import numpy as np
import pytest

from gamenight.agents import load_agent
from gamenight.agents.dispatch import Player
from gamenight.agents.networks.decisions import MARGIN, PAYOFF
from gamenight.envs import GamenightError
from gamenight.training.algorithms.ppo.rollout import RolloutCollector
from gamenight.training.algorithms.training_envs import TrainingEnvs
from tests.training.tiny import planned


def rollout(game="pick_a_pen", **config):
    plan = planned(game, {"num_envs": 120, "horizon": 12} | config)
    opponents = [Player(name, load_agent(name, plan.games[0], 0)) for name in plan.config.opponents]

    def indifferent(decisions):
        values = np.zeros((len(decisions.observation), 2, plan.seats), np.float32)
        return np.zeros(len(decisions.legal_actions), np.float32), values

    return RolloutCollector(plan, TrainingEnvs(plan, opponents, encoded=True)).collect(
        indifferent, np.random.default_rng(0)
    )


def test_a_bonus_goes_to_the_movers_margin_alone():
    plain, paid = (
        rollout("code_omega", gae_lambda=0, score_unit=2, bonuses={"call": 0, "lengthens": 0, "lay": points})
        for points in (0, 3)
    )
    extra = paid.returns - plain.returns
    decisions = paid.decisions.select(np.arange(len(paid.choices)))
    laid = (
        decisions.legal_actions[decisions.offsets[:-1] + paid.choices] < 18
    )  # three strips, rows, and two ways
    assert 0 < laid.mean() < 1
    np.testing.assert_allclose(extra[:, MARGIN, 0], 1.5 * laid, atol=1e-6)
    assert not extra[:, PAYOFF].any()


def test_in_a_league_only_the_payoff_counts_at_the_smallest_table():
    shaping = {"algo": "league", "options": {"max_turns": 10}, "opponents": [], "gae_lambda": 0}
    plain, shaped = (
        rollout("super_hack_override", **shaping, draw_cost=cost, bonuses={"verb": -cost}) for cost in (0, 1)
    )
    two = shaped.players == 2
    assert not shaped.returns[two, MARGIN].any()
    changed = (shaped.returns != plain.returns).any(2)
    assert changed[two].any(0).tolist() == [False, False]
    assert changed[~two].any(0).tolist() == [True, True]


def test_the_logged_payoff_is_that_of_the_policys_own_seat():
    assert rollout(opponents=["expert"], options={"players": 2}, horizon=100).metrics["payoff"] < -0.9
    assert "payoff" not in rollout(horizon=100).metrics


def test_a_bonus_for_no_such_feature_is_refused():
    with pytest.raises(GamenightError, match=r"action feature in bonuses 'luck'.* call, lay"):
        rollout("code_omega", bonuses={"luck": 1})


def test_opponents_get_their_share_of_the_policys_decisions_at_every_table():
    players = rollout(opponents=["random"], opponent_share=0.5).players
    # Of 40 games of N, 40 / (N + 1) are self-play. They give half the decisions, one at each of 12 steps.
    expected = [2 * 12 * 40 / (count + 1) for count in (2, 3, 4)]
    assert np.bincount(players)[2:] == pytest.approx(expected, rel=0.05)


def test_mixed_options_are_dealt_out_over_every_player_count():
    config = {"num_envs": 12, "mixed_options": {"bonus": [False, True]}}
    batch = TrainingEnvs(planned("pick_a_pen", config), []).batch
    tables = [batch.state(index).game.options for index in range(12)]
    assert Counter((table["players"], table["bonus"]) for table in tables) == dict.fromkeys(
        product((2, 3, 4), (False, True)), 2
    )


@pytest.mark.parametrize("mixed", [{"level": [1, 2]}, {"rows": [4, 5]}, {"players": [2, 3]}])
def test_mixed_options_keep_the_spaces(mixed):
    with pytest.raises(GamenightError, match="mixed_options may not change the variant, its shapes or the"):
        rollout(mixed_options=mixed)


def test_an_option_that_is_given_is_not_mixed_by_the_shipped_config():
    assert len(planned("code_omega", {}).config.mixed_options["board_seed"]) == 50
    assert planned("code_omega", {"options": {"board_seed": 7}}).config.mixed_options == {}
