"""MaskablePPO learns Pick a Pen against `greedy`, and is then evaluated like any other agent."""

from sb3_contrib import MaskablePPO

from gamenight.envs import load_game
from gamenight.training import evaluate
from gamenight.training.sb3 import ActionScorerPolicy, OneSeatVecEnv, PackedRolloutBuffer, Sb3Agent

game = load_game("pick_a_pen", level=1, players=2)
envs = OneSeatVecEnv(game, num_envs=64, opponents="greedy", action_features=True, reward="score")
model = MaskablePPO(
    ActionScorerPolicy,
    envs,
    rollout_buffer_class=PackedRolloutBuffer,
    n_steps=16,
    batch_size=256,
    n_epochs=2,
    learning_rate=3e-3,
    gae_lambda=0.8,
    vf_coef=0.01,  # the rewards are points, so the critic's errors are large
    seed=0,
)
model.learn(30_000)

for rival in ("random", "greedy"):
    result = evaluate(game, Sb3Agent(model, game, seed=0), rival, games=400)
    low, high = result.ci95
    print(f"Against {rival}: {result.win_share:.0%} of {result.games} games (95%: {low:.0%} to {high:.0%})")
