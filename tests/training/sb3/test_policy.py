"""The policy, its buffer, and models as agents."""

import runpy

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize

from gamenight.agents.one_seat import OneSeatEnv
from gamenight.envs import GamenightError, load_game
from gamenight.training import evaluate
from gamenight.training.sb3 import ActionScorerPolicy, OneSeatVecEnv, PackedRolloutBuffer, Sb3Agent
from tests.agents.one_seat.referee import pick, same


def new_model(envs, policy=ActionScorerPolicy, **settings):
    model = MaskablePPO(policy, envs, **{"n_steps": 8, "n_epochs": 1, "seed": 0} | settings)
    model.set_logger(Logger(None, []))
    return model


def midgame(envs):
    envs.reset()
    for _ in range(5):
        observations = envs.step(pick(np.random.default_rng(0), envs.action_masks()))[0]
    return observations


@pytest.fixture
def envs(game):
    return OneSeatVecEnv(game, 8, action_features=True)


def test_sampling_and_evaluating_agree_with_sb3s_own_distribution(envs):
    policy = new_model(envs).policy
    policy.network.score.weight.data *= 30  # far from uniform
    shown, masks = policy.obs_to_tensor(midgame(envs))[0], envs.action_masks()
    masks[np.arange(8), masks.argmax(1)] = False  # a mask narrower than the observation's holds too
    with torch.no_grad():
        actions, values, log_probs = policy(shown, action_masks=masks)
        again = policy.evaluate_actions(shown, actions, masks)
        stock = policy.get_distribution(shown, masks)
        assert not stock.distribution.probs[~masks].any()
        torch.testing.assert_close(again, (values, stock.log_prob(actions), stock.entropy()))
        torch.testing.assert_close(log_probs, stock.log_prob(actions))
        best = policy(shown, deterministic=True, action_masks=masks)[2]
        torch.testing.assert_close(best, stock.log_prob(stock.mode()))

        first = {key: rows[:1].expand(2000, *rows.shape[1:]) for key, rows in shown.items()}
        drawn = np.bincount(policy(first, action_masks=masks[[0] * 2000])[0], minlength=masks.shape[1])
    np.testing.assert_allclose(drawn / 2000, stock.distribution.probs[0], atol=0.04)


def test_a_finished_game_can_be_valued(game, envs):
    env = OneSeatEnv(game, action_features=True, on_illegal="forfeit")
    env.reset(seed=0)
    policy = new_model(envs).policy
    assert policy.predict_values(policy.obs_to_tensor(env.step(-1)[0])[0]).isfinite().all()


def test_the_packed_buffer_learns_what_the_stock_one_does(game):
    weights = []
    for buffer in (None, PackedRolloutBuffer):
        model = new_model(
            OneSeatVecEnv(game, 4, action_features=True),
            n_steps=20,
            batch_size=None,
            n_epochs=2,
            learning_rate=0.1,
            rollout_buffer_class=buffer,
            policy_kwargs={"optimizer_class": torch.optim.SGD},
        )
        start = model.policy.parameters_to_vector()
        weights.append(model.learn(80).policy.parameters_to_vector() - start)
    assert np.abs(weights[0]).max() > 1e-3
    np.testing.assert_allclose(*weights, atol=1e-5)


def test_a_model_and_its_policy_survive_sb3s_files(envs, tmp_path):
    model = new_model(envs, rollout_buffer_class=PackedRolloutBuffer, policy_kwargs={"action_width": 8})
    model.learn(64).save(tmp_path / "model.zip")
    model.policy.save(tmp_path / "policy.pt")
    loaded = MaskablePPO.load(tmp_path / "model.zip", envs)
    for policy in (loaded.policy, ActionScorerPolicy.load(tmp_path / "policy.pt")):
        assert same(policy.parameters_to_vector(), model.policy.parameters_to_vector())
    loaded.set_logger(Logger(None, []))
    assert loaded.learn(64, reset_num_timesteps=False).num_timesteps == 128


@pytest.mark.parametrize(
    ("policy", "settings", "normalised"),
    [
        ("MlpPolicy", {"encoder": "raw"}, False),
        ("MlpPolicy", {}, True),
        ("MultiInputPolicy", {"action_features": True}, False),
        (ActionScorerPolicy, {"action_features": True}, False),
    ],
)
def test_an_agent_plays_its_models_best_moves(game, policy, settings, normalised):
    native = OneSeatVecEnv(game, 300, **settings)  # more than the agent scores at once
    envs = VecNormalize(native) if normalised else native
    model = new_model(envs, policy, n_steps=1)
    observations, agent = midgame(envs), Sb3Agent(model, game, encoder=settings.get("encoder", "features"))
    with torch.no_grad():
        odds = model.policy.get_distribution(
            model.policy.obs_to_tensor(observations)[0], native.action_masks()
        )
    logits, actions = odds.distribution.logits.numpy(), agent.act_batch(native._batch._envs.views())
    np.testing.assert_allclose(logits[np.arange(300), actions], logits.max(1), atol=1e-5)


def test_an_agent_is_evaluated_repeatably_and_can_be_an_opponent_at_super_hack_override():
    game = load_game("super_hack_override", players=3, max_turns=12)
    model = new_model(OneSeatVecEnv(game, 2), "MlpPolicy")
    results = [evaluate(game, Sb3Agent(model, game, seed=seed), "random", 30) for seed in (1, 1, 2)]
    assert results[0] == results[1] != results[2]  # it samples, since the game has secrets
    env = OneSeatEnv(game, seat=1, opponents=Sb3Agent(model, game))
    env.reset(seed=0)
    assert env.game_state.player == 1


@pytest.mark.slow
def test_the_example_beats_greedy_at_pick_a_pen(pytestconfig):
    result = runpy.run_path(str(pytestconfig.rootpath / "examples" / "sb3_maskable_ppo.py"))["result"]
    assert result.against == "greedy"
    assert result.ci95[0] > 0.5


def test_what_does_not_fit_is_refused(game, envs):
    with pytest.raises(GamenightError, match="action_features=True"):
        new_model(OneSeatVecEnv(game, 2))
    with pytest.raises(GamenightError, match="action_features=True"):
        new_model(OneSeatVecEnv(game, 2), "MlpPolicy", rollout_buffer_class=PackedRolloutBuffer)
    with pytest.raises(GamenightError, match="runs any code in it"):
        Sb3Agent("model.zip", game)
    for other, encoder in ((game, "raw"), (game.with_options(level=2), "features")):
        with pytest.raises(GamenightError, match="give the game and encoder that it was trained with"):
            Sb3Agent(new_model(envs), other, encoder=encoder)
