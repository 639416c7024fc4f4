"""A model plays as it was trained, or is refused."""

import io

import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from gamenight.envs import GamenightError
from gamenight.training import evaluate
from gamenight.training.sb3 import ActionScorerPolicy, OneSeatVecEnv, Sb3Agent

BRIEF = {"n_steps": 16, "n_epochs": 1, "batch_size": 32}


def reloaded(model, **arguments):
    file = io.BytesIO()
    model.save(file)
    file.seek(0)
    return MaskablePPO.load(file, **arguments)


def test_a_model_needs_the_statistics_that_it_was_trained_with(game):
    def scores(model):
        return evaluate(game, Sb3Agent(model, game, seed=0), "random", 8).score_counts

    envs = VecNormalize(OneSeatVecEnv(game, 2))
    model = MaskablePPO("MlpPolicy", envs, **BRIEF).learn(32)
    assert scores(reloaded(model, env=envs)) == scores(model)
    for env in (None, VecNormalize(OneSeatVecEnv(game, 2))):
        with pytest.raises(GamenightError, match="trained under VecNormalize"):
            Sb3Agent(reloaded(model, env=env), game)
    rewards_only = MaskablePPO(
        "MlpPolicy", VecNormalize(OneSeatVecEnv(game, 2), norm_obs=False), **BRIEF
    ).learn(32)
    assert scores(reloaded(rewards_only)) == scores(rewards_only)


@pytest.mark.parametrize(
    ("wrap", "words"),
    [(VecNormalize, "norm_obs=False"), (lambda envs: VecFrameStack(envs, 2), "stacked frames")],
)
def test_wrappers_that_spoil_the_mask_are_refused(game, wrap, words):
    with pytest.raises(GamenightError, match=words):
        MaskablePPO(ActionScorerPolicy, wrap(OneSeatVecEnv(game, 2, action_features=True)), **BRIEF).learn(32)


@pytest.mark.filterwarnings("ignore")
def test_tracing_is_refused(game):
    envs = OneSeatVecEnv(game, 1, action_features=True)
    policy = MaskablePPO(ActionScorerPolicy, envs).policy
    with pytest.raises(GamenightError, match="cannot be traced"):
        torch.jit.trace(policy, (policy.obs_to_tensor(envs.reset())[0],))


def test_render_gives_every_games_text(game):
    envs = OneSeatVecEnv(game, 2, render_mode="ansi")
    envs.reset()
    assert envs.render().count("Pick a Pen, level 1") == 2
