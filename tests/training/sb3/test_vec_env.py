import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor

from gamenight.agents.one_seat import OneSeatEnv
from gamenight.envs import GamenightError, load_game
from gamenight.training.sb3 import ActionScorerPolicy, OneSeatVecEnv
from tests.agents.one_seat.referee import Middling, Referee, same
from tests.scenes import all_variants, label

SEED = 3


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("game", all_variants(), ids=label)
def test_sb3s_checker_passes(game, features):
    env = OneSeatEnv(game, on_illegal="forfeit", action_features=features, render_mode="ansi")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "Your observation action_features has an unconventional shape")
        check_env(env, skip_render_check=False)


class Audit(BaseCallback):
    """Replays every step that the model trains on, and notes each game's summed reward and true payoff."""

    def __init__(self, game, count):
        super().__init__()
        self.referees = [Referee(game, SEED + index) for index in range(count)]
        self.totals, self.begun, self.games = np.zeros(count), np.zeros(count, bool), []

    def _on_step(self):
        step = self.locals
        self.totals += step["rewards"]
        for index, (referee, info) in enumerate(zip(self.referees, step["infos"], strict=True)):
            if not self.begun[index]:
                referee.begin(info["seat"])
            assert same(step["action_masks"][index], referee.seen()["action_mask"] == 1)
            assert same({k: rows[index].numpy() for k, rows in step["obs_tensor"].items()}, referee.seen())
            referee.play(step["actions"][index])
            assert step["dones"][index] == referee.state.is_terminal
            self.begun[index] = not referee.state.is_terminal
            if referee.state.is_terminal:
                assert same(info["terminal_observation"], referee.seen())
                assert not info["TimeLimit.truncated"]
                self.games.append((self.totals[index], referee.state.payoffs()[referee.seat]))
                self.totals[index] = 0
        return True


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", ["dummy", "fork", pytest.param("spawn", marks=pytest.mark.slow), "native"])
def test_maskable_ppo_trains_at_pick_a_pen_and_is_paid_its_seats_payoff(kind):
    game, count = load_game("pick_a_pen", players=3), 1 if kind == "spawn" else 2
    settings = {"players": 3, "opponents": Middling(), "action_features": True}
    makers = [partial(gymnasium.make, "gamenight.envs:gamenight/pick_a_pen-v0", **settings)] * count
    if kind == "native":
        envs = OneSeatVecEnv("pick_a_pen", count, **settings)
    else:
        envs = DummyVecEnv(makers) if kind == "dummy" else SubprocVecEnv(makers, start_method=kind)
    try:
        model = MaskablePPO(ActionScorerPolicy, envs, n_steps=128 // count, n_epochs=1, seed=SEED)
        model.set_logger(Logger(None, []))
        before = model.policy.parameters_to_vector()
        model.learn(256, audit := Audit(game, count))
    finally:
        envs.close()
    summed, payoffs = np.transpose(audit.games)
    assert len(payoffs) == 16
    assert same(summed, payoffs)
    assert {1, -0.5} <= set(payoffs)
    assert not same(model.policy.parameters_to_vector(), before)


def test_the_stock_policy_monitor_and_evaluator_work_on_it(game):
    envs = VecMonitor(OneSeatVecEnv(game, 4, opponents="greedy", reward="score"))
    model = MaskablePPO("MlpPolicy", envs, n_steps=16, n_epochs=1, seed=0)
    model.set_logger(Logger(None, []))
    assert [episode["l"] for episode in model.learn(64).ep_info_buffer] == [16] * 4
    scores, lengths = evaluate_policy(model, envs, 8, return_episode_rewards=True)
    assert lengths == [16] * 8
    assert max(scores) > 1  # points, not payoffs


def test_each_game_answers_as_a_single_environment_would(game):
    tables = [game, game.with_options(players=4)]
    envs = OneSeatVecEnv(tables, 4, seat=1, render_mode="ansi")
    envs.reset()
    assert envs.get_attr("game") == tables * 2
    assert envs.get_attr("seat", [0, -1]) == [1, 1]
    assert envs.reset_infos == [{"seat": 1, "skipped_games": 0}] * 4
    (state,) = envs.get_attr("game_state", 3)
    assert envs.env_method("render", indices=3) == [state.view(1).text]
    assert np.flatnonzero(envs.env_method("action_masks", indices=3)[0]).tolist() == state.legal_actions()
    assert not envs.has_attr("board")
    with pytest.raises(AttributeError, match="no 'board'"):
        envs.env_method("board")
    with pytest.raises(GamenightError, match="cannot set 'seat'"):
        envs.set_attr("seat", 0)
